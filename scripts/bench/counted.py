"""A GPU's times and counters, from a result or from a table such as examples/kernels/h100.tsv."""

import csv
import json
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
