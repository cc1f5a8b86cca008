"""Score and time forecasters on a suite of tasks, side by side and on equal threads."""

import argparse
import fnmatch
import json
import sys
from pathlib import Path

from benches._measure import SHARED
from benches.suite import builtin, protocol, report, run
from benches.suite.protocol import Task

DEFAULT_FOLDER = SHARED / "suite"
DEFAULT_RUN = [*run.OURS, "lightgbm", "statsforecast"]


def main() -> None:
    parser = task_parser(__doc__, sys.maxsize)
    add = parser.add_argument
    add("--run", nargs="+", default=DEFAULT_RUN, metavar="NAME", help="forecasters, such as zoo:pool=False")
    add("--threads", type=int, default=1, metavar="N", help="for every forecaster (default: 1, timed by CPU time)")
    add("--save", type=Path, metavar="FILE", help="write the scores as JSON")
    add("--against", type=Path, nargs="+", default=[], metavar="FILE", help="compare with scores that --save wrote")
    given = parser.parse_args()
    tasks = chosen_tasks(parser, given)
    scores = run.score(tasks, given.run, given.threads, given.windows)
    if given.save:
        given.save.write_text(json.dumps(scores, indent=1))
    for path in given.against:
        _add_recorded(scores, path, path.stem)
    if (peers := Path(given.suite) / "peers.json").is_file():
        whole = {name: row for name, row in scores.items() if tasks[name].windows <= given.windows}
        _add_recorded(whole, peers, "recorded")
    print(report.markdown(scores, [spec for spec in given.run if spec.startswith(run.OURS)] or given.run))


def task_parser(description: str | None, windows: int) -> argparse.ArgumentParser:
    """The options that choose a suite, its tasks and their windows."""
    parser = argparse.ArgumentParser(prog=sys.argv[0], description=description)
    add = parser.add_argument
    default = str(DEFAULT_FOLDER) if DEFAULT_FOLDER.is_dir() else "builtin"
    add("suite", nargs="?", default=default, help="a folder, or 'builtin' (default: ../shared/suite if it exists)")
    add("--tasks", nargs="+", default=["*"], metavar="PATTERN", help="task names, or patterns such as 'm3_*'")
    add("--windows", type=int, default=windows, metavar="N", help="only each task's last N windows")
    return parser


def chosen_tasks(parser: argparse.ArgumentParser, given: argparse.Namespace) -> dict[str, Task]:
    if given.suite != "builtin" and not (Path(given.suite) / "tasks.json").is_file():
        parser.error(f"{given.suite} has no tasks.json")
    tasks = builtin.TASKS if given.suite == "builtin" else protocol.read_folder(Path(given.suite))
    for pattern in given.tasks:
        if not fnmatch.filter(tasks, pattern):
            parser.error(f"no task matches {pattern}; the suite has {', '.join(tasks)}")
    return {name: tasks[name] for pattern in given.tasks for name in fnmatch.filter(tasks, pattern)}


def _add_recorded(scores: report.Scores, path: Path, origin: str) -> None:
    """Accuracy only: times from another run are not comparable. A peer may have no score on a task."""
    recorded = json.loads(path.read_text())
    for task, row in scores.items():
        for name, score in recorded.get(task, {}).items():
            accuracy = {measure: value for measure, value in (score or {}).items() if "seconds" not in measure}
            row[f"{name} ({origin})"] = accuracy
