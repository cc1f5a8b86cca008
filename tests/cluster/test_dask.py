import os

import pytest

import tercet
from cluster import cases

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    settings = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path_factory.mktemp("dask")}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def spread(table, partitions):
    return None if table is None else dd.from_pandas(table, partitions, sort=False)


def assert_same_on_dask(data, future, options, partitions=3):
    tables = spread(data, partitions), spread(future, 2)
    expected, warned = cases.forecast(*(None if table is None else table.compute() for table in tables), options)
    found, warned_on_dask = cases.forecast(*tables, options)
    cases.assert_same(found.compute(), expected)
    assert dict(found.dtypes) == dict(expected.dtypes)
    assert warned_on_dask == warned


@pytest.mark.parametrize(
    ("name", "partitions"),
    [
        ("ragged", 1),
        ("ragged", 20),
        ("predictors", 4),
        ("zoned", 3),
        ("skipped", 5),
        ("wide", 2),
        ("launches", 3),
        ("weekly_totals", 2),
    ],
)
def test_the_zoo_equals_one_machine(client, name, partitions):
    assert_same_on_dask(*cases.FORECASTS[name](), partitions)


def test_tetragon_equals_one_machine(client):
    data, future, options = cases.several_ids()
    assert_same_on_dask(data, future, options | {"model": "tetragon"})


def test_a_hierarchy_equals_one_machine(client):
    data, _, options = cases.hierarchy()
    table = spread(data.astype({"region": "category"}), 3)
    expected, found = (cases.forecast(each, None, options)[0] for each in (table.compute(), table))
    cases.assert_same(found.compute(), expected, exact=False)
    assert dict(found.dtypes) == dict(expected.dtypes)


def test_events_may_be_on_the_cluster_too(client):
    data, future, options = cases.events()
    found = tercet.forecast(spread(data, 2), future=spread(future, 2), events=spread(options["events"], 2))
    cases.assert_same(
        found.compute().astype({"unique_id": data["unique_id"].dtype}), tercet.forecast(data, future=future, **options)
    )


def test_rows_keep_their_order_through_the_shuffle(client):
    assert_same_on_dask(*cases.no_time(), partitions=7)


def test_empty_partitions_and_categorical_ids(client):
    table = cases.panel().astype({"unique_id": "category"})
    whole = spread(table, 6)
    found = tercet.forecast(whole[whole["unique_id"].isin(["s0000", "s0011"])], 2).compute()
    cases.assert_same(found, tercet.forecast(table[table["unique_id"].isin(["s0000", "s0011"])], 2))
    unknown = tercet.forecast(spread(cases.panel(), 20).astype({"unique_id": "category"}), 2).compute()
    assert sorted(unknown["unique_id"].cat.categories) == list(table["unique_id"].cat.categories)


def test_errors_are_tercets_own(client):
    data, future, _ = cases.faulty()
    with pytest.raises(tercet.DataError, match=r"series 's0002': .*finite"):
        tercet.forecast(spread(data, 3), future=spread(future, 2))
    with pytest.raises(tercet.DataError, match="data is a Dask DataFrame, but future is not"):
        tercet.forecast(spread(data, 3), future=future)
    with pytest.raises(tercet.DataError, match="future is a Dask DataFrame, but data is not"):
        tercet.forecast(data, future=spread(future, 2))


def test_it_needs_no_cluster():
    table = cases.panel().assign(ds=lambda rows: rows["ds"].dt.date)
    # Dask would take its way of shuffling from the other tests' client.
    alone = {"scheduler": "threads", "dataframe.shuffle.method": "disk"}
    with dask.config.set(alone | {"dataframe.convert-string": False}):
        assert_same_on_dask(table, None, {"horizon": 2})


def test_a_worker_killed_in_mid_run_changes_nothing(client):
    table = spread(cases.panel(24).sample(frac=1, random_state=0), 12)
    victim = min(client.run(os.getpid).values())

    def die_at_the_second_forecast():
        """By then this worker holds parts of the table, and a finished forecast."""
        original, calls = tercet._core.zoo_source, iter(range(1))

        def forecast(*arguments):
            if os.getpid() == victim and next(calls, None) is None:
                os._exit(1)
            return original(*arguments)

        tercet._core.zoo_source = forecast

    client.run(die_at_the_second_forecast)
    found = tercet.forecast(table, 3).compute()
    cases.assert_same(found, tercet.forecast(table.compute(), 3))
    assert victim not in client.run(os.getpid, on_error="ignore").values()
