"""One call from a table to its forecast."""

import difflib
import inspect
from dataclasses import replace
from typing import Any

import tercet
from tercet import options as checks
from tercet.cluster import engine_for, on_this_machine
from tercet.decisions import Overrides, Request
from tercet.errors import OptionError
from tercet.progress import progress_bar
from tercet.tables import ingest

MODELS = {"zoo": "Zoo", "tetragon": "Tetragon"}


def forecast(
    data: Any,
    horizon: Any = None,
    future: Any = None,
    level: Any = (80,),
    model: str = "zoo",
    *,
    quantiles: Any = None,
    over: Any = None,
    how: str = "sum",
    hierarchy: Any = None,
    overrides: Any = None,
    **options: Any,
) -> Any:
    """Forecast every series of a table. Models are dropped as it goes, so memory stays flat.

    Args:
        data: A pandas, polars or pyarrow table, a Series, an array, or a Spark or Dask DataFrame.
        horizon: Steps, or a span such as "1d". With none, the stamps of `future` are forecast. With neither, the Zoo
            forecasts the blank rows at each series' end, and Tetragon one sequence.
        future: Predictors' values after the last target, joined by id and time. On a cluster if `data` is.
        level: The bands, in percent.
        model: "zoo" or "tetragon".
        quantiles: Probabilities between 0 and 1. 0.95 adds the column `forecast-q-95`. The name of a column
            gives each series its own, such as a service level.
        over: A span such as "1w", a number of steps, or "all". Each such period gets one row. The name of a column
            gives each series its own span, such as a lead time. A table maps stamps to periods.
        how: What is forecast of each period: its "sum", "mean", "max" or "min".
        hierarchy: Levels, each a list of id or attribute columns. Their sums and the total are forecast too, and all
            forecasts are means that add up.
        overrides: A table of ids or attributes, a stamp or period, and the `forecast` that their total is to have.
        options: Those of `Zoo` or `Tetragon`.

    Returns:
        A table of the same kind: the ids, the time, `forecast`, and `forecast-lo-80` and so on for each level.
    """
    request = Request.of(level, quantiles, on_this_machine(over), how, hierarchy)
    overrides = Overrides.of(on_this_machine(overrides), request)
    if "events" in options:
        options["events"] = on_this_machine(options["events"])
    forecaster = make_model(model, horizon=horizon, **options)
    data, table_options = forecaster._dated(data, forecaster._table_options)
    if horizon is None and future is not None:
        table_options = replace(table_options, horizon=None)
    if engine := engine_for(data, future):
        from tercet.cluster import job

        given = forecaster.get_params() | {"overrides": overrides}
        if name := next((name for name in ("overrides", "rivals", "cross", "issued") if given.get(name)), None):
            raise OptionError(f"{name}= needs a table on one machine: collect it first")
        return job.forecast(engine, forecaster, table_options, request)
    batch = ingest(data, future, table_options, threads=forecaster._threads)
    with progress_bar(len(batch.panel), forecaster._progress) as progress:
        return forecaster._answer(batch, request, forecaster._source, progress, overrides)


def make_model(name: str, **options: Any) -> Any:
    """The forecaster called `name`. An option that it lacks is an `OptionError`, unless its value is None."""
    return construct(getattr(tercet, MODELS[checks.choice("model", name, MODELS)]), options)


def construct(model: Any, options: dict[str, Any]) -> Any:
    code = model.__init__.__code__
    valid = inspect.getargs(code).args[1:]
    for option in options.keys() - set(valid):
        if options.pop(option) is not None:
            close = difflib.get_close_matches(option, valid, 1)
            hint = f"did you mean {close[0]}=?" if close else f"its options are {', '.join(valid)}"
            raise OptionError(f"{model.__name__} has no option {option}=: {hint}")
    return model(**options)
