"""Prices and promotions: their size, what-ifs beyond the history, and what a panel shares."""

import numpy as np
import pandas as pd
import pytest

import tercet


def table_of(y, freq="D", **predictors):
    return pd.DataFrame({"ds": pd.date_range("2021-01-04", periods=len(y), freq=freq), "y": y, **predictors})


def forecast(table, horizon, **options):
    return tercet.forecast(table[:-horizon], future=table[-horizon:].drop(columns="y"), **options)


def promoted_panel(freq="W", rows=156, ahead=13, size=40.0, seed=0):
    """Items of five categories are promoted often, once or never. All are in the first and the last step ahead."""
    rng, parts = np.random.default_rng(seed), []
    for item, store in np.ndindex(25, 4):
        habit = ["often", "often", "often", "once", "never"][item // 5]
        promo = rng.random(rows + ahead) < (0.15 if habit == "often" else 0)
        promo[rng.integers(5, rows - 5)] |= habit == "once"
        promo[rows:] = np.isin(np.arange(ahead), [0, ahead - 1])
        share = 1 - promo * np.r_[rng.choice([0.1, 0.2, 0.3], rows), np.full(ahead, 0.2)]
        level = size * rng.lognormal(0, 0.4) * np.exp(rng.normal(0, 0.01, rows + ahead).cumsum())
        mean = level * share ** (-1.0 - 0.6 * (item % 5)) * 1.4**promo
        sold = rng.poisson(mean * rng.gamma(25, 1 / 25, len(mean))).astype(float)
        part = table_of(sold, freq, price=(2 + item) * share, promo=promo, mean=mean, habit=habit)
        parts.append(part.assign(item=item, store=store, category=f"c{item % 5}"))
    table = pd.concat(parts, ignore_index=True)
    is_ahead = table.groupby(["item", "store"]).cumcount() >= rows
    return table[~is_ahead].drop(columns=["mean", "habit"]), table[is_ahead]


def promoted_sums(history, ahead, by, **options):
    future = ahead.drop(columns=["y", "mean", "habit"])
    made = tercet.forecast(history, future=future, id=["item", "store"], point="mean", **options)
    sums = made.merge(ahead[ahead["promo"]]).groupby(by)[["forecast", "mean"]].sum()
    return sums["forecast"] / sums["mean"]


@pytest.mark.parametrize(("freq", "rows", "size"), [("W", 156, 40), ("MS", 48, 400), ("D", 400, 0.5)])
def test_a_promotion_is_shared_and_does_not_fade(freq, rows, size):
    ratios = promoted_sums(*promoted_panel(freq, rows, size=size), ["habit", "ds"])
    np.testing.assert_allclose(ratios, 1, atol=0.15)


def test_an_item_that_was_never_promoted_gets_the_lift_of_its_category():
    history, ahead = promoted_panel()
    np.testing.assert_allclose(promoted_sums(history, ahead, ["habit", "category"])["never"], 1, atol=0.15)
    assert (promoted_sums(history, ahead, ["habit"], pool=False)["never"] < 0.6).all()


def test_shared_effects_do_not_depend_on_row_order_or_threads():
    history, ahead = promoted_panel(rows=60)
    one = promoted_sums(history, ahead, ["item", "store", "ds"], threads=1)
    other = promoted_sums(history.sample(frac=1, random_state=0), ahead, ["item", "store", "ds"], threads=2)
    pd.testing.assert_series_equal(one, other, check_exact=True)


@pytest.mark.parametrize("elasticity", [-0.5, -2.5])
def test_a_price_acts_by_its_elasticity_whatever_its_name(elasticity):
    rng = np.random.default_rng(0)
    price = np.r_[np.repeat(rng.uniform(7, 13, 60), 7), 10, 10, 11, 11]
    table = table_of(500 * (price / 10) ** elasticity * rng.lognormal(0, 0.05, len(price)), x1=price)
    made = forecast(table, 4)["forecast"]
    assert made[3] / made[1] == pytest.approx(1.1**elasticity, rel=0.03)


def test_a_price_that_hardly_moved_says_nothing_of_one_far_away():
    price, y = np.full(134, 19.9), np.random.default_rng(0).poisson(50, 134)
    price[[20, 55, 90]], y[[20, 55, 90]], price[-14:] = 19.8, 15, 26
    assert forecast(table_of(y, price=price), 14)["forecast"].mean() == pytest.approx(50, rel=0.25)


@pytest.mark.filterwarnings("ignore:.* far outside")
def test_an_effect_flattens_beyond_its_range_and_the_band_widens():
    rng = np.random.default_rng(0)
    price = np.r_[np.repeat(rng.uniform(8, 12, 50), 3), 10, 10, 20, 200]
    made = forecast(table_of(500 * (price / 10) ** -2 * rng.lognormal(0, 0.05, len(price)), price=price), 4)
    sales, width = made["forecast"], (made["forecast-hi-80"] - made["forecast-lo-80"]) / made["forecast"]
    assert 200 < sales[3] < 320
    assert sales[3] == pytest.approx(sales[2], rel=0.1)
    assert width[3] > 3 * width[1]


@pytest.mark.parametrize("freq", ["h", "D", "MS"])
def test_monotone_fixes_a_direction(freq):
    rng = np.random.default_rng(0)
    price = np.r_[np.repeat(rng.uniform(8, 12, 30), 24 if freq == "h" else 4), np.full(4, 9.0)]
    table = table_of(50 * price * rng.lognormal(0, 0.03, len(price)), freq, price=price)
    dearer = table.assign(price=np.r_[price[:-4], np.full(4, 11.0)])

    def rise(**options):
        return (forecast(dearer, 4, **options)["forecast"] / forecast(table, 4, **options)["forecast"]).to_numpy()

    assert (rise(monotone={"price": -1}) <= 1).all()
    np.testing.assert_allclose(rise(monotone={"price": 1}), 11 / 9, rtol=0.05)


@pytest.mark.parametrize("adds", [False, True])
def test_a_promotion_may_add_or_multiply(adds):
    rng = np.random.default_rng(0)
    promo, level = (rng.random(500) < 0.1) | (np.arange(500) == 499), np.linspace(100, 600, 500)
    mean = level + 80 * promo if adds else level * 1.5**promo
    made = forecast(table_of(mean + rng.normal(0, 3, 500), promo=promo), 7)["forecast"]
    np.testing.assert_allclose(made, mean[-7:], rtol=0.02)


def test_a_target_around_zero_gets_the_effects_of_categories():
    rng = np.random.default_rng(0)
    sky = rng.choice(["cloud", "rain", "sun"], 120)
    mean = np.select([sky == "rain", sky == "sun"], [-5.0, 8.0], 0)
    np.testing.assert_allclose(
        forecast(table_of(mean + rng.normal(0, 1, 120), sky=sky), 14)["forecast"], mean[-14:], atol=0.8
    )


def test_a_flag_that_closes_the_shop_gives_nothing():
    rng = np.random.default_rng(0)
    is_open = (rng.random(200) > 0.15) & (np.arange(200) != 195)
    made = forecast(table_of(rng.poisson(200, 200) * is_open, open=is_open), 14)["forecast"]
    np.testing.assert_allclose(made, 200 * is_open[-14:], rtol=0.05)


def test_slow_sellers_learn_together_that_christmas_day_is_closed():
    ds = pd.date_range("2021-01-01", "2024-12-15")
    sold = np.random.default_rng(0).poisson(0.5, (12, len(ds))) * ~((ds.month == 12) & (ds.day == 25))
    table = pd.DataFrame({"unique_id": np.repeat(np.arange(12), len(ds)), "ds": np.tile(ds, 12), "y": sold.ravel()})
    totals = tercet.forecast(table, 14, point="mean").groupby("ds")["forecast"].sum()
    assert totals.pop(pd.Timestamp("2024-12-25")) == 0
    np.testing.assert_allclose(totals, 6, rtol=0.25)


@pytest.mark.parametrize("seen", [0, 3])
def test_a_launch_gets_the_level_and_the_week_of_its_group(seen):
    rng, ds, parts = np.random.default_rng(0), pd.date_range("2024-01-01", periods=140), []
    week = {"bread": np.array([1, 1, 1, 1, 1, 2.0, 0]), "wine": np.array([1, 1, 1, 1, 2.0, 2.0, 0])}
    for item in range(24):
        kind, level = [("bread", 400), ("wine", 30)][item % 2]
        y = level * rng.lognormal(0, 0.1) * week[kind][ds.day_of_week] * rng.lognormal(0, 0.05, len(ds))
        part = pd.DataFrame({"unique_id": item, "ds": ds, "y": y, "kind": kind})
        parts.append(part if item > 1 else part[-5:-1].assign(y=np.where(np.arange(4) >= 4 - seen, y[-5:-1], np.nan)))
    table = pd.concat(parts)
    made = tercet.forecast(table[table["ds"] < ds[-1]], 7).set_index("unique_id")
    for item, (kind, level) in enumerate([("bread", 400), ("wine", 30)]):
        own = made.loc[item]
        np.testing.assert_allclose(own["forecast"], level * week[kind][own["ds"].dt.day_of_week], rtol=0.3)


def test_an_hourly_launch_gets_the_day_of_its_group():
    rng, ds = np.random.default_rng(0), pd.date_range("2024-01-01", periods=24 * 21, freq="h")
    day = 100 + 60 * np.sin(2 * np.pi * np.arange(24) / 24)
    y = np.tile(day, 21 * 8) * rng.lognormal(0, 0.05, 8 * len(ds))
    y[: len(ds)] = np.nan
    table = pd.DataFrame({"unique_id": np.repeat(np.arange(8), len(ds)), "ds": np.tile(ds, 8), "y": y})
    made = tercet.forecast(table, 24).set_index("unique_id").loc[0]
    np.testing.assert_allclose(made["forecast"], day[made["ds"].dt.hour], rtol=0.15)


def test_effects_are_listed_in_a_planners_units_and_survive_saving(tmp_path):
    sales = tercet.datasets.synthetic_sales(stores=2, items=4).to_pandas()
    zoo = tercet.Zoo(id=["store", "item"], country="US").fit(sales)
    effects = zoo.effects().set_index("effect")
    assert (effects["lo"] <= effects["size"]).all()
    assert (effects["size"] <= effects["hi"]).all()
    assert (effects.loc["price", "unit"] == "elasticity").all()
    assert (effects.loc["price", "hi"] < 0).all()
    assert (effects.loc["Closed: Christmas Day", "size"] == -100).all()
    zoo.save(tmp_path / "zoo")
    pd.testing.assert_frame_equal(tercet.load(tmp_path / "zoo").effects(), zoo.effects())


def test_an_update_moves_the_size_of_an_effect():
    rng = np.random.default_rng(0)
    promo = rng.random(407) < 0.2
    table = table_of(100 * np.where(np.arange(407) < 100, 1.5, 2.0) ** promo * rng.lognormal(0, 0.05, 407), promo=promo)
    zoo = tercet.Zoo(7, known=["promo"]).fit(table[:100])
    before = zoo.effects().set_index("effect")["size"]
    zoo.update(table[100:400])
    after = zoo.effects().set_index("effect")["size"]
    pd.testing.assert_frame_equal(zoo.effects(), tercet.Zoo(7, known=["promo"]).fit(table[:400]).effects())
    assert before["promo"] == pytest.approx(50, abs=8)
    assert after["promo"] > 75


def test_no_window_of_a_backtest_sees_later_rows_through_shared_effects():
    sales = tercet.datasets.synthetic_sales(days=500, ahead=0, stores=2, items=3).to_pandas()
    is_late = sales["ds"] >= np.sort(sales["ds"].unique())[-14]
    zoo = tercet.Zoo(14, id=["store", "item"], country="US", known=["price", "promotion"])
    one = tercet.backtest(zoo, sales, windows=2).forecasts
    other = tercet.backtest(zoo, sales.assign(y=sales["y"].mask(is_late, 7 * sales["y"] + 3)), windows=2).forecasts
    assert (one["y"] != other["y"]).any()
    pd.testing.assert_frame_equal(one.drop(columns="y"), other.drop(columns="y"), check_exact=True)


def test_a_panel_of_a_few_signed_hours_can_be_saved(tmp_path):
    y = np.random.default_rng(0).normal(size=(3, 3))
    table = pd.concat(table_of(own, "h").assign(unique_id=number) for number, own in enumerate(y))
    zoo = tercet.Zoo(4).fit(table)
    zoo.save(tmp_path / "zoo")
    pd.testing.assert_frame_equal(tercet.load(tmp_path / "zoo").predict(), zoo.predict())


@pytest.mark.parametrize("series", [1, 6])
@pytest.mark.parametrize("days_held", [1, 3])
@pytest.mark.parametrize(("factor", "offset"), [(1.8, 32), (1, 273.15)])
def test_heating_is_forecast_as_well_in_any_unit_of_temperature(series, days_held, factor, offset):
    rng, days = np.random.default_rng(0), np.arange(900)
    celsius = 11 - 9 * np.cos(2 * np.pi * days / 365.25 + 3) + rng.normal(0, 3, (series, 900))
    celsius = celsius[:, days // days_held * days_held]
    mean = 100 + 8 * np.maximum(0, 15 - celsius)
    y = np.where(days < 872, mean + rng.normal(0, 3, mean.shape), np.nan)

    def error(temperatures):
        tables = (table_of(y[at], temperature=temperatures[at]).assign(unique_id=at) for at in range(series))
        return np.abs(tercet.forecast(pd.concat(tables))["forecast"] - mean[:, 872:].ravel()).mean()

    assert error(factor * celsius + offset) < error(celsius) + 0.5


def test_a_lift_in_units_of_spread_is_no_lift_for_an_amount():
    """Balances around 0 rise by many times their spread. A young item in the same table was never promoted."""
    rng = np.random.default_rng(0)
    promo = (rng.random(104) < 0.1) | (np.arange(104) == 103)
    tables = [table_of(rng.normal(size=104) + 20 * promo, promo=promo).assign(unique_id=at) for at in range(8)]
    young = table_of(rng.normal(100, 3, 104), promo=np.arange(104) == 103)[-12:].assign(unique_id=8)
    table = pd.concat([*tables, young])
    table.loc[table["ds"] == table["ds"].max(), "y"] = np.nan
    assert tercet.forecast(table)["forecast"].iloc[-1] == pytest.approx(100, rel=0.1)


def test_like_series_lend_no_hours_before_they_have_seen_a_whole_day():
    rng = np.random.default_rng(0)
    mean = np.where((np.arange(60) >= 24) & (np.arange(60) < 40), 200, 100)
    table = pd.concat(table_of(rng.normal(mean, 2), "15min").assign(unique_id=at) for at in range(8))
    np.testing.assert_allclose(tercet.forecast(table, 32)["forecast"], 100, rtol=0.1)


def test_a_launch_among_constant_series_gets_their_level():
    table = pd.concat(table_of(np.full(40, y)).assign(unique_id=at) for at, y in enumerate([5, 5, np.nan]))
    np.testing.assert_allclose(tercet.forecast(table, 1)["forecast"], 5)


def test_late_effects_and_windows_are_named_and_survive_a_save(tmp_path):
    rng, ds = np.random.default_rng(0), pd.date_range("2020-01-01", "2024-06-30")
    fairs = pd.to_datetime(["2020-05-10", "2021-06-02", "2022-04-20", "2023-05-25", "2024-06-25"])
    days_to_go = np.min([np.where(ds < fair, (fair - ds).days, 999) for fair in fairs], axis=0)
    mail, kind = rng.random(len(ds)) < 0.05, rng.choice(list("abc"), len(ds))
    lifts = 0.4 * np.roll(mail, 5) + 0.2 * (np.roll(kind, 3) == "b") + 0.6 * np.maximum(0, 1 - (days_to_go - 1) / 20)
    y = 100 * np.exp(lifts + rng.normal(0, 0.03, len(ds)))
    table = pd.DataFrame({"ds": ds, "y": np.where(ds < "2024-06-01", y, np.nan), "mail": mail, "kind": kind})
    zoo = tercet.Zoo(events=pd.DataFrame({"name": "Fair", "ds": fairs, "before": 20})).fit(table)
    np.testing.assert_allclose(zoo.predict()["forecast"], 100 * np.exp(lifts[-30:]), rtol=0.06)
    sizes = zoo.effects().set_index("effect")["size"]
    assert sizes["mail(t-5)"] == pytest.approx(49, abs=4)
    assert sizes["Run-up of 20 days to Fair"] > 40
    zoo.save(tmp_path / "zoo")
    pd.testing.assert_frame_equal(tercet.load(tmp_path / "zoo").effects(), zoo.effects())


@pytest.mark.parametrize(("freq", "rows"), [("D", 900), ("W", 200), ("MS", 100)])
@pytest.mark.parametrize("is_lumpy", [False, True])
def test_pure_noise_has_hardly_any_effects(freq, rows, is_lumpy):
    rng, count = np.random.default_rng(0), 200
    y = rng.gamma(20, 5, count * rows) * (rng.random(count * rows) < (0.2 if is_lumpy else 1))
    stamps = np.tile(pd.date_range("2015-01-01", periods=rows, freq=freq), count)
    table = pd.DataFrame({"unique_id": np.arange(count).repeat(rows), "ds": stamps, "y": y})
    assert tercet.Zoo(7, country="US").fit(table).effects()["unique_id"].nunique() < count / 20
