import csv
import datetime as dt
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import tercet

ROWS = 40
CLEAN = pl.DataFrame(
    {
        "date": [dt.date(2024, 1, 1) + dt.timedelta(days) for days in range(ROWS)],
        "région": ["NA", "Île, nord"] * (ROWS // 2),
        "sales €": [980 + 37 * row for row in range(ROWS)],
        "price": [None if row == 3 else 1234.25 - 100.5 * row for row in range(ROWS)],
        "open": [row % 7 != 6 for row in range(ROWS)],
    }
)


def spell(separator=",", date="%Y-%m-%d", marks=None, blank="", above=(), below=(), quoting=csv.QUOTE_MINIMAL):
    def cell(value):
        if isinstance(value, dt.date):
            return value.strftime(date)
        if isinstance(value, bool):
            return str(value).upper()
        if marks and isinstance(value, int | float):
            return f"{value:,}".translate({ord(","): marks[0], ord("."): marks[1]})
        return blank if value is None else value

    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n", quoting=quoting)
    writer.writerows([*above, CLEAN.columns, *([*map(cell, row)] for row in CLEAN.rows()), *below])
    return text.getvalue()


SPELLINGS = {
    "plain": spell(),
    **{encoding: spell().encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    "crlf": spell().replace("\n", "\r\n"),
    "cr": spell().replace("\n", "\r"),
    "mixed line ends": spell().replace("\n", "\r\n", 9),
    "tabs": spell("\t"),
    "pipes": spell("|"),
    "quoted": spell(quoting=csv.QUOTE_ALL),
    "decimal commas": spell(";", marks=("", ",")),
    "quoted decimal commas": spell(",", marks=(".", ",")),
    "thousands commas": spell(marks=",."),
    "thousands points": spell(";", marks=".,"),
    "thousands spaces": spell(";", marks="\u00a0,"),
    "thousands apostrophes": spell(";", marks="'."),
    "stray spaces": spell(";").replace(";", " ; "),
    "title": spell(above=[["Sales, by day"], []]),
    "title with semicolons": spell(";", marks=("", ","), above=[["Sales, by day"], []]),
    "details": spell(above=[["Exported:", "2024-05-01"], ["# Source: till"]]),
    "groups": spell(above=[["When", "Where", "Figures", "", ""]]),
    "units": spell().replace("\n", "\n,,EUR,EUR/kg,-\n", 1),
    "total and note": spell(below=[["Total", "", 99999, 5, ""], [], ["Source: till"]]),
    "empty rows": spell().replace("\n", "\n\n,,,,\n  \n", 5),
    "trailing separator": spell().replace("\n", ",\n"),
    **{blank: spell(blank=blank) for blank in ("NA", "n/a", "NaN", "-", "#DIV/0!")},
    **{date: spell(date=date) for date in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d")},
    "pandas index": CLEAN.to_pandas().to_csv(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_table(read, spelling):
    assert_frame_equal(read(SPELLINGS[spelling]), CLEAN)


def test_parquet_is_known_by_its_content(read):
    content = CLEAN.to_pandas(use_pyarrow_extension_array=True).set_axis(np.arange(ROWS) ** 2).to_parquet()
    assert_frame_equal(read(content), CLEAN)
    with pytest.raises(tercet.DataError, match="Parquet data is damaged"):
        read(content[:-20])


def workbook(rows, first_row=0):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Sales")
        for place, row in enumerate(rows, first_row):
            sheet.write_row(place, 1, row)
    return content.getvalue()


@pytest.mark.parametrize("first_row", [0, 3])
def test_a_workbook_with_a_title_and_a_total(read, first_row):
    body = CLEAN.rows()
    content = workbook([["Sales"], [], CLEAN.columns, *body[:9], [], *body[9:], ["Total", None, 1, 2]], first_row)
    assert_frame_equal(read(content), CLEAN)
    with pytest.raises(tercet.OptionError, match="'Empty', 'Sales'"):
        read(content, sheet="Costs")


def test_a_workbook_keeps_small_numbers_and_times_of_day(read):
    rows = [(dt.date(2024, 3, 1 + hour // 24), dt.time(hour % 24), (hour + 1) * 1.25e-12) for hour in range(48)]
    table = read(workbook([["day", "hour", "y"], *rows]))
    assert table["day"].to_list() == [dt.datetime.combine(day, hour) for day, hour, _ in rows]
    np.testing.assert_allclose(table["y"], [row[2] for row in rows], rtol=1e-14)


def serials(names, rows, formats):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet, styles = book.add_worksheet(), [book.add_format({"num_format": each}) for each in formats]
        sheet.write_row(0, 0, names)
        for place, row in enumerate(rows, 1):
            for column, (value, style) in enumerate(zip(row, styles, strict=True)):
                sheet.write(place, column, value, style)
    return content.getvalue()


@pytest.mark.parametrize("clock", ["hh:mm", "[h]:mm"])
def test_a_workbooks_24_00_ends_its_day(read, clock):
    rows = [(45292 + hour // 24, (hour % 24 + 1) / 24, hour) for hour in range(48)]
    table = read(serials(["Date", "Time", "y"], rows, ["yyyy-mm-dd", clock, "0"]))
    assert table["Date"].to_list() == list(pd.date_range("2024-01-01 01:00", periods=48, freq="h"))


@pytest.mark.parametrize(("step", "freq", "count"), [(1 / 24, "h", 5000), (0.1 / 86_400, "100ms", 50)])
def test_stamps_that_were_filled_down_lose_their_drift(read, step, freq, count):
    rows = [(serial, 1) for serial in np.cumsum([45292, *[step] * (count - 1)])]
    table = read(serials(["Time", "y"], rows, ["yyyy-mm-dd hh:mm", "0"]))
    assert table["Time"].to_list() == list(pd.date_range("2024-01-01", periods=count, freq=freq))


def test_an_empty_column_prints_nothing(tmp_path):
    (tmp_path / "book.xlsx").write_bytes(workbook([["y", "note"], [1], [2]]))
    command = [sys.executable, "-c", "import sys, tercet; tercet.read(sys.argv[1])", tmp_path / "book.xlsx"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""


def test_the_accounting_format(read):
    cells = [" $1,200.00 ", " $-   ", " $(300.00)", " $12,000,000.50 "]
    text = "date,v\n" + "".join(f'2024-01-{20 + row},"{cell}"\n' for row, cell in enumerate(cells))
    assert read(text)["v"].to_list() == [1200, 0, -300, 12_000_000.5]


@pytest.mark.parametrize("name", ["id", "line"])
@pytest.mark.parametrize("ids", [("1.1", "1.10", "1.2"), ("12E3", "12000", "7")])
def test_ids_that_are_one_number_stay_apart(read, name, ids):
    rows = (f"2024-01-{day},{each},1.5{'0' * (day % 2)}" for day in range(20, 26) for each in ids)
    table = read("\n".join([f"date,{name},y", *rows]))
    assert table[name].to_list() == [*ids] * 6
    assert table["y"].to_list() == [1.5] * 18
    assert tercet.forecast(table, 1, id=name)[name].to_list() == sorted(ids)


def test_a_day_and_a_time_of_day_make_one_stamp(read):
    table = read("Date;Time;y\n" + "".join(f"{day}.01.2024;{hour}:00;1\n" for day in (20, 21) for hour in (12, 24)))
    assert table.columns == ["Date", "y"]
    assert table["Date"].to_list() == list(pd.date_range("2024-01-20 12:00", periods=4, freq="12h"))


def test_serial_numbers_under_the_name_of_a_date(read):
    assert read("Date,y\n45292.25,1\n45292.5,2\n")["Date"][0] == dt.datetime(2024, 1, 1, 6)
    assert read("count,y\n45292,1\n45293,2\n")["count"][0] == 45292


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["007", "120"], ["007", "120"]),
        (["01", "12"], [1, 12]),
        (
            ["12345678901234567890123", "12345678901234567890124"],
            ["12345678901234567890123", "12345678901234567890124"],
        ),
        (["$1,200.50", "($3.00)", "−4", "-$5"], [1200.5, -3, -4, -5]),
        (["0.69-", "2"], [-0.69, 2]),
        (["Le\u00a0Pre\u0301", "Le Pré"], ["Le Pré", "Le Pré"]),
        (["12%", "1.5%"], [12, 1.5]),
        (["1.250", "3.500"], [1.25, 3.5]),
        (["1,250", "980"], [1250, 980]),
        (["1e-12", "inf"], [1e-12, np.inf]),
        (["", ""], [None, None]),
        (["85123", "85123A"], ["85123", "85123A"]),
    ],
)
def test_cells_get_the_type_that_they_spell(read, cells, expected):
    text = "ds,x\n" + "".join(f'2024-01-{20 + row},"{cell}"\n' for row, cell in enumerate(cells))
    assert read(text)["x"].to_list() == expected


def test_headers_of_numbers_and_files_with_no_header(read):
    assert read("day,1,2\n2024-01-01,5,6\n2024-01-02,7,8\n").columns == ["day", "1", "2"]
    assert read("2024-01-01,5\n2024-01-02,7\n")["column_2"].to_list() == [5, 7]
    assert read(",y\n2024-01-01,5\n2024-01-02,7\n")["column_1"].dtype == pl.Date
    assert read("y\n5\n7\n")["y"].to_list() == [5, 7]


def test_an_ambiguous_file_names_the_option_that_settles_it(read):
    numbers, dates = "ds;y\n2024-01-01;1.250\n2024-01-02;980\n", "ds,y\n01/01/2024,1\n01/02/2024,2\n01/03/2024,3\n"
    with pytest.raises(tercet.DataError, match=r"'1\.250' in column 'y', row 2.*decimal="):
        read(numbers)
    assert [read(numbers, decimal=mark)["y"][0] for mark in ".,"] == [1.25, 1250]
    with pytest.raises(tercet.DataError, match="dayfirst="):
        read(dates)
    assert [read(dates, dayfirst=first)["ds"][1].month for first in (True, False)] == [2, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("ds,y\n", "no rows"),
        ("ds,y,y\n2024-01-01,1,2\n", "2 columns are named 'y'"),
        (spell(";", marks=("", ",")).replace("1133,75", "about 1133"), "row 3 has 'about 1133'"),
        (spell().replace(",1017,", ",1,017,"), "row 3 has"),
        ("ds,y\n" + "2024-01-01,1\n" * 200 + "2024-01-02,1,000\n", "line 202 has 3 fields"),
        ("ds,y\n" + "2024-01-01,1\n" * 200 + '2024-01-02,"1\n2024-01-03,1\n', "quote on line 202"),
        (spell().replace("2024-01-09", "2024-01-39"), "2024-01-39"),
        (b"\x1f\x8b\x08\x00\x00\x00\x81\x8d", "not a workbook or an archive"),
        (b"\x89PNG\r\n\x1a\n\x00\x00", "not text, a workbook"),
        (b"PK\x03\x04 and no more", "not a workbook"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_faulty_file_is_named_with_its_fault(read, content, message):
    with pytest.raises(tercet.DataError, match=rf"data \[1\]\.csv.*{message}"):
        read(content)


@pytest.mark.parametrize("options", [{"decimal": ";"}, {"separator": "ab"}, {"encoding": "none"}, {"dayfirst": 1}])
def test_bad_options(read, options):
    with pytest.raises(tercet.OptionError, match=next(iter(options))):
        read(spell(), **options)


def test_a_path_that_cannot_be_read(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(tercet.FileError, match="cannot read"):
            tercet.read(path)


CELLS = [
    "",
    " ",
    "y",
    "ds",
    "1",
    "1,5",
    "1.500",
    "NA",
    "TRUE",
    '"',
    "2024-01-02",
    "3/4/24",
    "12:30",
    "Total",
    "é",
    "(2)",
]


@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=8), st.sampled_from(",;\t"))
def test_any_text_gives_a_table_or_our_error(read, rows, separator):
    try:
        table = read("\n".join(map(separator.join, rows)))
    except tercet.DataError:
        return
    assert 0 < table.height <= len(rows)


@pytest.mark.parametrize(
    ("name", "rows", "first"),
    [
        ("uk_daily_flights", 1118, dt.date(2019, 1, 2)),
        ("visitas_por_dia_web_cienciadedatos", 421, dt.date(2020, 7, 1)),
        ("us_gasoline", 1578, dt.date(2021, 4, 30)),
        ("AirPassengers", 144, dt.date(1949, 1, 1)),
        ("vic_electricity", 2999, dt.datetime(2011, 12, 31, 13, tzinfo=dt.UTC)),
    ],
)
def test_real_files(shared, name, rows, first):
    table = tercet.read(shared / "inputs" / f"{name}.csv")
    assert (table.height, table[0, 0]) == (rows, first)
    assert pl.String not in table.dtypes


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("Year,Month", ["2023,December", "2024,Jan"], ["2023-12-01", "2024-01-01"]),
        ("year,quarter", ["2023,Q4", "2024,Q1"], ["2023-10-01", "2024-01-01"]),
        ("year,month,day,hour", ["2024,2,29,22", "2024,2,29,23"], ["2024-02-29 22:00:00", "2024-02-29 23:00:00"]),
        ("date,Hour", ["2024-02-29,23", "2024-02-29,24"], ["2024-02-29 23:00:00", "2024-03-01 00:00:00"]),
        ("date,at", ["2024-02-29,12:30 AM", "2024-02-29,1:00 PM"], ["2024-02-29 00:30:00", "2024-02-29 13:00:00"]),
        ("date,HE", ["2024-02-29,23", "2024-02-29,24"], ["2024-02-29 23:00:00", "2024-03-01 00:00:00"]),
        (
            "Year,Month,Day,Hour,Minute",
            ["2024,2,9,7,0", "2024,2,9,7,30"],
            ["2024-02-09 07:00:00", "2024-02-09 07:30:00"],
        ),
        ("Year,Week", ["2020,53", "2021,1"], ["2020-12-28", "2021-01-04"]),
        ("Year,Week", ["2024,W52", "2025,W01"], ["2024-12-23", "2024-12-30"]),
        ("date", ["19-Dec", "20-Jan"], ["2019-12-01", "2020-01-01"]),
        ("date", ["12.2023", "01.2024"], ["2023-12-01", "2024-01-01"]),
    ],
)
def test_a_time_in_parts_becomes_one_column(read, header, rows, expected):
    table = read("\n".join([f"{header},y", *(f"{row},5" for row in rows)]))
    assert table.columns == ["date", "y"]
    assert list(map(str, table["date"])) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Year,Month,y\n2024,12,5\n2024,1,5",
        "Year,Week,y\n2025,52,5\n2025,1,5",
        "Year,Week,y\n2023,52,5\n2023,53,5",
        "Year,Month,Week,y\n2024,1,1,5\n2024,2,1,5",
        "ds,year,month\n1,2024,1\n2,2024,2",
    ],
)
def test_years_and_months_stay_where_they_are_fiscal_or_not_the_time(read, text):
    assert read(text).columns == text.split()[0].split(",")


def test_an_empty_line_among_lone_numbers_is_a_blank(read):
    assert read("y\n1\n2\n\n4\n\n")["y"].to_list() == [1, 2, None, 4]
    assert read("y\n\n1\n\n2\n\n4\n")["y"].to_list() == [1, 2, 4]
