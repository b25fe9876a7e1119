"""The backend for NVIDIA's driver, on the fake driver in test/device/nvidia/fake. nvcc is the real one."""

import json
import subprocess

import pytest
from conftest import SOURCE
from own_kernels import NVCC, Project, needs_nvcc

pytestmark = needs_nvcc

# The fake driver does what these do, by their names.
KERNELS = """\
#include <cooperative_groups.h>
#include <cuda.h>
__constant__ float scale;
#define PARAMETERS float* out, const float* in, int n, float offset
#define ADD(factor) \\
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) out[i] = factor * in[i] + offset
extern "C" {
__global__ void add(PARAMETERS) { ADD(1); }
__global__ void add_scaled(PARAMETERS) { ADD(scale); }
__global__ void add_together(PARAMETERS) { cooperative_groups::this_grid().sync(); ADD(1); }
__global__ void __cluster_dims__(16) add_in_16(PARAMETERS) { ADD(1); }
__global__ void add_in_one_bank_slowly(PARAMETERS) {
  __shared__ volatile float cells[256 * 32];
  for (int step = 0; step < 64; ++step) cells[threadIdx.x * 32] = step;
  ADD(1);
}
__global__ void add_slowly(PARAMETERS) { ADD(1); }
__global__ void fault(PARAMETERS) { out[1L << 40] = 1; }
__global__ void unpack_map(float* out, const __grid_constant__ CUtensorMap matrix, int n) { out[0] = n; }
__global__ void unpack_by_address(float* out, const CUtensorMap* matrix, int n) { out[0] = n; }
__global__ void unpack_texture(float* out, cudaTextureObject_t matrix, int n) { out[0] = n; }
}
"""


def add(kernel="add", n=1000, expect="in[i] + offset", arrays=None, **params):
    return {
        "vars": {"n": n, "offset": 3},
        "params": {"file": "add.cu", "kernel": kernel, "grid": "cdiv(n, 256)", "block": 256} | params,
        "arrays": {"in": "n", "out": {"count": "n", "values": 0, "expect": expect}} | (arrays or {}),
    }


@pytest.fixture(scope="module")
def sources(program, tmp_path_factory):
    if not (program.parent / "fake-driver/libcuda.so.1").exists():
        pytest.skip("this build has no fake driver: it lacks NVIDIA's headers, or has a Kokkos for a GPU")
    own = Project(program, tmp_path_factory)
    own.env["LD_LIBRARY_PATH"] = str(program.parent / "fake-driver")
    own.write("add.cu", KERNELS)
    subprocess.run([NVCC, "-arch=sm_90", "-ptx", "add.cu", "-o", "add.ptx"], cwd=own.folder, check=True)
    return own


@pytest.fixture
def project(sources, monkeypatch):
    monkeypatch.setattr(sources, "env", dict(sources.env))
    return sources


def device_after(project, *options, **variables):
    project.env |= variables
    project.run(add(), options=options)
    return project.result["context"]["devices"][0]


def test_the_facts_and_readings_are_the_drivers(project):
    device = device_after(project)
    facts = {
        "backend": "cuda",
        "name": "Fake GPU 0",
        "architecture": "sm90",
        "identifier": "GPU-00112233-4455-6677-8899-aabbccddeeff",
        "driver": "999.1 (CUDA 99.1)",
        "compute_units": 2,
        "memory_bytes": 24 << 20,
        "scratch_bytes": 63 << 10,
        "peak_bytes_per_second": 12.8e9,
    }
    assert {key: device[key] for key in facts} == facts
    assert [(cache["bytes"], cache["instances"]) for cache in device["caches"]] == [
        (1 << 16, 2),
        (1 << 20, 1),
    ]
    assert not device.get("warnings")
    assert device["readings"] == {
        **{"link_width": 8, "most_link_width": 16, "link_generation": 4, "most_link_generation": 5},
        **{"clock_mhz": 1000, "most_clock_mhz": 1100, "memory_clock_mhz": 800, "most_memory_clock_mhz": 810},
        **{"power_limit_milliwatts": 300_000, "most_power_limit_milliwatts": 350_000, "celsius": 41},
        **{"power_capped_percent": 0, "slowed_percent": 0, "other_processes": 0},
        **{"ecc_corrected": 3, "ecc_uncorrected": 0, "rows_not_remapped": 0},
    }


@pytest.mark.parametrize(
    ("options", "variables"),
    [
        (["--device", "1"], {}),
        ([], {"KOKKOS_DEVICE_ID": "1"}),
        ([], {"OMPI_COMM_WORLD_LOCAL_RANK": "1", "OMPI_COMM_WORLD_RANK": "1"}),
    ],
)
def test_another_gpu_can_be_chosen(project, options, variables):
    assert device_after(project, *options, **variables)["name"] == "Fake GPU 1"


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"KOKKOS_DEVICE_ID": "2"}, "there is no GPU 2"),
        ({"OMPI_COMM_WORLD_LOCAL_RANK": "2", "OMPI_COMM_WORLD_RANK": "2"}, "would share GPU 0"),
        ({"FAKE_CUDA": "11080"}, "driver"),
    ],
)
def test_a_gpu_that_cannot_be_had_is_refused(project, variables, message):
    project.env |= variables
    assert message in project.refusal(add())


def test_a_driver_without_gpus_is_named(project):
    project.env["FAKE_GPUS"] = "0"
    project.describe(add())
    assert "finds no GPU here" in project.call("run", "e.yaml", "--backend", "cuda", status=2).stderr


def test_cuda_and_ptx_are_verified_and_timed_without_gaps(project):
    cases = project.run(
        add(),
        add(file="add.ptx", args=["out", "in", "n", "offset"]),
        add("add_scaled", expect="2 * in[i] + offset", arrays={"scale": {"values": 2}}),
        add("add_together"),
        add(shared_bytes="62 KiB"),
        add(cache="cold"),
    )
    for case in cases:
        assert (case["status"], case["verified"][:4]) == ("ok", "all ")
        assert case["median_seconds"] == pytest.approx(100e-6, rel=1e-3)
        assert case["resources"]["occupancy"] == 0.25


def unpack(kernel, section, matrix, settings, **params):
    """Has the fake driver take 10 rows of 20 from `in`, and show two of the descriptor's `settings`."""
    expect = f"i < n ? in[128 + i / 20 * 32 + i % 20] : i == n ? {settings[0]} : {settings[1]}"
    return {
        "vars": {"n": 200},
        "params": {"file": "add.cu", "kernel": kernel, "grid": 1, "block": 32} | params,
        "arrays": {"in": 1000, "out": {"count": "n + 2", "expect": expect}},
        section: {"matrix": {"array": "in + 128"} | matrix},
    }


MAP = {"dims": [20, "n / 20"], "strides": "32 * 4", "box": [16, 5], "swizzle": 64}


def test_the_driver_makes_tensor_maps_and_textures(project):
    cases = project.run(
        unpack("unpack_map", "tensor_maps", MAP, (5, 2)),
        unpack("unpack_by_address", "tensor_maps", MAP, (5, 2)),
        unpack("unpack_map", "tensor_maps", MAP, (5, 2), file="add.ptx", args=["out", "matrix", "n"]),
        unpack("unpack_texture", "textures", {"width": 20, "height": 10, "pitch": 128}, (10, 0)),
    )
    assert [(case["status"], case["verified"][:4]) for case in cases] == [("ok", "all ")] * 4
    assert project.result["experiments"][0]["tensor_maps"]["matrix"]["box"] == "16, 5"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"swizzle": 32}, "a row of its box has 64 bytes, which is more than its swizzle's 32"),
        ({"array": "inn"}, "did you mean 'in'?"),
        ({"boxes": 1}, "unknown key 'boxes'"),
    ],
)
def test_a_faulty_tensor_map_is_refused(project, change, message):
    assert message in project.refusal(unpack("unpack_map", "tensor_maps", MAP | change, (5, 2)))


def test_a_tensor_map_is_skipped_before_sm_90(project):
    project.env["FAKE_MAJOR"] = "8"
    project.write("old.cu", KERNELS.replace("__cluster_dims__(16)", ""))
    [case] = project.run(unpack("unpack_map", "tensor_maps", MAP, (5, 2), file="old.cu"), status=None)
    assert (case["status"], case["reason"]) == ("skipped", "a tensor map needs a GPU from sm_90 on")


@pytest.mark.parametrize("asked", [add(expect="in[i] - offset"), add(grid=3)], ids=["values", "grid"])
def test_a_wrong_output_fails_its_case(project, asked):
    [case] = project.run(asked, status=1)
    assert case["status"] == "failed"
    assert "out[" in case["reason"]


def test_a_fault_costs_one_case(project):
    fault, sound = project.run(add(["fault", "add"]), status=1)
    assert "an illegal memory access" in fault["reason"]
    line = KERNELS[: KERNELS.index("void fault")].count("\n") + 1
    assert f"add.cu:{line}" in fault["reason"]
    assert sound["status"] == "ok"


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (add(block=1024), "128 registers a thread or its launch bounds allow 512"),
        (add("add_together", n=2000), "needs all 8 blocks to run at once, and this GPU holds 4"),
        (add("add_in_16", grid=16), "no room for a cluster of 16"),
    ],
)
def test_a_launch_beyond_this_gpu_is_skipped(project, asked, message):
    skipped, _ = project.run(asked, add())
    assert skipped["status"] == "skipped"
    assert message in skipped["reason"]


@pytest.mark.parametrize(
    ("asked", "message"),
    [(add(shared_bytes="63 KiB"), "this GPU has 63488"), (add(n=1 << 23), "this device has 24 MiB")],
)
def test_a_launch_that_cannot_fit_is_refused(project, asked, message):
    assert message in project.refusal(asked)


def test_memory_that_the_driver_refuses_skips_the_case(project):
    project.env["FAKE_GRANTS"] = str(1 << 20)
    large, small = project.run(add(n=1 << 20), add())
    assert (large["status"], small["status"]) == ("skipped", "ok")
    assert "the device refused" in large["reason"]


IN_L1 = add(n=2048, bytes="1 MiB")
IN_L2 = add(n=1 << 16, bytes="8 * n")
IN_MEMORY = add(n=1 << 19, bytes="8 * n")


def test_the_probes_find_the_ceilings(project):
    project.run(IN_L1, IN_L2, IN_MEMORY)
    device = project.result["context"]["devices"][0]
    rates = {ceiling["level"]: ceiling["bytes_per_second"] for ceiling in device["ceilings"]}
    assert rates == pytest.approx({"L1": 160e9, "L2": 40e9, "memory": 10e9}, rel=1e-3)
    assert not device.get("warnings")


def test_a_probe_with_a_wrong_result_gives_no_ceiling(project):
    project.env["FAKE_LOSES_WRITES"] = "1"
    project.run(IN_MEMORY)
    device = project.result["context"]["devices"][0]
    assert not device.get("ceilings")
    assert "a sum of its words is wrong" in " ".join(device["warnings"])


@pytest.mark.parametrize("is_old", ["0", "1"])
@pytest.mark.parametrize(("reasons", "capped", "slowed"), [("0x1", 0, 0), ("0x4", 100, 0), ("0x40", 0, 100)])
def test_throttling_is_marked_with_its_cause(project, is_old, reasons, capped, slowed):
    readings = device_after(project, FAKE_REASONS=reasons, FAKE_OLD_NVML=is_old)["readings"]
    assert (readings["power_capped_percent"], readings["slowed_percent"]) == (capped, slowed)
    assert ("throttled" in project.result["cases"][0].get("marks", [])) == (capped + slowed > 0)


def test_other_processes_count_unless_they_are_in_another_partition(project):
    shared = device_after(project, FAKE_PROCESSES="3")
    assert shared["readings"]["other_processes"] == 2
    assert "another process is using the GPU" in shared["warnings"][0]
    partition = device_after(project, FAKE_MIG="1")
    assert (partition["identifier"][:4], partition["readings"]["other_processes"]) == ("MIG-", 0)


def ecc_check(project, base):
    project.write("base.json", json.dumps(base))
    project.write("new.json", json.dumps(project.result))
    printed = project.call("compare", "base.json", "new.json", "--health", "--json", status=None).stdout
    checks = json.loads(printed)["devices"][0]["checks"]
    return next(each["outcome"] for each in checks if each["name"] == "ECC")


def test_what_nvml_has_not_told_never_passes(project):
    device_after(project)
    told = project.result
    device_after(project)
    assert ecc_check(project, told) == "passed"
    device_after(project, FAKE_NO_NVML="1")
    untold = project.result
    device = device_after(project)
    assert [warning[:11] for warning in device["warnings"]] == ["cannot tell"] * 2
    assert ecc_check(project, told) == "undecided"
    assert ecc_check(project, untold) == "skipped"
    device["readings"] = {"built_without_nvml": 1}
    assert ecc_check(project, untold) == "undecided"


@pytest.mark.parametrize("headers", [[], ["cuda.h"]])
def test_a_build_says_what_it_loses_with_a_header(program, sources, tmp_path, headers):
    (tmp_path / "headers").mkdir()
    for name in headers:
        (tmp_path / "headers" / name).symlink_to(program.parent / "nvidia-headers" / name)
    options = ["-DKAPBENCH_KERNELS=OFF", "-DKAPBENCH_TESTS=OFF", "-DKAPBENCH_MPI=OFF"]
    command = ["cmake", "-S", SOURCE, "-B", tmp_path / "build", "-G", "Ninja", *options]
    done = subprocess.run(
        [*command, f"-DKAPBENCH_NVIDIA_HEADERS={tmp_path}/headers"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "There is no nvml.h" in done.stderr
    assert ("There is no cuda.h" in done.stderr) == (not headers)
    units = (tmp_path / "build/CMakeFiles/kapbench_nvidia.dir").rglob("*.cxx")
    assert any("driver_backend.cpp" in unit.read_text() for unit in units) == bool(headers)


def run_against_add(project, kernel):
    claim = {"says": "add wins", "faster": {"kernel": "add"}, "than": {"kernel": kernel}}
    return project.run(add(["add", kernel]) | {"claims": [claim]})


def test_a_claims_answer_has_its_reason_wherever_it_is_shown(project):
    cases = run_against_add(project, "add_in_one_bank_slowly")
    [why] = project.result["overviews"][0]["questions"][0]["why"]
    assert "bank" in why
    assert "by the model of an NVIDIA H100" in why
    assert [case["explanation"]["limit"] == "banks" for case in cases] == [False, True]
    assert "Explained e0/kernel:add," in project.printed
    for printed in (project.printed, project.call("show", "r.json").stdout):
        assert f"Why: {why}" in " ".join(printed.split())


def test_a_difference_that_the_model_does_not_see_gets_no_reason(project):
    assert all("explanation" in case for case in run_against_add(project, "add_slowly"))
    assert "Why:" not in project.printed


def test_cases_that_are_as_fast_are_not_explained(project):
    assert not any("explanation" in case for case in run_against_add(project, "add_together"))
    assert "Explained" not in project.printed
