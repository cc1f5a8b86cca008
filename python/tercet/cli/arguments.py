"""The command line's options. A flag has the name of the Python option that it sets."""

from __future__ import annotations

import argparse
import ast
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

import tercet
from tercet.errors import OptionError
from tercet.forecasting import MODELS
from tercet.io import as_path, reading
from tercet.storage import MAGIC
from tercet.tables import AGGREGATES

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
    "sheet": {"metavar": "NAME", "help": "a workbook's sheet (default: the first with a table)"},
    "separator": {"metavar": "CHAR", "type": lambda text: text.replace(r"\t", "\t"), "help": "between fields"},
    "decimal": {"metavar": "CHAR", "help": "the decimal mark"},
    "encoding": {"metavar": "NAME", "help": "such as shift_jis (default: detected)"},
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
# A saved model takes these too.
STEPS: Flags = {
    "horizon": {"metavar": "SPAN", "help": "steps, or a span such as 2d (default: the rows with a blank target)"},
    "start": {"metavar": "STAMP", "help": "the first stamp to forecast, however late the last values are"},
}
MODEL: Flags = {
    **STEPS,
    "gap": {"metavar": "SPAN", "help": "steps or a span to skip before the first forecast"},
    "country": {"metavar": "CODE", "help": "for public holidays: a code such as DE or AU-VIC, or a column of them"},
    "holiday": {"metavar": "COLUMN", "help": "a column that marks public holidays"},
    "known": _many("COLUMN", "predictors whose values will be known in advance"),
    "predictors": _many("COLUMN", "the only columns to use as predictors (default: all)") | {"nargs": "*"},
    "issued": {"metavar": "COLUMN", "help": "the column of --future that says when each row was issued"},
    "cross": {"action": "store_const", "const": True, "help": "let each series use the others that lead it"},
    "active": {"metavar": "COLUMN", "help": "a column that marks the rows in which a series is on sale"},
    "rivals": _many("COLUMN", "the series that share these values take sales from each other"),
    "events": {"metavar": "FILE", "help": "a table of name, the time, and optionally before, after and ids"},
    "monotone": {"type": _pair, "action": "append", "metavar": "COLUMN=SIGN", "help": "an effect's direction: 1 or -1"},
    "exclude": {"metavar": "COLUMN", "help": "a column that marks rows not to learn from"},
    "capacity": {"metavar": "VALUE", "help": "a number or a column: the target is modelled as a share of it"},
    "on_error": {"choices": ("raise", "skip"), "help": "stop at a faulty series (the default), or leave it out"},
    **_THREADS,
}
DECISIONS: Flags = {
    "quantiles": _many("SHARE", "more columns, such as 0.95 for forecast-q-95, or a column of each series' own"),
    "over": {
        "metavar": "SPAN",
        "help": "a row for each period: steps, a span such as 1w, all, a column, or a file of periods",
    },
    "how": {"choices": ("sum", "mean", "max", "min"), "help": "what --over gives of each period (default: sum)"},
    "hierarchy": _many("LEVEL", "add the total and these sums, such as: state state,region") | {"nargs": "*"},
}
PATHS: Flags = {
    "paths": {"type": int, "default": 100, "metavar": "N", "help": "how many (default: 100)"},
    "scenario": {"metavar": "COLUMN", "help": "the column of --future that tells an ensemble's members apart"},
    "seed": {"type": int, "default": 0, "metavar": "N", "help": "(default: 0)"},
}
WINDOWS: Flags = {
    "windows": {"type": int, "metavar": "N", "help": "how many cutoffs (default: up to 10)"},
    "step": {"metavar": "SPAN", "help": "between cutoffs (default: the horizon)"},
    "cutoffs": _many("STAMP", "the last known stamps, in place of --windows and --step"),
    "refit": {"type": int, "metavar": "N", "help": "fit at every N-th cutoff (default: 1)"},
    "update": {"action": "store_const", "const": True, "help": "update the model at each cutoff, which is a fit"},
    "delay": {"type": _pair, "action": "append", "metavar": "COLUMN=SPAN", "help": "a predictor that arrives late"},
    "align": {"choices": ("panel", "series"), "help": "count back from the table's end, or from each series'"},
    "compare": _many("COLUMN", "columns that hold other forecasts, such as a plan, to score too"),
    "season": {"type": int, "metavar": "N", "help": "the steps of the naive forecast's season"},
}
SELECTION: Flags = {
    "phases": {"default": "FBEV", "help": "FB finds one set of series; FBEV (the default) also their stand-ins"},
    "max_lag": {"type": int, "metavar": "N", "help": "the longest lag (default: a season of dated rows, or else 5)"},
    "horizon": {"metavar": "SPAN", "help": "how far ahead the series should help (default: 1)"},
    **_THREADS,
}
SHOWN = {
    "scores": "scores",
    "series": "scores_by_series",
    "steps": "scores_by_step",
    "levels": "scores_by_level",
    "forecasts": "forecasts",
    "reach": "reach",
}

_SET: Flags = {
    "set": {"type": _pair, "action": "append", "metavar": "NAME=VALUE", "help": "any other Python option of the model"}
}
_ONE_MODEL: Flags = {"model": {"choices": MODELS, "help": "(default: zoo)"}, **MODEL, **_SET}
_FUTURE: Flags = {"future": {"metavar": "FILE", "help": "the predictors' values at the stamps to forecast"}}
_LEVEL: Flags = {"level": _many("PERCENT", "the bands (default: 80)")}
_OUTPUT: Flags = {
    "output": {"metavar": "FILE", "help": "a .csv, .tsv, .jsonl, .parquet or .xlsx file (default: standard output)"}
}
_REPORT: Flags = {"report": {"metavar": "FILE.html", "help": "a page on what is coming, why, and how far to trust it"}}
_EXPLAIN: Flags = {"explain": {"choices": ("term", "column"), "help": "give each forecast's contributions instead"}}
_SHOW: Flags = {
    "show": {"choices": SHOWN, "help": "the table to give (default: scores)"},
    "by": _many("COLUMN", "give the scores of each value of these id or attribute columns"),
}
_ALARM: Flags = {"level": {"metavar": "PERCENT", "help": "how sure an alarm must be, such as 99.9 (default: 99)"}}
ALERTING: Flags = {
    "level": {"metavar": "PERCENT", "help": "how sure an alarm must be (default: 99.999)"},
    "direction": {"choices": ("both", "up", "down"), "help": "the side on which a value may raise an alarm"},
    "min_duration": {"metavar": "SPAN", "help": "how long a fault must last to be an event: steps, or such as 15min"},
}
_JOINING: Flags = {
    "no_refit": {"action": "store_true", "help": "only store the rows, and keep the model as it was fitted"},
    "replace": {"action": "store_true", "help": "the rows take the place of all stored ones in their steps"},
}
_SAVE_AS: Flags = {"output": {"metavar": "MODEL", "help": "the file to save the model in (default: the same one)"}}
_SAVE: Flags = {"output": {"metavar": "MODEL", "required": True, "help": "the file to save the model in"}}
_MODELS: Flags = {"model": _many("NAME", "zoo (the default), tetragon, or both"), **MODEL, **_SET}


class Command(NamedTuple):
    purpose: str
    operands: str
    groups: dict[str, Flags]


_TO_FIT = {"columns": COLUMNS, "model": _ONE_MODEL | _FUTURE}
_OVERRIDES: Flags = {
    "overrides": {"metavar": "FILE", "help": "a table of ids, a stamp or period, and the forecast to set"}
}
_FORECAST = _LEVEL | DECISIONS | _OVERRIDES | _EXPLAIN | _OUTPUT | _REPORT
# These commands take a saved model, or else a table that they first fit one to.
_EITHER = "(FILE | MODEL [FILE])"
_COMMANDS = {
    "forecast": Command("forecast a file", "FILE", _TO_FIT | {"result": _FORECAST}),
    "fit": Command("fit a model and save it", "FILE", _TO_FIT | {"result": _SAVE | _REPORT}),
    "predict": Command("forecast with a saved model", "MODEL [FILE]", {"model": _FUTURE | STEPS, "result": _FORECAST}),
    "update": Command(
        "add new or corrected rows to a saved model, and fit it again",
        "MODEL FILE",
        {
            "rows": _JOINING | {"future": {"metavar": "FILE", "help": "newer issues of the predictors"}},
            "result": _SAVE_AS,
        },
    ),
    "watch": Command(
        "judge new rows, store them in a saved model, and give its events as JSON Lines",
        "MODEL FILE",
        {"alarms": ALERTING, "result": _OUTPUT},
    ),
    "compare": Command(
        "split the change between two saved models' forecasts",
        "MODEL MODEL",
        {"result": {name: DECISIONS[name] for name in ("over", "hierarchy")} | _OUTPUT},
    ),
    "anomalies": Command(
        "find spikes, shifts, drifts and other faults", _EITHER, _TO_FIT | {"result": _ALARM | _OUTPUT}
    ),
    "effects": Command("list what holidays, events and predictors do", _EITHER, _TO_FIT | {"result": _OUTPUT}),
    "sample": Command("draw paths that the future may take", _EITHER, _TO_FIT | {"result": PATHS | _OUTPUT}),
    "backtest": Command(
        "score forecasts from earlier cutoffs",
        "FILE",
        {
            "columns": COLUMNS,
            "model": _MODELS | _FUTURE,
            "windows": WINDOWS,
            "result": _LEVEL | DECISIONS | _SHOW | _OUTPUT,
        },
    ),
    "select": Command(
        "find the columns that help to forecast a target",
        "FILE",
        {"columns": ONE_SERIES, "search": SELECTION | _SET, "result": _OUTPUT},
    ),
    "demo": Command("forecast a generated load series", "", {"result": _REPORT}),
}
_SHORT = {"output": ["-o"]}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise OptionError(f"{message} (see {self.prog} --help)")


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """The options, with the paths of the model in `saved` and of the table in `file`. Either may be None."""
    parser = _Parser(prog="tercet", description=tercet.__doc__)
    parser.add_argument("--version", action="version", version=f"tercet {tercet.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in _COMMANDS.items():
        usage = " ".join(filter(None, ["tercet", name, command.operands, "[OPTIONS]"]))
        _add_flags(commands.add_parser(name, help=command.purpose, description=command.purpose, usage=usage), command)
    given, words = parser.parse_known_args(argv)
    if "--" in words:
        words.remove("--")
    elif unknown := [word for word in words if word.startswith("-")]:
        parser.error(f"{given.command} does not take {' '.join(unknown)}")
    wanted = _COMMANDS[given.command].operands
    has_model = "MODEL" in wanted and (wanted != _EITHER or (bool(words) and _is_model(words[0])))
    given.saved = words.pop(0) if has_model and words else None
    given.file = (words.pop(0) if words else _file_in_a_list(given)) if wanted else None
    if words:
        parser.error(f"{given.command} does not take {' '.join(words)}")
    if has_model and given.saved is None:
        parser.error(f"{given.command} needs the MODEL that `tercet fit` wrote")
    if wanted and given.file is None and not (has_model and "[FILE]" in wanted):
        parser.error(f"{given.command} needs the {'FILE to read' if 'FILE' in wanted else 'newer MODEL'}")
    return given


def _add_flags(parser: argparse.ArgumentParser, command: Command) -> None:
    """Operands are what the parser leaves over, since they may stand anywhere among the options."""
    notes = {
        "MODEL": "MODEL is a file that `tercet fit` wrote.",
        "FILE": "FILE is a table, such as CSV, Parquet or Excel.",
    }
    parser.epilog = " ".join(note for operand, note in notes.items() if operand in command.operands)
    groups = command.groups | ({"reading an ambiguous file": READING} if command.operands else {})
    for title, flags in groups.items():
        group = parser.add_argument_group(title)
        for option, details in flags.items():
            group.add_argument(flag(option), *_SHORT.get(option, []), **details)


def _is_model(word: str) -> bool:
    path = as_path(word)
    # A pipe can be read only once.
    if not os.path.isfile(path):
        return False
    with reading(path) as file:
        return file.read(len(MAGIC)) == MAGIC


def _file_in_a_list(given: argparse.Namespace) -> str | None:
    """A file that is named after an option of several values is taken for the last of them."""
    for option, values in vars(given).items():
        least = 0 if option in ("hierarchy", "predictors") else 1
        if isinstance(values, list) and len(values) > least and os.path.isfile(str(values[-1])):
            return str(values.pop())
    return None


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def in_flags(message: str) -> str:
    """A message that names Python options, with their flags in their place."""
    message = message.replace("dayfirst=True", "--dayfirst").replace("dayfirst=False", "--no-dayfirst")
    message = message.replace("replace=True", "--replace").replace("predictors=[]", "--predictors alone")
    names = "|".join([*READING, *COLUMNS, *MODEL, *WINDOWS, *DECISIONS, *_FUTURE, *_LEVEL, *_OVERRIDES, *ALERTING])
    pattern = rf"(?<![\w'-])({names})=(?=(['\w-])?)"
    return re.sub(pattern, lambda found: flag(found[1]) + " " * bool(found[2]), message)
