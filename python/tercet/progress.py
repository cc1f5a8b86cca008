"""A progress bar that appears only on long work, and only where a person is watching."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Progress = Callable[[int], object] | None

QUIET_SECONDS = 1.0


@contextmanager
def progress_bar(total: int, wanted: bool, unit: str = "series") -> Iterator[Progress]:
    """Yields what the core calls with the number of units done, or None if no bar is to be shown."""
    if not wanted or not (sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)):
        yield None
        return
    start = time.monotonic()
    bar: Any = None

    def report(done: int) -> None:
        nonlocal bar
        if bar is None and time.monotonic() - start >= QUIET_SECONDS:
            from tqdm import tqdm

            bar = tqdm(total=total, initial=done, unit=f" {unit}", leave=False)
        if bar is not None:
            bar.update(done - bar.n)

    try:
        yield report
    finally:
        if bar is not None:
            bar.close()
