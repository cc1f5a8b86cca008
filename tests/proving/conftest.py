"""The options of a longer run, and the marks of what does not hold yet."""

from pathlib import Path

import numpy as np
import pytest

from .expected_failures import EXPECTED_FAILURES


def pytest_addoption(parser):
    parser.addoption("--seed", type=int, help="the first seed of the laws, and the seed of calibration and the cases")
    parser.addoption("--worlds", type=int, help="how many random panels each law is tried on")


def pytest_collection_modifyitems(config, items):
    # The table holds for the default seeds alone.
    if config.getoption("seed") is None and config.getoption("worlds") is None:
        for item in items:
            if item.path.parent == Path(__file__).parent and (reason := EXPECTED_FAILURES.get(item.name)):
                item.add_marker(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))


@pytest.fixture
def seed(request):
    return request.config.getoption("seed") or 0


@pytest.fixture
def rng(seed):
    return np.random.default_rng(seed)
