"""The accuracy gate: fails if the Zoo is over 1% worse than recorded on the built-in suite, or 5% on any task."""

import argparse
import json
import sys
from pathlib import Path
from statistics import geometric_mean

from benches._measure import show
from benches.suite import builtin, run

RECORD = Path(__file__).with_name("gate.json")
MEASURES = ("mase", "sql")
MOST_MEAN_LOSS = 0.01
# The mean alone would hide a loss of a third on one task.
MOST_TASK_LOSS = 0.05

Record = dict[str, dict[str, float]]  # by task and measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help=f"write today's scores to {RECORD.name} instead")
    parser.add_argument("--threads", type=int, default=2, metavar="N", help="no score depends on it (default: 2)")
    given = parser.parse_args()
    scores = run.score(builtin.TASKS, ["zoo"], given.threads)
    today = {task: {measure: round(row["zoo"][measure], 5) for measure in MEASURES} for task, row in scores.items()}
    if given.record:
        lines = ",\n".join(f" {json.dumps(task)}: {json.dumps(row)}" for task, row in today.items())
        RECORD.write_text(f"{{\n{lines}\n}}\n")
        return
    if faults := compare(today, json.loads(RECORD.read_text())):
        sys.exit(f"{'; '.join(faults)}. If that is meant, run: python -m benches gate --record")


def compare(today: Record, recorded: Record) -> list[str]:
    """Shows each score over its record, and returns what is wrong."""
    if today.keys() != recorded.keys():
        return [f"the suite and the record differ in {', '.join(sorted(today.keys() ^ recorded.keys()))}"]
    ratios = {task: [today[task][measure] / recorded[task][measure] for measure in MEASURES] for task in today}
    means = [geometric_mean(column) for column in zip(*ratios.values(), strict=True)]
    rows = [
        [task, *(f"{ratio:.4f}" for ratio in row)] for task, row in (ratios | {"**Geometric mean**": means}).items()
    ]
    show("Today's scores over the recorded ones", ["Task", *MEASURES], rows)
    faults = _losses("the suite", means, MOST_MEAN_LOSS)
    return faults + [fault for task, row in ratios.items() for fault in _losses(task, row, MOST_TASK_LOSS)]


def _losses(subject: str, ratios: list[float], most: float) -> list[str]:
    return [
        f"{measure} of {subject} is {ratio - 1:.1%} worse than recorded"
        for measure, ratio in zip(MEASURES, ratios, strict=True)
        # Written so that a score which is not a number fails too.
        if not ratio <= 1 + most
    ]
