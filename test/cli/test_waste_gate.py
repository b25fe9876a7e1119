"""`explain --max-waste`, by one rule for indices and kernels."""

import json

import pytest
from own_kernels import Project, needs_nvcc

# Each an index of shared memory, the threads that use it, and the most that a request wastes.
ACCESSES = [
    ("threadIdx.x", "1", 1),
    ("threadIdx.x % 32 * 32", "1", 32),
    ("threadIdx.x < 32 ? threadIdx.x * 16 : threadIdx.x", "1", 16),
    ("threadIdx.x % 32 * 32", "threadIdx.x < 4", 4),
]
KERNELS = "".join(
    f"""__global__ void k{number}(float* out) {{
  __shared__ volatile float cells[2048];
  for (int at = threadIdx.x; at < 2048; at += 256) cells[at] = 0;
  __syncthreads();
  if ({when}) out[threadIdx.x] = cells[{index}] + cells[1024 + threadIdx.x];
}}
"""
    for number, (index, when, _) in enumerate(ACCESSES)
)
KERNELS += """\
__global__ void tail(float* out) {
  if (threadIdx.x < 40) out[threadIdx.x * (threadIdx.x < 32 ? 4 : 64)] = 1;
}
__global__ void dynamic(float* out) { out[threadIdx.x] = 1; }
"""


@pytest.fixture(scope="module")
def project(program, tmp_path_factory):
    own = Project(program, tmp_path_factory)
    own.write("k.cu", KERNELS)
    own.write("k.cpp", "void f() {}\n")
    return own


def experiment(kernel, **params):
    launch = {"file": "k.cu", "kernel": kernel, "grid": 1, "block": 256}
    return {"params": launch | params, "arrays": {"out": 4096}}


def assert_limit(project, waste, *command):
    project.call("explain", *command, "--max-waste", waste)
    if waste > 1:
        printed = project.call("explain", *command, "--max-waste", waste - 0.1, status=1).stderr
        assert f"{waste} times its ideal" in printed


@pytest.mark.parametrize(("index", "when", "waste"), ACCESSES)
def test_an_index_is_judged_by_its_most_wasteful_request(project, index, when, waste):
    assert_limit(project, waste, "--space", "shared", "--index", index, "--when", when)


@needs_nvcc
@pytest.mark.parametrize("number", range(len(ACCESSES)))
def test_a_kernel_is_judged_alike_whatever_else_its_line_does(project, number):
    project.describe(experiment(f"k{number}"))
    assert_limit(project, ACCESSES[number][2], "e.yaml")


def test_a_costlier_request_does_not_hide_a_more_wasteful_one(project):
    assert_limit(project, 8, "--index", "thread * (thread < 32 ? 4 : 64)", "--when", "thread < 40")
    both = ["--index", "thread * 4", "--other-index", "write 16: thread * 2"]
    assert_limit(project, 4, "--space", "shared", *both)


@needs_nvcc
def test_nor_does_it_in_a_kernel(project):
    project.describe(experiment("tail"))
    assert_limit(project, 8, "e.yaml")


@needs_nvcc
def test_the_readmes_conflict_is_32_way_everywhere(project, source):
    file = source / "examples/own-kernel/transpose.yaml"
    done = project.call("explain", file, "--no-trials", "--set", "n=1024", "--max-waste", 8, status=1)
    assert "transpose.cu:6, 32x" in done.stdout
    [complaint] = done.stderr.splitlines()
    assert "transpose.cu:6 reads tile (in transpose/PAD:0)" in complaint
    cases = json.loads(project.call("explain", file, "--no-trials", "--set", "n=1024", "--json").stdout)[
        "cases"
    ]
    assert [case["lines"][0]["waste"] for case in cases] == [32, 1]


@needs_nvcc
@pytest.mark.parametrize(
    "unjudged",
    [{"pattern": "empty"}, {"params": {"file": "k.cpp"}}, experiment("dynamic", shared_bytes="1 MiB")],
    ids=["another pattern", "a Kokkos file", "a block without room"],
)
def test_a_case_that_is_not_judged_does_not_pass(project, unjudged):
    if "pattern" in unjudged and project.call("list", "empty", status=None).returncode != 0:
        pytest.skip("this build has no other pattern")
    project.describe(experiment("k0"), unjudged)
    project.call("explain", "e.yaml", status=3)
    assert "cannot judge e1" in project.call("explain", "e.yaml", "--max-waste", 8, status=3).stderr
    project.call("explain", "e.yaml", "--max-waste", 8, "--filter", "e0")
    project.call("explain", "e.yaml", "--filter", "e1", status=2)
    project.describe(experiment("k1"), unjudged)
    project.call("explain", "e.yaml", "--max-waste", 8, status=1)


def test_nor_does_an_index_with_requests_left_out(project):
    project.call("explain", "--index", "100 - thread")
    project.call("explain", "--index", "100 - thread", "--max-waste", 8, status=3)


@needs_nvcc
@pytest.mark.parametrize(
    ("comment", "status", "message", "waiver"),
    [
        ("// kapbench: allow waste", 0, "waived: w.cu:2 writes out", (True, None)),
        ("/* kapbench: allow waste 4: by design */", 0, "waived: w.cu:2", (True, 4)),
        ("// kapbench: allow waste 3", 1, "the line's comment allows 3", (True, 3)),
        ("// kapbench: alow waste", 1, "warning: w.cu:2: this comment waives nothing", (False, None)),
    ],
)
def test_a_comment_waives_its_line(project, comment, status, message, waiver):
    project.write("w.cu", f"__global__ void k(float* out) {{\n  out[threadIdx.x * 4] = 1;  {comment}\n}}\n")
    project.describe(experiment("k", file="w.cu"))
    done = project.call("explain", "e.yaml", "--max-waste", 2, "--json", status=status)
    assert message in done.stderr
    [line] = [line for line in json.loads(done.stdout)["cases"][0]["lines"] if line["line"] == 2]
    assert (line["waived"], line.get("max_waste")) == waiver


@needs_nvcc
def test_and_no_other(project):
    stores = "  out[threadIdx.x * 4] = 1;  // kapbench: allow waste\n  out[1024 + threadIdx.x * 8] = 2;\n"
    project.write("w.cu", f"__global__ void k(float* out) {{\n{stores}}}\n")
    project.describe(experiment("k", file="w.cu"))
    printed = project.call("explain", "e.yaml", "--max-waste", 2, status=1).stderr
    assert [line.split()[1] for line in printed.splitlines() if "--max-waste is 2" in line] == ["w.cu:3"]
