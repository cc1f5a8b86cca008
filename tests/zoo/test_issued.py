"""Weather as it was issued, and as an ensemble."""

import numpy as np
import pandas as pd
import pytest

import tercet
from tercet.cli import main


def world(days=300, leads=48, seed=0, step="h", is_lasting=True):
    """Load that follows the temperature, and an issue each midnight whose error grows with the lead."""
    rng, per_day = np.random.default_rng(seed), 24 if step == "h" else 1
    ds = pd.date_range("2023-01-01", periods=days * per_day + 1 + leads, freq=step)
    weather = pd.Series(rng.normal(size=len(ds))).ewm(alpha=0.3 / per_day).mean().to_numpy()
    temperature = 15 + 4 * weather / weather.std() + 3 * np.sin(np.arange(len(ds)) * np.pi / 12) * (per_day > 1)
    data = pd.DataFrame({"ds": ds, "y": 200 + 5 * temperature + rng.normal(0, 2, len(ds)), "temperature": temperature})
    origins, ahead = np.arange(0, len(ds) - leads, per_day), np.arange(1, leads + 1)
    shocks = rng.normal(size=(len(origins), leads))
    errors = 3 * (shocks.cumsum(axis=1) / np.sqrt(leads) if is_lasting else shocks * ahead / leads)
    rows = (origins[:, None] + ahead).ravel()
    issues = {"ds": ds[rows], "made": ds[origins.repeat(leads)], "temperature": temperature[rows] + errors.ravel()}
    return data[:-leads], pd.DataFrame(issues)


def zoo(horizon=48, **options):
    return tercet.Zoo(horizon, issued="made", **options)


@pytest.mark.parametrize("is_lasting", [True, False])
@pytest.mark.parametrize("columns", [["ds", "y", "temperature"], ["ds", "y"]])
def test_bands_include_the_error_of_the_weather_at_every_step(columns, is_lasting):
    data, issues = world(1300, 7, step="D", is_lasting=is_lasting)
    result = tercet.backtest(zoo(7), data[columns], 700, 1, future=issues, refit=100)
    assert result.scores_by_step.query("model == 'zoo'")["coverage-80"].between(0.75, 0.85).all()
    assert result.reach["source"].tolist() == ["issued="]


def test_totals_include_it_too():
    data, issues = world(900, 7, step="D")
    result = tercet.backtest(zoo(7), data, 300, 1, future=issues, refit=100, over="all")
    assert 0.72 < result.scores["coverage-80"][0] < 0.88


def test_an_issue_from_after_the_cutoff_changes_nothing():
    data, issues = world(90)
    cutoff = data.ds.iloc[-73]
    changed = issues.assign(temperature=issues.temperature + 9 * (issues.made > cutoff))
    later_truth = data.assign(temperature=data.temperature + 9 * (data.ds > cutoff))
    first = tercet.backtest(zoo(), data, cutoffs=[cutoff], future=issues).forecasts
    pd.testing.assert_frame_equal(
        first, tercet.backtest(zoo(), later_truth, cutoffs=[cutoff], future=changed).forecasts
    )
    then = tercet.forecast(data[data.ds <= cutoff], 48, changed, issued="made")
    np.testing.assert_allclose(then["forecast"], first["forecast"])


def test_the_latest_issue_is_read_and_a_known_bias_is_taken_off():
    data, issues = world()
    plain = tercet.forecast(data, future=issues, issued="made")
    assert len(plain) == 48
    warmer = issues.assign(temperature=issues.temperature + 2 * (issues.made == issues.made.max()))
    assert (tercet.forecast(data, 48, warmer, issued="made").forecast - plain.forecast)[3:12].between(7, 11).all()
    biased = issues.assign(temperature=issues.temperature + 2)
    assert (tercet.forecast(data, 48, biased, issued="made").forecast - plain.forecast).abs().mean() < 1.5


def test_a_late_meter_does_not_cost_the_weather():
    data, issues = world()
    start = data.ds.iloc[-1] + pd.Timedelta(hours=24)
    on_time, late = (tercet.forecast(rows, 24, issues, issued="made", start=start) for rows in (data, data[:-3]))
    np.testing.assert_allclose(late["forecast"], on_time["forecast"], atol=5)


def test_a_daily_job_stores_its_issues(tmp_path):
    data, issues = world(60)
    data, is_new = data[["ds", "y"]], issues.made == issues.made.max()
    model = zoo(known="temperature").fit(data[:-24], issues[~is_new])
    newer = model.predict(data[-24:], issues[is_new])
    model.update(data[-24:], future=issues[is_new], refit=False).save(tmp_path / "zoo")
    pd.testing.assert_frame_equal(tercet.load(tmp_path / "zoo").predict(), newer)
    whole = zoo(known="temperature").fit(data, issues)
    pd.testing.assert_frame_equal(tercet.load(tmp_path / "zoo").update(data[-1:]).predict(), whole.predict())
    assert "temperature" in set(whole.explain(by="column")["column"])
    assert "temperature" in repr(whole)
    assert whole.response("temperature")["effect"].is_monotonic_increasing


def test_issues_go_by_id_or_hold_for_all():
    data, issues = world(200, 7, step="D")
    both = pd.concat([data.assign(unique_id=name) for name in "ab"]).drop(columns="temperature")
    shared = tercet.forecast(both, 7, issues, issued="made", hierarchy=[])
    own = pd.concat([issues.assign(unique_id=name) for name in "bca"])
    pd.testing.assert_frame_equal(tercet.forecast(both, 7, own, issued="made", hierarchy=[]), shared)


def test_a_function_and_tetragon_can_be_scored_beside_it():
    data, issues = world(200, 7, step="D")
    models = {"zoo": zoo(7), "tetragon": tercet.Tetragon(), "own": lambda _, future: 200 + 5 * future["temperature"]}
    scores = tercet.backtest(models, data, 20, future=issues, issued="made").scores.set_index("model")["mae"]
    assert 4 < scores["own"] < scores["tetragon"]
    assert scores["zoo"] < 1.1 * scores["own"]


@pytest.mark.parametrize("is_issued", [True, False])
def test_paths_spread_over_an_ensemble(is_issued):
    data, issues = world()
    ahead = issues[issues.made == issues.made.max()]
    model = zoo().fit(data, issues) if is_issued else tercet.Zoo(48).fit(data, ahead.drop(columns="made"))
    members = [
        ahead.assign(member=name, temperature=ahead.temperature + by) for name, by in (("mild", 2), ("cold", -2))
    ]
    paths = model.sample(101, future=pd.concat(members).drop(columns="made"), scenario="member")
    assert paths.columns.tolist() == ["ds", "path", "value", "member"]
    assert len(paths) == 48 * 101
    assert (paths.member == np.where(paths.path % 2, "cold", "mild")).all()
    values = (paths.value - 200 - 5 * ahead.temperature.to_numpy().repeat(101)).groupby(paths.member)
    np.testing.assert_allclose(values.mean(), [-10, 10], atol=2)
    assert values.std().max() < 3.5


def test_bad_issues_are_refused():
    data, issues = world(30)
    for future, message in [
        (None, "pass the issues in future="),
        (issues.drop(columns="made"), "no column 'made'"),
        (issues.assign(made=issues.made.where(issues.index > 0)), "'made' of future must be stamps"),
        (pd.concat([issues, issues[:1].assign(temperature=0.0)]), "several different rows for 2023-01-01"),
        (issues.assign(temperature=np.inf), "infinite"),
        (issues.drop(columns="temperature"), "no predictor"),
    ]:
        with pytest.raises(tercet.DataError, match=message):
            zoo().fit(data, future)
    with pytest.raises(tercet.OptionError, match="issued="):
        tercet.backtest(tercet.Zoo(24), data, future=issues)
    with pytest.raises(tercet.OptionError, match="cannot cover the 2 members"):
        zoo().fit(data, issues).sample(1, future=issues.assign(member=issues.index % 2), scenario="member")


def test_a_predictor_in_another_unit_gets_a_warning():
    data, issues = world(60)
    ahead = issues[issues.made == issues.made.max()].drop(columns="made")
    model = tercet.Zoo(48).fit(data, ahead)
    with pytest.warns(tercet.TercetWarning, match="'temperature' is now about .* far outside"):
        model.predict(future=ahead.assign(temperature=32 + 1.8 * ahead.temperature))


def test_the_shell_reads_issues(tmp_path, capsys):
    data, issues = world(200, 7, step="D")
    data.to_csv(tmp_path / "data.csv", index=False)
    issues.to_csv(tmp_path / "issues.csv", index=False)
    options = f"{tmp_path / 'data.csv'} --horizon 7 --future {tmp_path / 'issues.csv'} --issued made".split()
    main(["forecast", *options, "-o", str(tmp_path / "out.csv")])
    expected = tercet.forecast(data, 7, issues, issued="made")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["forecast"], expected["forecast"], rtol=1e-5)
    main(["backtest", *options])
    assert "coverage-80" in capsys.readouterr().out


@pytest.mark.parametrize("day", ["2023-03-27", "2023-10-30"])
def test_the_weathers_error_stays_in_the_bands_when_the_clocks_change(day):
    def width(zone):
        data, issues = world(320)
        data = data.assign(y=data.y - 270 + 20 * (data.ds.dt.hour == 12))
        data, issues = data[data.ds <= day], issues[issues.made <= day]
        data = data.assign(ds=data.ds.dt.tz_localize("UTC").dt.tz_convert(zone))
        issues = issues.assign(
            **{name: issues[name].dt.tz_localize("UTC").dt.tz_convert(zone) for name in ("ds", "made")}
        )
        forecast = zoo(24, daily_cycle=True).fit(data, future=issues).predict()
        return (forecast["forecast-hi-80"] - forecast["forecast-lo-80"])[12:].mean()

    assert width("Europe/Berlin") == pytest.approx(width("UTC"), rel=0.3)
