"""`tercet.forecast` on one machine: beside threads, forks and Ctrl-C, and before other libraries."""

import multiprocessing
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pandas as pd
import pytest

import tercet
from cluster.cases import days, panel

models = pytest.mark.parametrize("model", ["zoo", "tetragon"])


def forecast(model, seed=0, threads=2):
    """Enough series for the Zoo to pool, and for every thread to have some."""
    return tercet.forecast(panel(100, seed=seed), 3, model=model, threads=threads)


@models
def test_with_no_horizon_the_stamps_of_future_are_forecast(model):
    future = pd.DataFrame({"ds": days(120)[[100, 101, 114]]})
    table = tercet.forecast(panel(2, days(100)), future=future, model=model, level=None)
    assert table["ds"].tolist() == 2 * future["ds"].tolist()
    assert list(table) == ["unique_id", "ds", "forecast"]


def test_an_unknown_model_or_option_is_refused():
    with pytest.raises(tercet.OptionError, match="model must be one of 'zoo', 'tetragon'"):
        tercet.forecast(panel(1), 1, model="arima")
    with pytest.raises(tercet.OptionError, match="Tetragon has no option seq_length=: did you mean seq_len="):
        tercet.forecast(panel(1), 1, model="tetragon", seq_length=3)


@models
def test_python_threads_can_forecast_at_once(model):
    alone = [forecast(model, seed, threads=1) for seed in range(2)]
    with ThreadPoolExecutor(4) as threads:
        for call, table in enumerate(threads.map(lambda call: forecast(model, call % 2), range(4))):
            pd.testing.assert_frame_equal(table, alone[call % 2], check_exact=True)


@models
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_forecasts_though_its_parent_has_and_still_does(model):
    expected, context = forecast(model), multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(forecast(model)), daemon=True)
    with ThreadPoolExecutor(1) as thread:
        meanwhile = thread.submit(forecast, model)
        child.start()
    assert receiver.poll(120), "the child hangs"
    for table in (receiver.recv(), meanwhile.result()):
        pd.testing.assert_frame_equal(table, expected, check_exact=True)
    child.join()


@models
def test_ctrl_c_stops_the_core_in_mid_batch_and_the_next_call_works(model, monkeypatch):
    table, done = panel(40_000), [0]
    # A method in C runs no signal handlers, so the core alone can hear the signal.
    monkeypatch.setattr("tercet.forecasting.progress_bar", lambda *_: nullcontext(done.append))

    def press_ctrl_c():
        while not done[-1]:
            time.sleep(0.01)
        signal.raise_signal(signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press_ctrl_c, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        tercet.forecast(table, 3, model=model, threads=2)
    signal.signal(signal.SIGINT, usual)
    assert 0 < done[-1] < 20_000
    assert len(forecast(model)) == 300


@models
def test_utilsforecast_takes_the_output_as_it_is(model):
    import matplotlib
    from utilsforecast.evaluation import evaluate
    from utilsforecast.losses import coverage, mae
    from utilsforecast.plotting import plot_series

    matplotlib.use("agg")
    table = panel(3)
    past = table[table["ds"] < "2023"]
    result = tercet.forecast(past, 4, model=model, level=[80, 95])
    joined = result.merge(table)
    scores = evaluate(joined, [mae, coverage], level=[80]).set_index(["unique_id", "metric"])
    assert list(scores) == ["forecast"]
    first = joined[joined["unique_id"] == "s0000"]
    assert scores.loc[("s0000", "mae"), "forecast"] == pytest.approx((first["y"] - first["forecast"]).abs().mean())
    inside = first["y"].between(first["forecast-lo-80"], first["forecast-hi-80"])
    assert scores.loc[("s0000", "coverage_level80"), "forecast"] == inside.mean()
    axes = plot_series(past, result, level=[80, 95]).axes[0]
    assert [line.get_label() for line in axes.lines] == ["y", "forecast"]
    assert len(axes.collections) == 2


def test_no_engine_or_adapter_is_imported_until_it_is_used():
    script = "import sys, tercet; tercet.forecast([1.0, 2, 3], 1); print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "tercet" in loaded
    assert not {"dask", "distributed", "pyspark", "sktime", "sklearn", "utilsforecast", "tqdm"} & set(loaded)
