"""What does not hold yet, by the name of its test. A test that starts to pass fails until its line is deleted."""

EXPECTED_FAILURES = {
    # Laws
    "test_accuracy[zoo-hierarchy-plain]": "adding up makes the series worse",
    "test_accuracy[tetragon-simple_rules-wide]": "a few series are far off",
    "test_steadiness[zoo-one_more_row-plain]": "the models change abruptly from row to row",
    "test_steadiness[zoo-one_more_row-wide]": "the models change abruptly from row to row",
    "test_steadiness[zoo-one_more_row-lengths]": "the models change abruptly from row to row",
    "test_steadiness[zoo-target_unit-plain]": "a series of a few rows leans a little on the level of like ones",
    "test_steadiness[zoo-target_unit-wide]": "a series of a few rows leans a little on the level of like ones",
    "test_steadiness[zoo-predictor_unit-plain]": "knots are rounded in the predictor's unit, which tips close choices",
    "test_steadiness[zoo-predictor_unit-wide]": "knots are rounded in the predictor's unit, which tips close choices",
    "test_steadiness[tetragon-one_more_row-plain]": "other sequences and settings are chosen",
    "test_steadiness[tetragon-one_more_row-wide]": "other sequences and settings are chosen",
    "test_steadiness[tetragon-one_more_row-lengths]": "other sequences and settings are chosen",
    "test_steadiness[tetragon-target_unit-plain]": "a few series depend on their unit",
    "test_steadiness[tetragon-target_unit-wide]": "a few series depend on their unit",
    # Effects cases
    "test_ramadan_in_monthly_data_from_the_country": "the weeks before a holiday have no effect",
    "test_diwali_builds_up_for_three_weeks": "a long window has no shape",
    "test_chinese_new_year_in_monthly_data": "the weeks around a holiday have no effect",
    "test_shutdown_has_no_weekly_pattern": "an event keeps the weekly pattern",
    "test_advertising_that_acts_weeks_later": "effects end after one step",
    "test_order_every_fourth_week": "a rhythm of orders is missed",
    "test_closed_store_in_a_hierarchy": "adding up reopens closed stores",
    "test_one_promoted_item_in_a_hierarchy": "adding up spreads one item's lift",
    "test_one_large_week_is_no_yearly_effect": "one large week returns",
    "test_sites_that_opened_late": "zeros before an opening pass for a season",
    "test_peak_that_300_items_saw_twice": "a peak that all series share is missed",
    "test_capacity_in_a_hierarchy": "the total ignores a change of capacity",
    "test_category_that_acts_two_steps_later": "effects end after one step",
}
