"""Small files that would fill the memory are refused before they do."""

import gzip
import io
import json
import os
import struct
import subprocess
import sys
import zipfile

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tercet
from tercet.io import limits
from tercet.io.formats import footers

MANY = 400_000
ZEROS = np.zeros(MANY, np.int32)
TSF = b"@attribute series_name string\n@data\n"


@pytest.fixture
def small_room(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMORY_BYTES", 8 << 20)
    monkeypatch.setattr(limits, "MAX_MEMORY_RATIO", 1)


TEXTS = {
    "long": lambda count: b"y\n" + b"1\n" * count,
    "words": lambda count: b"name,y\n" + b"a,b\n" * count,
    "empty lines": lambda count: b"a,b\n1,2\n" + b"\n" * count + b"3,4\n",
    "old line ends": lambda count: b"y\r" + b"1\r" * count,
    "tsf values": lambda count: TSF + b"a:" + b"1," * count + b"1",
    "tsf series": lambda count: TSF + b"a:1\n" * count,
    "json values": lambda count: b"[" + b"1," * count + b"1]",
    "json lines": lambda count: b'{"y":1}\n' * count,
}


@pytest.mark.usefixtures("small_room")
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("shape", TEXTS)
def test_text_is_counted_before_it_is_split(read, shape, pack):
    assert len(read(pack(TEXTS[shape](1000)))) in (2, 1000, 1001)
    with pytest.raises(tercet.LimitError, match="8 MiB is the limit for a file of this size"):
        read(pack(TEXTS[shape](MANY)))


@pytest.mark.usefixtures("small_room")
def test_labels_count_once_for_each_time_across(read):
    header = ",".join([*(f"label{at}" for at in range(50)), *(f"d_{at + 1}" for at in range(50))])
    row = "\n" + ",".join(["a"] * 50 + ["1"] * 50)
    with pytest.raises(tercet.LimitError, match="10,000 values with their labels"):
        read(header + row * 200)


def test_many_short_columns_are_refused(read):
    with pytest.raises(tercet.LimitError, match="40,000 columns would take"):
        read(",".join(f"c{at}" for at in range(40_000)) + "\n" + "1," * 39_999 + "1")


def test_a_large_file_with_old_line_ends(read):
    assert read(TEXTS["old line ends"](MANY))["y"].sum() == MANY


def parquet(table, file, times):
    with pq.ParquetWriter(file, table.schema, compression="zstd") as writer:
        for _ in range(times):
            writer.write_table(table)


def arrow(table, file, times):
    with pa.ipc.new_file(file, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        for _ in range(times):
            writer.write_table(table)


def written(write, column, times):
    write(pa.table({"y": column}), file := io.BytesIO(), times)
    return file.getvalue()


COLUMNS = {
    "long": ZEROS[:100_000],
    "nulls": pa.nulls(100_000, pa.int32()),
    "one cell": ["a" * MANY],
    "lists": pa.array([[ZEROS[:40_000].tolist()]]),
    "dictionary": pa.DictionaryArray.from_arrays(ZEROS[:40_000], ["a" * 1000]),
    "fixed width": pa.array([b"a" * 1000] * 500, pa.binary(1000)),
}


@pytest.mark.usefixtures("small_room")
@pytest.mark.parametrize("write", [parquet, arrow])
@pytest.mark.parametrize("shape", COLUMNS)
def test_columns_are_measured_by_their_footer(read, shape, write):
    assert len(read(written(write, COLUMNS[shape], 2))) == 2 * len(COLUMNS[shape])
    with pytest.raises(tercet.LimitError, match="values would take"):
        read(written(write, COLUMNS[shape], 40))


@pytest.mark.usefixtures("small_room")
@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("cell", [lambda text: text, lambda text: [text]], ids=["plain", "nested"])
def test_text_that_repeats_its_prefixes_is_measured(read, version, cell):
    def packed(cells):
        options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY", "data_page_version": version}
        pq.write_table(pa.table({"y": cells}), file := io.BytesIO(), **options)
        return file.getvalue()

    names = [cell(f"store {at:05}") if at % 7 else None for at in range(500)]
    assert read(packed(names))["y"].to_list() == names
    with pytest.raises(tercet.LimitError, match="1,000 values would take"):
        read(packed([cell("a" * 10_000)] * 1000))


def test_a_footer_counts_every_value():
    schema = pl.Schema({"y": pl.List(pl.Int64)})
    lists = pa.array([[1, 2, 3], [4]])
    assert footers.of_parquet(written(parquet, lists, 20), schema).values == 20 * 4
    assert footers.of_arrow(written(arrow, lists, 20), schema).values == 20 * (2 + 4)


def nested(value, depth, key="a"):
    return nested({key: value}, depth - 1, key) if depth else value


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (lambda: [{"ds": at, f"k{at}": 1} for at in range(3000)], "3,000 records have 3,001 different keys"),
        (lambda: [{"y": {f"k{at}": 1}} for at in range(3000)], "3,000 records have 3,000 different keys"),
        (lambda: {f"k{at}": {str(at): 1} for at in range(3000)}, "3,000 records have 3,000 different keys"),
        (lambda: [[1] * 3000, *[[1]] * 3000], "3,001 records have 3,000 different keys"),
        (lambda: [nested({f"k{at}": 1 for at in range(11_000)}, 50)], "over 10,000 different keys"),
        (lambda: [{f"k{at}": dict.fromkeys(map(chr, range(97, 123)), 1) for at in range(500)}], "over 10,000 diff"),
        (lambda: [nested(1, 20, "k" * 100)], "a name of over 1,000 letters"),
    ],
)
def test_keys_are_counted_before_they_are_columns(read, value, message):
    with pytest.raises(tercet.LimitError, match=message):
        read(json.dumps(value()))


def test_json_that_is_nested_without_end(read):
    with pytest.raises(tercet.LimitError, match="deeply"):
        read("[" * 100_000)


@pytest.mark.parametrize(
    ("unit", "count", "message"), [(b"1,", 3 << 20, "line is longer than 4 MiB"), (b"a", 1 << 20, "cell is too long")]
)
def test_one_endless_line(read, unit, count, message):
    with pytest.raises(tercet.LimitError, match=message):
        read(unit * count)


def test_one_endless_cell_after_many_rows(read):
    with pytest.raises(tercet.LimitError, match="line is longer than 4 MiB"):
        read(b"y\n" + b"1\n" * MANY + b"a" * (5 << 20))


@pytest.mark.parametrize(
    ("start", "unit", "end"),
    [(b'[{"y": "', b"a", b'"}]'), (b"y\n" + b"1\n" * 50_000 + b'"', b"a\n", b'"')],
    ids=["json", "quoted"],
)
def test_one_endless_cell_of_another_kind(read, start, unit, end):
    with pytest.raises(tercet.LimitError, match="cell is longer than 4 MiB"):
        read(start + unit * (8 << 20) + end)


def open_document(rows, columns, text):
    cell = f'<table:table-cell table:number-columns-repeated="{columns}" office:value-type="string">'
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}<text:p>{text}</text:p></table:table-cell>'
    # Spreadsheets fill the rest of the sheet in this way.
    blank = '<table:table-cell table:number-columns-repeated="1000"/></table:table-row>'
    rest = f'{blank}<table:table-row table:number-rows-repeated="1000000">{blank}'
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Data">{row}{rest}</table:table>')
    return content.getvalue()


def test_the_repeats_of_an_open_document_are_counted(read):
    assert read(open_document(3, 2, "5")).rows() == [(5, 5)] * 3
    for content in (open_document(40_000, 1000, "5"), open_document(1000, 100, "a" * 30_000)):
        with pytest.raises(tercet.LimitError, match="with their repeats"):
            read(content)


def record(kind, layout, *fields):
    return struct.pack(f"<HH{layout}", kind, struct.calcsize(f"<{layout}"), *fields)


@pytest.mark.parametrize(
    "records",
    [
        record(0x200, "IIHH2x", 0, 65_536, 0, 256) * 3,
        record(0xFC, "II8000x", 5000, 1) + record(0xFD, "10x") * 5000,
    ],
    ids=["corners", "shared text"],
)
@pytest.mark.usefixtures("small_room")
def test_an_old_workbook_is_measured_before_it_is_opened(read, records):
    with pytest.raises(tercet.LimitError, match="cells would take"):
        read(b"\xd0\xcf\x11\xe0" + records)


@pytest.mark.skipif(sys.platform != "linux", reason="the caps on memory are Linux's")
@pytest.mark.parametrize("cap", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_a_file_is_refused_if_the_process_has_no_room_for_it(tmp_path, cap):
    (tmp_path / "large").write_bytes(b"a,b,c\n" + b"\n" * 30_000_000)
    pl.DataFrame({"y": np.arange(100_000)}).write_csv(tmp_path / "small")
    code = f"""
import resource, tercet
resource.setrlimit(resource.{cap}, (2 << 30, 2 << 30))
print(len(tercet.read("small")))
tercet.read("large")
"""
    few_threads = os.environ | {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=few_threads, capture_output=True, text=True)
    assert result.stdout == "100000\n"
    assert "LimitError: in 'large'" in result.stderr
    assert "all that this process can spare" in result.stderr
