import os
import shutil
import sys
import tempfile

import pyarrow.parquet as pq
import pytest

import tercet
from cluster import cases

pyspark = pytest.importorskip("pyspark.sql")

pytestmark = [
    pytest.mark.skipif(not (shutil.which("java") or os.environ.get("JAVA_HOME")), reason="Spark needs Java"),
    # PySpark leaves its sockets to the garbage collector, and warns of pandas 3.
    pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore:PySpark does not yet fully support pandas"),
    # PySpark 3.5 compares versions with distutils.
    pytest.mark.filterwarnings("ignore:.*distutils:DeprecationWarning"),
]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.sql.session.timeZone": "Europe/Berlin",
        "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("spark")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setattr("tercet.cluster.spark.FEWEST_VALUES", 1)
        with pyspark.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
            yield session


@pytest.fixture
def spread(spark, tmp_path_factory):
    def spread(table, parts):
        if table is None:
            return None
        spark.conf.set("spark.sql.shuffle.partitions", parts)
        path = str(tmp_path_factory.mktemp("table") / "rows.parquet")
        table.to_parquet(path, index=False, coerce_timestamps="us")
        return spark.read.parquet(path).repartition(parts)

    return spread


def local(table, like):
    """By way of a file, which every version of Spark writes alike."""
    with tempfile.TemporaryDirectory() as folder:
        table.write.parquet(folder, mode="overwrite")
        return pq.read_table(folder).to_pandas().astype(dict(like.dtypes))


@pytest.mark.parametrize(
    ("name", "parts", "model"),
    [("ragged", 1, "zoo"), ("launches", 3, "zoo"), ("skipped", 2, "zoo"), ("several_ids", 2, "tetragon")],
)
def test_it_equals_one_machine(spread, name, parts, model):
    data, future, options = cases.FORECASTS[name]()
    expected, warned = cases.forecast(data, future, options | {"model": model})
    found, warned_on_spark = cases.forecast(spread(data, parts), spread(future, parts), options | {"model": model})
    assert found.schema["ds"].dataType.typeName() == "timestamp_ntz"
    cases.assert_same(local(found, expected), expected)
    assert warned_on_spark == warned


def test_timestamps_follow_the_sessions_zone_and_names_may_have_dots(spread):
    data, _, options = cases.zoned()
    data, options = data.rename(columns={"unique_id": "site.id"}), options | {"id": "site.id", "level": 99.5}
    expected = tercet.forecast(data, **options)
    assert len(expected) == 4 * 23
    cases.assert_same(local(tercet.forecast(spread(data, 5), **options), expected), expected)


@pytest.fixture
def session_zone(spark):
    before = spark.conf.get("spark.sql.session.timeZone")
    yield lambda zone: spark.conf.set("spark.sql.session.timeZone", zone)
    spark.conf.set("spark.sql.session.timeZone", before)


def test_a_session_in_utc_plus_8_has_its_days_east_of_greenwich(spread, session_zone):
    data = cases.panel(2, cases.days(24 * 6, freq="h", tz="+08:00"))
    expected = tercet.forecast(data, "2d", over="1d")
    assert expected["ds"].dt.hour.tolist() == [0] * 4
    session_zone("UTC+8")
    cases.assert_same(local(tercet.forecast(spread(data, 1), "2d", over="1d"), expected), expected)
    session_zone("CTT")
    with pytest.raises(tercet.OptionError, match="timeZone is 'CTT'"):
        tercet.forecast(spread(data, 1), 1)


def test_a_hierarchy_with_events_and_a_nested_column_equals_one_machine(spread):
    data, _, options = cases.hierarchy()
    events = cases.events()[2]["events"]
    expected, warned = cases.forecast(data, None, options | {"events": events})
    intervals = ["interval 2 months as term", "interval 3 days as wait", "make_interval(1, 2, 3) as age"]
    table = spread(data, 2).selectExpr("*", "array(current_timestamp()) as seen", *intervals)
    found, warned_on_spark = cases.forecast(table, None, options | {"events": spread(events, 2)})
    cases.assert_same(local(found, expected), expected, exact=False)
    assert warned_on_spark == warned


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning", "ignore:`to_pandas` loads")
def test_pandas_on_spark_comes_back_as_such(spark):
    pandas_on_spark = pytest.importorskip(
        "pyspark.pandas", reason="pyspark.pandas does not work with this pandas", exc_type=ImportError
    )
    data = cases.panel(3).astype({"ds": "datetime64[ns]"})
    expected = tercet.forecast(data, 2)
    table = pandas_on_spark.from_pandas(data.astype({"unique_id": "category"}).set_index("ds").rename_axis(None))
    found = tercet.forecast(table, 2)
    assert isinstance(found, pandas_on_spark.DataFrame)
    cases.assert_same(found.to_pandas().astype(dict(expected.dtypes)), expected)
    with pytest.raises(tercet.DataError, match="data is a pandas-on-Spark DataFrame, but future is not"):
        tercet.forecast(table, future=data)


def test_each_part_gets_a_task_of_its_own(spark):
    from tercet.cluster.spark import SparkEngine

    labels = SparkEngine(spark.range(1), None)._labels(7)
    rows = spark.range(7).selectExpr(f"array{tuple(labels)}[int(id)] as part").repartition(7, "part")
    assert sorted(row[0] for row in rows.selectExpr("spark_partition_id()").collect()) == list(range(7))


def test_dates_stay_dates_and_only_the_forecast_stays_cached(spark, spread):
    spark.catalog.clearCache()
    data, _, options = cases.sales()
    data = data.assign(ds=data["ds"].dt.date)
    found = tercet.forecast(spread(data, 2), **options)
    assert found.schema["ds"].dataType.typeName() == "date"
    expected = tercet.forecast(data, **options)
    cases.assert_same(local(found, expected), expected)
    assert spark.sparkContext._jsc.getPersistentRDDs().size() == 1


def test_errors_are_tercets_own(spark, spread):
    with pytest.raises(tercet.DataError, match="a row has 'n/a\\?'"):
        tercet.forecast(spread(cases.text_in_the_target()[0], 2), 2)
    with pytest.raises(tercet.DataError, match="foreachBatch"):
        tercet.forecast(spark.readStream.format("rate").load(), 2)
