"""A GPU's times and counters, and how far the predictions of `explain` are from them.

They come from a result, or from a table such as examples/kernels/h100.tsv.
"""

import csv
import itertools
import json
import statistics
from pathlib import Path

from harness import Json

SECTORS = ("read_sectors", "write_sectors", "atomic_sectors")
WAVEFRONTS = ("read_wavefronts", "write_wavefronts")
Figures = dict[str, float]


def read_measured(path: Path) -> list[Figures]:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".json":
        return [case["counters"] | {"seconds": case["median_seconds"]} for case in json.loads(text)["cases"]]
    return [
        {name: float(row[name]) for name in SECTORS + WAVEFRONTS}
        | {"seconds": float(row["microseconds"]) / 1e6}
        for row in csv.DictReader(text.splitlines(), delimiter="\t")
    ]


def error_in(names: tuple[str, ...], case: Json, measured: Figures) -> float:
    """The largest, as a share of the measured count."""
    return float(max(abs(case["counters"][name] - measured[name]) / max(measured[name], 1) for name in names))


def error_in_time(case: Json, measured: Figures) -> float:
    """Positive if the prediction is too long."""
    return float(case["predicted_seconds"] / measured["seconds"] - 1)


class Accuracy:
    """The errors of some explained cases, each of which is paired with its measurement."""

    def __init__(self, pairs: list[tuple[Json, Figures]]) -> None:
        times = [abs(error_in_time(*pair)) for pair in pairs]
        self.median_time_error = statistics.median(times)
        self.times_beyond_30_percent = sum(error > 0.3 for error in times)
        ratios = [1 + error_in_time(*pair) for pair in pairs]
        self.worst_factor = max(*ratios, 1 / min(ratios))
        self.worst_sector_error = max(error_in(SECTORS, *pair) for pair in pairs)
        with_shared = [pair for pair in pairs if any(pair[1][name] for name in WAVEFRONTS)]
        self.cases_with_shared = len(with_shared)
        self.wavefronts_beyond_10_percent = sum(error_in(WAVEFRONTS, *pair) > 0.1 for pair in with_shared)
        # An order counts among the cases of one experiment whose times differ by 20% or more.
        apart = [
            (fast, slow)
            for (fast, of_fast), (slow, of_slow) in itertools.permutations(pairs, 2)
            if fast["experiment"] == slow["experiment"] and of_slow["seconds"] >= 1.2 * of_fast["seconds"]
        ]
        self.orders = len(apart)
        self.wrong_orders = [
            f"{fast['name']} is faster than {slow['name']}"
            for fast, slow in apart
            if fast["predicted_seconds"] >= slow["predicted_seconds"]
        ]
