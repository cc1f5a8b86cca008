import numpy as np
import pandas as pd
import pytest

import tercet
from zoo.samples import frame, load, wander


def times_of_day(zoo):
    return set(zoo.situations()["time_of_day"])


def test_a_daily_cycle_gives_each_time_of_day_its_models():
    assert times_of_day(tercet.Zoo(holiday="holiday").fit(load())) == {f"{hour:02}:00" for hour in range(24)}
    assert times_of_day(tercet.Zoo(holiday="holiday", daily_cycle=False).fit(load())) == {"any"}


def test_a_short_history_is_time_generic_unless_forced():
    assert times_of_day(tercet.Zoo().fit(load(35))) == {"any"}
    assert len(times_of_day(tercet.Zoo(daily_cycle=True).fit(load(60)))) == 24


@pytest.mark.parametrize("memory", [0, 0.9, 0.999])
def test_no_cycle_is_seen_in_noise(memory):
    table = frame(wander(np.random.default_rng(1), 6000, memory), "h")
    assert times_of_day(tercet.Zoo(6).fit(table)) == {"any"}


def test_nights_are_the_constant_zero():
    hours = np.arange(24 * 250) % 24
    sun = np.maximum(0, np.sin((hours - 5.5) * np.pi / 12)) * np.random.default_rng(0).uniform(0.3, 1, len(hours))
    zoo = tercet.Zoo(24).fit(frame(sun, "h"))
    kinds = zoo.situations().set_index("time_of_day")["kind"]
    assert set(kinds[kinds == "constant"].index) == {f"{hour:02}:00" for hour in [*range(6), *range(18, 24)]}
    assert (zoo.predict().iloc[:6, 1:] == 0).all(axis=None)


def test_days_off_get_their_own_models_where_that_pays():
    rng = np.random.default_rng(2)
    xs = {f"x{number}": rng.normal(size=2000) for number in range(4)}
    sign = np.where(pd.date_range("2019-01-01", periods=2000).day_of_week >= 5, -1, 1)
    options = {"transformations": ["identity", "weekrest"]}
    apart = tercet.Zoo(**options).fit(frame(sign * sum(xs.values()) + 0.1 * rng.normal(size=2000), ahead=7, **xs))
    assert set(apart.situations()["day_type"]) == {"working day", "day off"}
    np.testing.assert_allclose(apart.predict()["forecast"], (sign * sum(xs.values()))[-7:], atol=0.4)
    alike = tercet.Zoo(**options).fit(frame(sum(xs.values()) + rng.normal(size=2000), ahead=7, **xs))
    assert set(alike.situations()["day_type"]) == {"any"}


def test_distant_steps_share_models():
    table = load(ahead=0)[["ds", "y"]]
    situations = tercet.Zoo(24 * 28).fit(table).situations().query("day_type != 'day off'")
    assert len(situations) == 24 * 6
    near = situations.query("last_step <= 48")
    assert (near["first_step"] == near["last_step"]).all()


def test_a_gap_skips_steps_and_their_lags():
    table = load(ahead=0)[["ds", "y"]]
    zoo = tercet.Zoo(24, gap=14).fit(table)
    assert zoo.predict()["ds"].iloc[0] == table["ds"].iloc[-1] + pd.Timedelta(hours=15)
    assert zoo.explain()["term"].str.extractall(r"y\(t-(\d+)")[0].astype(int).min() >= 15


def test_time_of_day_is_local_across_a_clock_change():
    stamps = pd.date_range("2023-06-01", "2024-03-30 23:00", freq="h", tz="Europe/Berlin")
    y = 10.0 * (stamps.hour == 8) + np.random.default_rng(0).normal(0, 0.1, len(stamps))
    forecast = tercet.forecast(pd.DataFrame({"ds": stamps, "y": y}), "1d")
    assert len(forecast) == 23
    np.testing.assert_allclose(forecast["forecast"], 10.0 * (forecast["ds"].dt.hour == 8), atol=0.5)


@pytest.mark.parametrize("end", ["2024-04-02", "2024-10-29"])
def test_a_lag_of_a_week_follows_the_local_clock(end):
    stamps = pd.date_range(end=end, periods=24 * 42, freq="h", tz="Europe/Berlin")
    rng = np.random.default_rng(0)
    y = 50 + 10 * rng.normal(size=(7, 24))[stamps.day_of_week, stamps.hour] + rng.normal(size=len(stamps))
    forecast = tercet.forecast(pd.DataFrame({"ds": stamps, "y": y})[:-12], 12)
    assert np.abs(forecast["forecast"] - y[-12:]).mean() < 2.5


def leading_table(rows=1400, lag=3):
    rng = np.random.default_rng(5)
    x = rng.normal(size=rows)
    return frame(50 + 5 * np.roll(x, lag) + 0.3 * rng.normal(size=rows), x=x)


def test_a_past_only_column_is_read_through_lags_that_exist():
    table = leading_table()
    forecast = tercet.forecast(table[:-5], 5)
    np.testing.assert_allclose(forecast["forecast"][:3], table["y"][-5:-2], atol=1.2)
    widths = forecast["forecast-hi-80"] - forecast["forecast-lo-80"]
    assert widths.iloc[3] > 8 * widths.iloc[2]


def test_a_late_column_gets_models_that_do_without_it():
    table = leading_table()
    zoo = tercet.Zoo(3).fit(table[:-50])
    late = table[:-3].assign(x=lambda rows: rows["x"].mask(rows.index >= len(rows) - 2))
    forecast = zoo.predict(late)
    assert forecast["forecast"].iloc[0] == pytest.approx(table["y"].iloc[-3], abs=1.2)
    assert forecast["forecast-hi-80"].iloc[1] - forecast["forecast-lo-80"].iloc[1] > 8
    assert not zoo.situations()["availability"].str.contains("late").any()


def test_future_values_that_the_fit_did_not_expect_are_used():
    table = leading_table(lag=0)
    zoo = tercet.Zoo(5).fit(table[:-5])
    np.testing.assert_allclose(zoo.predict(future=table[-5:][["ds", "x"]])["forecast"], table["y"][-5:], atol=1.2)


def test_known_columns_come_at_predict():
    table = leading_table(lag=0)
    zoo = tercet.Zoo(5, known="x").fit(table[:-5])
    models = len(zoo.situations())
    np.testing.assert_allclose(zoo.predict(future=table[-5:][["ds", "x"]])["forecast"], table["y"][-5:], atol=1.2)
    assert len(zoo.situations()) == models
    with pytest.warns(tercet.TercetWarning, match="'x' is in known="):
        zoo.predict()
    with pytest.raises(tercet.DataError, match="known="):
        tercet.forecast(table[:-5], 5, known="x")


def test_newer_data_moves_the_origin_with_no_refit():
    table = load(ahead=0)
    zoo = tercet.Zoo(24, holiday="holiday").fit(table[:-240], table[-240:-216].drop(columns="y"))
    terms, future = zoo.terms(), table[-24:].drop(columns="y")
    forecast = zoo.predict(table[:-24], future)
    assert np.abs(forecast["forecast"] / table["y"][-24:].to_numpy() - 1).mean() < 0.04
    pd.testing.assert_frame_equal(zoo.terms(), terms)
    pd.testing.assert_frame_equal(zoo.predict(table[-240:-24], future), forecast)


def test_another_origin_hour_builds_its_models_whatever_came_before():
    table = load(ahead=0)[["ds", "y"]]
    first, second = (tercet.Zoo(24).fit(table[:-240]) for _ in range(2))
    first.predict(table[:-100])
    forecast = first.predict(table[:-31])
    pd.testing.assert_frame_equal(forecast, second.predict(table[:-31]))
    assert np.abs(forecast["forecast"] / table["y"][-31:-7].to_numpy() - 1).mean() < 0.08


def test_a_predictor_that_starts_late_still_counts_in_full():
    table = leading_table(2000, lag=0)
    table.loc[:1500, "x"] = np.nan
    table.loc[1995:, "y"] = np.nan
    terms = tercet.Zoo().fit(table).terms().query("term == 'x'")
    np.testing.assert_allclose(terms["coefficient"], 5, rtol=0.1)


def test_the_suites_situations(shared):
    belgian = pd.read_parquet(shared / "suite" / "belgian_load.parquet")
    assert (
        len(times_of_day(tercet.Zoo(holiday="holiday").fit(belgian[:-24], belgian[-24:].drop(columns="y"))) - {"any"})
        == 24
    )
    terms = tercet.Zoo(24).fit(pd.read_parquet(shared / "suite" / "solar.parquet")).terms()
    night = terms[terms["time_of_day"].between("11:00", "18:00")]
    assert len(night) == 3 * 8
    assert (night["term"] == "Intercept").all()
    assert (night["coefficient"] == 0).all()
