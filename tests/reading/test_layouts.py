"""Tables as publishers lay them out."""

import csv
import datetime as dt
import io

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tercet
from tercet.cli import main
from tercet.io.formats import clean

MONTHS = [dt.date(2023, 11, 1), dt.date(2023, 12, 1), dt.date(2024, 1, 1)]


@pytest.mark.parametrize(
    ("labels", "times"),
    [
        ("1/30/21,1/31/21,2/1/21", [dt.date(2021, 1, 30), dt.date(2021, 1, 31), dt.date(2021, 2, 1)]),
        ("2023-11,2023-12,2024-01", MONTHS),
        ("Nov 2023,Dec 2023,Jan 2024", MONTHS),
        ("2023M11,2023M12,2024M01", MONTHS),
        ("202311,202312,202401", [202311, 202312, 202401]),
        ("2021,2022,2023", [2021, 2022, 2023]),
        ("2021 [YR2021],2022 [YR2022],2023 [YR2023]", [2021, 2022, 2023]),
        ("Y2021,Y2022,Y2023", [2021, 2022, 2023]),
        ("2020/21,2021/22,2022/23", ["2020/21", "2021/22", "2022/23"]),
        ("d_1,d_2,d_3", [1, 2, 3]),
    ],
)
def test_times_across_the_columns_become_rows(read, labels, times):
    table = read(
        f"Source,Us\n\nname,lat,{labels},Total\nb,1.5,1,,3,4\na,2.5,4,5.5,..,9.5\nc,0,,,,\nTotal,,5,5.5,3,13.5\n"
    )
    assert table.columns == ["unique_id", "ds", "y", "name", "lat"]
    assert table["unique_id"].to_list() == table["name"].to_list() == ["b", "b", "b", "a", "a"]
    assert table["ds"].to_list() == times + times[:2]
    assert table["y"].to_list() == [1, None, 3, 4, 5.5]


def test_units_under_the_times_are_skipped(read):
    assert read("name,2021,2022,2023\n,kg,kg,kg\na,1,2,3\n")["y"].to_list() == [1, 2, 3]


def test_the_latest_year_may_come_first(read):
    table = read("name,2023,2022,2021\nb,3,2,1\na,6,5,4\n")
    assert table.select("ds", "y").rows() == [(2021 + at % 3, at + 1) for at in range(6)]


def test_series_of_different_lengths_under_numbered_steps(read):
    table = read('"V1","V2","V3","V4","V5"\n"H1","1","2","3","4"\n"H2","5","6"\n"H3","7","8","9"\n')
    assert table.filter(unique_id="H2").select("ds", "y").rows() == [(1, 5), (2, 6)]


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ([",X", "p,Y", "q,Y"], ["X", "p/Y", "q/Y"]),
        (["p,X", "p,Y", "q,Y"], ["p/X", "p/Y", "q/Y"]),
        (["p,X"] * 3, [1, 2, 3]),
    ],
)
def test_each_row_gets_a_name_of_its_own(read, labels, names):
    table = read("state,country,2021,2022,2023\n" + "".join(f"{each},1,2,3\n" for each in labels))
    assert table["unique_id"].to_list()[::3] == names


@pytest.mark.parametrize(
    "text",
    [
        "Year,Oct,Nov,Dec,Annual\n2023,1,2,3,6\n2024,4,***,***,***\n",
        "YEAR,October,November,December\n2024,4,,\n2023,1,2,3\n",
        "Month,2022,2023,2024\nOct,,1,4\nNov,,2,\nDec,,3,\n",
    ],
)
def test_a_grid_of_years_and_months_is_one_series(read, text):
    table = read(text)
    assert table.columns == ["ds", "y"]
    assert table["ds"].is_sorted()
    assert table.drop_nulls().rows() == [
        *((dt.date(2023, 9 + count, 1), count) for count in (1, 2, 3)),
        (dt.date(2024, 10, 1), 4),
    ]


def test_quarters_and_times_of_day_across(read):
    table = read("shop,year,Q1,Q2,Q3,Q4\na,2023,1,2,3,4\nb,2023,5,6,7,8\na,2024,9,,,\n")
    assert table.filter(unique_id="a").select("ds", "y").rows()[-2:] == [(dt.date(2023, 10, 1), 4), (MONTHS[2], 9)]
    table = read("date,08:00,16:00,24:00\n2024-01-20,1,2,3\n2024-01-21,4,5,6\n")
    assert table.rows() == [(dt.datetime(2024, 1, 20) + dt.timedelta(hours=8 * at), at) for at in range(1, 7)]


@pytest.mark.parametrize(
    "text",
    [
        "date,2021,2022,2023\n2024-01-01,1,2,3\n2024-01-02,4,5,6",
        "step,2021,2022,2023\n1,1,2,3\n2,4,5,6",
        "V1,V2,V3,V4\n1.5,1,2,3\n2.5,4,5,6",
        "name,x1,x2,x3\na,1,2,3\nb,4,5,6",
        "name,a,b,c\nx,2001,2002,2003\ny,4,5,6",
        "ordered,shipped,paid,y\n2024-01-01,2024-01-02,2024-01-03,1\n2024-01-02,2024-01-03,2024-01-04,2",
        "Year,Nov,Dec,Jan\n2023,1,2,3\n2024,4,5,6",
    ],
)
def test_other_headers_stay_as_they_are(read, text):
    assert read(text).columns == text.split()[0].split(",")


def test_eurostats_letters_of_status_are_dropped(read):
    assert read("geo\t2021 \t2022 \t2023 \nAT\t101.2 \t: c\t103.4 p\n")["y"].to_list() == [101.2, None, 103.4]


def test_ambiguous_dates_across_name_the_option(read):
    with pytest.raises(tercet.DataError, match=r"'1/2/21' in the header.*dayfirst="):
        read("name,1/1/21,1/2/21,1/3/21\na,1,2,3\n")


def test_a_word_under_a_time_is_named(read):
    with pytest.raises(tercet.DataError, match="row 3 has 'about 5'"):
        read("name,2021,2022,2023\na,1,2,3\nb,4,about 5,6\n")


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("YEAR,DOY", ["2024,60", "2024,366"], ["2024-02-29", "2024-12-31"]),
        ("year,month", ["2023.0,12.0", "2024.0,1.0"], ["2023-12-01", "2024-01-01"]),
        ("date", ["01.01.2024", "01.02.2024", "01.03.2024"], ["2024-01-01", "2024-02-01", "2024-03-01"]),
        (
            "date,time",
            ["01/05/2024,23:00", "01/05/2024,23:30", "02/05/2024,00:00"],
            ["2024-05-01 23:00:00", "2024-05-01 23:30:00", "2024-05-02 00:00:00"],
        ),
        ("YEAR,MO,DY,HR", ["2024,2,29,22", "2024,2,29,23"], ["2024-02-29 22:00:00", "2024-02-29 23:00:00"]),
        ("year,month,decimal date", ["2022,12,2022.9583", "2023,1,2023.0417"], ["2022-12-01", "2023-01-01"]),
    ],
)
def test_more_times_in_parts(read, header, rows, expected):
    table = read("\n".join([f"{header},y", *(f"{row},5" for row in rows)]))
    assert (table.columns, list(map(str, table["date"]))) == (["date", "y"], expected)


def daily(*cells, name="y"):
    return f"date,{name}\n" + "".join(f"2024-01-{10 + row},{cell}\n" for row, cell in enumerate(cells))


@pytest.mark.parametrize("word", ["ND", "n.d.", "***", ":", "(D)", "[x]", "k.A.", "—", "missing"])
@pytest.mark.parametrize("number", [7, 7.5])
def test_publishers_words_for_a_blank(read, word, number):
    assert read(daily(word, word, number, word))["y"].to_list() == [None, None, number, None]


@pytest.mark.parametrize("words", [["W"], ["closed", "closed"]])
def test_a_word_of_the_publishers_own_is_a_blank_with_a_warning(read, words):
    with pytest.warns(tercet.TercetWarning, match=f"'{words[0]}'.*column 'y'"):
        assert read(daily(1.5, 2.5, *words))["y"].to_list() == [1.5, 2.5, *[None] * len(words)]


@pytest.mark.parametrize(
    ("name", "cells"),
    [("state", ["ND", "NM"]), ("mark", ["*", "*"]), ("kind", ["0", "0", "a"]), ("id", ["1", "2", "ND"])],
)
def test_names_and_codes_are_no_blanks(read, name, cells):
    assert read(daily(*cells, name=name))[name].to_list() == cells


def test_exponents_and_wide_digits(read):
    assert read(daily("4.107E+03", "\uff15").replace(",", ";"))["y"].to_list() == [4107, 5]


def test_a_lone_word_among_numbers_is_a_slip(read):
    with pytest.raises(tercet.DataError, match="row 12 has 'twelve'"):
        read(daily(*[1.5] * 10, "twelve"))


def test_the_number_that_a_title_gives_for_a_blank(read):
    assert read("Missing values are written as: -999\n" + daily(1.5, -999.0))["y"].to_list() == [1.5, None]
    assert read(daily(1.5, -999.0))["y"].to_list() == [1.5, -999]


@pytest.mark.parametrize("items", [['TV 55"', "TV", "TV"], ['TV 55"', "TV", 'TV 40"'], ['2" x 4"', "a", 'a 1" nail']])
def test_inch_marks(read, items):
    text = "date,item,y\n" + "".join(f"2024-01-2{day},{item},{day}\n" for day, item in enumerate(items))
    assert read(text + '2024-01-23,"a, b",3\n').drop("date").rows() == list(
        zip([*items, "a, b"], range(4), strict=True)
    )


@pytest.mark.parametrize(
    "text",
    [
        "day,users\n0000,1\n0001,2\n0002,3\n\n\nday,views\n0000,4\n0001,5\n",
        daily(1, 2, 3) + daily(4, 5, name="price"),
        daily(1, 2, 3) + "Shop 2\n" + daily(4, 5),
        daily(*[1] * 15) + "\nregion,share,rank\nnorth,1.5,1\nsouth,2.5,2\n",
        "date,y\n" + "2024-01-01,1\n" * 200 + "\nregion,share,rank\nnorth,1.5,1\nsouth,2.5,2\n",
        "name,2021,2022,2023\na,1,2,3\n\nname,2021,2022,2023\na,4,5,6\nb,7,8,9\n",
        "date,y,,date,price\n2024-01-01,1,,2024-01-01,5\n2024-01-02,2,,2024-02-01,6\n",
    ],
    ids=["apart", "joined", "titled", "wider", "wider and late", "across", "side by side"],
)
def test_two_tables_are_named_as_the_cause(read, text):
    with pytest.raises(tercet.DataError, match="two tables"):
        read(text)


def test_a_repeated_header_and_a_side_note_are_dropped(read):
    assert read(daily(1, 2) + daily(3, 4))["y"].to_list() == [1, 2, 3, 4]
    assert read("date,y,,\n2024-01-01,1,,checked\n2024-01-02,2,,\n").columns == ["date", "y"]


def large(time="%Y-%m-%d", **last):
    """A text past the sample, with other cells in its last row."""
    rng = np.random.default_rng(0)
    rows = [
        {
            "shop": f"s{row // 1500}",
            "ds": f"{dt.datetime(2020, 1, 1, 6) + dt.timedelta(row % 1500):{time}}",
            "y": f"{rng.normal(100, 9):.3f}",
            "price": ["1.99", "2.5"][row % 2],
            "zip": "10115",
            "open": "True",
        }
        for row in range(3000)
    ]
    rows[-1] |= last
    return "Sales\n\n" + "".join(",".join(cells) + "\r\n" for cells in [rows[0], *map(dict.values, rows)])


@pytest.mark.parametrize(
    ("options", "is_quick"),
    [
        ({}, True),
        *(
            ({"time": each}, True)
            for each in ["%d.%m.%Y", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%f", "%Y-%m-%d %H:%M:%SZ"]
        ),
        *((each, True) for each in [{"y": ""}, {"y": "NaN"}, {"shop": " s1 "}, {"shop": "Total", "ds": ""}]),
        *((each, False) for each in [{"y": "n/a"}, {"y": '"1,200.5"'}, {"zip": "00501"}, {"zip": "1.5"}]),
        *((each, False) for each in [{"ds": "Total"}, {"ds": "2024-03-01 12:00"}, {"open": "NA"}]),
    ],
    ids=str,
)
def test_the_quick_way_through_a_large_file_gives_the_same_table(read, monkeypatch, options, is_quick):
    scans, scan = [], clean.scan
    monkeypatch.setattr(clean, "scan", lambda *given: scans.append(scan(*given)) or scans[-1])
    table = read(large(**options))
    assert (scans[0] is not None) == is_quick
    monkeypatch.setattr(clean, "scan", lambda *given: None)
    assert_frame_equal(table, read(large(**options)), check_exact=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("titles", [0, 2, 3])
def test_a_large_file_whose_first_accent_comes_late(read, encoding, titles):
    table = read(large(shop="Málaga").split("\n", titles)[-1].encode(encoding))
    assert (table.height, table[0, 0], table[-1, 0]) == (3000, "s0", "Málaga")


def test_ids_that_are_one_number_stay_apart_in_a_large_file(read):
    days = pl.date_range(dt.date(2000, 1, 1), dt.date(2015, 1, 1), eager=True)
    table = read("line,date,y\n" + "".join(f"{line},{day},1\n" for line in ("1.1", "1.10") for day in days))
    assert table["line"].unique(maintain_order=True).to_list() == ["1.1", "1.10"]


@pytest.mark.filterwarnings("ignore::tercet.TercetWarning")
@pytest.mark.parametrize(
    ("name", "options", "series", "first"),
    [
        ("archive.tsf", "", 2, "2020-03-30"),
        ("columns.json", "", 1, "2024-01-01"),
        ("contents_sheet_first.xlsx", "", 1, "2024-03-25"),
        ("days_across.csv", "", 3, "2021-03-15"),
        ("days_across.csv", "--id Region", 3, "2021-03-15"),
        ("inch_mark.csv", "", 1, "2024-01-29"),
        ("minus_999_year_doy.csv", "--target T2M", 1, "2024-02-29"),
        ("months_across_stars.csv", "", 1, "2024-04-01"),
        ("nd_in_unused_column.xls", "--target Consommation", 1, "2024-05-02 01:00:00"),
        ("numbers_beside_a_dash.xlsx", "", 1, "2024-01-31"),
        ("plain.csv.gz", "", 1, "2024-01-16"),
        ("polish_cp1250.csv", "--id sklep", 3, "2024-01-15"),
        ("year_month_decimal_date.csv", "", 1, "2023-07-01"),
        ("years_across_two_cell_preamble.csv", "", 3, "2024"),
    ],
)
def test_publishers_files_forecast_from_the_shell(shared, tmp_path, name, options, series, first):
    output = tmp_path / "forecast.csv"
    assert not main(
        ["forecast", str(shared / "cases/files" / name), "--horizon", "1", *options.split(), "-o", str(output)]
    )
    rows = list(csv.reader(io.StringIO(output.read_text(encoding="utf-8"))))
    assert [row[rows[0].index("forecast") - 1] for row in rows[1:]] == [first] * series
