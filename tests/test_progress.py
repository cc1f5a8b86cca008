import io
import sys

import pytest

import tercet
from cluster.cases import panel
from tercet.progress import progress_bar

pytestmark = pytest.mark.filterwarnings("ignore:.* set aside")

CALLS = {
    "forecast": lambda table, **options: tercet.forecast(table, 6, **options),
    "forecast by Tetragon": lambda table, **options: tercet.forecast(table, 6, model="tetragon", **options),
    "Zoo.fit": lambda table, **options: tercet.Zoo(6, **options).fit(table),
    "Tetragon.fit": lambda table, **options: tercet.Tetragon(6, **options).fit(table),
}
# The work must outlast the first look at its progress.
SERIES = {name: 1000 if "Tetragon" in name else 20_000 for name in CALLS}


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def shown(monkeypatch):
    """What a call writes to a screen, on which any work counts as long."""

    def shown(call, screen=Terminal, quiet=0):
        with monkeypatch.context() as patch:
            patch.setattr("tercet.progress.QUIET_SECONDS", quiet)
            patch.setattr(sys, "stderr", screen())
            call()
            return sys.stderr.getvalue()

    return shown


def three_steps():
    with progress_bar(3, True) as report:
        for done in range(1, 4) if report else ():
            report(done)


@pytest.mark.parametrize("name", CALLS)
def test_long_work_shows_a_bar_on_a_terminal(shown, name):
    assert f"/{SERIES[name]} [" in shown(lambda: CALLS[name](panel(SERIES[name]), threads=1))


def test_progress_false_hides_it(shown):
    assert shown(lambda: CALLS["forecast"](panel(SERIES["forecast"]), threads=1, progress=False)) == ""


def test_short_work_and_logs_get_no_bar(shown):
    assert "1/3" in shown(three_steps)
    assert shown(three_steps, quiet=3600) == ""
    assert shown(three_steps, io.StringIO) == ""


def test_a_notebook_gets_one(shown, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", object())
    assert "1/3" in shown(three_steps, io.StringIO)
