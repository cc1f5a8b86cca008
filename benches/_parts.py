"""The command line of a benchmark that is made of parts."""

import argparse
from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

from benches._measure import SHARED


def run_parts(description: str | None, *parts: Callable[[Path], None]) -> None:
    """Each part gets the folder of outside data. Peers that use BLAS get one thread."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=named, default=list(named))
    parser.add_argument("--shared", type=Path, default=SHARED, help="outside data; without it, data is generated")
    given = parser.parse_args()
    with threadpool_limits(1):
        for name in given.only:
            named[name](given.shared)
