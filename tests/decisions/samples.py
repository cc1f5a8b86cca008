"""A panel with attributes."""

import numpy as np
import pandas as pd

LEVELS = [["state"], ["state", "region"], ["kind"]]
KEYS = ["unique_id", "state", "region", "kind"]


def shops(days=210, common=2.0, count=12):
    rng = np.random.default_rng(0)
    stamps, shock = pd.date_range(end="2024-03-31", periods=days), rng.normal(size=days)
    frames = []
    for shop in range(count):
        y = 40 + 10 * shop + 8 * (stamps.day_of_week > 4) + common * shock + 2 * rng.normal(size=days)
        keys = {"unique_id": f"s{shop:02}", "state": "AB"[shop % 2], "region": shop % 4, "kind": "xyz"[shop % 3]}
        frames.append(pd.DataFrame(keys | {"ds": stamps, "y": y}))
    return pd.concat(frames, ignore_index=True)
