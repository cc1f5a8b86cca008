"""Files as statistical offices, meters, pandas and spreadsheets write them."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

import tercet

MONTHS = pd.date_range("2021-01-01", periods=30, freq="MS")
ROWS = [f"{month:%Y-%m},{100 + place}.5" for place, month in enumerate(MONTHS)]


@pytest.fixture
def read(tmp_path):
    def read(*lines):
        content = lines[0] if isinstance(lines[0], bytes) else "\n".join(lines).encode()
        (tmp_path / "file").write_bytes(content)
        return tercet.read(tmp_path / "file")

    return read


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        (["2021,105", "2022,110", "2021 Q1,101", "2021 Q2,102"], [], 2),
        (["Series code,4711", "Period,"], [], 2),
        (["All months,3450"], [], 2),
        ([], ["2021,105", "2022,110"], 32),
        ([], [",3450", "1,Provisional figures"], 32),
    ],
)
def test_the_table_is_the_stretch_of_the_commonest_stamps(read, before, after, line):
    with pytest.warns(tercet.TercetWarning, match=f"month in column 1. That leaves out the numbers in row {line} "):
        table = read("Label,Index", *before, *ROWS, *after)
    assert table.equals(read("Label,Index", *ROWS))


def test_months_count_though_the_top_has_only_years_and_quarters(read):
    years = [f"{year},1" for year in range(1950, 2020)]
    quarters = [f"{year} Q{quarter},2" for year in range(1950, 2020) for quarter in range(1, 5)]
    months = [f"{month:%Y %b},3".upper() for month in pd.date_range("1950", "2019-12", freq="MS")]
    with pytest.warns(tercet.TercetWarning, match="349 more"):
        table = read("Title,Bread", "Release date,17-01-2024", *years, *quarters, *months)
    assert (table.columns, table["Bread"].to_list()) == (["Title", "Bread"], [3] * 840)


@pytest.mark.parametrize(
    "rows", [[*ROWS[:9], "2021,105", *ROWS[9:]], [*ROWS, *(f"month {count},7" for count in range(9))]]
)
def test_faulty_stamps_among_the_rows_stay_an_error(read, rows):
    with pytest.raises(tercet.DataError, match="is not a date"):
        read("Label,Index", *rows)


def test_midnight_may_have_no_time(read):
    assert len(read("ds,y", "2024-01-01,1", *(f"2024-01-01 {hour:02}:00,2" for hour in range(1, 24)))) == 24


def test_annotations_above_the_header(read):
    rows = (f",{count}.5,2024-05-06T09:3{count}:00Z" for count in range(5))
    assert read("#group,false,false", "#datatype,double,dateTime", ",flow,time", *rows).columns == ["flow", "time"]


def test_years_and_months_under_no_names(read):
    rows = ["2023;November;1,5", ";Dezember;2,5", "2024;Januar;3,5", ";Februar;...", "(c) Office"]
    table = read("Bread;;", ";;Index", ";;2020=100", *rows)
    assert table.rows()[1:3] == [(datetime.date(2023, 12, 1), 2.5), (datetime.date(2024, 1, 1), 3.5)]


def test_units_and_numbered_footnotes_where_months_run_across(read):
    table = read("Product,Jan 2023,Feb 2023,Mar 2023", ",2020=100,,", "Rent,1,2,3", "Notes:", '1,"An index, no price"')
    assert table["y"].to_list() == [1, 2, 3]


def test_numbered_half_hours_join_their_days_unless_the_clocks_change(read):
    def lines(counts):
        days = enumerate(counts, 1)
        return ["day,period,y", *(f"2024-03-0{day},{n + 1},{n}" for day, count in days for n in range(count))]

    assert read(*lines([48, 48, 3]))["day"][-1] == datetime.datetime(2024, 3, 3, 1)
    with pytest.raises(tercet.DataError, match="If 'period' counts the parts of a day"):
        tercet.forecast(read(*lines([48, 46, 48])), 1)


def test_a_word_that_recurs_among_numbers_is_the_files_blank(read):
    rows = [f"{month:%Y-%m},{place}.5,{place % 3},{place}.25" for place, month in enumerate(MONTHS)]
    rows[4] = "2021-05,withheld,withheld,4.25"
    with pytest.warns(tercet.TercetWarning, match="'withheld' among the numbers"):
        assert read("ds,a,b,c", *rows).row(4)[1:] == (None, None, 4.25)


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
@pytest.mark.parametrize(("start", "freq"), [("2024-01-01", "D"), ("1969-12-01", "D"), ("1955-03-01", "h")])
@pytest.mark.parametrize("names", [["shipped", "sales"], [0, 1]])
@pytest.mark.filterwarnings("ignore:.*date.format")
def test_json_of_pandas(read, orient, start, freq, names):
    stamps, sales = pd.date_range(start, periods=60, freq=freq), np.arange(60) + 7.5
    table = read(pd.DataFrame(dict(zip(names, (stamps, sales), strict=True))).to_json(orient=orient))
    assert table.columns == list(map(str, names))
    assert pd.DatetimeIndex(table[:, 0].to_list()).tolist() == stamps.tolist()
    assert table[:, 1].to_list() == sales.tolist()


def test_large_round_amounts_in_json_are_no_dates(read):
    table = pd.DataFrame({"year": range(2000, 2020), "gdp": (10**6 + 1234 * np.arange(20)) * 10**6})
    assert read(table.to_json(orient="records"))["gdp"].to_list() == table["gdp"].tolist()


def test_merged_ids_hold_for_their_rows_and_merged_amounts_do_not(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["store", "ds", "y", "total"])
        for first, store in ((1, "North"), (4, "South")):
            sheet.merge_range(first, 0, first + 2, 0, store)
            sheet.merge_range(first, 3, first + 2, 3, 6)
            sheet.write_column(first, 1, ["2024-01", "2024-02", "2024-03"])
            sheet.write_column(first, 2, [1, 2, 3])
    table = tercet.read(tmp_path / "book.xlsx")
    assert (table["store"].to_list(), table["total"].sum()) == (["North"] * 3 + ["South"] * 3, 12)


@pytest.mark.parametrize("compression", [None, "zstd"])
def test_an_arrow_stream(read, compression):
    table, sink = pa.table({"id": pa.array(list("abab")).dictionary_encode(), "y": range(4)}), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table, 2)
    content = sink.getvalue().to_pybytes()
    assert read(content).rows() == list(zip("abab", range(4), strict=True))
    for damaged in (content[:-20], content + content):
        with pytest.raises(tercet.DataError, match="damaged"):
            read(damaged)


def test_unnamed_levels_of_an_index_in_parquet(read):
    table = pd.DataFrame({"shop": list("aabb"), "y": [1.0, 2, 3, 4]})
    assert read(table.set_index("shop", append=True).swaplevel().to_parquet()).columns == ["y", "shop"]
    table.index = pd.MultiIndex.from_product([["a", "b"], MONTHS[:2]])
    assert read(table[["y"]].to_parquet()).columns == ["y", "unique_id", "ds"]


def test_parquet_with_two_odd_offsets(read):
    stamps = pd.date_range("2024-01-01", periods=3, freq="h", tz="UTC")
    table = read(pd.DataFrame({f"at {zone}": stamps.tz_convert(zone) for zone in ("+05:30", "+05:45")}).to_parquet())
    assert [f"{stamp:%H:%M}" for stamp in table.row(0)] == ["05:30", "05:45"]


def test_one_latin_1_byte_in_utf_8_is_named(read):
    with pytest.raises(tercet.DataError, match="UTF-8, but line 4 is not"):
        read("shop,y\nMünchen,1\nKöln,2\n".encode() + "Café,3\n".encode("latin-1"))


@pytest.mark.parametrize("unit", ["M", "D", "h", "s"])
def test_numpy_stamps_of_any_unit_in_a_dict(unit):
    made = tercet.forecast({"ds": MONTHS.to_numpy().astype(f"datetime64[{unit}]"), "y": np.arange(30.0)}, 1)
    assert f"{made['ds'][0]:%Y-%m-%d}" == "2023-07-01"


def test_any_arrow_stream_is_a_table():
    class Relation:
        """It can be read once."""

        def __init__(self, table):
            self.reader = pa.table(table).to_reader()

        def __arrow_c_stream__(self, requested_schema=None):
            return self.reader.__arrow_c_stream__(requested_schema)

    table = pl.DataFrame({"ds": MONTHS.to_numpy(), "y": np.arange(30.0) % 12})
    assert tercet.forecast(Relation(table), 2).equals(tercet.forecast(table, 2))
    assert tercet.backtest(tercet.Zoo(2), Relation(table), 2).scores.equals(
        tercet.backtest(tercet.Zoo(2), table, 2).scores
    )
    assert tercet.forecast(pa.table(table).to_reader(), 2).num_rows == 2


def test_a_row_without_values_and_a_total_in_front_change_no_series(read):
    clean = read("Country,2021,2022,2023", "North,10,11,13", "South,..,20,22").rows()
    assert read("Country,2021,2022,2023", ",,-,-", "North,10,11,13", "South,..,20,22").rows() == clean
    assert read("Total,Country,2021,2022,2023", "34,North,10,11,13", "42,South,..,20,22").rows() == clean
