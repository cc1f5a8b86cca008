"""What an analyst looks for under the answers: all scores, the warnings, and the model itself."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Callable
from functools import partial
from html import escape

import matplotlib
import numpy as np
from matplotlib.figure import Figure

import tercet
from tercet import plot
from tercet.cli.report import words
from tercet.cli.report.facts import Facts, Subject
from tercet.cli.report.words import folded, note
from tercet.plot.rows import Rows, ranked_sums
from tercet.plot.terms import one_model
from tercet.plot.words import number, situation

_MOST_MODELS, _MOST_CURVES = 100, 3
_TERMS_OF_A_MEMBER = 10


def backtest(facts: Facts) -> str:
    if (result := facts.backtest) is None:
        return ""
    content = words.result_table(result.scores) + "".join(map(note, result.reach_lines()))
    if facts.request.hierarchy is not None:
        content += words.result_table(result.scores_by_level)
    return folded("All scores", content + _image(lambda: plot.backtest(result), "The backtest's error by step"))


def notices(facts: Facts) -> str:
    """Comes last in the making of the page, or it would miss the warnings of the other parts."""
    items = "".join(f"<li>{escape(text)}" for text in facts.request.warnings)
    return words.titled("Warnings", items and f"<ul>{items}</ul>")


def model(facts: Facts) -> str:
    fitted = facts.request.model
    summary = f"<pre>{escape(repr(fitted))}</pre>"
    if isinstance(fitted, tercet.Tetragon):
        sentence = words.lead("Tetragon blends the stretches of the history that look most like the latest one.")
        search = _image(lambda: plot.search(fitted), "The best settings") + words.result_table(fitted.best.settings)
        return sentence + folded("Inside the model", summary + search)
    if facts.is_panel or 0 not in facts.terms:
        return folded("Inside the model", summary)
    models = list(facts.terms[0].groups(["model"]).values())[:_MOST_MODELS]
    content = summary + _image(lambda: plot.treemap(fitted), "The terms of one model, each as large as its share")
    content += _image(lambda: plot.importance(fitted), "Each column's share")
    for column in _leading_predictors(facts):
        content += _image(partial(plot.response, fitted, column), "A predictor's effect over its range")
    return folded("Inside the model", content + "".join(folded(situation(each), _terms(each)) for each in models))


def _leading_predictors(facts: Facts) -> list[str]:
    numeric = {each.name for each in facts.batch.layout.predictors if each.kind == "numeric"}
    shares = ranked_sums(facts.terms[0].text("column"), facts.terms[0]["share"])
    return [column for column in shares if column in numeric][:_MOST_CURVES]


def terms(facts: Facts, subject: Subject) -> str:
    """The largest terms of one of a series' models."""
    if subject.is_sum or (rows := facts.terms.get(subject.members[0])) is None:
        return ""
    shown = one_model(rows, None)
    return folded(f"The largest terms of its model for {situation(shown)}", _terms(shown, _TERMS_OF_A_MEMBER))


def _terms(rows: Rows, most: int | None = None) -> str:
    rows = rows.take(np.argsort(-rows["share"], kind="stable")[:most])
    columns = map(escape, rows.text("term")), map(number, rows["coefficient"]), map(words.percent, rows["share"])
    return words.table(["term", "coefficient", "share"], zip(*columns, strict=True))


def _image(draw: Callable[[], Figure], description: str) -> str:
    image = io.BytesIO()
    # The browser draws the text, in fonts that have the letters which matplotlib's lacks.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tercet"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        draw().savefig(image, format="svg", metadata={"Date": None})
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}">'
