"""What each command does."""

from __future__ import annotations

import sys
import warnings
from argparse import Namespace
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tercet
from tercet import options as checks
from tercet.cli import arguments, output
from tercet.errors import OptionError, TercetWarning
from tercet.forecasting import construct, make_model

if TYPE_CHECKING:
    import polars as pl

_DEMO_DAYS, _DEMO_TERMS = 14, 10


def forecast(given: Namespace) -> None:
    output.check_paths(given)
    data, future, levels = _read(given, given.file), _read(given, given.future), _levels(given)
    options = _model_options(given, data)
    if not (given.report or given.explain):
        table = tercet.forecast(data, options.pop("horizon", None), future, levels, given.model, **options)
        return output.write(_noting_order(table, data), given.output)
    model = make_model(given.model, **options)
    model.fit(data, **_future(model, future))
    output.write(_noting_order(_answer(given, model, levels), data), given.output)
    _report(given.report, given.file, model, data, levels)


def fit(given: Namespace) -> None:
    output.check_paths(given)
    data = _read(given, given.file)
    model = make_model(given.model, **_model_options(given, data))
    model.fit(data, **_future(model, _read(given, given.future))).save(given.output)
    print(*map(checks.printable, repr(model).splitlines()), sep="\n", file=sys.stderr)
    _report(given.report, given.file, model, data, [80])


def predict(given: Namespace) -> None:
    output.check_paths(given)
    model = tercet.load(given.saved)
    tables = {"data": _read(given, given.file), **_future(model, _read(given, given.future))}
    output.write(_answer(given, model, _levels(given), **tables), given.output)


def backtest(given: Namespace) -> None:
    output.check_paths(given)
    data = _read(given, given.file)
    options, names = _model_options(given, data), _split(given.model or ["zoo"])
    if "horizon" not in options:
        raise OptionError("a backtest needs horizon=")
    models = {}
    for name in names:
        # Among several models, each takes the options that it has.
        own = make_model(name).get_params() if len(names) > 1 else options
        models[name] = make_model(name, **{option: options[option] for option in options if option in own})
    if unused := [option for option in options if all(option not in model.get_params() for model in models.values())]:
        raise OptionError(f"no model has the option {checks.listed(unused)}")
    windows = _given(given, arguments.WINDOWS)
    windows["delay"] = dict(given.delay or [])
    result = tercet.backtest(models if len(names) > 1 else models[names[0]], data, level=_levels(given), **windows)
    output.write(getattr(result, arguments.SHOWN[given.show]), given.output)
    for line in result.reach_lines():
        print(checks.printable(line), file=sys.stderr)


def select(given: Namespace) -> None:
    output.check_paths(given)
    data = _read(given, given.file)
    options = _options(given, [*arguments.ONE_SERIES, *arguments.SELECTION], data)
    selection = construct(tercet.ChronoEpilogi, {"data": data, "default_max_lag": options.pop("max_lag"), **options})
    summary = selection.fit().summary()
    output.write(summary, given.output)
    if summary.is_empty():
        print("No other column helps to forecast the target.", file=sys.stderr)


def demo(given: Namespace) -> None:
    output.check_paths(given)
    data = tercet.datasets.synthetic_load()
    zoo = tercet.Zoo(horizon=24, holiday="holiday").fit(data)
    terms = zoo.terms().filter(time_of_day="14:00").sort("share", descending=True, maintain_order=True)
    sections = {
        "The next 24 hours, with an 80% band": zoo.predict(),
        f"Each hour of the day has its own model. The largest of the {terms.height} terms of the one for 14:00": (
            terms["term", "coefficient", "share"].head(_DEMO_TERMS)
        ),
        f"The error on {_DEMO_DAYS} held-out days, each forecast from the day before": (
            tercet.backtest(zoo, data, windows=_DEMO_DAYS).scores["model", "mae", "smape", "coverage-80"]
        ),
    }
    page = ["The data is synthetic: two years of generated hourly load, with temperature and holidays."]
    page += [f"{title}:\n\n{output.as_text(table)}" for title, table in sections.items()]
    output.show("\n\n".join([*page, "Next, with a file of your own: tercet forecast FILE --horizon 24"]))
    _report(given.report, "Synthetic load", zoo, data, [80])


def _read(given: Namespace, path: str | None) -> Any:
    options = _given(given, arguments.READING)
    if path != given.file:
        options.pop("sheet", None)
    return None if path is None else tercet.read(path, **options)


def _given(given: Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(given, name)) is not None}


def _split(values: list[str], whole: Collection[str] = ()) -> list[str]:
    """Values may also be parted by commas, unless a comma is part of a column's name."""
    return [part for value in values for part in ([value] if value in whole else value.split(","))]


def _options(given: Namespace, names: Iterable[str], data: pl.DataFrame) -> dict[str, Any]:
    options = _given(given, [*names, "dayfirst"])
    lists = {name: _split(value, data.columns) for name, value in options.items() if isinstance(value, list)}
    others = dict(given.set or [])
    if clash := others.keys() & {"data", "future", "level", "model", "name"}:
        raise OptionError(f"--set cannot set {checks.listed(clash)}")
    return options | lists | others


def _model_options(given: Namespace, data: pl.DataFrame) -> dict[str, Any]:
    return _options(given, [*arguments.COLUMNS, *arguments.MODEL], data)


def _levels(given: Namespace) -> list[float]:
    try:
        levels = [float(level.removesuffix("%")) for level in _split(given.level or ["80"])]
    except ValueError:
        raise OptionError(f"level= takes percentages such as 80 95, not {checks.listed(given.level)}") from None
    return checks.levels(levels)


def _future(model: Any, future: pl.DataFrame | None) -> dict[str, Any]:
    if future is not None and not isinstance(model, tercet.Zoo):
        raise OptionError("only the zoo uses predictors: leave out future=")
    return {} if future is None else {"future": future}


def _answer(given: Namespace, model: Any, levels: list[float], **tables: Any) -> Any:
    if not given.explain:
        return model.predict(level=levels, **tables)
    if not isinstance(model, tercet.Zoo):
        raise OptionError("only the zoo's forecasts are sums of terms: leave out --explain")
    return model.explain(by=given.explain, **tables)


def _noting_order(result: pl.DataFrame, data: pl.DataFrame) -> pl.DataFrame:
    """A file with several columns usually has a time among them, which should not be missed in silence."""
    if data.width > 1 and "ds" in result and "ds" not in data:
        message = "no column holds dates, so the rows are taken in their order: if one is the time, name it with time="
        warnings.warn(message, TercetWarning, stacklevel=1)
    return result


def _report(path: str | None, title: str, model: Any, data: pl.DataFrame, levels: list[float]) -> None:
    if path is not None:
        from tercet.cli import report

        report.write(path, Path(title).name, model, data, levels)
