"""Mutates saved models, repairs their checksums, and uses whatever loads. Only a `TercetError` may come of it.

python tests/fuzz_loader.py --minutes 10
python tests/fuzz_loader.py --seed 1234 --cases 1     # repeats one case
"""

import argparse
import copy
import faulthandler
import io
import itertools
import random
import struct
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import tercet
from tercet import storage

MEMORY_CAP = 2 << 30
SECONDS_PER_CASE = 10
JSON_VALUES = [
    None,
    True,
    0,
    -1,
    1,
    2,
    2**31,
    2**63,
    -(2**63),
    10**30,
    0.5,
    float("nan"),
    "",
    "x",
    "\ud800",
    [],
    {},
    [[]],
]
FLOATS = [0.0, -1.0, 1e308, -1e308, 5e-324, float("inf"), float("nan")]
VARINTS = [b"\x00", b"\x01", b"\x7f", b"\xff\x7f", b"\xff\xff\xff\x7f", b"\xff" * 4 + b"\x0f", b"\xff" * 9 + b"\x01"]


def originals():
    """The header, payload, format version and data of small models that use most kinds of term and table."""
    load = tercet.datasets.synthetic_load(40, ahead=3).with_columns(
        pl.col("ds").dt.replace_time_zone("UTC"),
        sky=pl.when(pl.col("temperature") > 8).then(pl.lit("sun")).otherwise(pl.lit("rain")),
    )
    months = np.arange("2015-01", "2019-01", dtype="M8[M]").astype("M8[D]")
    sold = np.random.default_rng(0).poisson([[0], [0.5], [30], [900]], (4, 48)) * np.linspace(1, 2, 48)
    panel = pl.DataFrame({"unique_id": np.repeat(list("abcd"), 48), "ds": np.tile(months, 4), "y": sold.ravel()})
    fits = [
        (tercet.Zoo(3, holiday="holiday", daily_cycle=True, max_lag=48), load),
        (tercet.Zoo(4, country="DE", bounds=(0, 5000)), panel),
        (
            tercet.Zoo(7, id=["store", "item"], country="US"),
            tercet.datasets.synthetic_sales(400, ahead=7, stores=2, items=2),
        ),
        (tercet.Tetragon(seq_len=4, n_sample=3, n_draws=20), panel),
    ]
    files = [(b"".join(model.fit(data)._packed()), data) for model, data in fits]
    files += [(path.read_bytes(), None) for path in sorted(Path(__file__).parent.glob("saved/v1/*.tercet"))]
    return [(*storage.unpack(io.BytesIO(content), "it"), data) for content, data in files]


def mutate_header(node, rng):
    slots = list(_slots(node))
    parent, key = rng.choice(slots)
    roll = rng.random()
    if roll < 0.1:
        del parent[key]
    elif roll < 0.3:
        donor, donor_key = rng.choice(slots)
        parent[key] = copy.deepcopy(donor[donor_key])
    elif roll < 0.5 and type(parent[key]) is int:
        parent[key] += rng.choice([-1, 1, 1000])
    else:
        parent[key] = copy.deepcopy(rng.choice(JSON_VALUES))


def _slots(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _slots(node[key])


def mutate_payload(header, payload, rng):
    # Lengths, indices and tags are small bytes, and matter more than the floats that fill most of a payload.
    at = min((rng.randrange(len(payload)) for _ in range(rng.choice([1, 6]))), key=payload.__getitem__)
    width, new = rng.choice(
        [
            (1, bytes([payload[at] ^ 1 << rng.randrange(8)])),
            (1, bytes([rng.randrange(32)])),
            (1, rng.choice(VARINTS)),
            (8, struct.pack(rng.choice(["<d", ">d"]), rng.choice(FLOATS))),
            (rng.randrange(1, 9), b""),
        ]
    )
    if at < header["state"]["split"]:
        header["state"]["split"] += len(new) - width
    return payload[:at] + new + payload[at + width :]


def run_case(seed, models, path):
    """Whether the mutant loaded."""
    rng = random.Random(seed)
    header, payload, version, data = rng.choice(models)
    header = copy.deepcopy(header)
    if rng.random() < 0.25:
        mutate_header(header, rng)
    else:
        for _ in range(rng.choice([1, 1, 1, 3])):
            payload = mutate_payload(header, payload, rng)
    path.write_bytes(b"".join(storage.pack(header, payload, version)))
    model = attempt(tercet.load, path)
    if model is not None:
        use(model, data)
    return model is not None


def use(model, data):
    for table in (attempt(model.predict), attempt(model.predict, data)):
        assert table is None or np.isfinite(np.asarray(table["forecast"])).all(), "a forecast is not finite"
    attempt(repr, model)
    if isinstance(model, tercet.Zoo):
        for method in (model.explain, model.terms, model.situations, model.importance, model.effects, model.breaks):
            attempt(method)
        attempt(lambda: model.explain(by="column"))
        if data is not None:
            attempt(model.update, data.with_columns(pl.col("y") + 1).tail(40))
    else:
        attempt(lambda: (model.history, model.best.testing_errors, next(iter(model.best.predictions.values()), None)))


def attempt(call, *arguments):
    try:
        with warnings.catch_warnings(action="ignore"):
            return call(*arguments)
    except tercet.TercetError as error:
        # A caught panic.
        if "internal fault" in str(error):
            raise
        return None


def main():
    import resource

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0, help="the first case")
    parser.add_argument("--cases", type=int, default=sys.maxsize)
    options = parser.parse_args()
    models, deadline = originals(), time.monotonic() + 60 * options.minutes
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    folder = Path(tempfile.mkdtemp(prefix="tercet-fuzz-"))
    print(f"If this process dies or hangs, its last case is the file in {folder}, named by its seed.")
    outcomes = {"refused": 0, "loaded": 0, "failed": 0}
    for seed in itertools.takewhile(
        lambda _: time.monotonic() < deadline, range(options.seed, options.seed + options.cases)
    ):
        faulthandler.dump_traceback_later(SECONDS_PER_CASE, exit=True)
        path = folder / str(seed)
        try:
            outcomes["loaded" if run_case(seed, models, path) else "refused"] += 1
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt):
                break
            outcomes["failed"] += 1
            print(f"seed {seed}: {error!r:.200}")
        path.unlink(missing_ok=True)
    print(outcomes)
    return int(outcomes["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
