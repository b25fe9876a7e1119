"""Advice and times for kernels that are slow without a conflict, against an H100's stored figures."""

import csv
import json
import statistics
from pathlib import Path

import pytest
from own_kernels import Project, needs_nvcc

pytestmark = needs_nvcc

KERNELS = Path(__file__).resolve().parents[1] / "explain" / "kernels"

# Each experiment is named after a kind of advice, and has a slow case and mostly a cured one.
SLOW_AND_CURED = {
    "loads_in_flight": ("kernel:step_at_run_time", "kernel:constant_step"),
    "local_memory": ("", None),
    "spills": ("kernel:smooth<8>", "kernel:smooth<1>"),
    "constant_memory": ("kernel:decode<true>", "kernel:decode<false>"),
    "atomics": ("kernel:add_by_swapping", None),
    "small_grid": ("grid:16", "grid:1056"),
    "partial_warps": ("block:16", "block:256"),
    "vector_width": ("kernel:copy<char>", None),
}

SOURCE = """
__global__ void wide(float4* out, const float4* in) {
  out[blockIdx.x * 256 + threadIdx.x] = in[blockIdx.x * 256 + threadIdx.x];
}
template <int RUN>
__global__ void branching(float* out) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  float x = out[t];
  if (t / RUN % 4 == 0) {
    for (int k = 0; k < 512; ++k) x = x * x + 0.25f;
  }
  out[t] = x;
}
__global__ void copy(float* out, const float* in, int shift) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x + shift];
}
__global__ void row_sums(float* out, const float* in) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < 32; ++k) sum += in[t * 32 + k];
  out[t] = sum;
}
__global__ void unrolled(float* out, int n) {
#pragma unroll
  for (int k = 0; k < 64; ++k) out[k * n + threadIdx.x] += 1;
}
__global__ void counting(int* out) {
  for (int k = 0; k < blockDim.x / 4; ++k) atomicAdd(out, out[1 + threadIdx.x + 256 * k] > k);
}
__global__ void ping_pong(float* out, int laps) {
  __shared__ float p[1024], q[1024];
  float *from = p, *to = q;
  from[threadIdx.x] = out[threadIdx.x];
#pragma unroll 1
  for (int k = 0; k < laps; ++k) {
    __syncthreads();
    to[threadIdx.x] = from[threadIdx.x % 32 * 32 + threadIdx.x / 32] + 1;
    float* const was = from;
    from = to, to = was;
  }
  out[threadIdx.x] = from[threadIdx.x];
}
"""


@pytest.fixture(scope="module")
def project(program, tmp_path_factory):
    made = Project(program, tmp_path_factory)
    made.write("own.cu", SOURCE)
    return made


def explain(project, *words):
    done = project.call("explain", *words, "--json", "--no-trials", status=None)
    return json.loads(done.stdout)["cases"]


def own(project, kernel, *flags):
    arrays = ["--array", "out=16777216"] + (
        ["--array", "in=16777220"] if kernel in ("wide", "copy", "row_sums") else []
    )
    return explain(project, "own.cu", "--kernel", kernel, "--budget=0.05s", *arrays, *flags)[0]


@pytest.fixture(scope="module")
def slow(project):
    return {case["name"]: case for case in explain(project, KERNELS / "slow.yaml", "--budget=0.5s")}


@pytest.fixture(scope="module")
def measured():
    rows = csv.DictReader((KERNELS / "slow.tsv").read_text().splitlines(), delimiter="\t")
    return {row.pop("case"): {name: float(value) for name, value in row.items()} for row in rows}


def kinds(case):
    return [advice["kind"] for advice in case["advice"]]


def accesses(case, space):
    return [access for line in case["lines"] for access in line["accesses"] if access["space"] == space]


def test_the_times_are_near_the_measured_ones(slow, measured):
    ratios = [1e6 * slow[name]["predicted_seconds"] / row["microseconds"] for name, row in measured.items()]
    assert statistics.median(abs(ratio - 1) for ratio in ratios) <= 0.1
    assert min(ratios) > 0.65
    assert max(ratios) < 1.45


def test_the_instructions_and_joined_loads_are_the_machines(slow, measured):
    for name, row in measured.items():
        # How often a swap is tried depends on the schedule.
        if "swapping" not in name:
            assert slow[name]["counters"]["instructions"] == pytest.approx(row["instructions"], rel=0.1), name
    wavefronts = measured["joined"]["read_wavefronts"]
    assert slow["joined"]["counters"]["read_wavefronts"] == pytest.approx(wavefronts, rel=0.02)


@pytest.mark.parametrize("kind", SLOW_AND_CURED)
def test_the_slow_case_gets_the_advice_and_the_cured_one_not_at_all(slow, measured, kind):
    before, after = (
        f"{kind}/{label}".rstrip("/") if label is not None else None for label in SLOW_AND_CURED[kind]
    )
    promised = {advice["kind"]: advice["predicted_seconds"] for advice in slow[before]["advice"]}
    assert promised[kind] < 1.25 * min(promised.values())
    if after:
        assert kind not in kinds(slow[after])
        assert 1 / 3 < 1e6 * promised[kind] / measured[after]["microseconds"] < 3


def test_advice_and_lines_come_in_the_order_of_their_times(slow):
    for case in slow.values():
        left = [advice["predicted_seconds"] for advice in case["advice"]]
        assert left == sorted(left)
        assert all(seconds <= 0.97 * case["predicted_seconds"] for seconds in left)
        seconds = [line["seconds"] for line in case["lines"]]
        assert seconds == sorted(seconds, reverse=True)
        assert 0.7 < sum(seconds) / case["predicted_seconds"] <= 1 + 1e-9


def test_what_resident_warps_push_out_of_the_l2_is_read_again(slow, measured):
    read = slow["twice"]["counters"]["memory_read_bytes"]
    assert read == pytest.approx(measured["twice"]["memory_read_bytes"], rel=0.1)
    assert kinds(slow["twice"])[0] == "reuse"


def test_local_memory_spills_and_constant_memory_are_counted_by_line(slow):
    assert {access["array"] for access in accesses(slow["spills/kernel:smooth<8>"], "local")} == {
        "spilled registers"
    }
    assert accesses(slow["spills/kernel:smooth<1>"], "local") == []
    local = slow["local_memory"]
    assert "+= 1" in local["lines"][0]["text"]
    assert max(access["waste"] for access in accesses(local, "local")) > 7
    (constant,) = accesses(slow["constant_memory/kernel:decode<true>"], "constant")
    assert 28 < constant["waste"] <= 32


def test_lookups_in_a_small_table_are_not_told_to_tile(slow):
    assert not {"reuse", "axes"} & set(kinds(slow["constant_memory/kernel:decode<false>"]))


def test_a_kernel_at_its_ceiling_gets_no_advice(project):
    assert own(project, "wide", "--grid=16384", "--block=256")["advice"] == []


def test_no_advice_promises_more_than_the_memory_delivers(project):
    case = own(project, "row_sums", "--grid=2048", "--block=256")
    assert kinds(case)[0] == "axes"
    assert 1 < case["advice"][0]["predicted_seconds"] / (2**26 / 3.2e12) < 1.5


def test_loads_wait_for_stores_in_straight_code_too(project):
    case = own(project, "unrolled", "--grid=1", "--block=256", "--var", "n=256")
    assert "loads_in_flight" in kinds(case)


def test_atomics_that_the_assembler_aggregates_count_once_for_a_warp(project):
    assert own(project, "counting", "--grid=1", "--block=256")["counters"]["atomic_sectors"] == 8 * 64


def test_divergence_is_named_only_within_a_warp(project):
    assert kinds(own(project, "branching<1>", "--grid=16384", "--block=256"))[0] == "divergence"
    assert "divergence" not in kinds(own(project, "branching<32>", "--grid=16384", "--block=256"))


def test_occupancy_is_named_with_what_bounds_it(project):
    def copying(*flags):
        return own(project, "copy", "--grid=65536", "--block=256", "--var", "shift=0", *flags)

    crowded = copying("--shared-bytes=100000")
    assert crowded["occupancy"]["bound"] == "shared_memory"
    assert "occupancy" in kinds(crowded)
    assert "occupancy" not in kinds(copying())


def test_one_instruction_that_reads_two_arrays_is_credited_to_both(project):
    case = own(project, "ping_pong", "--grid=1", "--block=1024", "--var", "laps=64")
    conflicted = [access for access in accesses(case, "shared") if access["waste"] > 1]
    assert {access["array"]: access["requests"] for access in conflicted} == {"p": 1024, "q": 1024}
    assert {advice.get("array") for advice in case["advice"] if advice["kind"] == "padding"} == {"p", "q"}


def test_without_nvdisasm_there_are_counts_but_no_time(project, monkeypatch):
    project.write("alone.cu", "__global__ void fill(float* out) { out[threadIdx.x * 3] = 27; }")
    words = ["explain", "alone.cu", "--grid=1", "--block=32", "--array", "out=96", "--json", "--no-trials"]
    with monkeypatch.context() as changed:
        changed.setenv("KAPBENCH_NVDISASM", "/none/absent")
        done = project.call(*words, status=3)
    (case,) = json.loads(done.stdout)["cases"]
    assert case["counters"]["write_sectors"] == 12
    assert "predicted_seconds" not in case
    assert "get-cuda" in done.stderr
    assert json.loads(project.call(*words).stdout)["cases"][0]["predicted_seconds"] > 0
