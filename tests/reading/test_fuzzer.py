import random
from collections import Counter

import pytest

import fuzz_parsers


@pytest.mark.parametrize("parser", fuzz_parsers.PARSERS)
def test_damaged_input_is_read_or_refused(tmp_path, parser):
    rng = random.Random(1)
    outcomes = Counter(fuzz_parsers.attempt(parser, rng, tmp_path / "input") for _ in range(60))
    assert set(outcomes) == {"read", "refused"}
