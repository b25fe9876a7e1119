"""The predictions of `explain` against an H100's stored times and counters. Nothing is timed here."""

import json
import re
import sys
from pathlib import Path

import pytest
from own_kernels import Project, needs_nvcc

SOURCE = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(SOURCE / "scripts" / "bench"))

from counted import Accuracy, read_measured  # noqa: E402

pytestmark = needs_nvcc

KERNELS = SOURCE / "examples" / "kernels"

# What docs/figures.md states of examples/kernels, with room for another version of nvcc.
LIMITS = {
    "median_time_error": 0.09,
    "worst_factor": 2,
    "times_beyond_30_percent": 1,
    "worst_sector_error": 0.02,
    "wavefronts_beyond_10_percent": 1,
}


@pytest.fixture(scope="module")
def project(program, tmp_path_factory):
    return Project(program, tmp_path_factory)


def explain(project, *options):
    return json.loads(
        project.call(
            "explain",
            KERNELS / "kernels.yaml",
            "--json",
            "--no-trials",
            "--budget=0.3s",
            "--no-trials",
            *options,
            status=None,
        ).stdout
    )


@pytest.fixture(scope="module")
def explained(project):
    return explain(project)


@pytest.fixture(scope="module")
def measured(explained):
    """By the name of the case."""
    names = [case["name"] for case in explained["cases"]]
    return dict(zip(names, read_measured(KERNELS / "h100.tsv"), strict=True))


def beyond_limits(cases, measured):
    accuracy = vars(Accuracy([(case, measured[case["name"]]) for case in cases]))
    beyond = {name: accuracy[name] for name, most in LIMITS.items() if accuracy[name] > most}
    return beyond | ({"wrong_orders": accuracy["wrong_orders"]} if accuracy["wrong_orders"] else {})


def test_the_errors_are_no_larger_than_the_manual_states(explained, measured):
    assert [finding for case in explained["cases"] for finding in case["findings"]] == []
    assert beyond_limits(explained["cases"], measured) == {}, "scripts/bench/predictions shows each case"


def test_a_wrong_profile_is_beyond_the_limits(project, explained, measured):
    slower = {
        key: value / 2 if re.fullmatch("memory_.*_rate", key) else value
        for key, value in explained["device"].items()
    }
    project.write("slower.json", json.dumps(slower))
    # One experiment is enough to show it, and takes a tenth of the time.
    wrong = explain(project, "--filter", "^particles", "--device", "slower.json")["cases"]
    others = [case for case in explained["cases"] if case["experiment"] != "particles"]
    assert "times_beyond_30_percent" in beyond_limits(others + wrong, measured)
    assert "median_time_error" in beyond_limits(wrong, measured)


@pytest.mark.parametrize(
    ("counter", "error"),
    [("read_sectors", "worst_sector_error"), ("write_wavefronts", "wavefronts_beyond_10_percent")],
)
def test_a_wrong_count_is_beyond_the_limits(explained, measured, counter, error):
    more = {name: figures | {counter: 1.25 * figures[counter]} for name, figures in measured.items()}
    assert beyond_limits(explained["cases"], more).keys() == {error}
