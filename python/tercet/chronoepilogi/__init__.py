"""ChronoEpilogi: every minimal set of series that forecasts a target."""

from tercet.chronoepilogi.modules import Association, LearningModel, PartialCorrelation
from tercet.chronoepilogi.selector import ChronoEpilogi

__all__ = ["Association", "ChronoEpilogi", "LearningModel", "PartialCorrelation"]
