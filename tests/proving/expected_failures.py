"""What does not hold yet, by the name of its test. A test that starts to pass fails until its line is deleted."""

EXPECTED_FAILURES = {
    # Laws
    "test_accuracy[tetragon-simple_rules-wide]": "a few series are far off",
    "test_steadiness[zoo-one_more_row-plain]": "the models change abruptly from row to row",
    "test_steadiness[zoo-one_more_row-wide]": "the models change abruptly from row to row",
    "test_steadiness[zoo-one_more_row-lengths]": "the models change abruptly from row to row",
    "test_steadiness[zoo-target_unit-wide]": "a series of a few rows leans a little on the level of like ones",
    "test_steadiness[zoo-predictor_unit-plain]": "knots are rounded in the predictor's unit, which tips close choices",
    "test_steadiness[zoo-predictor_unit-wide]": "knots are rounded in the predictor's unit, which tips close choices",
    "test_steadiness[tetragon-one_more_row-plain]": "other sequences and settings are chosen",
    "test_steadiness[tetragon-one_more_row-wide]": "other sequences and settings are chosen",
    "test_steadiness[tetragon-one_more_row-lengths]": "other sequences and settings are chosen",
    "test_steadiness[tetragon-target_unit-plain]": "a few series depend on their unit",
    "test_steadiness[tetragon-target_unit-wide]": "a few series depend on their unit",
}
