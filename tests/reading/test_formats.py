"""Encodings, archives, JSON, .tsf, Parquet and Arrow."""

import bz2
import datetime as dt
import gzip
import io
import json
import lzma
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import tercet
from tercet.io import limits

TABLE = pl.DataFrame(
    {
        "date": [dt.date(2024, 1, day) for day in range(1, 7)],
        "shop": ["north", "south"] * 3,
        "y": [1.125, None, 3.5, 4.0, 1e-7, 6.0],
    }
)
CSV = TABLE.write_csv().encode()


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Łódź", "Kraków", "Gdańsk"]),
        ("cp1251", ["Москва", "Казань", "Самара"]),
        ("cp1252", ["Köln", "Besançon", "Málaga"]),
        ("gbk", ["北京", "上海", "广州"]),
        ("shift_jis", ["東京", "大阪", "さいたま"]),
        ("euc_kr", ["서울", "부산", "인천"]),
        ("utf-16", ["Łódź", "東京", "Köln"]),
    ],
)
def test_names_survive_their_encoding(read, encoding, names):
    text = "date,city,y\n" + "".join(f"2024-01-{day},{name},1\n" for day in range(20, 24) for name in names)
    assert read(text.encode(encoding))["city"].to_list() == names * 4
    assert read(text.encode(encoding), encoding=encoding)["city"].to_list() == names * 4


@pytest.mark.parametrize(
    ("name", "cell"), [("Sales (£)", "£1.50"), ("Café", "£1.50"), ("y", "¥1.50"), ("µg/m³", "1.5")]
)
def test_signs_in_a_western_file_are_not_taken_for_polish_letters(read, name, cell):
    assert read(f"date,{name}\n2024-01-20,{cell}\n".encode("cp1252"))[name].to_list() == [1.5]


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zip": lambda data: zipped({"a/": "", "a/table.csv": data, "Metadata_Country.csv": "x", "__MACOSX/._t": "x"}),
    "gzip in zip": lambda data: zipped({"table.csv.gz": gzip.compress(data), "README.txt": "x"}),
}


@pytest.mark.parametrize("packer", PACKERS)
def test_packed_files(read, packer):
    packed = PACKERS[packer](CSV)
    assert_frame_equal(read(packed), TABLE)
    with pytest.raises(tercet.DataError, match="archive that can be opened"):
        read(packed[:-30])


def test_one_of_several_tables_in_an_archive_is_chosen_by_name(read):
    content = zipped({"train.csv": CSV, "test.csv": "y\n1\n"})
    with pytest.raises(tercet.DataError, match=r"'train\.csv', 'test\.csv'.*sheet="):
        read(content)
    assert_frame_equal(read(content, sheet="train.csv"), TABLE)
    with pytest.raises(tercet.OptionError, match="no file 'other'"):
        read(content, sheet="other")


@pytest.mark.parametrize("pack", [*PACKERS.values(), lambda data: zipped({"xl/workbook.xml": data})])
def test_a_bomb_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(tercet.LimitError, match="unpacks to over 1 MiB"):
        read(pack(b"0" * (3 << 20)))


def test_endless_layers_are_refused(read):
    content = CSV
    for _ in range(5):
        content = gzip.compress(content)
    with pytest.raises(tercet.LimitError, match="times over"):
        read(content)


def test_short_rows_under_a_wide_header_are_refused(read):
    with pytest.raises(tercet.LimitError, match="short rows"):
        read(",".join(f"c{place}" for place in range(5000)) + "\n1" * 20_000)


RECORDS = json.loads(TABLE.write_json())
FRAME = TABLE.to_pandas()
SHAPES = {
    "records": json.dumps(RECORDS, indent=1),
    "lines": TABLE.write_ndjson(),
    "columns": json.dumps(TABLE.to_dict(as_series=False), default=str),
    "rows under a header": json.dumps([TABLE.columns, *TABLE.rows()], default=str),
    "wrapped records": json.dumps({"count": 6, "links": [{"next": None}], "result": {"observations": RECORDS}}),
    "notes and records": json.dumps([{"page": 1}, RECORDS]),
    "wrapped columns": json.dumps({"units": {"y": "kg"}, "daily": TABLE.to_dict(as_series=False)}, default=str),
    "absent keys": json.dumps([{key: value for key, value in each.items() if value} for each in RECORDS]),
    "milliseconds": json.dumps([each | {"date": 86_400_000 * (19_723 + at)} for at, each in enumerate(RECORDS)]),
    **{
        f"pandas' {orient}": FRAME.assign(date=FRAME.date.astype(str)).to_json(orient=orient, index=orient != "table")
        for orient in ("columns", "index", "split", "table")
    },
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_json_gives_the_same_table(read, shape):
    assert_frame_equal(read(SHAPES[shape]), TABLE)


def test_json_with_dates_for_keys_or_nested_records(read):
    table = read('{"2024-01-01": {"price": {"open": 1.5}}, "2024-01-02": {"price": {"open": 2}}}')
    assert table.to_dict(as_series=False) == {"index": TABLE["date"][:2].to_list(), "price.open": [1.5, 2]}
    assert read("[1.5, 2, null, 4]")["y"].to_list() == [1.5, 2, None, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [('[{"y": 1},\n{"y": }]', "line 2"), ('{"a": 1}', "no table"), ("[]", "no table")],
    ids=["faulty", "scalar", "empty"],
)
def test_json_that_is_no_table(read, text, message):
    with pytest.raises(tercet.DataError, match=message):
        read(text)


def tsf(frequency, *series):
    header = "# Made up\n@relation Demo\n@attribute series_name string\n@attribute state string\n"
    return header + f"@attribute start_timestamp date\n@frequency {frequency}\n@horizon 4\n@data\n" + "\n".join(series)


@pytest.mark.parametrize(
    ("frequency", "start", "step"),
    [
        ("yearly", "2020-01-01", "YS"),
        ("quarterly", "2020-04-01", "QS"),
        ("monthly", "2020-01-31", "ME"),
        ("weekly", "2020-01-06", "7D"),
        ("daily", "2020-02-28", "D"),
        ("hourly", "2020-01-01", "h"),
        ("half_hourly", "2020-01-01", "30min"),
        ("10_minutes", "2020-01-01", "10min"),
        ("4_seconds", "2020-01-01", "4s"),
    ],
)
def test_tsf(read, frequency, start, step):
    table = read(tsf(frequency, f"T1:NSW:{start} 00-00-00:1.5,?,3", f"T2:VIC:{start} 00-00-00:4,5"))
    stamps = list(pd.date_range(start, periods=3, freq=step))
    assert list(pd.to_datetime(table["ds"].to_list())) == stamps + stamps[:2]
    assert table.drop("ds").rows() == [
        *(("T1", value, "NSW") for value in (1.5, None, 3)),
        *(("T2", value, "VIC") for value in (4, 5)),
    ]


def test_tsf_without_dates_counts_its_steps(read):
    assert read("@attribute series_name string\r\n@data\r\nT1:7,8\r\n").rows() == [("T1", 1, 7), ("T1", 2, 8)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (tsf("daily", "T1:A:2020-01-01 00-00-00:1,x"), "line 9 has 'x'"),
        (tsf("daily", "T1:2020-01-01 00-00-00:1"), "line 9 should have 4 parts"),
        (tsf("daily", "T1:A:2020-13-01 00-00-00:1"), "line 9.*start_timestamp"),
        (tsf("often", "T1:A:2020-01-01 00-00-00:1"), "'often' is unknown"),
        (tsf("9000_years", "T1:A:2020-01-01 00-00-00:1,2"), "past the year"),
        (tsf("daily"), "no rows"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_faulty_tsf(read, text, message):
    with pytest.raises(tercet.DataError, match=message):
        read(text)


def arrow_file(frame):
    table, content = pa.table(frame), io.BytesIO()
    with pa.ipc.new_file(content, table.schema) as writer:
        writer.write(table)
    return content.getvalue()


writers = pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, arrow_file], ids=["parquet", "arrow"])


@writers
@pytest.mark.filterwarnings("ignore:.*(BDay|PeriodDtype.B)")
@pytest.mark.parametrize("freq", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "W", "W-WED", "B", "D", "h", "15min"])
def test_periods_are_read_as_their_starts(read, write, freq):
    periods = pd.period_range("1969-12-20", periods=30, freq=freq)
    frame = pd.DataFrame({"ds": periods, "y": 1.0})
    for saved in (frame, frame.set_index("ds")):
        assert list(pd.to_datetime(read(write(saved))["ds"].to_list())) == list(periods.to_timestamp())


def test_years_in_an_index_that_is_only_noted(read):
    frame = pd.DataFrame({"y": [1.0, 2.0]}, pd.RangeIndex(2020, 2022, name="year"))
    assert read(frame.to_parquet()).rows() == [(2020, 1), (2021, 2)]


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, arrow_file, lambda frame: frame.to_csv(index=False)])
@pytest.mark.parametrize("offset", ["+05:30", "+05:45", "-03:00", "-03:30"])
def test_an_offset_keeps_its_midnight(read, capfd, write, offset):
    stamps = pd.date_range(f"2025-01-01 00:00{offset}", periods=200)
    forecast = tercet.forecast(read(write(pd.DataFrame({"ds": stamps[:40], "y": np.arange(40.0)}))), 160)
    assert [pd.Timestamp(stamp).isoformat() for stamp in forecast["ds"]] == [stamp.isoformat() for stamp in stamps[40:]]
    assert capfd.readouterr().err == ""


def test_save_refuses_a_read_only_file(tmp_path):
    path, model = tmp_path / "model", tercet.Tetragon(1).fit(np.arange(40.0))
    path.write_text("precious")
    path.chmod(0o444)
    with pytest.raises(tercet.FileError, match="read-only"):
        model.save(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["precious"]
