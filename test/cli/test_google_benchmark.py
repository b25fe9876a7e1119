"""A result as Google Benchmark's reporters print it, and as its compare.py reads it."""

import csv
import json
import re
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
from conftest import SOURCE, Kapbench

STORED = SOURCE / "test/results/format-1.json"
COMPARE_PY = Path("/usr/share/benchmark/compare.py")
needs_compare_py = pytest.mark.skipif(not COMPARE_PY.exists(), reason="needs Debian's libbenchmark-tools")

EXPERIMENT = """
experiments:
  - name: chunks
    pattern: sector_chunks
    params: {layout: [coalesced, chunked], steps: 16, teams: 1}
    measure: {max_time: 5 ms}
"""


def read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def ok_cases(result: Any) -> list[Any]:
    cases = [case for case in result["cases"] if case["status"] == "ok"]
    assert cases
    return cases


def save_as_if_from(path: Path, backend: str, slowness: float) -> None:
    """The stored result with nine rounds a case, as a device that takes `slowness` times as long has it."""
    result = read(STORED)
    result["context"]["devices"][0]["backend"] = backend
    for case in result["cases"]:
        case["backend"] = backend
    for case in ok_cases(result):
        median = case["median_seconds"] * slowness
        samples = [median * (1 + step / 2000) for step in range(-13, 14)]
        case.update(samples_seconds=samples, samples_per_round=[3] * 9, median_seconds=median)
        case.update(seconds_interval=[samples[1], samples[-2]], launches_per_sample=round(8 / slowness))
    path.write_text(json.dumps(result), encoding="utf-8")


def compare_py(folder: Path, *arguments: str) -> dict[str, Any]:
    subprocess.run([sys.executable, "-B", COMPARE_PY, "-d", "diff.json", *arguments], cwd=folder, check=True)
    return {row["name"]: row for row in read(folder / "diff.json") if row["name"] != "OVERALL_GEOMEAN"}


@pytest.mark.parametrize(
    "stored", [STORED, SOURCE / "examples/results/h100.json"], ids=lambda path: path.name
)
def test_each_ok_case_is_a_benchmark_with_its_figures(
    kapbench: Kapbench, tmp_path: Path, stored: Path
) -> None:
    kapbench("merge", stored, "--out", "again.json")
    result = read(tmp_path / "again.json")
    printed = json.loads(kapbench("show", stored, "--benchmark_format=json").stdout)
    assert printed["benchmarks"] == result["benchmarks"]
    assert printed["context"]["host_name"] == read(stored)["context"]["host_name"]
    for number, (case, entry) in enumerate(zip(ok_cases(result), result["benchmarks"], strict=True)):
        assert entry["name"] == entry["run_name"] == case["name"] + "/manual_time"
        assert (entry["family_index"], entry["run_type"], entry["time_unit"]) == (number, "iteration", "ns")
        assert entry["iterations"] == len(case["samples_seconds"]) * case["launches_per_sample"]
        assert entry["real_time"] == entry["cpu_time"] == pytest.approx(case["median_seconds"] * 1e9)
        assert entry.get("label", "").split() == [*case["level"].split(), *case["marks"]]
        for key in ("bytes_per_second", "share_of_ceiling", "seconds_per_load", "spread"):
            assert entry.get(key, 0) == pytest.approx(case.get(key, 0), rel=1e-9, abs=0), key


def test_the_console_and_csv_tables_have_each_case(kapbench: Kapbench) -> None:
    cases = ok_cases(read(STORED))
    rows = csv.DictReader(kapbench("show", STORED, "--benchmark_format=csv").stdout.splitlines())
    _, heading, _, *lines = kapbench("show", STORED, "--benchmark_format", "console").stdout.splitlines()
    assert heading.split()[:4] == ["Benchmark", "Time", "CPU", "Iterations"]
    for case, row, line in zip(cases, rows, lines, strict=True):
        name, time = re.split(r"(?<=/manual_time) +", line.split(" ns ")[0])
        assert name == row["name"] == case["name"] + "/manual_time"
        assert float(time) == pytest.approx(case["median_seconds"] * 1e9, rel=0.01)
        assert float(row["bytes_per_second"]) == pytest.approx(case["bytes_per_second"], rel=1e-5)


@pytest.mark.parametrize("name", ["DISABLED_a", '=a"\\(é'])
def test_any_name_keeps_its_benchmark(kapbench: Kapbench, tmp_path: Path, name: str) -> None:
    result = read(STORED)
    ok_cases(result)[0]["name"] = name
    (tmp_path / "a.json").write_text(json.dumps(result), encoding="utf-8")
    entries = json.loads(kapbench("show", "a.json", "--benchmark_format=json").stdout)["benchmarks"]
    assert sorted(entry["name"] for entry in entries) == sorted(
        case["name"] + "/manual_time" for case in ok_cases(result)
    )
    assert '\n"=' not in kapbench("show", "a.json", "--benchmark_format=csv").stdout


@pytest.mark.parametrize(
    "variable",
    [
        "FILTER=none",
        "LIST_TESTS=true",
        "DRY_RUN=true",
        "OUT=stray.json",
        "REPETITIONS=many",
        "MIN_TIME=soon",
        "MIN_WARMUP_TIME=1000",
        "ENABLE_RANDOM_INTERLEAVING=true",
        "REPORT_AGGREGATES_ONLY=true",
        "PERF_COUNTERS=CYCLES",
        "CONTEXT=nonsense",
    ],
)
def test_no_variable_has_an_effect(kapbench: Kapbench, tmp_path: Path, variable: str) -> None:
    save_as_if_from(tmp_path / "a.json", "openmp", 1)
    name, value = f"BENCHMARK_{variable}".split("=")
    command = ["show", "a.json", "--benchmark_format=json", "--benchmark_rounds"]
    plain, disturbed = kapbench(*command), kapbench(*command, env={name: value})
    assert (disturbed.stdout, disturbed.stderr) == (plain.stdout, plain.stderr)
    assert [path.name for path in tmp_path.iterdir()] == ["a.json"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["show", STORED, "--benchmark_format=xml"], "console"),
        (["show", STORED, "--benchmark_rounds"], "needs --benchmark_format"),
        (["show", STORED, "--benchmark_format=csv", "--brief"], "--brief is for the verdicts"),
        (["run", "questions", "--benchmark_format=csv", "--out", "-"], "both have standard output"),
    ],
)
def test_options_without_effect_are_refused(kapbench: Kapbench, options: list[Any], message: str) -> None:
    assert message in kapbench(*options, check=2).stderr


@needs_compare_py
def test_compare_py_pairs_the_rows_of_two_backends(kapbench: Kapbench, tmp_path: Path) -> None:
    for backend, slowness in [("openmp", 1), ("cuda", 1.25)]:
        save_as_if_from(tmp_path / "made.json", backend, slowness)
        kapbench("merge", "made.json", "--out", f"{backend}.json")
    kapbench("merge", "openmp.json", "cuda.json", "--out", "both.json")
    picked = kapbench("show", "both.json", "--device", "cuda", "--benchmark_format=json").stdout
    (tmp_path / "picked.json").write_text(picked, encoding="utf-8")
    for arguments in (
        ["benchmarks", "openmp.json", "cuda.json"],
        ["benchmarks", "openmp.json", "picked.json"],
        ["filters", "both.json", "backend:openmp", "backend:cuda"],
    ):
        changes = [row["measurements"][0]["time"] for row in compare_py(tmp_path, *arguments).values()]
        assert changes == pytest.approx([0.25] * len(ok_cases(read(STORED))))


@needs_compare_py
def test_rounds_are_repetitions_for_the_u_test(kapbench: Kapbench, tmp_path: Path) -> None:
    for backend, slowness in [("openmp", 1), ("cuda", 1.25)]:
        save_as_if_from(tmp_path / "made.json", backend, slowness)
        printed = kapbench("show", "made.json", "--benchmark_format=json", "--benchmark_rounds").stdout
        (tmp_path / f"{backend}.json").write_text(printed, encoding="utf-8")
    assert not re.search(r"NaN|Infinity", printed)
    different = compare_py(tmp_path, "benchmarks", "openmp.json", "cuda.json")
    same = compare_py(tmp_path, "benchmarks", "cuda.json", "cuda.json")
    for case in ok_cases(read(tmp_path / "made.json")):
        name = case["name"] + "/manual_time"
        times = [
            entry["real_time"] for entry in json.loads(printed)["benchmarks"] if entry["run_name"] == name
        ]
        rounds = [seconds * 1e9 for seconds in case["samples_seconds"][1::3]]
        assert times[:11] == pytest.approx([*rounds, statistics.mean(rounds), statistics.median(rounds)])
        assert different[name]["utest"]["time_pvalue"] < 0.01 < same[name]["utest"]["time_pvalue"]


@needs_compare_py
def test_compare_py_pairs_measured_backends(kapbench: Kapbench, tmp_path: Path) -> None:
    (tmp_path / "a.yaml").write_text(EXPERIMENT)
    listing = kapbench("run", "a.yaml", "--backend", "all", "--dry-run").stdout
    backends = re.findall(r"^(\w+): .* available$", listing, re.MULTILINE)
    times = []
    for out, backend in [("first.json", backends[0]), ("last.json", backends[-1])]:
        printed = kapbench(
            "run", "a.yaml", "--backend", backend, "--out", out, "--benchmark_format=json"
        ).stdout
        assert json.loads(printed)["benchmarks"] == read(tmp_path / out)["benchmarks"]
        times.append({case["name"]: case["median_seconds"] for case in ok_cases(read(tmp_path / out))})
    rows = compare_py(tmp_path, "benchmarks", "first.json", "last.json")
    assert {name: row["measurements"][0]["time"] for name, row in rows.items()} == pytest.approx(
        {f"{name}/manual_time": times[1][name] / first - 1 for name, first in times[0].items()}
    )
