import numpy as np
import pytest

from tercet import LimitError, OptionError, options


def test_values_come_back_plain():
    assert type(options.whole_number("n", np.int8(3))) is type(options.whole_number("n", 3.0)) is int
    assert options.levels(np.array([95, 5, 80, 80])) == [5, 80, 95]
    assert (options.levels(None), options.levels(99.5)) == ([], [99.5])
    assert (options.threads(None), options.flag("on", np.True_)) == (None, True)
    assert options.choice("mode", np.str_("a"), [None, "a"]) == "a"


@pytest.mark.parametrize(
    "value", [True, "3", 2.5, np.nan, np.inf, None, [3], 0, 11, 10**5000], ids=lambda value: type(value).__name__
)
def test_not_a_whole_number_in_range(value):
    with pytest.raises(OptionError, match=r"^lags must be"):
        options.whole_number("lags", value, 1, 10)


def test_a_limit_has_its_own_error():
    with pytest.raises(LimitError, match="at most 10,"):
        options.whole_number("lags", 11, 1, 10, limit=True)


@pytest.mark.parametrize(
    "value", [0, 100, [80, np.nan], "80", [[80]], True, 10**400, [0.8, 0.95]], ids=lambda value: type(value).__name__
)
def test_not_levels(value):
    with pytest.raises(OptionError, match="level"):
        options.levels(value)


@pytest.mark.parametrize("value", [1, "A", np.zeros(2), ["a"]], ids=lambda value: type(value).__name__)
def test_not_a_choice(value):
    with pytest.raises(OptionError, match="one of 'a', True"):
        options.choice("mode", value, ["a", True])
