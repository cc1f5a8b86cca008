"""Generated panels whose truth is known."""

import numpy as np
import pandas as pd

FIRST_AHEAD = pd.Timestamp("2024-03-01")


def shop(days=200, ahead=0, seed=0):
    """Four items in two categories. Their daily sales are 10, 20, 30 and 40, up to 29 February."""
    rng, stamps = (
        np.random.default_rng(seed),
        pd.date_range(end="2024-02-29", periods=days).append(pd.date_range(FIRST_AHEAD, periods=ahead)),
    )
    parts = []
    for number, item in enumerate("abcd", 1):
        sales = 10 * number * rng.normal(1, 0.05, len(stamps))
        sales[days:] = np.nan
        parts.append(pd.DataFrame({"unique_id": item, "category": "xxyy"[number - 1], "ds": stamps, "y": sales}))
    return pd.concat(parts, ignore_index=True)


def brands(seed=0, cross=0.8, weeks=120, ahead=4):
    """Ten categories of four like brands. Sales rise with the geometric mean of the other three's prices."""
    rng, stamps = np.random.default_rng(seed), pd.date_range("2022-01-03", periods=weeks + ahead, freq="W-MON")
    parts = []
    for category in range(10):
        cuts = np.log(rng.choice([1, 1, 1, 0.8, 0.7], (4, len(stamps))))
        cuts[:, weeks:] = 0
        for brand, own in enumerate(cuts):
            sales = 200 * np.exp(-2 * own + cross * (cuts.sum(axis=0) - own) / 3 + rng.normal(0, 0.08, len(stamps)))
            sales[weeks:] = np.nan
            columns = {
                "brand": brand,
                "category": category,
                "ds": stamps,
                "y": sales,
                "price": (2 + brand) * np.exp(own),
            }
            parts.append(pd.DataFrame({"unique_id": f"{category}-{brand}", **columns}))
    return pd.concat(parts, ignore_index=True)


def order_lines(seed=0, days=150):
    """Lines of two slow items, with an invoice number, a postcode and a return now and then."""
    rng = np.random.default_rng(seed)
    count = 2 * days
    return pd.DataFrame(
        {
            "item": rng.choice(["nut", "bolt"], count),
            "ds": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(rng.integers(0, days, count)), "D"),
            "units": rng.choice([1, 2, 3, -2], count, p=[0.5, 0.25, 0.15, 0.1]),
            "invoice": [f"C{line}" if line % 50 == 7 else str(line) for line in range(count)],
            "postcode": rng.integers(10_000, 99_999, count),
        }
    )
