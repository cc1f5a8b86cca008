"""The logic that all engines share, run in this process."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import tercet
from cluster import cases
from tercet.cluster.engine import Engine
from tercet.cluster.parts import concat
from tercet.cluster.tasks import without_row_numbers


class InProcess(Engine):
    """Cuts the tables into chunks, of which one is empty, and counts the bytes that reach the driver."""

    def __init__(self, data, future, parts):
        super().__init__(data, future)
        self.parts, self.collected = parts, 0

    def outline(self, table):
        return table[:0]

    def fetch(self):
        return self.data

    def count_parts(self):
        return self.parts

    def shuffle(self, split, count):
        held = [[] for _ in range(count)]
        for is_future, table in enumerate(self.tables):
            cuts = [0, 0, len(table) // 7, len(table) // 2, len(table)]
            for place in (2, 0, 3, 1):
                for part, piece in split(table[cuts[place] : cuts[place + 1]], bool(is_future), (place,)):
                    held[part].append(piece)
        return held

    def send(self, parts):
        return parts

    def keep(self, held, work):
        return [pickle.loads(pickle.dumps(work))(pieces, 1) for pieces in held if pieces]

    def collect(self, held, work):
        pieces = [piece for pieces in self.keep(held, work) for piece in pieces]
        self.collected += sum(map(len, pieces))
        return pieces

    def table(self, held, unpack, like):
        return concat([like, *map(unpack, held)])

    def release(self):
        pass


@pytest.fixture
def in_parts(monkeypatch):
    def forecast(parts, data, future, options):
        forecast.engine = InProcess(data, future, parts)
        with monkeypatch.context() as patch:
            patch.setattr("tercet.forecasting.engine_for", lambda *_: forecast.engine)
            return cases.forecast(data, future, options)

    return forecast


def arrow(table):
    return None if table is None else pa.table(table.reset_index(drop=table.index.name is None))


@pytest.mark.parametrize("name", cases.FORECASTS)
def test_the_zoo_in_parts_equals_one_machine(in_parts, name):
    data, future, options = cases.FORECASTS[name]()
    expected, warned = cases.forecast(data, future, options)
    found, warned_in_parts = in_parts(31, data, future, options)
    cases.assert_same(found, expected)
    assert warned_in_parts == warned
    found, _ = in_parts(3, arrow(data), arrow(future), options)
    cases.assert_same(found.to_pandas().astype(dict(expected.dtypes)), expected)


@pytest.mark.parametrize(
    "name", ["ragged", "several_ids", "zoned", "sales", "skipped", "two_anchors", "wide", "weekly_totals"]
)
def test_tetragon_in_parts_equals_one_machine(in_parts, name):
    data, future, options = cases.FORECASTS[name]()
    options |= {"model": "tetragon", "n_sample": 6}
    expected, warned = cases.forecast(data, future, options)
    found, warned_in_parts = in_parts(5, data, future, options)
    cases.assert_same(found, expected)
    assert [message[:60] for message in warned_in_parts] == [message[:60] for message in warned]


@pytest.mark.parametrize(
    "options", [{}, {"over": "1w", "quantiles": [0.9]}, {"hierarchy": []}, {"model": "tetragon", "n_sample": 4}]
)
@pytest.mark.parametrize("parts", [1, 4, 31])
def test_a_hierarchy_in_parts_equals_one_machine(in_parts, parts, options):
    arguments = cases.hierarchy(**options)
    expected, warned = cases.forecast(*arguments)
    found, warned_in_parts = in_parts(parts, *arguments)
    cases.assert_same(found, expected, exact=False)
    assert warned_in_parts == warned


def test_a_series_that_was_never_promoted_gets_its_lift_from_other_parts(in_parts):
    data, future, options = cases.shared_effects()
    with_and_without = (in_parts(31, data, future.assign(promo=promo), options)[0] for promo in (True, False))
    promoted, plain = (table.groupby("unique_id")["forecast"].sum() for table in with_and_without)
    assert (promoted / plain)["s0001"] == pytest.approx(1.5, rel=0.1)


def test_a_launch_is_forecast_and_an_id_with_no_data_is_told_of(in_parts):
    found, warned = in_parts(31, *cases.launches())
    assert found.loc[found["unique_id"] == "s0003", "forecast"].between(30, 110).sum() == 14
    assert "s0007" not in set(found["unique_id"])
    assert any("s0007" in message and "launch" in message for message in warned)


def test_the_pool_learns_from_the_same_series(in_parts):
    data, future, options = cases.beyond_the_pools_sample()
    expected, _ = cases.forecast(data, future, options)
    cases.assert_same(in_parts(4, data, future, options)[0], expected)
    unpooled, _ = cases.forecast(data[:160], future, options | {"pool": False})
    assert not np.allclose(unpooled["forecast"], expected["forecast"][: len(unpooled)])


def test_a_long_series_beside_one_short_leaves_the_pool_as_it_is(in_parts):
    table = cases.panel(2, cases.days(tercet._core.POOLED_ROWS + 50))
    arguments = table[(cases.number(table) == 0) | (cases.step(table) < 200)], None, {"horizon": 2}
    cases.assert_same(in_parts(7, *arguments)[0], cases.forecast(*arguments)[0])


@pytest.mark.parametrize("case", cases.ERRORS)
def test_errors_are_those_of_one_machine(in_parts, case):
    with pytest.raises(tercet.DataError) as expected:
        cases.forecast(*case())
    with pytest.raises(tercet.DataError) as found:
        in_parts(2, *case())
    assert str(found.value) == without_row_numbers(str(expected.value))


def test_row_numbers_are_dropped_and_ids_kept():
    message = "series 'row 7': rows 3 and 4 differ; the stamp 5 (row 12) is off; not finite in row 9"
    assert without_row_numbers(message) == "series 'row 7': two rows differ; the stamp 5 is off; not finite in a row"


def test_empty_tables_and_unusable_ids_are_refused(in_parts):
    table = cases.panel(2)
    with pytest.raises(tercet.DataError, match="data has no rows"):
        in_parts(2, table[:0], None, {"horizon": 1})
    with pytest.raises(tercet.DataError, match="future has no row for 2023-05"):
        in_parts(2, table, table[:0], {})
    with pytest.raises(tercet.DataError, match="no column 'shop'"):
        in_parts(2, table, None, {"horizon": 1, "id": "shop"})
    with pytest.raises(tercet.DataError, match="nested values"):
        in_parts(2, pa.table({"unique_id": [[1], [2]], "y": [1, 2]}), None, {"horizon": 1})


def test_one_stray_saturday_among_thousands_of_distinct_series_is_left_out(in_parts):
    table = cases.panel(3000, pd.bdate_range("2024-01-01", periods=60, unit="us"))
    table = table[np.random.default_rng(0).random(len(table)) < 0.9]
    table.loc[table.index[70_000], "ds"] = pd.Timestamp("2024-02-03")
    arguments = table, None, {"horizon": 7, "model": "tetragon", "n_sample": 1, "n_windows": 1}
    (found, warned_in_parts), (expected, warned) = in_parts(3, *arguments), cases.forecast(*arguments)
    cases.assert_same(found, expected)
    assert found["ds"].dt.day_of_week.max() == 4
    assert warned_in_parts[0] == warned[0]
    assert "2024-02-03 is left out" in warned[0]


def test_the_driver_sees_little_of_the_table(in_parts, monkeypatch):
    monkeypatch.setattr(tercet._core, "POOLED_SERIES", 10)
    table = cases.panel(400)
    in_parts(2, table, None, {"horizon": 1, "max_terms": 1})
    assert in_parts.engine.collected < table["y"].nbytes / 10
