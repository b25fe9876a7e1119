"""`kapbench explain` computes what the tensor cores do, in the kernels that a GPU runs to check the same."""

import json
from pathlib import Path

from own_kernels import Project, needs_nvcc

pytestmark = needs_nvcc

EXPERIMENTS = Path(__file__).resolve().parents[1] / "explain/kernels/tensor/tensor_cores.yaml"


def test_each_kind_of_product_gives_the_expected_sums(program, tmp_path_factory):
    done = Project(program, tmp_path_factory).call("explain", EXPERIMENTS, "--json", "--no-trials")
    cases = json.loads(done.stdout)["cases"]
    assert cases
    for case in cases:
        assert (case["findings"], case["verified"]) == ([], ["all 8192 elements of d"]), case["name"]
