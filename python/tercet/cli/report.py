"""`--report`: one page that needs no network and runs no script."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from typing import Any

import matplotlib
import polars as pl
from matplotlib.figure import Figure

import tercet
from tercet import plot
from tercet.cli.arguments import in_flags
from tercet.cli.output import cells
from tercet.errors import TercetError
from tercet.files import as_path, replacing
from tercet.plot.bands import DEFAULT_PANELS
from tercet.plot.rows import Rows
from tercet.plot.zoo import one_model, situation

_MOST_ROWS = 500
_MOST_MODELS = 100
_LARGE_PANEL = 100
_TERM_COLUMNS = ("term", "coefficient", "normalised", "share")
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write(path: str, title: str, model: Any, data: pl.DataFrame, levels: list[float]) -> None:
    """A page on a fitted model and the data that it was fitted on."""
    # The browser draws the text, in fonts that have the letters which matplotlib's lacks.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tercet"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        details = _zoo(model) if isinstance(model, tercet.Zoo) else _tetragon(model)
        body = "\n".join([*_forecast(model, data, levels), *_backtest(model, data, levels), *details])
    page = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(title)}: forecast</title>
<style>{files(__package__).joinpath("report.css").read_text()}</style>
<main>
<h1>{escape(title)}</h1>
{body}
<footer>Made with tercet {tercet.__version__}</footer>
</main>
</html>
"""
    with replacing(as_path(path)) as file:
        file.write(page.encode(errors="replace"))


def _forecast(model: Any, data: pl.DataFrame, levels: list[float]) -> Iterator[str]:
    table, batch = model.predict(level=levels), model._fitted.batch
    history = model.history() if isinstance(model, tercet.Zoo) else data
    target = batch.layout.targets[0] if len(batch.layout.targets) == 1 else None
    yield "<h2>Forecast</h2>"
    if len(batch.panel) > DEFAULT_PANELS:
        yield f"<p>The first {DEFAULT_PANELS} of {len(batch.panel):,} series.</p>"
    yield _image(plot.forecast(table, history, target=target), "The history, the forecast and its bands")
    yield _folded("The forecast as a table", _table(table))


def _backtest(model: Any, data: pl.DataFrame, levels: list[float]) -> Iterator[str]:
    """The same steps as the forecast's, with the same predictors known, whether they came in `data` or `future`."""
    batch = model._fitted.batch
    first, end = (int(steps.max()) for steps in batch.panel.steps())
    reaches = zip(batch.layout.predictors, batch.reaches().T, strict=True)
    known = [each.name for each, reach in reaches if each.known or reach.min() >= end - 1]
    # One fit keeps a large panel's page quick.
    refit = len(batch.panel) <= _LARGE_PANEL
    yield "<h2>Backtest</h2>"
    try:
        result = tercet.backtest(
            model, data, level=levels, refit=refit, horizon=end - first, gap=first - 1, known=known
        )
        windows = result.forecasts["cutoff"].n_unique()
    except TercetError as error:
        yield f"<p>There is none: {escape(in_flags(str(error)))}.</p>"
        return
    yield (
        f"<p>Forecasts from {windows} earlier cutoffs, each made from what was known then, beside repeating the last "
        "season. Errors nearer 0 are better. A band's coverage should be near its level.</p>"
    )
    yield _table(result.scores)
    yield from (f"<p class=note>{escape(line)}</p>" for line in result.reach_lines())
    yield _image(plot.backtest(result), "The backtest's error by step")


def _zoo(zoo: Any) -> Iterator[str]:
    terms = zoo.terms()
    rows = Rows.of(terms)
    name, shown = one_model(rows, None, None)
    yield f"<h2>Models{f' of {escape(name)}' if name else ''}</h2>"
    yield "<p>Each forecast is a sum of terms. A tile's area is its term's share of the model.</p>"
    yield _image(plot.treemap(zoo), "The terms of one model as a treemap")
    yield _table(terms[shown.chosen].select(_TERM_COLUMNS))
    _, own = rows.one_series(rows.before("model"), None)
    models = [own.where(["model"], key) for key in own.keys(["model"])[:_MOST_MODELS]]
    if len(models) > 1:
        tables = (_folded(situation(each), _table(terms[each.chosen].select(_TERM_COLUMNS))) for each in models)
        yield _folded(f"The terms of {len(models)} models", "\n".join(tables))
        yield _image(plot.importance(zoo, "situation"), "Each column's share, model by model")
    yield _image(plot.importance(zoo), "Each column's share")
    yield f"<h2>What was found</h2><div class=found>{zoo._repr_html_()}</div>"


def _tetragon(tetragon: Any) -> Iterator[str]:
    yield "<h2>Search</h2>"
    yield _image(plot.search(tetragon), "The best settings")
    yield _table(tetragon.best.settings)


def _image(figure: Figure, description: str) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}">'


def _folded(summary: str, content: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>{content}</details>"


def _table(table: pl.DataFrame) -> str:
    columns = []
    for column in table.head(_MOST_ROWS):
        kind = " class=number" if column.dtype.is_numeric() else ""
        columns.append([f"<th{kind}>{escape(column.name)}", *(f"<td{kind}>{escape(text)}" for text in cells(column))])
    rows = "\n".join(f"<tr>{''.join(row)}" for row in zip(*columns, strict=True))
    more = f"<p class=note>The first {_MOST_ROWS} of {table.height:,} rows.</p>" if table.height > _MOST_ROWS else ""
    return f"<div class=scroll><table>{rows}</table></div>{more}"
