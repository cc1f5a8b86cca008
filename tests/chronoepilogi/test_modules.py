"""Modules written in Python take the place of the built-in ones."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

from reference.selection import as_sets, fit, known_classes, lagged
from tercet import Association, ChronoEpilogi, DataError, LearningModel, OptionError, PartialCorrelation
from tercet.kernels import partial_correlation

TABLE, CLASSES = known_classes(600, 10, 2, 2, seed=0)
LAGS = {"lags": [1, 2]}


def to_pandas(table):
    return table if isinstance(table, pd.DataFrame) else table.to_pandas()


class Linear(LearningModel):
    def fit(self, data):
        self.config.get("seen", []).append(data)
        data = to_pandas(data)
        self.result = fit(data[self.target], lagged(data, data.columns, self.config["lags"]))

    def fittedvalues(self, data=None):
        return self.result.fittedvalues

    def stopping_metric(self, previous_model, method):
        assert self.result.nobs == previous_model.result.nobs
        return self.result.compare_lr_test(previous_model.result)[1]


class BestLag(Association):
    def association(self, residuals, candidates):
        errors, candidates = to_pandas(residuals)["y"], to_pandas(candidates)
        return np.max([candidates.shift(lag).corrwith(errors).abs() for lag in self.config["lags"]], axis=0)


class AllPairs(PartialCorrelation):
    def partial_corr(self, residuals, candidate, condition):
        errors = to_pandas(residuals)["y"].reindex(range(len(candidate)))
        first, second = (
            [to_pandas(table).iloc[:, 0].shift(lag) for lag in self.config["lags"]] for table in (candidate, condition)
        )

        def p_values(tested, given):
            return [[partial_correlation(errors, x, z, threads=1).p_value for z in given] for x in tested]

        return p_values(first, second), p_values(second, first), p_values(first, [None]), p_values(second, [None])


MODULES = {"model": Linear, "association": BestLag, "partial_correlation": AllPairs}


def selector(table=TABLE, replaced=MODULES, config=LAGS, **options):
    for name in replaced:
        options = {f"{name}_class": MODULES[name], f"{name}_config": config} | options
    return ChronoEpilogi(table, "y", "FBEV", default_max_lag=2, threads=1, **options)


@pytest.mark.parametrize("replaced", [["model"], ["association"], ["partial_correlation"], MODULES])
def test_each_module_can_be_replaced(replaced):
    assert as_sets(selector(replaced=replaced).fit().get_equivalence_classes()[1:]) == as_sets(CLASSES)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_modules_get_tables_of_the_users_kind(convert):
    table, seen = convert(TABLE), []
    found = selector(table, config=LAGS | {"seen": seen}).fit()
    assert as_sets(found.get_equivalence_classes()[1:]) == as_sets(CLASSES)
    assert {type(each) for each in seen} == {type(table)}


def test_compared_models_get_the_same_rows_in_the_order_of_time():
    holed = TABLE.mask(np.random.default_rng(0).random(TABLE.shape) < 0.01).assign(ds=TABLE.index)
    found = selector(holed[::-1], ["model"]).fit()
    assert as_sets(found.get_equivalence_classes()[1:]) == as_sets(CLASSES)


def test_categories_reach_a_model_by_name():
    seen, table = [], pd.DataFrame({"y": TABLE["y"], "sky": np.where(TABLE["y"].shift(-1) > 0, "sun", "rain")})
    assert selector(table, ["model"], LAGS | {"seen": seen}).fit().get_first_markov_boundary() == ["y", "sky"]
    assert seen[-1]["sky"].tolist() == table["sky"].tolist()


def test_other_thresholds_fit_no_model_again():
    seen = []
    found = selector(config=LAGS | {"seen": seen}).fit()
    fits = len(seen)
    found.fit(config={"forward_test_threshold": 0.01, "equivalence_test_threshold": 0.1})
    assert len(seen) == fits > 0


def test_the_replaced_test_is_the_one_reported():
    cause = CLASSES[0][0]
    built_in = selector(replaced=[], correction=None).p_value(cause)
    assert stats.norm.isf(selector().p_value(cause)) == pytest.approx(stats.norm.isf(built_in))


def test_a_modules_exception_reaches_the_caller():
    class Failing(BestLag):
        def association(self, residuals, candidates):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        selector(association_class=Failing).fit()


@pytest.mark.parametrize(
    ("name", "method", "answer"),
    [
        ("model", "fittedvalues", np.zeros(9999)),
        ("model", "fittedvalues", None),
        ("model", "stopping_metric", None),
        ("association", "association", [1.0]),
        ("association", "association", "high"),
        ("partial_correlation", "partial_corr", 0.5),
    ],
)
def test_a_malformed_answer_is_named(name, method, answer):
    broken = type("Broken", (MODULES[name],), {method: lambda *_: answer})
    with pytest.raises(DataError, match=f"{method} must return"):
        selector(**{f"{name}_class": broken}).fit()


def test_a_model_says_when_it_has_too_many_parameters():
    class Counted(Linear):
        def has_too_many_parameters(self, ratio):
            return self.result.nobs < ratio * len(self.result.params)

    limited = selector(replaced=["model"], model_class=Counted, valid_obs_param_ratio=100)
    assert len(limited.fit().get_first_markov_boundary()) == 2
    with pytest.raises(OptionError, match="has_too_many_parameters"):
        selector(replaced=["model"], valid_obs_param_ratio=100)


def test_a_module_that_writes_to_the_table_does_not_reach_the_running_search():
    columns = {name: TABLE[name].to_numpy().copy() for name in TABLE}

    class Meddling(AllPairs):
        def partial_corr(self, residuals, candidate, condition):
            for name in set(columns) - {"y", *CLASSES[0], *CLASSES[1]}:
                columns[name][:] = np.roll(columns["y"], -1)
            return super().partial_corr(residuals, candidate, condition)

    options = {"partial_correlation_class": Meddling, "partial_correlation_config": LAGS}
    found = ChronoEpilogi(columns, "y", "Fg", default_max_lag=2, **options).fit().get_equivalence_classes()
    assert as_sets(found[1:]) == as_sets(CLASSES)
