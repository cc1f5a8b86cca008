"""How the time of each call grows when its input does."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tercet
from benches._measure import least_seconds, show
from benches._parts import run_parts
from tercet.datasets import synthetic_load, synthetic_sales

Calls = dict[str, Callable]
SALES = {"id": ["store", "item"], "country": "US", "threads": 1, "progress": False}
LOAD = {"holiday": "holiday", "threads": 1, "progress": False}


def compare(title: str, sizes: tuple[int, int], calls_at: Callable[[int], Calls]) -> None:
    small, large = ({name: least_seconds(call, 0.3) for name, call in calls_at(size).items()} for size in sizes)
    rows = [
        [f"`{name}`", f"{1e3 * small[name]:,.1f}", f"{1e3 * large[name]:,.1f}", f"{large[name] / small[name]:.1f}"]
        for name in small
    ]
    show(f"{title}, CPU time", ["Call", *(f"{size:,}, ms" for size in sizes), "Growth"], rows)


def model_calls(data: object, options: dict) -> Calls:
    zoo = tercet.Zoo(**options).fit(data)
    return {
        "forecast": partial(tercet.forecast, data, **options),
        "fit": partial(tercet.Zoo(**options).fit, data),
        "predict": zoo.predict,
        "predict(over=)": partial(zoo.predict, over="all"),
        "sample": partial(zoo.sample, 20),
        "explain": partial(zoo.explain, by="column"),
        "effects": zoo.effects,
        "terms": zoo.terms,
        "anomalies": zoo.anomalies,
    }


def plots(_: Path) -> None:
    def drawn(function: Callable, *arguments: object, **options: object) -> Callable:
        return lambda: function(*arguments, series=("store_1", "item_1"), **options).savefig(io.BytesIO(), format="svg")

    def calls_at(series: int) -> Calls:
        data = synthetic_sales(120, stores=4, items=series // 4)
        data = data.with_columns(data["item"].str.replace("_0+", "_"))
        zoo, plot = tercet.Zoo(**SALES | {"threads": None}).fit(data), tercet.plot
        functions = (
            plot.forecast,
            plot.waterfall,
            plot.effects,
            plot.treemap,
            plot.importance,
            plot.paths,
            plot.anomalies,
        )
        return {each.__name__: drawn(each, zoo) for each in functions} | {
            "response": drawn(plot.response, zoo, "price")
        }

    compare("A plot of one series, by the series in the panel", (20, 20_000), calls_at)


def series(_: Path) -> None:
    compare(
        "Daily series of two years", (100, 1000), lambda size: model_calls(synthetic_sales(730, items=size // 4), SALES)
    )


def rows(_: Path) -> None:
    compare("Days of one hourly series", (365, 3650), lambda size: model_calls(synthetic_load(size), LOAD))


def steps(_: Path) -> None:
    compare("Hours ahead", (48, 480), lambda size: model_calls(synthetic_load(365, ahead=size), LOAD))


def main() -> None:
    run_parts(__doc__, plots, series, rows, steps)
