"""From the words of a command to tables, options and models."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tercet
from tercet import options as checks
from tercet.cli import arguments
from tercet.errors import OptionError

if TYPE_CHECKING:
    import polars as pl

    from tercet.forecaster import Forecaster


def table(given: Namespace, name: str = "file") -> Any:
    """The table whose path is the operand or option `name`, or None."""
    if (path := vars(given).get(name)) is None:
        return None
    options = present(given, arguments.READING)
    if name != "file" and path != given.file:
        options.pop("sheet", None)
    return tercet.read(path, **options)


def present(given: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of some options that were given."""
    return {name: value for name in names if (value := vars(given).get(name)) is not None}


def split(values: list[str], whole: Collection[str] = ()) -> list[str]:
    """Values may also be parted by commas, unless a comma is part of a column's name."""
    return [part for value in values for part in ([value] if value in whole else value.split(","))]


def options(given: Namespace, names: Iterable[str], data: pl.DataFrame) -> dict[str, Any]:
    """These options as Python takes them, with those of `--set`."""
    found = present(given, [*names, "dayfirst"])
    for name, value in found.items():
        if name == "monotone":
            found[name] = dict(value)
        elif name == "events":
            found[name] = table(given, name)
        elif name == "capacity" and value not in data.columns:
            found[name] = _number_or_name(value)
        elif isinstance(value, list):
            found[name] = split(value, data.columns)
    others = dict(given.set or [])
    if clash := others.keys() & {"data", "future", "level", "model", "name", *arguments.DECISIONS}:
        raise OptionError(f"--set cannot set {checks.listed(clash)}")
    return found | others


def _number_or_name(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def model_options(given: Namespace, data: pl.DataFrame) -> dict[str, Any]:
    return options(given, [*arguments.COLUMNS, *arguments.MODEL], data)


def levels(words: list[str] | None) -> list[float]:
    return checks.levels(_numbers([word.removesuffix("%") for word in split(words or ["80"])], "level", "80 95"))


def _numbers(words: list[str], option: str, example: str) -> list[float]:
    try:
        return [float(word) for word in words]
    except ValueError:
        raise OptionError(f"{option}= takes numbers such as {example}, not {checks.listed(words)}") from None


def decisions(given: Namespace, columns: Collection[str]) -> dict[str, Any]:
    """The quantiles, periods and hierarchy that were asked for."""
    found = present(given, arguments.DECISIONS)
    if vars(given).get("overrides") is not None:
        found["overrides"] = table(given, "overrides")
    if "over" in found and found["over"] not in columns and Path(found["over"]).suffix[1:2].isalpha():
        found["over"] = table(given, "over")
    if "how" in found and "over" not in found:
        raise OptionError("how= says what to give of each period: name the period with over=")
    if "quantiles" in found:
        found["quantiles"] = [
            word if word in columns else _numbers([word], "quantiles", "0.5 0.95")[0]
            for word in split(found["quantiles"], columns)
        ]
    if "hierarchy" in found:
        found["hierarchy"] = [split([level], columns) for level in found["hierarchy"]]
    return found


def future(given: Namespace, model: Forecaster) -> dict[str, Any]:
    """The keyword for `--future`, if it was given."""
    if given.future is None:
        return {}
    if model._table_options.columns != "predictors":
        raise OptionError("only the zoo uses predictors: leave out future=")
    return {"future": table(given, "future")}
