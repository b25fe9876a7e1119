"""Small CUDA kernels with one fault or none. An experiment's name, up to its dash, is the right verdict."""

import json

import pytest
from own_kernels import Project, needs_nvcc

pytestmark = needs_nvcc


@pytest.mark.parametrize("file", ["small.yaml", "large.yaml"])
def test_each_kernel_has_just_its_own_finding(program, tmp_path_factory, source, file):
    path = source / "test/explain/kernels/verdicts" / file
    done = Project(program, tmp_path_factory).call("explain", path, "--json", "--no-trials", status=1)
    cases = json.loads(done.stdout)["cases"]
    found = {case["name"]: [each["kind"] for each in case["findings"]] + case["unjudged"] for case in cases}
    verdicts = {case["name"]: case["experiment"].split("-")[0] for case in cases}
    assert found == {name: [] if verdict == "sound" else [verdict] for name, verdict in verdicts.items()}
