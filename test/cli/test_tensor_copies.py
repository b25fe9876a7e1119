"""`kapbench explain` moves tiles and texels as a GPU does, in kernels that a GPU runs to check the same."""

import json
from pathlib import Path

from own_kernels import Project, needs_nvcc

pytestmark = needs_nvcc

EXPERIMENTS = Path(__file__).resolve().parents[1] / "explain/kernels/tensor/copies.yaml"


def test_each_kind_of_copy_and_fetch_gives_the_expected_values(program, tmp_path_factory):
    done = Project(program, tmp_path_factory).call("explain", EXPERIMENTS, "--json", "--no-trials")
    cases = json.loads(done.stdout)["cases"]
    assert len(cases) == 48
    assert not [finding for case in cases for finding in case["findings"]]
