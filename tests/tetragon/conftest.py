import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def wide():
    """Two daily features with a weekly pattern, in different units."""
    rng, days = np.random.default_rng(1), np.arange(200)
    week = np.array([3.0, 4, 2, 1, 0, -4, -6])[days % 7]
    return pd.DataFrame(
        {
            "date": pd.date_range("2024-01-01", periods=len(days)),
            "load": 50 + week + rng.normal(0, 0.3, len(days)).cumsum() + rng.normal(0, 0.5, len(days)),
            "price": 1000 * (9 - week + rng.normal(0, 0.5, len(days))),
        }
    )


@pytest.fixture
def long(wide):
    return wide.rename(columns={"date": "ds"}).melt("ds", var_name="unique_id", value_name="y")
