"""What commands leave on the disk when they meet each other, are killed or run out of room."""

import os
import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import tercet

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals, limits and nameless files")

TABLE = pl.DataFrame(
    {"unique_id": np.repeat(list("abc"), 41), "ds": np.tile(np.arange(41), 3), "y": np.sin(np.arange(123.0)) + 5}
)


def command(folder, setup, *words):
    code = f"import os, resource, sys, time, tercet.cli; {setup}; sys.exit(tercet.cli.main(sys.argv[1:]))"
    return subprocess.Popen([sys.executable, "-c", code, *words], cwd=folder, stderr=subprocess.PIPE, text=True)


def outcome(process):
    return process.communicate()[1], process.returncode


@pytest.fixture
def folder(tmp_path):
    tercet.Zoo(2).fit(TABLE.filter(pl.col("ds") < 40)).save(tmp_path / "model")
    for name in "abc":
        TABLE.filter(unique_id=name, ds=40).write_csv(tmp_path / f"{name}.csv")
    return tmp_path


def test_updates_at_once_keep_each_others_rows(folder):
    (folder / "link").symlink_to("model")
    slow_disk = "os.fsync = lambda _: time.sleep(0.3)"
    models = {"a": "model", "b": "model", "c": "link"}
    running = [command(folder, slow_disk, "update", model, f"{name}.csv") for name, model in models.items()]
    assert [outcome(each)[1] for each in running] == [0, 0, 0]
    newest = tercet.load(folder / "model").history().filter(ds=40)
    assert newest["y"].to_list() == TABLE.filter(ds=40)["y"].to_list()


def test_a_killed_update_leaves_no_draft_and_holds_no_lock(folder):
    before = (folder / "model").read_bytes()
    killed = command(folder, "os.fsync = lambda _: os.kill(os.getpid(), 9)", "update", "model", "a.csv")
    assert outcome(killed)[1] == -signal.SIGKILL
    assert (folder / "model").read_bytes() == before
    assert sorted(os.listdir(folder)) == [".model.lock", "a.csv", "b.csv", "c.csv", "model"]
    assert outcome(command(folder, "pass", "update", "model", "a.csv"))[1] == 0
    assert not (folder / ".model.lock").exists()


def test_saving_needs_no_nameless_files(folder, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE")
    (folder / "model").chmod(0o600)
    tercet.Zoo(5).fit(TABLE).save(folder / "model")
    assert tercet.load(folder / "model").predict().height == 15
    assert (folder / "model").stat().st_mode & 0o777 == 0o600
    assert sorted(os.listdir(folder)) == ["a.csv", "b.csv", "c.csv", "model"]


@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
def test_a_full_disk_is_one_line_of_error(folder, name):
    full = "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    found = outcome(command(folder, full, "sample", "model", "--paths", "2000", "--output", name))
    assert found == (f"tercet: error: cannot write '{name}': File too large\n", 1)
    assert sorted(os.listdir(folder)) == ["a.csv", "b.csv", "c.csv", "model"]
