"""What `kapbench explain` computes, against NumPy and against the host's compiler."""

import json
import random
import subprocess

import numpy as np
import pytest
from own_kernels import Project, needs_nvcc

pytestmark = needs_nvcc

COUNT = 256

TOGETHER = """\
__device__ __noinline__ int collatz(int value) {
  int steps = 0;
  for (; value > 1; ++steps) value = value % 2 ? 3 * value + 1 : value / 2;
  return steps;
}
__global__ void diverge(int* out, const int* in) { out[threadIdx.x] = collatz(in[threadIdx.x]); }
__global__ void scan(int* out, const int* in) {
  __shared__ int totals[8];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  int sum = in[threadIdx.x];
  for (int distance = 1; distance < 32; distance *= 2) {
    const int below = __shfl_up_sync(~0U, sum, distance);
    if (lane >= distance) sum += below;
  }
  if (lane == 31) totals[warp] = sum;
  __syncthreads();
  for (int before = 0; before < warp; ++before) sum += totals[before];
  out[threadIdx.x] = sum;
}
__global__ void count(int* out, const int* in) { atomicAdd(out + in[threadIdx.x] % 7, 1); }
__global__ void vote(int* out, const int* in) {
  out[threadIdx.x] = __popc(__ballot_sync(~0U, in[threadIdx.x] % 2));
}
__global__ void matrix(int* out, const int* in) {
  __shared__ int4 rows[64];
  if (threadIdx.x < 64) rows[threadIdx.x] = reinterpret_cast<const int4*>(in)[threadIdx.x];
  __syncthreads();
  const unsigned row = __cvta_generic_to_shared(rows + threadIdx.x / 32 * 8 + 7 - threadIdx.x % 8);
  asm("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(out[threadIdx.x]) : "r"(row) : "memory");
}
"""


def collatz(value):
    return 0 if value <= 1 else 1 + collatz(3 * value + 1 if value % 2 else value // 2)


@pytest.fixture(scope="module")
def project(program, tmp_path_factory):
    own = Project(program, tmp_path_factory)
    own.write("together.cu", TOGETHER)
    return own


def computed(project, file, kernel, values, outputs):
    """The array `out` after one block has run, which must count the same without most values."""
    np.save(project.folder / "in.npy", values)
    arrays = {"in": {"file": "in.npy"}, "out": {"count": outputs, "values": 0}}
    project.describe(
        {"params": {"file": file, "kernel": kernel, "grid": 1, "block": COUNT}, "arrays": arrays}
    )
    whole, quick = (
        json.loads(project.call("explain", "e.yaml", "--json", "--no-trials", *options).stdout)["cases"][0]
        for options in (("--save-arrays", "saved", "--force"), ())
    )
    assert whole["lines"] == quick["lines"]
    return np.load(project.folder / "saved/out.npy")


@pytest.mark.parametrize(
    ("kernel", "reference"),
    [
        ("diverge", lambda values: [collatz(int(value)) for value in values]),
        ("scan", np.cumsum),
        ("count", lambda values: np.bincount(values % 7, minlength=COUNT)),
        ("vote", lambda values: (values % 2).reshape(-1, 32).sum(axis=1).repeat(32)),
        ("matrix", lambda values: values.reshape(8, 8, 4)[:, ::-1].ravel()),
    ],
)
def test_threads_that_work_together(project, kernel, reference):
    values = np.random.default_rng(1).integers(0, 1000, COUNT, dtype=np.int32)
    np.testing.assert_array_equal(computed(project, "together.cu", kernel, values, COUNT), reference(values))


def random_expression(chance, depth):
    """Of type `U`, in C++ whose every value is defined."""
    if depth == 0:
        return chance.choice(["a", "b", "c", f"U({chance.getrandbits(chance.choice([3, 8, 31, 63]))}ull)"])
    x, y = random_expression(chance, depth - 1), random_expression(chance, depth - 1)
    whole = chance.choice(
        ["signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long long", "U"]
    )
    real = chance.choice(["float", "double"])
    return chance.choice(
        [
            f"({x} {chance.choice('+-*&|^')} {y})",
            f"U(unsigned({x}) {chance.choice('+-*&|^')} unsigned({y}))",
            f"U(({whole})({x}) {chance.choice('/%')} ({whole})({y} % 100 + 1))",
            f"U(({whole})({x}) {chance.choice('/%')} {chance.choice([3, 7, 16, 1000])})",
            f"U(({whole})({x}) >> {y} % 32)",
            f"({x} << {y} % 64)",
            f"(({whole})({x}) {chance.choice(['<', '>=', '=='])} ({whole})({y}) ? ~a : b)",
            f"U((long long)({real}(int({x})) {chance.choice('+-/')} {real}({y} % 1000 + 1)))",
            f"U(sqrt(double({x})))",
        ]
    )


def test_random_arithmetic_agrees_with_the_hosts_compiler(project):
    chance = random.Random(3)
    expressions = [random_expression(chance, depth) for depth in (1, 2, 3) for _ in range(60)]
    function = (
        "#include <math.h>\nusing U = unsigned long long;\nBOTH void work(U* out, const U* in, int t) {\n"
        "  const U a = in[3 * t], b = in[3 * t + 1], c = in[3 * t + 2];\n"
        + "".join(f"  out[{at * COUNT} + t] = {each};\n" for at, each in enumerate(expressions))
        + "}\n"
    )
    project.write(
        "random.cu",
        f"#define BOTH __device__\n{function}"
        "__global__ void all(U* out, const U* in) { work(out, in, threadIdx.x); }\n",
    )
    project.write(
        "host.cpp",
        f"#include <stdio.h>\n#define BOTH\n{function}U in[3 * {COUNT}], out[{len(expressions) * COUNT}];\n"
        f"int main() {{ fread(in, sizeof in, 1, stdin); for (int t = 0; t < {COUNT}; ++t) work(out, in, t);"
        " fwrite(out, sizeof out, 1, stdout); }\n",
    )
    edges = [0, 1, 2**31 - 1, 2**31, 2**32 - 1, 2**63, 2**64 - 1]
    values = np.array(
        [chance.choice([*edges, *[chance.getrandbits(64)] * 7]) for _ in range(3 * COUNT)], np.uint64
    )
    subprocess.run(["g++", "-w", "host.cpp", "-o", "host"], cwd=project.folder, check=True)
    host = subprocess.run([project.folder / "host"], input=values.tobytes(), capture_output=True, check=True)
    differs = computed(project, "random.cu", "all", values, len(expressions) * COUNT) != np.frombuffer(
        host.stdout, np.uint64
    )
    assert [
        each for each, row in zip(expressions, differs.reshape(-1, COUNT), strict=True) if row.any()
    ] == []
