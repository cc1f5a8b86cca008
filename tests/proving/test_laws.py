"""Each law, on random panels. `pytest -s` prints how nearly it holds, and the worst series."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from . import laws, worlds

pytestmark = pytest.mark.filterwarnings("ignore::tercet.TercetWarning")

# How many worlds a quick run draws.
COUNTS = {"zoo": {"plain": 64, "wide": 40, "lengths": 7}, "tetragon": {"plain": 48, "wide": 40, "lengths": 7}}
ACCURACY = {
    "zoo": ["simple_rules", "update", "company", "effects", "hierarchy", "idle_column"],
    "tetragon": ["simple_rules", "update"],
}
STEADINESS = {"zoo": ["one_more_row", "target_unit", "predictor_unit"], "tetragon": ["one_more_row", "target_unit"]}
# In units of the noise. A change of unit changes the rounding, which may tip a close choice of terms.
MOST_MOVE = {"one_more_row": 0.5, "target_unit": 0.1, "predictor_unit": 0.1}


def combinations(names):
    return [(model, law, family) for model in names for law in names[model] for family in ("plain", "wide")]


@cache
def trial_of(model, family, seed):
    """The laws share a trial, and so its usual forecast."""
    return laws.Trial(model, getattr(worlds, family)(seed))


@pytest.fixture
def found(request, model, law, family, seed):
    """A row for each series that the law applies to, with what the law gives for it."""
    parts = []
    for each in range(seed, seed + (request.config.getoption("worlds") or COUNTS[model][family])):
        trial = trial_of(model, family, each)
        if (result := getattr(laws, law)(trial)) is not None:
            world, rows = trial.world, trial.world.past.groupby("unique_id").size().to_numpy()
            about = {"seed": each, "twist": world.twist, "freq": world.freq, "rows": rows, "kind": world.kinds}
            values = {"move": result} if law in MOST_MOVE else {"error": result[0], "other": result[1]}
            parts.append(pd.DataFrame(about | values))
    found = pd.concat(parts).rename_axis("series").reset_index()
    if found.isna().any(axis=None):
        pytest.fail("a forecast is not a number")
    return found


def show(summary, faulty, measure):
    print(f"\n{summary}")
    if len(faulty):
        print(faulty.nlargest(4, measure).to_string(index=False, float_format="%.3g"))


@pytest.mark.parametrize(("model", "law", "family"), combinations(ACCURACY))
def test_accuracy(found, model, law, family):
    """A series is harmed if its error is over twice the other's plus 1.5. Squared errors include the noise."""
    found["harm"] = found.error / (2 * found.other + 1.5)
    harmed, ratio = found[found.harm > 1], np.exp(np.log((1 + found.error**2) / (1 + found.other**2)).mean())
    counts = f"{len(harmed)} of {len(found)} series are harmed, the worst by {found.harm.max():.3g} times the mark"
    show(f"{model}-{law}-{family}: {counts}; squared error {ratio:.3f}", harmed, "harm")
    assert len(harmed) < len(found) / 300
    assert found.harm.max() <= 4
    assert ratio <= 1.03


@pytest.mark.parametrize(
    ("model", "law", "family"), [*combinations(STEADINESS), *((model, "one_more_row", "lengths") for model in COUNTS)]
)
def test_steadiness(found, model, law, family):
    moved = found[found.move >= MOST_MOVE[law]]
    counts = f"{len(moved)} of {len(found)} series move too far, the worst by {found.move.max():.3g} times the noise"
    show(f"{model}-{law}-{family}: {counts}", moved, "move")
    assert len(moved) == 0
