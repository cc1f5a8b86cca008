import copy
import os
import pickle
import struct

import numpy as np
import pytest

import fuzz_loader
import tercet
from tercet import storage


@pytest.fixture(scope="module")
def zoo():
    return tercet.Zoo(3).fit(np.sqrt(np.arange(50.0)))


@pytest.fixture
def saved(zoo, tmp_path):
    zoo.save(tmp_path / "model")
    return tmp_path / "model"


def test_loading_and_pickling_keep_the_forecast(zoo, saved):
    for twin in (tercet.load(str(saved)), pickle.loads(pickle.dumps(zoo)), copy.deepcopy(zoo)):
        assert twin.predict().equals(zoo.predict())


def test_an_unfitted_model_pickles_but_is_not_saved(tmp_path):
    model = tercet.Zoo(5, max_terms=3)
    assert pickle.loads(pickle.dumps(model)).get_params() == model.get_params()
    with pytest.raises(tercet.NotFittedError):
        model.save(tmp_path / "model")
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: b"", "truncated"),
        (lambda content: content[:12], "truncated"),
        (lambda content: content[:-1], "truncated"),
        (lambda content: content + b"\0", "damaged"),
        (lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:], "checksum"),
        (lambda content: pickle.dumps({"a": 1}), "not a tercet model"),
        (lambda content: content[:8] + struct.pack("<I", 99) + content[12:], "version 99.*upgrade"),
        (lambda content: content[:16] + struct.pack("<Q", 1 << 31) + content[24:], "truncated"),
        (lambda content: b"".join(storage.pack({"model": "load"}, b"")), "kind of model"),
        (lambda content: b"".join(storage.pack({"model": "Zoo", "state": []}, b"")), "damaged"),
    ],
)
def test_a_bad_file_is_explained(saved, change, message):
    saved.write_bytes(change(saved.read_bytes()))
    with pytest.raises(tercet.FormatError, match=message):
        tercet.load(saved)


def test_the_size_limit_holds_both_ways(zoo, saved, monkeypatch):
    monkeypatch.setattr(storage, "MAX_BYTES", 100)
    for call in (tercet.load, zoo.save):
        with pytest.raises(tercet.LimitError):
            call(saved)


def test_a_failed_write_leaves_the_old_file(saved, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(tercet.FileError, match="No space left"):
        tercet.Zoo(1).fit(np.arange(9.0)).save(saved)
    assert saved.read_bytes() == before
    assert os.listdir(saved.parent) == ["model"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions and links")
def test_saving_again_keeps_a_link_and_the_permissions(zoo, saved):
    saved.chmod(0o600)
    link = saved.with_name("latest")
    link.symlink_to(saved)
    zoo.save(link)
    assert link.is_symlink()
    assert saved.stat().st_mode & 0o777 == 0o600


def test_mutated_files_load_or_give_our_error(tmp_path):
    models = fuzz_loader.originals()
    loaded = [fuzz_loader.run_case(seed, models, tmp_path / "mutant") for seed in range(300)]
    assert 30 < sum(loaded) < 270
