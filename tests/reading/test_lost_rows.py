"""Every row of a file is read, or the file is refused."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import polars as pl
import pytest

import tercet

DAYS = [f"2024-01-{day}" for day in range(20, 26)]
NORTH, SOUTH = [1, 2, 3, 4, 5, 6], [7, 8, 9]


def records(values, days=DAYS, name="y"):
    return [{"ds": day, name: value} for day, value in zip(days, values, strict=False)]


def by_day(values):
    return dict(zip(DAYS, values, strict=False))


def pairs(values):
    return list(map(list, by_day(values).items()))


def columns(values):
    return {"ds": DAYS[: len(values)], "y": values}


def each(form):
    return {"north": form(NORTH), "south": form(SOUTH)}


SERIES = {
    "records": each(records),
    "columns": each(columns),
    "rows": each(pairs),
    "rows under a header": each(lambda values: [["ds", "y"], *pairs(values)]),
    "records by day": each(lambda values: by_day({"y": value} for value in values)),
    "values by day beside notes": {"unit": "kg"} | each(by_day),
    "bare lists": each(list) | {"tags": ["a", "b"]},
    "wrapped": {"status": "ok", "at": [52.5, 13.4], "result": each(lambda values: {"data": records(values)})},
    "named": [{"name": name, "unit": "kg", "data": rows} for name, rows in each(records).items()],
    "named columns": [{"name": name} | rows for name, rows in each(columns).items()],
    "named lists": [{"name": name, "target": rows} for name, rows in each(list).items()],
    "named within": {"result": [{"metric": {"site": name}, "values": rows} for name, rows in each(pairs).items()]},
    "one has a column more": {"north": records(NORTH), "south": [{"note": "x"} | row for row in records(SOUTH)]},
}


@pytest.mark.parametrize("shape", SERIES)
def test_every_series_of_json_is_read_with_its_name(read, shape):
    table = read(json.dumps(SERIES[shape]))
    assert table[:, 0].to_list() == ["north"] * 6 + ["south"] * 3
    assert table.drop("note", strict=False)[:, -1].to_list() == NORTH + SOUTH


@pytest.mark.parametrize("form", [records, columns, pairs, lambda values: {"data": records(values)}])
def test_series_under_numbers(read, form):
    table = read(json.dumps({"101": form(NORTH), "102": form(SOUTH)}))
    assert (table["unique_id"].to_list(), table[:, 2].to_list()) == ([101] * 6 + [102] * 3, NORTH + SOUTH)


def test_series_within_days(read):
    days = [{"ds": day, "shops": [{"shop": "a", "y": at}, {"shop": "b", "y": -at}]} for at, day in enumerate(DAYS)]
    rows = read(json.dumps(days)).cast({"ds": pl.String}).rows()
    assert rows == [row for at, day in enumerate(DAYS) for row in [(day, "a", at), (day, "b", -at)]]


ROWS = records(NORTH)
CUTS = [ROWS[:3], ROWS[3:5], ROWS[5:], []]
PAGES = {
    "arrays": CUTS,
    "objects": [{"page": at, "next": f"/rows?page={at + 1}", "count": 6, "data": cut} for at, cut in enumerate(CUTS)],
    "notes and arrays": [[{"page": at}, cut] for at, cut in enumerate(CUTS)],
    "columns": [{name: [row[name] for row in cut] for name in ("ds", "y")} for cut in CUTS],
    "rows under headers": [[["ds", "y"], *(list(row.values()) for row in cut)] for cut in CUTS],
    "split": [{"columns": ["ds", "y"], "data": [list(row.values()) for row in cut]} for cut in CUTS],
    "an array, then lines": [ROWS[:4], *ROWS[4:]],
}


@pytest.mark.parametrize("joint", [None, "\n", ""])
@pytest.mark.parametrize("shape", PAGES)
def test_every_page_of_json_is_read(read, shape, joint):
    text = json.dumps(PAGES[shape]) if joint is None else joint.join(map(json.dumps, PAGES[shape]))
    assert read(text).cast({"ds": pl.String}).to_dicts() == ROWS


@pytest.mark.parametrize("remark", [["new"], [{"code": "P"}], [{}], [52.5, 13.4], [{"at": DAYS[0], "by": "x"}]])
def test_a_list_in_a_record_does_not_hide_it(read, remark):
    rows = [row | {"remark": remark if at % 2 else []} for at, row in enumerate(ROWS)]
    assert read(json.dumps(rows))["y"].to_list() == NORTH
    features = [{"geometry": {"remark": remark}, "properties": row} for row in ROWS]
    assert read(json.dumps({"features": features}))["properties.y"].to_list() == NORTH


@pytest.mark.parametrize(
    "note", [DAYS[::5], [52.5, 13.4, 80], [{"name": "ds", "length": 8}, {"name": "y", "length": 4}]]
)
def test_notes_beside_the_table_are_passed_over(read, note):
    assert read(json.dumps({"note": note, "data": ROWS})).cast({"ds": pl.String}).to_dicts() == ROWS


@pytest.mark.parametrize("other", [records(SOUTH, name="mw"), [{"date": DAYS[0], "mw": 7}], [7, 8, 9, 10, 11]])
def test_tables_of_other_columns_are_chosen_by_key(read, other):
    text = json.dumps({"sales": ROWS, "load": other})
    with pytest.raises(tercet.DataError, match=r"'sales', 'load'.*sheet="):
        read(text)
    assert read(text, sheet="sales")["y"].to_list() == NORTH
    assert read(text, sheet="load")[0, -1] == 7
    with pytest.raises(tercet.OptionError, match="no table under the key 'other'"):
        read(text, sheet="other")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"data": [1, 2], "data": [3, 4]}', "'data' 2 times"),
        ('[["ds", "y"], [1, 2], [2, 3, 4]]', "3 values under 2 names"),
        ('[["y", "y"], [1, 2]]', "2 values under 1 names"),
        ('[{"a.b": 1, "a": {"b": 2}}]', "2 columns are named 'a.b'"),
        (json.dumps({"ds": DAYS, "y": NORTH[1:]}), "different columns or lengths"),
        (json.dumps(ROWS) + "\n" + json.dumps(ROWS)[:-9], "faulty on line 2"),
        (json.dumps(ROWS) + " timeout", "faulty on line 1"),
    ],
    ids=lambda value: value[-20:],
)
def test_json_that_would_lose_values_is_refused(read, text, message):
    with pytest.raises(tercet.DataError, match=message):
        read(text)


FIRST, SECOND = b"y\n1\n2\n", b"3\n4\n"
packers = pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress], ids=["gzip", "bzip2", "xz"])


@packers
@pytest.mark.parametrize("padding", [0, 4, 70_000])
def test_every_stream_is_read(read, pack, padding):
    content = bytes(padding).join([pack(b""), pack(FIRST), pack(b""), pack(SECOND), b""])
    assert read(content)["y"].to_list() == [1, 2, 3, 4]


@packers
def test_a_later_stream_that_is_cut_or_damaged_is_refused(read, pack):
    second = pack(SECOND)
    middle = len(second) // 2
    damaged = second[:middle] + bytes([second[middle] ^ 1]) + second[middle + 1 :]
    for rest in [damaged, second[1:], SECOND, *(second[:cut] for cut in range(1, len(second)))]:
        with pytest.raises(tercet.DataError, match="archive that can be opened"):
            read(pack(FIRST) + rest)


def write_zip(table, file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("table.csv", table.write_csv())


@pytest.mark.parametrize("write", [write_zip, pl.DataFrame.write_parquet, pl.DataFrame.write_ipc])
def test_files_that_cannot_be_joined_end_to_end_are_refused(read, write):
    parts = [io.BytesIO(), io.BytesIO()]
    for start, part in enumerate(parts):
        write(pl.DataFrame({"y": [start, start + 1]}), part)
    with pytest.raises(tercet.DataError, match="joined end to end"):
        read(b"".join(part.getvalue() for part in parts))


WIDE = "Company,Kind,2021,2022,2023\nAldi,shop,10.4,11,13\nLidl,shop,20.4,21,\n"


@pytest.mark.parametrize(
    ("foot", "kept"),
    [
        ("Total Wine,shop,15,14,17", ["Total Wine"]),
        ("Total,fuel,30.8,32,14", ["Total"]),
        ("Total Wine,shop,15.4,16,13", ["Total Wine"]),
        ("Acme,Mean Green,1,2,3", ["Acme"]),
        ("Acme,shop,1 p,2 e,3 p", ["Acme"]),
        ("Total,,30.8,32,13", []),
        ("Total of all shops,,31,32,13", []),
        ("Total,,30.8,,13\nAverage,,15.4,16,13\nSource: us", []),
        ("Total Wine,shop,15,14,17\nTotal,,45.8,46,30", ["Total Wine"]),
    ],
)
def test_a_row_of_totals_is_known_by_its_numbers(read, foot, kept):
    table = read(WIDE + foot)
    assert table["Company"].unique(maintain_order=True).to_list() == ["Aldi", "Lidl", *kept]
    assert table.height == 5 + 3 * len(kept)


def test_a_first_series_with_letters_of_status_is_no_row_of_units(read):
    assert read("geo,2021,2022,2023\nAT,1 p,2 p,3 p\nBE,4,5,6\n")["y"].to_list() == [1, 2, 3, 4, 5, 6]


def test_a_series_named_total_keeps_a_last_row_that_has_no_time(read):
    rows = "".join(f"Total Wine,{day},1\n" for day in DAYS)
    assert read(f"shop,ds,y\n{rows}Total Wine,,9\n")["y"].to_list() == [1] * 6 + [9]
    assert read(f"shop,ds,y\n{rows}Total,,6\n")["y"].to_list() == [1] * 6
