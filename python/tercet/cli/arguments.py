"""The command line's options. A flag has the name of the Python option that it sets."""

from __future__ import annotations

import argparse
import ast
import os
import re
from collections.abc import Sequence
from typing import Any, NoReturn

import tercet
from tercet.errors import OptionError
from tercet.forecasting import MODELS
from tercet.tables.settings import AGGREGATES

Flags = dict[str, dict[str, Any]]


def _many(metavar: str, help: str) -> dict[str, Any]:
    return {"nargs": "+", "action": "extend", "metavar": metavar, "help": help}


def _pair(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write '{text}' as NAME=VALUE")
    try:
        return name, ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
    except (SyntaxError, TypeError, ValueError, RecursionError):
        return name, value


READING: Flags = {
    "sheet": {"metavar": "NAME", "help": "a workbook's sheet (default: the first with content)"},
    "separator": {"metavar": "CHAR", "type": lambda text: text.replace(r"\t", "\t"), "help": "between fields"},
    "decimal": {"metavar": "CHAR", "help": "the decimal mark"},
    "encoding": {"metavar": "NAME", "help": "if not UTF-8, UTF-16 or Windows-1252"},
    "dayfirst": {"action": argparse.BooleanOptionalAction, "help": "whether 01/02/2024 is in February"},
}
COLUMNS: Flags = {
    "target": _many("COLUMN", "what to forecast (default: y, or the only numeric column)"),
    "time": {"metavar": "COLUMN", "help": "the stamps (default: ds, or the only column of dates)"},
    "id": _many("COLUMN", "what tells the series apart (default: unique_id, if there is one)"),
    "freq": {"metavar": "SPAN", "help": "the step, such as 1h (default: that of the data)"},
    "tz": {"metavar": "ZONE", "help": "the local clock, such as Europe/Berlin"},
    "aggregate": {"choices": AGGREGATES[1:], "metavar": "HOW", "help": "merge rows of one step: %(choices)s"},
    "missing_rows": {"choices": ("zero", "unknown"), "help": "what an absent row means"},
}
ONE_SERIES: Flags = {name: details for name, details in COLUMNS.items() if name != "id"} | {
    "target": {"metavar": "COLUMN", "help": "what to forecast (default: y)"}
}
_THREADS: Flags = {"threads": {"type": int, "metavar": "N", "help": "(default: every core)"}}
MODEL: Flags = {
    "horizon": {"metavar": "SPAN", "help": "steps, or a span such as 2d (default: the rows with a blank target)"},
    "gap": {"metavar": "SPAN", "help": "steps or a span to skip before the first forecast"},
    "country": {"metavar": "CODE", "help": "for public holidays, such as DE or AU-VIC"},
    "holiday": {"metavar": "COLUMN", "help": "a column that marks public holidays"},
    "known": _many("COLUMN", "predictors whose values will be known in advance"),
    "on_error": {"choices": ("raise", "skip"), "help": "stop at a faulty series (the default), or leave it out"},
    **_THREADS,
}
WINDOWS: Flags = {
    "windows": {"type": int, "metavar": "N", "help": "how many cutoffs (default: up to 10)"},
    "step": {"metavar": "SPAN", "help": "between cutoffs (default: the horizon)"},
    "cutoffs": _many("STAMP", "the last known stamps, in place of --windows and --step"),
    "refit": {"type": int, "metavar": "N", "help": "fit at every N-th cutoff (default: 1)"},
    "delay": {"type": _pair, "action": "append", "metavar": "COLUMN=SPAN", "help": "a predictor that arrives late"},
    "align": {"choices": ("panel", "series"), "help": "count back from the table's end, or from each series'"},
    "season": {"type": int, "metavar": "N", "help": "the steps of the naive forecast's season"},
}
SELECTION: Flags = {
    "phases": {"default": "FBEV", "help": "FB finds one set of series; FBEV (the default) also their stand-ins"},
    "max_lag": {"type": int, "default": 5, "metavar": "N", "help": "the longest lag (default: 5)"},
    "horizon": {"metavar": "SPAN", "help": "how far ahead the series should help (default: 1)"},
    **_THREADS,
}
SHOWN = {
    "scores": "scores",
    "series": "scores_by_series",
    "steps": "scores_by_step",
    "forecasts": "forecasts",
    "reach": "reach",
}

_SET: Flags = {
    "set": {"type": _pair, "action": "append", "metavar": "NAME=VALUE", "help": "any other Python option of the model"}
}
_ONE_MODEL: Flags = {"model": {"choices": MODELS, "default": "zoo", "help": "(default: zoo)"}, **MODEL, **_SET}
_FUTURE: Flags = {"future": {"metavar": "FILE", "help": "the predictors' values at the stamps to forecast"}}
_LEVEL: Flags = {"level": _many("PERCENT", "the bands (default: 80)")}
_OUTPUT: Flags = {"output": {"metavar": "FILE", "help": "a .csv, .tsv or .parquet file (default: standard output)"}}
_REPORT: Flags = {"report": {"metavar": "FILE.html", "help": "a page with the forecast, a backtest and the terms"}}
_EXPLAIN: Flags = {"explain": {"choices": ("term", "column"), "help": "give each forecast's contributions instead"}}
_SHOW: Flags = {"show": {"choices": SHOWN, "default": "scores", "help": "the table to give (default: scores)"}}
_SAVE: Flags = {"output": {"metavar": "MODEL", "required": True, "help": "the file to save the model in"}}
_MODELS: Flags = {"model": _many("NAME", "zoo (the default), tetragon, or both"), **MODEL, **_SET}

_COMMANDS: dict[str, tuple[str, dict[str, Flags]]] = {
    "forecast": (
        "forecast a file",
        {"columns": COLUMNS, "model": _ONE_MODEL | _FUTURE, "result": _LEVEL | _EXPLAIN | _OUTPUT | _REPORT},
    ),
    "fit": ("fit a model and save it", {"columns": COLUMNS, "model": _ONE_MODEL | _FUTURE, "result": _SAVE | _REPORT}),
    "predict": ("forecast with a saved model", {"result": _FUTURE | _LEVEL | _EXPLAIN | _OUTPUT}),
    "backtest": (
        "score forecasts from earlier cutoffs",
        {"columns": COLUMNS, "model": _MODELS, "windows": WINDOWS, "result": _LEVEL | _SHOW | _OUTPUT},
    ),
    "select": (
        "find the columns that help to forecast a target",
        {"columns": ONE_SERIES, "search": SELECTION | _SET, "result": _OUTPUT},
    ),
    "demo": ("forecast a generated load series", {"result": _REPORT}),
}
_SHORT = {"output": ["-o"]}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise OptionError(f"{message} (see {self.prog} --help)")


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="tercet", description=tercet.__doc__)
    parser.add_argument("--version", action="version", version=f"tercet {tercet.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (purpose, groups) in _COMMANDS.items():
        operands = {"demo": "", "predict": "MODEL [FILE] "}.get(name, "FILE ")
        command = commands.add_parser(
            name, help=purpose, description=purpose, usage=f"tercet {name} {operands}[OPTIONS]"
        )
        if name == "predict":
            command.add_argument("saved", metavar="MODEL", help="a file that `tercet fit` wrote")
        if name != "demo":
            content = "newer rows, to forecast on from" if name == "predict" else "CSV, TSV, Parquet or Excel"
            command.add_argument("file", metavar="FILE", nargs="?", help=content)
            groups = {**groups, "reading an ambiguous file": READING}
        for title, flags in groups.items():
            group = command.add_argument_group(title)
            for option, details in flags.items():
                group.add_argument(_flag(option), *_SHORT.get(option, []), **details)
    given, rest = parser.parse_known_args(argv)
    _find_file(given, rest)
    if rest:
        parser.error(f"{given.command} does not take {' '.join(rest)}")
    if given.command not in ("demo", "predict") and given.file is None:
        parser.error(f"{given.command} needs the FILE to read")
    return given


def _find_file(given: argparse.Namespace, rest: list[str]) -> None:
    """A file that is named after options is left over, or taken for the last value of a list."""
    if getattr(given, "file", "") is not None:
        return
    if rest and not rest[0].startswith("-"):
        given.file = rest.pop(0)
    for values in vars(given).values():
        if given.file is None and isinstance(values, list) and len(values) > 1 and os.path.isfile(str(values[-1])):
            given.file = values.pop()
            return


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def in_flags(message: str) -> str:
    """A message that names Python options, with their flags in their place."""
    message = message.replace("dayfirst=True", "--dayfirst").replace("dayfirst=False", "--no-dayfirst")
    names = "|".join([*READING, *COLUMNS, *MODEL, *WINDOWS, *_FUTURE, *_LEVEL])
    pattern = rf"(?<![\w'-])({names})=(?=(['\w-])?)"
    return re.sub(pattern, lambda found: _flag(found[1]) + " " * bool(found[2]), message)
