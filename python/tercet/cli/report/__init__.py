"""`--report`: one page that needs no network and runs no script.

`facts` asks the model for all that the page says. `questions` puts that into words and pictures for one series or sum,
and `panel` for many. A panel's page holds a view of each series, and CSS shows the one that the address names.
"""

from __future__ import annotations

from html import escape
from importlib.resources import files

import tercet
from tercet.cli.report import details, panel, questions
from tercet.cli.report.facts import Facts, Request, Subject, gather
from tercet.io import as_path, replacing

__all__ = ["Request", "write"]

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_HEADINGS = {
    "coming": "What is coming",
    "why": "Why",
    "record": "How good it has been",
    "wrong": "What looks wrong",
    "series": "All series",
}


def write(path: str, request: Request) -> None:
    facts = gather(request)
    others = [subject for subject in facts.subjects if subject is not facts.whole]
    views = [_home(facts), *(_member(facts, others, place) for place in range(len(others)))]
    page = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(request.title)}: forecast</title>
<style>{files(__package__).joinpath("report.css").read_text("utf-8")}</style>
<main>{"".join(views)}</main>
<footer>Made with tercet {tercet.__version__}</footer>
</html>
"""
    with replacing(as_path(path)) as file:
        file.write(page.encode(errors="replace"))


def _home(facts: Facts) -> str:
    """The only series, or a panel as a whole."""
    answers = dict.fromkeys(_HEADINGS, "") | (questions.answers(facts, facts.whole) if facts.whole else {})
    answers["record"] += details.backtest(facts)
    answers["wrong"] += details.notices(facts)
    if facts.is_panel:
        answers = {name: answers[name] + more for name, more in panel.answers(facts).items()}
    answers["why"] += details.model(facts)
    cards = questions.cards(facts, facts.whole) if facts.whole else ""
    series = f"{len(facts.batch.panel):,} series" if facts.is_panel else facts.subjects[0].name
    if facts.is_panel and facts.whole:
        series = f"the total of {series}"
    return _view("home", facts.request.title, _about(facts, facts.subjects[0], series), cards, answers)


def _member(facts: Facts, subjects: list[Subject], place: int) -> str:
    subject = subjects[place]
    answers = questions.answers(facts, subject)
    answers["why"] += details.terms(facts, subject)
    links = {"Overview": "home", "All series": "home-series"}
    links |= {"Previous": subjects[place - 1].anchor, "Next": subjects[(place + 1) % len(subjects)].anchor}
    about = _about(
        facts, subject, f"the total of {len(subject.members):,} series" if subject.is_sum else subject.description
    )
    return _view(subject.anchor, subject.name, about, questions.cards(facts, subject), answers, links)


def _about(facts: Facts, subject: Subject, series: str) -> str:
    what = ", ".join(filter(None, [f"Forecast of {facts.target}", series]))
    return f"{what}  ·  {facts.clock.span_text(subject.forecast.positions)}"


def _view(
    anchor: str, title: str, about: str, cards: str, answers: dict[str, str], links: dict[str, str] | None = None
) -> str:
    shown = {name: answer for name, answer in answers.items() if answer}
    own = "".join(f'<a href="#{anchor}-{name}">{_HEADINGS[name]}</a>' for name in shown)
    onward = "".join(f'<a href="#{target}">{text}</a>' for text, target in (links or {}).items())
    sections = (
        f"<section id={anchor}-{name}><h2>{_HEADINGS[name]}</h2>{text}</section>" for name, text in shown.items()
    )
    return (
        f"\n<article id={anchor}><nav><div>{own}</div><div>{onward}</div></nav>"
        f"<h1>{escape(title)}</h1><p class=about>{escape(about)}</p>{cards}{''.join(sections)}</article>"
    )
