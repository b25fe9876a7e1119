"""What a user's kernel is launched with: structures by value, sizes, and settings that cannot run."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from own_kernels import NVCC, Project, needs_gpu, needs_nvcc

KERNELS = """\
#include <cooperative_groups.h>
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
struct List { float w[320]; };
struct Pair { float w[2]; };
__device__ __noinline__ float total(const float* w, const int* order) {
  float sum = 0;
  for (int k = 0; k < 32; ++k) sum += w[order[k]];
  return sum;
}
__global__ void copied(const List list, const int* order, float* out) { out[THREAD] = total(list.w, order); }
__global__ void copied_pair(Pair list, const int* order, float* out) { out[THREAD] = total(list.w, order); }
__global__ void in_place(const __grid_constant__ List list, const int* order, float* out) {
  out[THREAD] = total(list.w, order);
}
__global__ void own_table(const List list, const int* order, float* out) {
  const float table[2] = {list.w[0], list.w[7]};
  out[THREAD] = total(table, order);
}
__global__ void in_registers(Pair list, float* out) { out[THREAD] = list.w[threadIdx.x % 2]; }
__global__ void hungry(volatile float* out) {
  float held[100];
#pragma unroll
  for (int k = 0; k < 100; ++k) held[k] = out[k * blockDim.x + threadIdx.x];
#pragma unroll
  for (int k = 0; k < 100; ++k) out[k * blockDim.x + threadIdx.x] = held[99 - k];
}
__global__ void __launch_bounds__(256) bounded(float* out) { out[THREAD] = 1; }
__global__ void __cluster_dims__(2, 3) clustered(float* out) { out[THREAD] = 1; }
__device__ __noinline__ void meet() { cooperative_groups::this_grid().sync(); }
__global__ void mirror(float* out, float* staged, int n) {
  staged[THREAD] = THREAD;
  meet();
  out[THREAD] = staged[n - 1 - THREAD];
}
__global__ void ranks(float* out) { out[cooperative_groups::this_grid().thread_rank()] = 1; }
"""
TEAMS = """\
#include <Kokkos_Core.hpp>
#include <fstream>
template <class Space>
void fill(Space space, Kokkos::View<float*, Space> out, int team) {
  const Kokkos::View<float*, Space> workspace("workspace", 4);
  using Policy = Kokkos::TeamPolicy<Space>;
  Kokkos::parallel_for(Policy(space, out.extent(0), team),
                       KOKKOS_LAMBDA(typename Policy::member_type member) { out(member.league_rank()) = 1; });
  if (team == 1) std::ofstream("has run");
}
template <class Space> void give_up(Space, int team) { if (team > 0) Kokkos::abort("no luck"); }
"""
LIST = {"w": {"values": "i * 0.5"}, "order": {"count": 32, "values": "i % 2"}}


def experiment(kernel, arrays=None, variables=None, **params):
    return {
        "vars": variables or {},
        "params": {"file": "k.cu", "kernel": kernel, "grid": 2, "block": 64} | params,
        "arrays": {"out": "100 * grid * block"} | (arrays or {}),
    }


@pytest.fixture(scope="module")
def project(program, tmp_path_factory):
    own = Project(program, tmp_path_factory)
    own.write("k.cu", KERNELS)
    own.write("teams.cpp", TEAMS)
    return own


def explain(project, asked, *options, status=0):
    project.describe(asked)
    return json.loads(
        project.call("explain", "e.yaml", "--json", "--no-trials", *options, status=status).stdout
    )["cases"]


def row_of(printed, setting):
    [row] = [line for line in printed.splitlines() if setting in line.split()]
    return row


@needs_nvcc
@pytest.mark.parametrize("language", ["cu", "ptx"])
def test_an_array_fills_a_structure_that_is_passed_by_value(project, tmp_path, language):
    asked = experiment("in_place", LIST | {"order": {"count": 32, "values": "10 * i", "type": "int32"}})
    if language == "ptx":
        shutil.copy(project.folder / "k.cu", tmp_path)
        subprocess.run([NVCC, "-ptx", "-arch=sm_90", "k.cu"], cwd=tmp_path, check=True)
        shutil.copy(tmp_path / "k.ptx", project.folder)
        asked["params"] |= {"file": "k.ptx", "args": ["w", "order", "out"]}
    explain(project, asked, "--save-arrays", tmp_path)
    assert list(np.load(tmp_path / "out.npy")[:128]) == [sum(5 * k for k in range(32))] * 128


@needs_nvcc
def test_a_copy_to_local_memory_is_named_only_where_there_is_one(project):
    asked = experiment(["copied", "in_place", "own_table"], LIST)
    copied, in_place, own_table = explain(project, asked)
    [copy] = copied["copies"]
    assert (copy["parameter"], copy["bytes"], copy["sectors"], copy["line"]) == ("list", 1280, 128 * 40, 10)
    assert in_place["copies"] == own_table["copies"] == []
    printed = " ".join(project.call("explain", "e.yaml").stdout.split())
    assert printed.count("Every thread copies list to local memory at k.cu:10") == 1
    assert "__grid_constant__" in printed
    assert explain(project, experiment("copied_pair", LIST))[0]["copies"][0]["bytes"] == 8
    assert explain(project, experiment("in_registers", LIST))[0]["copies"] == []


@needs_nvcc
def test_a_size_may_be_a_power(project):
    asked = experiment("ranks", {"out": "2^(k + 2)"}, {"k": 5}, block="2^k", grid="2^k / 8")
    [case] = explain(project, asked)
    assert (case["blocks"], case["counters"]["write_sectors"], case["findings"]) == (4, 16, [])


@needs_nvcc
def test_a_macro_gets_the_power_and_keeps_its_own_exclusive_or(project):
    project.write(
        "macros.cu",
        "constexpr int lane = 3;\nstatic_assert(SIZE == 4096 && OTHER == 2 && BOTH == 6);\n"
        "__global__ void f() {}\n",
    )
    defines = {"SIZE": "4 * 2^10", "OTHER": "(lane ^ 1)", "BOTH": "xor(5, 3)"}
    assert "failed" not in project.dry_run(experiment("f", file="macros.cu") | {"defines": defines})


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (experiment("ranks", None, {"n": 8}, block="n^2"), "could be a power"),
        (experiment("ranks", {"out": "block ^ 2"}), "could be a power"),
        (experiment("ranks", None, {"n": 8, "m": "n^2"}), "could be a power"),
        (experiment("ranks") | {"defines": {"N": "2^unknown"}}, "unknown name"),
        (experiment("ranks<2^5>"), "exclusive or"),
        (experiment("ranks", flags=["-DN=2^10"]), "exclusive or"),
        (experiment("ranks", grid="sum(a, 1000000, sum(b, 1000000, a))"), "more than 2^26 operations"),
        (experiment("ranks", None, {"n": "sum(a, 1 << 30, 1)"}), "more than 2^26 operations"),
        (experiment("ranks", None, {"x": [64, 128]}, block="x, 32"), "the most is 1024"),
    ],
)
def test_a_size_that_is_in_doubt_or_never_fits_is_refused(project, asked, message):
    assert message in project.dry_run(asked, status=2)


@needs_nvcc
@pytest.mark.parametrize("key", ["values", "expect"])
def test_an_array_whose_sums_would_take_hours_is_refused(project, key):
    arrays = {"out": {"count": 4096, key: "sum(a, 1000000, sum(b, 1000000, a + i))"}}
    assert "more than 2^34 operations" in project.dry_run(experiment("ranks", arrays), status=2)


@needs_nvcc
@pytest.mark.parametrize(
    ("kernel", "key", "settings", "reason"),
    [
        ("hungry", "block", [128, 1024], "registers a thread at most"),
        ("bounded", "block", [256, 512], "launch bounds allow 256"),
        ("bounded", "block", [256, 2048], "the most is 1024"),
        ("clustered", "grid", ["4,3", "3,3"], "it is 3 along x, and must be a multiple of 2"),
        ("clustered", "grid", ["2,6", "2,4"], "it is 4 along y, and must be a multiple of 3"),
    ],
)
def test_one_setting_that_cannot_be_launched_is_a_skip(project, kernel, key, settings, reason):
    asked = experiment(kernel, **{key: settings})
    printed = project.dry_run(asked)
    assert reason not in row_of(printed, f"e0/{key}:{settings[0]}")
    assert reason in row_of(printed, f"e0/{key}:{settings[1]}")
    assert reason in project.call("run", "e.yaml", "--dry-run", "--filter", str(settings[1])).stdout
    fits, other = explain(project, asked, status=3)
    assert (fits["status"], other["status"]) == ("ok", "skipped")
    assert reason in other["reason"]


@needs_nvcc
def test_a_grid_that_no_cluster_divides_is_refused(project):
    assert "__cluster_dims__" in project.dry_run(experiment("clustered", grid=3), status=2)
    project.describe(experiment("ranks"), experiment("clustered", grid=[3, 5]))
    assert "__cluster_dims__" in project.call("explain", "e.yaml", status=2).stderr


MIRROR = {"out": {"count": "n", "expect": "n - 1 - i"}, "staged": "n"}


@needs_nvcc
def test_only_a_grid_that_waits_for_itself_has_to_be_resident(project):
    variables = {"n": [132 * 8 * 256, 132 * 8 * 256 + 256]}
    asked = experiment("mirror", MIRROR, variables, grid="n / 256", block=256)
    resident, too_large = explain(project, asked, status=3)
    assert (resident["findings"], resident["blocks_run"]) == ([], 1056)
    assert too_large["status"] == "skipped"
    assert "all 1057 blocks" in too_large["reason"]
    assert explain(project, experiment("ranks", grid=100_000))[0]["status"] == "ok"


@needs_gpu
def test_a_grid_that_waits_for_itself_is_launched_cooperatively(project):
    asked = experiment("mirror", MIRROR, {"n": [1024, 1 << 24]}, grid="n / 256", block=256)
    resident, too_large = project.run(asked)
    assert resident["verified"].startswith("all 1024")
    assert "blocks to run at once" in too_large["reason"]


def teams(kernel, sizes, count=16):
    return {
        "vars": {"team": sizes, "n": count},
        "params": {"file": "teams.cpp", "kernel": kernel},
        "arrays": {"out": {"count": "n", "values": 0, "expect": 1}},
    }


def test_a_team_size_that_the_backend_lacks_is_a_skip(project):
    project.describe(teams("fill", [4096, 1]))
    printed = project.call("run", "e.yaml", "--dry-run", "--backend", "serial").stdout
    assert "more than a team has" in row_of(printed, "e0/team:4096")
    assert "skipped" not in row_of(printed, "e0/team:1")
    assert not (project.folder / "has run").exists()
    cases = project.run(teams("fill", [4096, 1]), options=["--backend", "all"])
    assert {(case["params"]["team"], case["status"]) for case in cases} == {(4096, "skipped"), (1, "ok")}
    assert "more than a team has" in cases[0]["reason"]


def test_another_abort_still_fails_its_case(project):
    assert project.run(teams("give_up", 1), status=1)[0]["status"] == "failed"
    assert "no luck" in project.printed


def test_an_array_that_outgrows_the_device_is_a_skip(project):
    small, large = project.run(teams("fill", 1, [16, 1 << 50]))
    assert (small["status"], large["status"]) == ("ok", "skipped")
    assert "and this device has" in large["reason"]
