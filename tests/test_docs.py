"""Runs the examples of the README, the manual and the docstrings."""

import doctest
import importlib
import re
import shlex
from pathlib import Path

import pytest

import tercet
from tercet import cli, kernels, plot

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^tercet (.*)", re.MULTILINE)
SHELL = re.compile(r"^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The Python examples of these pages write the files that their commands read.
WITH_FILES = ("docs/cli.md", "docs/day_ahead.md", "docs/operations.md", "docs/retail.md")
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
EXEMPLIFIED = sorted(
    ".".join(source.relative_to(ROOT / "python").with_suffix("").parts)
    for source in ROOT.glob("python/**/*.py")
    if ">>> " in source.read_text("utf-8")
)


@pytest.mark.parametrize("page", sorted(page for page, text in PAGES.items() if BLOCK.search(text)))
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, namespace = PAGES[page], {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        # Blank lines in front make a traceback give the page's own line numbers.
        source = "\n" * text.count("\n", 0, block.start(1)) + block[1]
        exec(compile(source, ROOT / page, "exec"), namespace)
    if page in WITH_FILES:
        commands = COMMAND.findall("".join(SHELL.findall(text)))
        assert commands
        assert [command for command in commands if cli.main(shlex.split(command, comments=True)) != 0] == []


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", PAGES[page], flags=re.DOTALL)
    targets = [target for target in re.findall(r"\]\(([^)#\s]+)", prose) if ":" not in target]
    assert [target for target in targets if not ((ROOT / page).parent / target).exists()] == []


@pytest.mark.parametrize("module", EXEMPLIFIED)
def test_the_docstrings_examples_run(module):
    outcome = doctest.testmod(importlib.import_module(module))
    assert outcome.attempted
    assert not outcome.failed


def test_the_api_page_has_every_public_name():
    classes = (tercet.Zoo, tercet.Tetragon, tercet.ChronoEpilogi, tercet.Backtest, kernels.IncrementalLeastSquares)
    names = {*tercet.__all__, *kernels.__all__, *plot.__all__, *(name for each in classes for name in dir(each))}
    described = set(re.findall(r"`(\w+)", PAGES["docs/api.md"]))
    assert {name for name in names - described if not name.startswith("_")} == set()
