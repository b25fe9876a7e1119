"""What the benchmark scripts that time kernels share."""

import argparse
import csv
import itertools
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]

Json = dict[str, Any]


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--kapbench", type=Path, default=ROOT / "build" / "kapbench", help="the program to measure"
    )
    parser.add_argument("--keep", type=Path, help="a folder to keep the result files in")
    return parser


class Bench:
    """Runs kapbench, and prints figures beside their targets."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.program: Path = arguments.kapbench.resolve()
        self._temporary = tempfile.TemporaryDirectory()
        self.folder: Path = arguments.keep or Path(self._temporary.name)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.seconds = 0.0
        self.missed = 0

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def run(self, name: str, source: str | Path | list[Json], *flags: str) -> Json:
        """Runs a file, or experiments given as data. `seconds` is then the wall-clock time that it took."""
        if isinstance(source, list):
            file = Path(self._temporary.name) / f"{name}.yaml"
            file.write_text(json.dumps({"experiments": source}), encoding="utf-8")
            source = file
        start = time.monotonic()
        output(self.program, "run", source, "--out", self.path(name), "--force", *flags)
        self.seconds = time.monotonic() - start
        result: Json = json.loads(self.path(name).read_text(encoding="utf-8"))
        return result

    def show(self, what: str, value: float, *, least: float | None = None, most: float | None = None) -> None:
        met = (least is None or value >= least) and (most is None or value <= most)
        self.missed += not met
        target = (
            f"at least {least:g}" if least is not None else f"at most {most:g}" if most is not None else ""
        )
        print(f"{what:<78} {value:>9.4g}  {target:<14} {'' if met else 'MISSED'}".rstrip(), flush=True)

    def beside_twins(self, name: str) -> dict[str, float]:
        """For each case of a result that has a twin, its time over the twin's."""
        table = output(self.program.with_name("kapbench-twins"), self.path(name))
        self.path(name).with_suffix(".twins.tsv").write_text(table, encoding="utf-8")
        rows = csv.DictReader(table.splitlines(), delimiter="\t")
        return {row["case"]: float(row["kapbench_seconds"]) / float(row["twin_seconds"]) for row in rows}

    def show_worst(self, ratios: dict[str, float], most: Callable[[str], float]) -> None:
        """Of each experiment. `most` gives the target for its name."""
        self.show(f"time over the twin's, median of {len(ratios)} cases", statistics.median(ratios.values()))
        for experiment, names in itertools.groupby(ratios, lambda name: name.split("/")[0]):
            slowest = max(names, key=lambda name: ratios[name])
            self.show(f"  at worst: {slowest}", ratios[slowest], most=most(experiment))

    def end(self) -> None:
        raise SystemExit(1 if self.missed else 0)


def output(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise SystemExit(
            f"{command[0]} ended with status {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
        )
    return done.stdout


def cases(result: Json, experiment: str, **params: object) -> list[Json]:
    """The ok cases of an experiment that have these parameters."""
    return [
        case
        for case in result["cases"]
        if case["experiment"] == experiment
        and case["status"] == "ok"
        and params.items() <= case["params"].items()
    ]


def best_rate(result: Json, experiment: str, **params: object) -> float:
    """In GB/s."""
    return float(max(case["bytes_per_second"] for case in cases(result, experiment, **params)) / 1e9)


def highest_share(result: Json) -> float:
    return float(max(case.get("share_of_ceiling", 0) for case in result["cases"]))


def best_sample_rate(case: Json) -> float:
    """In GB/s, for peers that report their best run."""
    return float((case["read_bytes"] + case["written_bytes"]) / min(case["samples_seconds"]) / 1e9)


def tuned_stream(size: str, operations: list[str]) -> Json:
    tuned = {
        "access_bytes": "auto",
        "in_flight": "auto",
        "team_size": "auto",
        "stores": ["cached", "streaming"],
    }
    measure = {"precision": "0.2%", "min_samples": 20, "max_time": "1 s"}
    return {"pattern": "stream", "params": {"op": operations, "size": size, **tuned}, "measure": measure}
