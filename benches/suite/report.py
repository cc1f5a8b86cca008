"""Scores as Markdown tables."""

from statistics import fmean, geometric_mean

from benches._measure import markdown_table

Scores = dict[str, dict[str, dict[str, float]]]  # by task, forecaster and measure

TITLES = {"mase": "MASE", "sql": "Scaled quantile loss", "coverage80": "Coverage of the 80% band", "seconds": "Seconds"}


def markdown(scores: Scores, subjects: list[str]) -> str:
    """A table per measure, then each of `subjects` against every other forecaster."""
    names = list(dict.fromkeys(name for row in scores.values() for name in row))
    sections = [_measure_table(scores, names, measure) for measure in TITLES]
    sections += [_comparison(scores, names, subject) for subject in subjects if len(names) > 1]
    return "\n\n".join(filter(None, sections))


def _column(scores: Scores, name: str, measure: str) -> dict[str, float]:
    return {task: row[name][measure] for task, row in scores.items() if measure in row.get(name, {})}


def _measure_table(scores: Scores, names: list[str], measure: str) -> str:
    columns = {name: column for name in names if (column := _column(scores, name, measure))}
    if not columns:
        return ""
    rows = [[task, *(_number(column.get(task)) for column in columns.values())] for task in scores]
    label, summary = ("Mean miss of 0.8", _miss) if measure == "coverage80" else ("Geometric mean", geometric_mean)
    totals = [summary(list(column.values())) if len(column) == len(scores) else None for column in columns.values()]
    return markdown_table(TITLES[measure], ["Task", *columns], [*rows, [f"**{label}**", *map(_number, totals)]])


def _miss(coverages: list[float]) -> float:
    return fmean(abs(coverage - 0.8) for coverage in coverages)


def _comparison(scores: Scores, names: list[str], subject: str) -> str:
    def ratios(above: str, below: str, measure: str) -> dict[str, float]:
        top, bottom = _column(scores, above, measure), _column(scores, below, measure)
        return {task: top[task] / bottom[task] for task in top if task in bottom}

    rows = []
    for other in names:
        if other != subject:
            mase, speed = ratios(subject, other, "mase"), ratios(other, subject, "seconds")
            means = [geometric_mean(r.values()) if r else None for r in (mase, ratios(subject, other, "sql"), speed)]
            worst = [max(mase, key=mase.__getitem__, default=""), min(speed, key=speed.__getitem__, default="")]
            notes = [task and f"{r[task]:.3f} ({task})" for r, task in zip((mase, speed), worst, strict=True)]
            rows.append([other, str(len(mase)), *map(_number, means), *notes])
    header = ["Against", "Tasks", "MASE ratio", "Loss ratio", "Times faster", "Worst MASE ratio", "Least times faster"]
    return markdown_table(f"{subject}, as geometric means over tasks", header, rows)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
