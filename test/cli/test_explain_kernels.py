"""`kapbench explain` on whole kernels: the counts, the fixes, the faults and the command line."""

import json
import os
import re
import shlex
import subprocess

import pytest
from own_kernels import Project, needs_nvcc

pytestmark = needs_nvcc

KERNELS = """\
struct Particle { float x, y, z, mass; };
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
__global__ void copy(float* out, const float* in, int n, int stride) {
  if (THREAD < n) out[THREAD] = in[THREAD * stride];  // copy
}
__global__ void gather(float* out, const float* in, const int* ids) {
  const float value = in[ids[THREAD]];  // gather
  out[THREAD] = value;
}
__global__ void any(float* out, const int* ids, int i) {
  if (THREAD >= i) out[ids[THREAD % 128]] = 1;
}
__global__ void scatter(float* out, const int* ids) { out[ids[THREAD]] = 1; }
__global__ void through_shared(float* out, const float* in, const int* ids) {
  __shared__ int staged[256];
  staged[threadIdx.x] = ids[THREAD];
  __syncthreads();
  const int id = staged[255 - threadIdx.x];
  const float value = in[id];  // staged
  out[THREAD] = value;
}
__global__ void tile(float* out, const float* in, int pitch, int has_barrier) {
  __shared__ float cells[32 * 33];
  cells[threadIdx.y * pitch + threadIdx.x] = in[threadIdx.y * 32 + threadIdx.x];  // fill
  if (has_barrier) __syncthreads();
  const float value = cells[threadIdx.x * pitch + threadIdx.y];  // column
  out[threadIdx.y * 32 + threadIdx.x] = value;
}
__global__ void crosswise(float* out) {
  out[threadIdx.x * 32 + threadIdx.y] = 1;  // crosswise
}
__global__ void weigh(float* out, const Particle* particles) {
  const float mass = particles[THREAD].mass;  // member
  out[THREAD] = mass;
}
__global__ void wide(float* out, const float* in, int offset) {
  out[THREAD] = __ldcg(reinterpret_cast<const float4*>(in + offset) + THREAD).w;  // wide
}
__global__ void loop(float* out, const float* in, int step) {
  for (unsigned at = 1; at != 64; at += step) atomicAdd(out + at % 64, in[at % 64]);  // loop
}
__global__ void fetch(float* out, unsigned long long surface, int uses_it) {
  out[THREAD] = 1;  // known
  if (uses_it) surf1Dwrite(1.0f, surface, 4 * THREAD);  // surface
}
__global__ void copy_ahead(float* out, const float* in, int waits) {
  __shared__ float4 cells[256];
  const unsigned to = __cvta_generic_to_shared(cells + threadIdx.x);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(in + 4 * THREAD) : "memory");
  if (waits) asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  out[THREAD] = cells[threadIdx.x ^ 32].x;  // early
}
__global__ void positive(float* out, const float* in) {
  if (in[THREAD] > 0) out[THREAD] = 1;
}
__global__ void curve(float* out, float* in) { out[THREAD] = sinf(in[THREAD]) + powf(in[THREAD], 1.5f); }
__global__ void tickets(float* out, int* ids) { out[atomicAdd(ids, 1)] = 1; }
"""
THREADS = 1024
ARRAYS = {
    "out": THREADS,
    "in": 8 * THREADS,
    "ids": {"count": THREADS, "values": "i * 8"},
    "particles": THREADS,
}
SQUARE = {"grid": 1, "block": "32, 32"}


def line_of(mark):
    return next(number for number, text in enumerate(KERNELS.splitlines(), 1) if text.endswith(f"// {mark}"))


def experiment(kernel, launch=None, arrays=None, **variables):
    params = {"file": "k.cu", "kernel": kernel, "grid": THREADS // 256, "block": 256} | (launch or {})
    return {"params": params, "vars": variables, "arrays": ARRAYS | (arrays or {})}


@pytest.fixture(scope="module")
def project(program, tmp_path_factory):
    own = Project(program, tmp_path_factory)
    own.write("k.cu", KERNELS)
    return own


def explain(project, asked, *options, status=0):
    project.describe(asked)
    return json.loads(
        project.call("explain", "e.yaml", "--json", "--no-trials", *options, status=status).stdout
    )["cases"][0]


def at(case, mark):
    return next(line for line in case["lines"] if line["line"] == line_of(mark))


def fixes(case, mark):
    return {fix["kind"]: fix["transactions"] for fix in at(case, mark)["accesses"][0]["fixes"]}


def findings(case):
    return [(finding["kind"], finding["line"]) for finding in case["findings"]]


@pytest.mark.parametrize(("stride", "sectors"), [(1, 4), (2, 8), (8, 32)])
def test_a_stride_costs_sectors(project, stride, sectors):
    case = explain(project, experiment("copy", n=THREADS, stride=stride))
    assert (case["counters"]["read_sectors"], case["counters"]["write_sectors"]) == (32 * sectors, 32 * 4)
    assert (at(case, "copy")["transactions"], at(case, "copy")["ideal_transactions"]) == (
        32 * sectors + 128,
        256,
    )
    assert not case["sampled"]


def test_stores_that_compete_for_lines_take_turns_unless_they_merge(project):
    """An H100 takes 37, 276 and 69 us."""
    n = 1 << 22

    def seconds(span):
        arrays = {"out": span, "ids": {"count": n, "values": f"hash(i) % {span}"}}
        return explain(project, experiment("scatter", {"grid": n // 256}, arrays))["predicted_seconds"]

    flag, few_lines, spread = map(seconds, (1, 4096, 1 << 20))
    assert flag < spread
    assert few_lines == pytest.approx(276e-6, rel=0.35)
    assert spread == pytest.approx(69e-6, rel=0.35)


def test_an_asynchronous_copy_counts_as_a_read_of_global_memory(project):
    counters = explain(project, experiment("copy_ahead", waits=1))["counters"]
    assert (counters["read_sectors"], counters["write_wavefronts"]) == (THREADS // 2, 0)


def test_an_argument_may_point_into_its_array(project):
    def copying(source):
        return experiment("copy", n=THREADS, stride=1) | {"args": ["out", source, "n", 1]}

    assert explain(project, copying("in + 8"))["counters"]["read_sectors"] == 32 * 4
    assert explain(project, copying("&in[1]"))["counters"]["read_sectors"] == 32 * 5
    assert findings(explain(project, copying("in + 7 * n + 1"), status=1)) == [
        ("out_of_bounds", line_of("copy"))
    ]
    project.describe(copying("in + 9 * n"))
    refusal = project.call("explain", "e.yaml", status=2).stderr
    assert "'in + 9 * n' points to element 9216 of in, which has 8192" in refusal


def test_idle_threads_do_not_count(project):
    assert explain(project, experiment("copy", n=41, stride=1))["counters"]["read_sectors"] == 6


@pytest.mark.parametrize(("kernel", "mark"), [("gather", "gather"), ("through_shared", "staged")])
def test_indices_come_from_memory(project, kernel, mark):
    lines = explain(project, experiment(kernel))["lines"]
    assert [line["line"] for line in lines if line["waste"] > 1] == [line_of(mark)]
    dense = explain(project, experiment(kernel, arrays={"ids": {"count": THREADS, "values": "i"}}))
    assert all(line["transactions"] == line["ideal_transactions"] for line in dense["lines"])


def test_a_kernel_may_have_the_names_that_cuda_and_the_arrays_use(project):
    case = explain(project, experiment("any", i=5))
    assert case["counters"]["write_sectors"] == THREADS - 5


def test_a_huge_grid_is_sampled_and_says_so(project):
    n = 1 << 30
    case = explain(project, experiment("copy", {"grid": n // 256}, {"out": n, "in": n}, n=n, stride=1))
    assert case["sampled"]
    assert case["counters"]["read_sectors"] == n // 8
    assert case["predicted_seconds"] == pytest.approx(8 * n / 2.44e12, rel=0.15)  # as an H100 copies words


def test_a_fix_gives_the_counts_of_the_fixed_kernel(project):
    case = explain(project, experiment("tile", SQUARE, pitch=32, has_barrier=1))
    padded = explain(project, experiment("tile", SQUARE, pitch=33, has_barrier=1))
    assert (at(case, "column")["transactions"], at(padded, "column")["transactions"]) == (1024, 32)
    assert fixes(case, "column") == {"padding": 32, "swizzle": 32}
    assert fixes(padded, "column") == {}


def test_axes_and_structs_have_their_fixes(project):
    assert fixes(explain(project, experiment("crosswise", SQUARE)), "crosswise") == {"axes": 128}
    assert fixes(explain(project, experiment("weigh")), "member") == {"split": 128}


@pytest.mark.parametrize(
    ("good", "bad", "kind", "mark"),
    [
        (
            experiment("copy", n=THREADS, stride=8),
            experiment("copy", n=THREADS, stride=9),
            "out_of_bounds",
            "copy",
        ),
        (experiment("copy", n=2, stride=0), experiment("copy", n=2, stride=-1), "out_of_bounds", "copy"),
        (experiment("wide", offset=4), experiment("wide", offset=1), "misaligned", "wide"),
        (
            experiment("tile", SQUARE, pitch=33, has_barrier=1),
            experiment("tile", SQUARE, pitch=33, has_barrier=0),
            "race",
            "column",
        ),
        (experiment("copy_ahead", waits=1), experiment("copy_ahead", waits=0), "race", "early"),
        (experiment("loop", step=1), experiment("loop", step=2), "endless", "loop"),
        (experiment("loop", step=3 * 7), experiment("loop", step=0), "endless", "loop"),
    ],
)
def test_a_fault_is_found_with_its_line(project, good, bad, kind, mark):
    assert findings(explain(project, good)) == []
    assert (kind, line_of(mark)) in findings(explain(project, bad, "--max-instructions", 100000, status=1))


def test_an_unsupported_instruction_is_named_only_if_it_runs(project):
    assert explain(project, experiment("fetch", surface=1, uses_it=0))["unjudged"] == []
    case = explain(project, experiment("fetch", surface=1, uses_it=1), status=3)
    [unjudged] = case["unjudged"]
    assert re.search(rf"k\.cu:{line_of('surface')} .*sust\.", unjudged)
    assert at(case, "known")["transactions"] == 128


def test_an_expectation_is_checked_or_named(project):
    def copy(expect, n=THREADS):
        arrays = {"in": n, "out": {"count": n, "expect": expect}}
        return experiment("copy", {"grid": n // 256}, arrays, n=n, stride=1)

    assert explain(project, copy("in[i]"))["verified"] == ["all 1024 elements of out"]
    assert findings(explain(project, copy("in[i] + 1"), status=1)) == [("wrong_output", line_of("copy"))]
    sampled = explain(project, copy("in[i]", 1 << 26), "--budget", "10 ms", status=3)
    assert (sampled["sampled"], sampled["verified"]) == (True, [])
    assert "`expect`" in sampled["unjudged"][0]


def test_a_sample_stands_only_for_blocks_whose_data_do_not_decide_their_work(project):
    def large(kernel):
        arrays = dict.fromkeys(["out", "in"], 1 << 26) | {"ids": {"count": 1 << 26, "values": "i"}}
        return experiment(kernel, {"grid": 1 << 18}, arrays)

    for kernel in ("gather", "curve"):
        assert explain(project, large(kernel), "--budget", "10 ms")["sampled"]
    for kernel, cause in [("positive", "data decide"), ("tickets", "depend on each other")]:
        [unjudged] = explain(project, large(kernel), "--budget", "10 ms", status=3)["unjudged"]
        assert cause in unjudged


def test_the_answer_is_the_same_on_any_number_of_cores(project, program):
    n = 1 << 22
    arrays = {"in": n, "out": n, "ids": {"count": n, "values": "i / 4096 * 4096 + hash(i / 4) % 4096"}}
    project.describe(experiment("gather", {"grid": n // 256}, arrays))
    command = [program, "explain", "e.yaml", "--json"]
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    printed = [
        subprocess.check_output(start + command, cwd=project.folder, env=os.environ | project.env)
        for start in ([], one_core)
    ]
    assert not json.loads(printed[0])["cases"][0]["sampled"]
    assert printed[0] == printed[1]


def test_max_waste_is_a_gate(project):
    asked = experiment("tile", SQUARE, pitch=32, has_barrier=1)
    explain(project, asked, "--max-waste", 32)
    explain(project, asked, "--max-waste", 31, status=1)


def test_a_source_file_takes_its_settings_as_flags(project):
    flags = "--kernel gather --var n=1024 --grid 'n / 256' --block 256 --array out=n --array 'in=8 * n'"
    done = project.call(
        "explain", "k.cu", *shlex.split(flags), "--array", "ids={count: n, values: i * 8}", "--json"
    )
    assert json.loads(done.stdout)["cases"][0]["lines"] == explain(project, experiment("gather"))["lines"]
    assert "ids" in project.call("explain", "k.cu", *shlex.split(flags), status=2).stderr
    refusal = project.call("explain", "k.cu", *shlex.split(flags), "--array", "ids=n / 0", status=2).stderr
    assert refusal.startswith("--array ids=n / 0: error: ")


def test_the_device_decides_the_time(project):
    n = 1 << 28
    asked = experiment("copy", {"grid": n // 1024, "block": 1024}, {"out": n, "in": 8 * n}, n=n, stride=8)
    on_h100 = explain(project, asked)["predicted_seconds"]
    assert explain(project, asked, "--device", "h200")["predicted_seconds"] < on_h100 / 1.2
    profile = json.loads(project.call("explain", "e.yaml", "--json").stdout)["device"]
    halved = {
        key: value / 2 if re.fullmatch("memory_.*_rate", key) else value for key, value in profile.items()
    }
    project.write("slow.json", json.dumps(halved))
    assert explain(project, asked, "--device", "slow.json")["predicted_seconds"] == pytest.approx(
        2 * on_h100, rel=0.1
    )
    assert "h100" in project.call("explain", "e.yaml", "--device", "h10", status=2).stderr


def test_the_manual_shows_real_output(project, source):
    page = (source / "docs/tutorial.md").read_text()
    blocks = re.findall(r"```console\n\$ kapbench (.*?)```", page, re.DOTALL)
    assert blocks
    for block in blocks:
        command, *shown = block.replace("\\\n", "").splitlines()
        words = [source / word if word.startswith("examples/") else word for word in shlex.split(command)]
        printed = project.call(*words).stdout.splitlines()
        assert [line for line in shown if line != "..." and line not in printed] == []
