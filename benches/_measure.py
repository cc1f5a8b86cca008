"""How every benchmark takes time and memory, and prints them."""

import ctypes
import runpy
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pyarrow

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def twin(topic: str) -> dict:
    """The names in one of the tests' plain NumPy twins."""
    return runpy.run_path(str(ROOT / "tests" / "reference" / f"{topic}.py"))


def least_seconds(work: Callable, budget: float = 0.5, clock: Callable[[], float] = time.process_time) -> float:
    """The least time of as many runs as fit the budget, and at least one."""
    times: list[float] = []
    while sum(times) <= budget:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def _megabytes(field: str) -> float:
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) / 1024


def seconds_and_megabytes(work: Callable) -> tuple[float, float]:
    """Wall time, and the peak of resident memory above what it was before. It needs Linux."""
    # Freed memory is handed back first, or the call could reuse it unseen.
    ctypes.CDLL(None).malloc_trim(0)
    pyarrow.default_memory_pool().release_unused()
    Path("/proc/self/clear_refs").write_text("5")
    before, start = _megabytes("VmRSS"), time.perf_counter()
    work()
    return time.perf_counter() - start, _megabytes("VmHWM") - before


def alone(function: Callable, *arguments):
    """In a fresh process, whose memory no earlier run has touched."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def markdown_table(title: str, header: list[str], rows: Iterable[list]) -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    first, *others = (max(map(len, column)) for column in zip(header, *cells, strict=True))
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in others)]
    lines = [[row[0].ljust(first), *map(str.rjust, row[1:], others)] for row in (header, rule, *cells)]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def show(title: str, header: list[str], rows: Iterable[list]) -> None:
    print(markdown_table(title, header, rows), end="\n\n", flush=True)
