"""What each command does."""

from __future__ import annotations

import sys
import warnings
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tercet
from tercet import options as checks
from tercet.cli import arguments, inputs, output
from tercet.errors import OptionError, TercetWarning
from tercet.forecasting import construct, make_model
from tercet.io import as_path, locked

if TYPE_CHECKING:
    import polars as pl

    from tercet.forecaster import Forecaster

_DEMO_DAYS, _DEMO_TERMS = 14, 10
_UNDATED_LAGS = 5


def forecast(given: Namespace) -> None:
    data = inputs.table(given)
    if given.report or given.explain:
        model = _fitted(given, data)
        output.write(_noting_order(_answer(given, model), data), given.output)
        return _report(given, model, data)
    options = inputs.model_options(given, data) | inputs.decisions(given, data.columns)
    future, levels = inputs.table(given, "future"), inputs.levels(given.level)
    table = tercet.forecast(data, options.pop("horizon", None), future, levels, given.model or "zoo", **options)
    output.write(_noting_order(table, data), given.output)


def fit(given: Namespace) -> None:
    data = inputs.table(given)
    model = _fitted(given, data)
    model.save(given.output)
    _describe(model)
    _report(given, model, data)


def predict(given: Namespace) -> None:
    model, newer = _loaded(given)
    output.write(_answer(given, model, **newer), given.output)
    _report(given, model, None, **newer)


def update(given: Namespace) -> None:
    rows, target = inputs.table(given), as_path(given.output or given.saved)
    with locked(target):
        model = tercet.load(given.saved).update(
            rows, future=inputs.table(given, "future"), refit=not given.no_refit, replace=given.replace
        )
        model.save(target)
    _describe(model)


def watch(given: Namespace) -> None:
    rows, target, alerting = inputs.table(given), as_path(given.saved), inputs.present(given, arguments.ALERTING)
    if given.level is not None:
        alerting["level"] = _one_level(given.level)
    with locked(target):
        zoo = _zoo(tercet.load(target), "watches a feed")
        # The events go first. If the save then fails they are told twice, which is better than never.
        output.write(zoo.watch(rows, **alerting), given.output, as_json=True)
        zoo.save(target)


def compare(given: Namespace) -> None:
    old, new = tercet.load(given.saved), tercet.load(given.file)
    output.write(tercet.compare(old, new, **_decisions(given, new)), given.output)


def anomalies(given: Namespace) -> None:
    level = {} if given.level is None else {"level": _one_level(given.level)}
    if given.saved is None and given.horizon is None:
        # Each row is judged one step ahead, so the table need not have rows to forecast.
        given.horizon = 1
    model, newer = _loaded_or_fitted(given)
    found = _zoo(model, "finds anomalies").anomalies(newer.get("data"), **level)
    output.write(found, given.output)
    if not len(found):
        print("No anomalies.", file=sys.stderr)


def effects(given: Namespace) -> None:
    if given.saved is not None and given.file is not None:
        raise OptionError("a saved model's effects need no FILE: to learn from its rows, run `tercet update` first")
    model, _ = _loaded_or_fitted(given)
    output.write(_zoo(model, "has effects").effects(), given.output)


def sample(given: Namespace) -> None:
    if given.scenario is not None and given.saved is None:
        raise OptionError("--scenario takes a saved model, and the ensemble in --future: run `tercet fit` first")
    model, newer = _loaded_or_fitted(given)
    output.write(model.sample(given.paths, seed=given.seed, scenario=given.scenario, **newer), given.output)


def backtest(given: Namespace) -> None:
    if given.by and given.show:
        raise OptionError("--by and --show each choose the table: give one of them")
    data = inputs.table(given)
    options = inputs.model_options(given, data)
    if "horizon" not in options:
        raise OptionError("a backtest needs horizon=")
    settings = inputs.present(given, arguments.WINDOWS) | inputs.decisions(given, data.columns)
    settings |= {"delay": dict(given.delay or []), "level": inputs.levels(given.level)}
    settings["future"] = inputs.table(given, "future")
    if given.compare:
        settings["compare"] = inputs.split(given.compare, data.columns)
    result = tercet.backtest(_entrants(inputs.split(given.model or ["zoo"]), options), data, **settings)
    if given.by:
        output.write(result.scores_by(*inputs.split(given.by, data.columns)), given.output)
    else:
        output.write(getattr(result, arguments.SHOWN[given.show or "scores"]), given.output)
    for line in result.reach_lines():
        print(checks.printable(line), file=sys.stderr)


def _entrants(names: list[str], options: dict[str, Any]) -> Any:
    """One model, or several by name, of which each takes the options that it has."""
    if len(names) == 1:
        return make_model(names[0], **options)
    takes = {name: make_model(name).get_params() for name in names}
    if unused := [option for option in options if all(option not in own for own in takes.values())]:
        raise OptionError(f"no model has the option {checks.listed(unused)}")
    return {name: make_model(name, **{key: options[key] for key in options if key in takes[name]}) for name in names}


def select(given: Namespace) -> None:
    data = inputs.table(given)
    options = inputs.options(given, [*arguments.ONE_SERIES, *arguments.SELECTION], data)
    lags = options.pop("max_lag", None if any(kind.is_temporal() for kind in data.dtypes) else _UNDATED_LAGS)
    selection = construct(tercet.ChronoEpilogi, {"data": data, "default_max_lag": lags, **options})
    summary = selection.fit().summary()
    output.write(summary, given.output)
    if summary.is_empty():
        print("No other column helps to forecast the target.", file=sys.stderr)


def demo(given: Namespace) -> None:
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
    _report(given, zoo, data)


def _fitted(given: Namespace, data: pl.DataFrame) -> Any:
    model = make_model(given.model or "zoo", **inputs.model_options(given, data))
    return model.fit(data, **inputs.future(given, model))


def _loaded(given: Namespace) -> tuple[Any, dict[str, Any]]:
    """The saved model, and the keywords that tell it of newer rows."""
    model = tercet.load(given.saved)
    return model, {"data": inputs.table(given), **inputs.future(given, model), **inputs.present(given, arguments.STEPS)}


def _loaded_or_fitted(given: Namespace) -> tuple[Any, dict[str, Any]]:
    if given.saved is None:
        return _fitted(given, inputs.table(given)), {}
    settled = inputs.present(given, ["model", "set", *arguments.COLUMNS, *arguments.MODEL]).keys() - arguments.STEPS
    if settled:
        flags = ", ".join(map(arguments.flag, sorted(settled)))
        raise OptionError(f"a saved model keeps the options of its fit: leave out {flags}")
    return _loaded(given)


def _zoo(model: Forecaster, ability: str) -> tercet.Zoo:
    if not isinstance(model, tercet.Zoo):
        raise OptionError(f"only the zoo {ability}, and this model is a {type(model).__name__}")
    return model


def _one_level(word: str) -> float:
    level, *others = inputs.levels([word])
    if others:
        raise OptionError("anomalies take one level=")
    return level


def _decisions(given: Namespace, model: Forecaster) -> dict[str, Any]:
    layout = model._stored.layout
    return inputs.decisions(given, [*layout.key_names, *layout.attributes])


def _answer(given: Namespace, model: Forecaster, **newer: Any) -> Any:
    decisions = _decisions(given, model)
    if not given.explain:
        return model.predict(level=inputs.levels(given.level), **newer, **decisions)
    if unexplained := decisions.keys() & {"quantiles", "how"}:
        raise OptionError(f"--explain is of the forecast and its totals: leave out {min(unexplained)}=")
    return _zoo(model, "explains its forecasts").explain(by=given.explain, **newer, **decisions)


def _describe(model: Forecaster) -> None:
    print(*map(checks.printable, repr(model).splitlines()), sep="\n", file=sys.stderr)


def _noting_order(result: pl.DataFrame, data: pl.DataFrame) -> pl.DataFrame:
    """A file with several columns usually has a time among them, which should not be missed in silence."""
    if data.width > 1 and "ds" in result and "ds" not in data:
        message = "no column holds dates, so the rows are taken in their order: if one is the time, name it with time="
        warnings.warn(message, TercetWarning, stacklevel=1)
    return result


def _report(given: Namespace, model: Forecaster, fitted_on: pl.DataFrame | None, **newer: Any) -> None:
    if given.report is None:
        return
    from tercet.cli import report

    title = Path(given.file or given.saved or "Synthetic load").name
    levels, hierarchy = inputs.levels(vars(given).get("level")), _decisions(given, model).get("hierarchy")
    report.write(given.report, report.Request(title, model, fitted_on, newer, levels, hierarchy, given.warnings))
