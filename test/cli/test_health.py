"""`compare` as a judge of nodes' health."""

import copy
import json
import shutil
import subprocess
import xml.etree.ElementTree as ET

import pytest

SOUND = {
    "link_width": 16,
    "link_generation": 5,
    "clock_mhz": 1980,
    "ecc_corrected": 2,
    "ecc_uncorrected": 0,
    "other_processes": 0,
    "device_node": 1,
    "thread_node": 1,
}
LINK = "health-link/direction:to_device"
READ = "health-memory/op:read"


def at_seconds(case, seconds):
    case.update(median_seconds=seconds, seconds_interval=[seconds * 0.99, seconds * 1.01], marks=[])
    case["samples_seconds"] = [seconds] * len(case["samples_seconds"])


@pytest.fixture(scope="module")
def measured(program):
    done = subprocess.run(
        [program, "run", "health", "--backend", "openmp", "--out", "-"], capture_output=True, check=True
    )
    return json.loads(done.stdout)


@pytest.fixture
def node(measured, tmp_path):
    """Writes the result of a GPU that is steady, and sound but for what is given."""

    def write(name, slow=(), readings=None, status=None):
        result = copy.deepcopy(measured)
        device = result["context"]["devices"][0]
        device.update(is_gpu=True, host=name, identifier=name, warnings=[], ceilings=[])
        device["readings"] = {
            key: value for key, value in (SOUND | (readings or {})).items() if value is not None
        }
        for case in result["cases"]:
            if case["pattern"] == "transfer":
                own = {key: case[key] for key in ("name", "experiment", "pattern", "params")}
                case.update(copy.deepcopy(measured["cases"][0]) | own, crosses_link=True, level="link")
            at_seconds(case, 2e-3 if case["name"] in slow else 1e-3)
            if status and case["name"] == READ:
                case.update(status=status, reason="a <reason> & more")
        (tmp_path / f"{name}.json").write_text(json.dumps(result))
        return f"{name}.json"

    return write


def checks(kapbench, *files, status):
    devices = json.loads(kapbench("compare", *files, "--json", check=status).stdout)["devices"]
    return {check["name"]: check for check in devices[-1]["checks"]}


def test_a_node_like_the_baseline_passes_every_check(kapbench, node):
    found = checks(kapbench, node("good"), node("new"), status=0)
    assert {check["outcome"] for check in found.values()} == {"passed"}
    assert {"link", "clocks", "throttling", "ECC", "other processes", LINK, READ} <= set(found)


@pytest.mark.parametrize(
    ("slow", "readings", "status", "cause"),
    [
        (LINK, {"link_width": 8}, 1, "the link is 8 lanes wide, expected 16"),
        (LINK, {"link_generation": 4}, 1, "PCIe generation 4, expected 5"),
        (LINK, {"thread_node": 0}, 1, "ran on NUMA node 0, and the GPU is on node 1"),
        (READ, {"clock_mhz": 990}, 1, "the clock is 990 MHz, expected 1980"),
        (READ, {"link_width": 8}, 1, "no reading explains it"),
        (READ, {"other_processes": 1}, 3, "another process uses the GPU"),
    ],
)
def test_a_low_figure_comes_with_what_was_expected_and_why(kapbench, node, slow, readings, status, cause):
    check = checks(kapbench, node("good"), node("new", [slow], readings), status=status)[slow]
    assert "GB/s, expected" in check["finding"]
    assert check["finding"].endswith("50% low")
    assert cause in check["cause"]


def test_an_uncorrected_error_fails_a_fast_node(kapbench, node):
    assert (
        checks(kapbench, node("good"), node("new", readings={"ecc_uncorrected": 1}), status=1)["ECC"][
            "outcome"
        ]
        == "failed"
    )


def test_a_skipped_check_never_passes(kapbench, node):
    silent = {"ecc_uncorrected": None}
    assert (
        checks(kapbench, node("a", readings=silent), node("b", readings=silent), status=0)["ECC"]["outcome"]
        == "skipped"
    )
    assert checks(kapbench, node("good"), "b.json", status=3)["ECC"]["outcome"] == "undecided"
    assert (
        checks(kapbench, "good.json", node("c", status="skipped"), status=3)[READ]["outcome"] == "undecided"
    )
    assert checks(kapbench, "a.json", "b.json", "--filter", "ECC", status=3)["ECC"]["outcome"] == "skipped"


def test_a_fleet_is_its_own_baseline(kapbench, node):
    kapbench("merge", node("n1"), node("n2"), node("n3"), node("n4", [READ]), "--out", "fleet.json")
    assert "Sick: n4." in kapbench("compare", "fleet.json", check=1).stdout
    kapbench("compare", "fleet.json", node("n5"))
    assert "NEW is required" in kapbench("compare", "n5.json", check=2).stderr


def test_the_junit_file_counts_as_the_verdicts_do(kapbench, node, tmp_path):
    sick = node("new", readings={"ecc_uncorrected": None}, status="failed")
    kapbench("compare", node("good"), sick, "--junit", "h.xml", check=1)
    [suite] = ET.parse(tmp_path / "h.xml").getroot()
    assert [suite.get(key) for key in ("failures", "errors", "skipped")] == ["1", "1", "0"]
    assert suite.find(f"testcase[@name='{READ}']/failure").get("message") == "a <reason> & more"
    kapbench("compare", "good.json", sick, "--junit", "h.xml", check=2)
    kapbench("compare", "good.json", sick, "--junit", sick, "--force", check=2)


def test_a_comparison_of_any_results_has_a_junit_file_too(kapbench, source):
    result = source / "examples/results/h100.json"
    [suite] = ET.fromstring(kapbench("compare", result, result, "--junit", "-").stdout)
    assert (suite.get("tests"), suite.get("failures")) == (
        str(len(json.loads(result.read_text())["cases"])),
        "0",
    )


@pytest.mark.skipif(not shutil.which("reframe"), reason="ReFrame is not installed")
def test_the_reframe_example_fails_a_node_far_below_its_baseline(program, measured, source, tmp_path):
    result = copy.deepcopy(measured)
    at_seconds(result["cases"][0], result["cases"][0]["median_seconds"] / 100)
    (tmp_path / "base.json").write_text(json.dumps(result))
    command = [
        "reframe",
        "-c",
        source / "examples/reframe",
        "-S",
        "baseline=base.json",
        "-S",
        f"kapbench={program}",
        "-r",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert f"sanity error: {READ}:" in done.stdout
