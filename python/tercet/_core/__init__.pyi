from tercet._core.backtest import *  # noqa: F403
from tercet._core.chronoepilogi import *  # noqa: F403
from tercet._core.distribution import *  # noqa: F403
from tercet._core.features import *  # noqa: F403
from tercet._core.panel import *  # noqa: F403
from tercet._core.regression import *  # noqa: F403
from tercet._core.tetragon import *  # noqa: F403
from tercet._core.text import *  # noqa: F403
from tercet._core.zoo import *  # noqa: F403

__version__: str

def simd_paths() -> tuple[str, list[str]]: ...
