import subprocess
import sys

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from reference.selection import as_sets, known_classes
from tercet.adapters.sklearn import ChronoEpilogiSelector


# The checks' targets depend on no earlier row, so a selector of lags rightly keeps nothing.
@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks([ChronoEpilogiSelector(), ChronoEpilogiSelector("FBEV", default_max_lag=0)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_it_keeps_a_boundary_or_every_member():
    table, classes = known_classes(1000, 20, 3, 3, seed=0)
    X, y = table.drop(columns="y"), table["y"]
    one, every = (ChronoEpilogiSelector("FBEV", default_max_lag=3, keep=keep).fit(X, y) for keep in ("boundary", "all"))
    assert as_sets(X.columns[members] for members in one.equivalence_classes_) == as_sets(classes)
    assert [len(set(one.get_feature_names_out()) & set(members)) for members in classes] == [1, 1, 1]
    assert set(every.set_output(transform="pandas").transform(X)) == set().union(*classes)


def test_it_can_be_tuned_in_a_pipeline():
    X = np.random.default_rng(0).standard_normal((300, 30))
    pipeline = make_pipeline(ChronoEpilogiSelector(default_max_lag=0), LinearRegression())
    search = GridSearchCV(pipeline, {"chronoepilogiselector__maximal_selected_size": [1, 5]}).fit(X, X[:, 4] - X[:, 17])
    assert search.best_estimator_[0].get_support(indices=True).tolist() == [4, 17]


def test_the_core_does_not_import_scikit_learn():
    script = "import sys, tercet; tercet.ChronoEpilogi([1.0, 3, 2] * 9).fit(); sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_codes_count_as_categories_and_the_first_copy_is_kept():
    X = np.random.default_rng(0).integers(0, 3, (500, 12))
    X[:, 10] = X[:, 2]
    selector = ChronoEpilogiSelector(categorical=range(12)).fit(X, np.roll(X[:, 2] == 1, 1))
    assert selector.get_support(indices=True).tolist() == [2]
