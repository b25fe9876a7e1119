"""What a build without Kokkos does, and what it says of the rest. scripts/test-without-kokkos makes one."""

import json
import subprocess
from pathlib import Path

import pytest
from conftest import SOURCE
from own_kernels import needs_nvcc

NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1"}
KERNELS = [SOURCE / "examples/kernels/kernels.yaml", "--filter", "^reduce/kernel:shuffles"]
STORED = SOURCE / "test/results/format-1.json"


@pytest.fixture(scope="module", autouse=True)
def only_in_that_build(program: Path) -> None:
    if "\ncompiler " in (program.parent / "share/kapbench/build-tools.txt").read_text():
        pytest.skip("this build has Kokkos")


def test_info_describes_the_host(kapbench) -> None:
    [device] = json.loads(kapbench("info", "--json", env=NO_GPU).stdout)["devices"]
    assert (device["backend"], device["build"]["kokkos"]) == ("host", "")
    assert device["available_bytes"] > 0
    assert "Kokkos" not in kapbench("info", env=NO_GPU).stdout


def test_the_patterns_that_need_no_kokkos_are_declared(kapbench) -> None:
    listed = kapbench("list").stdout
    assert [line.split()[0] for line in listed.splitlines()[:2]] == ["custom", "kernel"]
    assert "leaves out atomics, bank_conflicts" in listed
    assert "element_bytes" in kapbench("list", "custom").stdout
    assert "element_bytes" in json.dumps(json.loads(kapbench("schema").stdout))


@pytest.mark.parametrize(
    "command",
    [
        ["run", "questions"],
        ["list", "Stream"],
        ["run", STORED],
        ["run", SOURCE / "examples/own-kernel/row_sums.yaml"],
        ["run", "custom.yaml", "--dry-run"],
    ],
    ids=["patterns", "list", "result", "kokkos-file", "custom"],
)
def test_what_needs_kokkos_says_how_to_get_it(kapbench, tmp_path: Path, command) -> None:
    (tmp_path / "custom.yaml").write_text("experiments: [{pattern: custom}]\n")
    said = kapbench(*command, check=2).stderr
    assert "with Kokkos" in said
    assert "scripts/quickstart" in said
    assert "unknown pattern" not in said


def test_a_wrong_name_is_not_blamed_on_the_build(kapbench) -> None:
    assert "unknown pattern 'kernal'; did you mean 'kernel'" in kapbench("list", "kernal", check=2).stderr


def test_results_of_patterns_are_read(kapbench, tmp_path: Path) -> None:
    stored = json.loads(STORED.read_text())
    name = stored["experiments"][0]["name"]
    assert name in kapbench("show", STORED).stdout
    assert kapbench("compare", STORED, STORED, check=False).returncode in (0, 3)
    kapbench("merge", STORED, "--out", "merged.json")
    assert len(json.loads((tmp_path / "merged.json").read_text())["cases"]) == len(stored["cases"])
    kapbench("report", "merged.json", "--out", "page.html")
    assert name in (tmp_path / "page.html").read_text()


@needs_nvcc
def test_cuda_files_are_checked_and_explained_without_a_gpu(kapbench) -> None:
    assert "reduce/kernel:shuffles" in kapbench("run", *KERNELS, "--dry-run", env=NO_GPU).stdout
    assert "reduce.cu" in kapbench("explain", "--no-trials", *KERNELS).stdout
    said = kapbench("run", *KERNELS, env=NO_GPU, check=2).stderr
    assert "finds no GPU here" in said
    assert "--backend" not in said


def test_it_installs(program: Path, tmp_path: Path) -> None:
    subprocess.check_output(["cmake", "--install", program.parent, "--prefix", tmp_path / "first"])
    installed = (tmp_path / "first").rename(tmp_path / "moved") / "bin/kapbench"
    assert str(tmp_path / "moved") in subprocess.check_output([installed, "info"], text=True)
