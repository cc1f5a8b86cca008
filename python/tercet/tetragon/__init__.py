"""Tetragon: forecasts the next sequence from the distances between earlier ones."""

from tercet.tetragon.model import Tetragon
from tercet.tetragon.results import Result

__all__ = ["Result", "Tetragon"]
