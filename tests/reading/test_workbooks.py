"""Sheets and their cells."""

import datetime as dt
import io
import os
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter

import tercet

DAYS = [dt.date(2024, 1, day) for day in range(1, 21)]
ROWS = [["date", "y"], *([day, day.day + 0.125] for day in DAYS)]


def book(sheets, hidden=(), change=None):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
            if name in hidden:
                sheet.hide()
            else:
                sheet.activate()
        if change:
            change(sheet)
    return content.getvalue()


@pytest.mark.parametrize(
    ("cell", "value"), [("-", None), ("n/a", None), ("***", None), ("7,5", 7.5), ("7.5", 7.5), ("1,200.5", 1200.5)]
)
def test_true_numbers_keep_their_value_beside_text(read, cell, value):
    content = book({"Data": ROWS}, change=lambda sheet: sheet.write_string(3, 1, cell))
    assert read(content)["y"].to_list()[:4] == [1.125, 2.125, value, 4.125]


def test_the_decimal_option_is_only_for_text(read):
    content = book({"Data": ROWS}, change=lambda sheet: sheet.write_string(1, 1, "1.250"))
    with pytest.raises(tercet.DataError, match=r"'1\.250'.*decimal="):
        read(content)
    assert read(content, decimal=",")["y"].to_list()[:2] == [1250, 2.125]


def test_an_error_in_a_formula_is_a_blank(read):
    content = book({"Data": ROWS}, change=lambda sheet: sheet.write_formula(2, 1, "=1/0", None, "#DIV/0!"))
    assert read(content)["y"].to_list()[:3] == [1.125, None, 3.125]


def test_numbers_among_names_and_as_names_are_shown_plainly(read):
    rows = [["date", "size", 0.5], *([day, ["S", "M", "L", 1.5][day.day % 4], 1] for day in DAYS)]
    table = read(book({"Data": rows}))
    assert (table.columns, table["size"].to_list()[:4]) == (["date", "size", "0.5"], ["M", "L", "1.5", "S"])


def test_dates_that_were_typed_as_text_join_true_dates(read):
    content = book({"Data": ROWS}, change=lambda sheet: sheet.write_string(15, 0, "15/01/2024"))
    assert read(content)["date"].to_list() == DAYS


def test_a_length_of_time_is_not_the_time_of_day(read):
    rows = [
        ["date", "worker", "worked", "y"],
        *([day, name, dt.timedelta(hours=8), 1] for day in DAYS for name in "ab"),
    ]
    assert read(book({"Data": rows}))["date"].to_list()[::2] == DAYS


OTHER = [["date", "y"], *([day, 0] for day in DAYS)]


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("Sheet1", [["Gas prices"], ["Released", dt.date(2024, 3, 1)], ["Call us on", 5551234], ["Free to use"]]),
        (
            "Sheet1",
            [
                ["Sheet", "Series", "Latest"],
                *([name, 3, day] for name, day in zip(["Data", "B", "C"], DAYS, strict=False)),
            ],
        ),
        ("Sheet1", [["Table", "Title"], [1, "Prices"], [2, "Sales"], [3, "Stocks"]]),
        ("Notes", OTHER),
        ("Hidden", OTHER),
    ],
)
def test_front_matter_and_hidden_sheets_are_passed_over(read, name, rows):
    content = book({name: rows, "Data": ROWS, "B": OTHER, "C": OTHER}, hidden=["Hidden"])
    with pytest.warns(tercet.TercetWarning, match="only sheet 'Data' is read, though 'B' holds data too.*'C'.*sheet="):
        assert read(content)["y"][0] == 1.125
    assert read(content, sheet="B")["y"][0] == 0


def test_later_sheets_without_data_need_no_warning(read):
    sheets = {"Data": ROWS, "Sheet2": [], "Sheet3": [["Ask Ann"]], "Notes": OTHER, "Hidden": OTHER}
    assert read(book(sheets, hidden=["Hidden"]))["y"][0] == 1.125


def test_a_hidden_sheet_can_be_named(read):
    content = book({"Hidden": ROWS, "Empty": []}, hidden=["Hidden"])
    with pytest.raises(tercet.DataError, match="sheet='Hidden'"):
        read(content)
    assert read(content, sheet="Hidden").height == len(DAYS)


def test_dates_across_a_sheet(read):
    table = read(book({"Data": [["item", *DAYS[:3]], [1.5, 1.125, 2, 3], [2.5, 4, 5, "-"]]}))
    assert table["ds"].to_list() == DAYS[:3] + DAYS[:2]
    assert table["y"].to_list() == [1.125, 2, 3, 4, 5]
    assert table["item"].to_list() == [1.5] * 3 + [2.5] * 2


def test_an_open_document_sheet(read):
    def cell(kind, attribute, value):
        return f'<table:table-cell office:value-type="{kind}" office:{attribute}="{value}"/>'

    rows = [[cell("string", "string-value", name) for name in ("date", "time", "y")]]
    for hour in (6, 18):
        stamp = [cell("date", "date-value", "2024-01-20"), cell("time", "time-value", f"PT{hour}H30M00S")]
        rows.append([*stamp, cell("float", "value", hour + 0.125)])
    table = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Data">{table}</table:table>')
    assert read(content.getvalue()).rows() == [(dt.datetime(2024, 1, 20, hour, 30), hour + 0.125) for hour in (6, 18)]


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
@pytest.mark.parametrize("stray", ["x", 1])
def test_a_stray_cell_in_the_last_corner_costs_nothing(tmp_path, stray):
    path = tmp_path / "stray.xlsx"
    path.write_bytes(book({"Data": ROWS}, change=lambda sheet: sheet.write("XFD1048576", stray)))
    cap = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))"
    command = [sys.executable, "-c", f"{cap}; import sys, tercet; print(tercet.read(sys.argv[1]).shape)", path]
    few_threads = os.environ | {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(command, env=few_threads, capture_output=True, text=True, check=True)
    assert result.stdout.strip() == "(20, 2)"


def test_cells_down_a_long_diagonal_are_refused(read):
    def diagonal(sheet):
        for place in range(8000):
            sheet.write(place, place, 1)

    with pytest.raises(tercet.LimitError, match="empty cells"):
        read(book({"Data": []}, change=diagonal))
