"""The interface: tables of every kind, results, refits and bad input."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference.selection import as_sets, known_classes
from tercet import ChronoEpilogi, DataError, LimitError, NotFittedError, OptionError, TercetWarning

TABLE, CLASSES = known_classes(800, 18, 3, 4, seed=3)
KINDS = {"pandas": lambda table: table, "polars": pl.from_pandas, "pyarrow": pa.Table.from_pandas}


def fitted(table=TABLE, **options):
    return ChronoEpilogi(table, "y", **{"phases": "FBEV", "default_max_lag": 3} | options).fit()


@pytest.mark.parametrize("kind", KINDS)
def test_results_depend_on_no_kind_of_table_order_or_thread_count(kind):
    timed = TABLE.assign(ds=pd.date_range("2024", periods=len(TABLE), freq="h"))
    shuffled = timed.sample(frac=1, random_state=0).reset_index(drop=True).iloc[:, ::-1]
    expected = fitted(threads=1)
    assert as_sets(expected.get_equivalence_classes()[1:]) == as_sets(CLASSES)
    for table in map(KINDS[kind], (TABLE, shuffled)):
        selector = fitted(table, threads=3)
        assert selector.get_equivalence_classes() == expected.get_equivalence_classes()
        assert type(selector.summary()) is type(table)
        assert np.array(selector.summary()["log_p_value"]).tolist() == expected.summary()["log_p_value"].tolist()


def test_absent_rows_count_as_missing_values():
    absent = TABLE.index % 97 == 50
    timed = TABLE.set_index(pd.date_range("2024", periods=len(TABLE), name="day"))[~absent]
    pd.testing.assert_frame_equal(fitted(timed).summary(), fitted(TABLE[~absent].reindex(TABLE.index)).summary())


def test_every_boundary_has_its_own_index():
    selector = fitted()
    assert selector.get_total_number_markov_boundaries() == 9
    boundaries = [selector.get_markov_boundary_from_index(index) for index in range(9)]
    assert boundaries[0] == selector.get_first_markov_boundary()
    assert len(as_sets(boundaries)) == 9
    assert all(len(set(boundary) & set(members)) == 1 for boundary in boundaries for members in CLASSES)
    with pytest.raises(OptionError, match="at most 8"):
        selector.get_markov_boundary_from_index(9)


def test_cheapest_is_the_least_of_all_boundaries():
    selector, costs = fitted(), pd.Series(np.random.default_rng(0).random(TABLE.shape[1]), TABLE.columns)
    boundaries = map(selector.get_markov_boundary_from_index, range(9))
    assert selector.cheapest(costs) == min(boundaries, key=lambda names: costs[names].sum())
    assert CLASSES[1][2] in selector.cheapest({CLASSES[1][2]: 1}, default=np.inf)
    with pytest.raises(OptionError, match="no entry for 'x"):
        selector.cheapest({})


@pytest.mark.parametrize("kind", KINDS)
def test_the_summary_names_the_lag_and_may_be_empty(kind):
    x, noise = np.random.default_rng(0).standard_normal((2, 500))
    table = pd.DataFrame({"x": x, "late": np.roll(x, 1), "y": np.roll(x, 3) + noise})
    summary = fitted(KINDS[kind](table)).summary()
    rows = zip(*(np.array(summary[name]).tolist() for name in ("class", "member", "best_lag")), strict=True)
    assert set(rows) == {(1, "x", 3), (1, "late", 2)}
    assert fitted(KINDS[kind](table.assign(y=noise))).summary().shape == (0, 5)


@pytest.mark.parametrize(
    "config",
    [
        {"forward_test_threshold": 1e-30},
        {"phases": "Fg", "equivalence_heuristic": "exact", "maximal_selected_size": 3},
        {"correction": None, "forward_test_threshold": 0.5, "phases": "F"},
        {"default_max_lag": 1},
    ],
)
def test_a_second_fit_equals_a_fresh_one(config):
    selector = fitted()
    before = selector.get_equivalence_classes()
    assert selector.fit(config=config).get_equivalence_classes() == fitted(**config).get_equivalence_classes() != before


def test_new_data_replaces_the_old_and_a_failed_fit_changes_nothing():
    other, classes = known_classes(800, 10, 3, 1, seed=5)
    selector = fitted().fit(other)
    with pytest.raises(DataError):
        selector.fit(other.head(5))
    assert selector.get_equivalence_classes() == selector.fit().get_equivalence_classes() == [["y"], *classes]


def test_a_selector_pickles():
    copy = pickle.loads(pickle.dumps(fitted()))
    pd.testing.assert_frame_equal(copy.summary(), fitted().summary())
    assert "4 of 18 series" in repr(copy)


def test_labels_come_back_as_they_are():
    numbered = TABLE.set_axis(range(TABLE.shape[1]), axis=1)
    classes = ChronoEpilogi(numbered, 18, "FBEV", default_max_lag=3).fit().get_equivalence_classes()
    assert as_sets(classes) == as_sets([[18], *([int(name[1:]) for name in members] for members in CLASSES)])


@pytest.mark.parametrize("kind", ["two levels", *KINDS])
def test_groups_are_selected_whole_and_without_lags(kind):
    a, b, c, d, noise = np.random.default_rng(0).standard_normal((5, 500))
    columns = {("g", "a"): a, ("g", "b"): b, ("h", "b"): -b, ("h", "a"): 2 * a, ("i", "c"): c, ("j", "d"): d}
    y = a + b / 2 + c + np.roll(d, 1) + noise
    table = pd.DataFrame(columns | {("t", "y"): y, ("t", "leak"): y})
    if kind == "two levels":
        selector = ChronoEpilogi(table, ("t", "y"), "FBEV")
    else:
        groups = {"g": ["ga", "gb"], "h": ["ha", "hb"], "i": ["ic"], "t": ["ty", "tleak"]}
        selector = ChronoEpilogi(KINDS[kind](table.set_axis(map("".join, table), axis=1)), "ty", "FBEV", groups=groups)
    assert as_sets(selector.fit().get_equivalence_classes()) == as_sets([["g", "h"], ["i"]])


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e12, 0), (1, 1e9), (1e-200, 0), (1e90, 0)])
def test_scale_and_offset_change_nothing(scale, offset):
    assert as_sets(fitted(TABLE * scale + offset).get_equivalence_classes()[1:]) == as_sets(CLASSES)


def test_constant_empty_and_copied_columns_are_harmless():
    table = TABLE.assign(flat=3.0, blank=np.nan, word="same", copy=TABLE[CLASSES[0][0]], echo=TABLE["y"])
    expected = [[*CLASSES[0], "copy"], *CLASSES[1:]]
    assert as_sets(fitted(table).get_equivalence_classes()[1:]) == as_sets(expected)


@pytest.mark.parametrize("kind", ["continuous", "count", "binary"])
def test_a_constant_target_selects_nothing(kind):
    assert fitted(TABLE.assign(y=0), target_type=kind).get_first_markov_boundary() == ["y"]


def test_a_perfect_fit_ends_the_search():
    table = TABLE.assign(y=TABLE[CLASSES[0][0]].shift(1) + TABLE[CLASSES[1][0]].shift(1))
    assert as_sets(fitted(table, correction=None).get_equivalence_classes()[1:]) == as_sets(
        [CLASSES[0], [name for name in CLASSES[1] if abs(TABLE[name].corr(TABLE[CLASSES[1][0]])) > 0.99]]
    )


@pytest.mark.parametrize("method", ["lr-test", "f-test", "wald-test"])
def test_a_column_that_separates_a_binary_target_is_selected(method):
    table = TABLE.assign(y=TABLE[CLASSES[0][0]].shift(2) > 0)
    assert fitted(table, target_type="binary", model_test_method=method).get_first_markov_boundary() == [
        "y",
        *CLASSES[0],
    ]


def test_columns_that_cannot_be_used_are_reported():
    with pytest.warns(TercetWarning, match="'note', as it has 800 categories"):
        fitted(TABLE.assign(note=[f"row {row}" for row in TABLE.index]))


@pytest.mark.parametrize(
    ("table", "options", "error", "message"),
    [
        (TABLE.drop(columns="y"), {}, DataError, "no column 'y'"),
        (TABLE, {"target_type": "count"}, DataError, "whole numbers from 0 up, but target 'y'"),
        (TABLE.assign(y=2), {"target_type": "binary"}, DataError, "0 and 1 only"),
        (TABLE.head(12), {}, DataError, "too few rows for the lags"),
        (TABLE.head(0), {}, DataError, "no rows"),
        (TABLE.assign(y=np.nan), {}, DataError, "0 rows with a target"),
        (TABLE.assign(x1=np.inf), {}, DataError, "'x1' is not a finite number in row 0"),
        (TABLE.assign(unique_id=TABLE.index % 2), {}, DataError, "holds 2 series"),
        (TABLE, {"horizon": 10**6}, DataError, "too few rows"),
        (TABLE, {"horizon": "1d"}, OptionError, "needs a time column"),
        (TABLE, {"horizon": 2, "default_max_lag": 0}, OptionError, "no lags"),
        (TABLE, {"default_max_lag": 10**9}, LimitError, "at most 1,000"),
        (TABLE, {"phases": "BF"}, OptionError, "phases must be one of"),
        (TABLE, {"forward_test_threshold": 5}, OptionError, "from 0 to 1"),
        (TABLE, {"valid_obs_param_ratio": -1}, OptionError, "from 0 up"),
        (TABLE, {"model_test_method": "aic"}, OptionError, "lr-test"),
        (TABLE, {"variable_types": {"nope": "numerical"}}, DataError, "no column 'nope'"),
        (TABLE, {"association_config": {"method": "spearman"}}, OptionError, "does not take"),
        (TABLE, {"model_class": dict}, OptionError, "defines fit"),
        (TABLE, {"groups": {"a": ["x1"], "b": ["x1"]}}, OptionError, "two groups"),
    ],
)
def test_bad_input_is_named(table, options, error, message):
    with pytest.raises(error, match=message):
        fitted(table, **options)


def test_misuse_is_named():
    selector = ChronoEpilogi(TABLE, "y")
    with pytest.raises(NotFittedError):
        selector.summary()
    with pytest.raises(OptionError, match="did you mean 'phases'"):
        selector.fit(config={"phase": "F"})
    with pytest.raises(OptionError, match="not among the candidates"):
        selector.p_value("nope")


def awkward_table(rng):
    """Short, tied, holed and of any scale. `y` follows `a`, if that varies."""
    rows = rng.integers(1, 80)
    values = rng.integers(0, rng.integers(1, 5, 5), (rows, 5)) * 10.0 ** rng.integers(-50, 50, 5)
    values[:, 0] = np.roll(values[:, 1] > 0, 1) ^ (rng.random(rows) < rng.choice([0, 0.1]))
    return pd.DataFrame(values, columns=list("yabcd")).mask(rng.random((rows, 5)) < rng.choice([0, 0, 0.1, 0.7], 5))


def any_options(rng):
    return {
        "variable_types": {"a": "categorical"} if rng.random() < 0.5 else None,
        "known": "b" if rng.random() < 0.3 else None,
        "default_max_lag": rng.integers(0, 4),
        "correction": rng.choice([None, "bonferroni"]),
        "equivalence_heuristic": str(rng.choice(["parcorr", "resid", "exact"])),
        "model_test_method": str(rng.choice(["lr-test", "f-test", "wald-test"])),
        "association_config": rng.choice([None, {"numerical_method": "spearman", "categorical_method": "kruskal"}]),
    }


def test_awkward_tables_give_sound_classes_or_a_clear_error():
    outcomes = []

    @given(st.integers(0, 2**32), st.sampled_from(["continuous", "count", "binary"]), st.booleans())
    def sound_or_refused(seed, kind, timed):
        rng = np.random.default_rng(seed)
        for _ in range(10):
            table = awkward_table(rng)
            try:
                selector = fitted(
                    table.assign(ds=table.index) if timed else table, target_type=kind, **any_options(rng)
                )
            except DataError:
                assert len(table) < 15 or table.isna().any(axis=None)
                outcomes.append("refused")
                continue
            summary = selector.summary()
            assert summary["member"].is_unique
            assert summary["p_value"].between(0, 0.05).all()
            outcomes.append("found" if "a" in set(summary["member"]) else "served")

    sound_or_refused()
    assert outcomes.count("refused") <= 0.25 * len(outcomes)
    assert outcomes.count("found") >= 0.2 * len(outcomes)


def test_a_large_dated_table_gives_the_same_tests_in_any_row_order():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 600))).add_prefix("x")
    table["y"] = table["x7"].shift(25).fillna(0) + rng.normal(size=2000)
    table["ds"] = pd.date_range("2024", periods=2000, freq="h")
    for rows in (table, table.drop(index=900), pd.concat([table, table[-1:]])):
        ordered, shuffled = (
            ChronoEpilogi(each, "y", default_max_lag=3, horizon="1d").fit()
            for each in (rows, rows.sample(frac=1, random_state=0))
        )
        assert ordered.get_first_markov_boundary()[:2] == ["y", "x7"]
        pd.testing.assert_frame_equal(ordered.associations(), shuffled.associations())
