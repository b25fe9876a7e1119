"""The trials of `explain`, and the patches of `--fix`."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import SOURCE
from own_kernels import Project, needs_nvcc

pytestmark = needs_nvcc

TRANSPOSE = """\
__global__ void turn(float* out, const float* in) {
  __shared__ float tile[32][32];  // one tile
  const int x = threadIdx.x % 32, y = threadIdx.x / 32;
  tile[y][x] = in[y * 32 + x];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 32; ++k) sum += tile[x][(y + k) % 32] * k;
  out[y * 32 + x] = sum;
}
"""
TILE = {"params": {"file": "k.cu", "grid": 1, "block": 1024}, "arrays": {"in": 1024, "out": 1024}}

STRIDED = """\
__global__ void twice(float* out, const float* in, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) out[i] = 2 * in[i];
}
"""


@pytest.fixture(scope="module")
def shared_cache(program, tmp_path_factory):
    if not (program.parent / "share/kapbench/kapbench-parser.so").exists():
        pytest.skip("this build has no parser; scripts/quickstart gets one")
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def project(program, tmp_path_factory, shared_cache):
    own = Project(program, tmp_path_factory)
    own.env["XDG_CACHE_HOME"] = str(shared_cache)
    return own


def explained(project, *options, file="e.yaml"):
    return json.loads(project.call("explain", file, "--json", *options).stdout)["cases"][0]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def patched(project, *options, file="e.yaml", tool=("git", "apply")):
    """Applies the patch, and holds it to its promise. Gives the case as it was before."""
    before = contents(project.folder)
    explanation = json.loads(project.call("explain", file, "--json", "--fix", "fix.patch", *options).stdout)
    case, fix = explanation["cases"][0], explanation["fix"]
    assert fix is not None, case["trials"]
    assert contents(project.folder).items() >= before.items()
    with (project.folder / "fix.patch").open("rb") as patch:
        subprocess.run(tool, stdin=patch, cwd=fix["folder"], check=True)
    after = explained(project, "--no-trials", *options, file=file)
    assert after["predicted_seconds"] == pytest.approx(fix["predicted_seconds"], rel=0.02)
    assert after["predicted_seconds"] <= 0.97 * case["predicted_seconds"]
    return case


def text(project, name="k.cu"):
    return (project.folder / name).read_bytes().decode()


def tried(case):
    return {advice["kind"]: advice for advice in case["advice"] if advice["tried"]}


def fixes(case):
    return [fix for line in case["lines"] for access in line["accesses"] for fix in access["fixes"]]


def test_a_header_is_padded_in_its_own_line_ends_from_within_a_repository(project):
    header = "\ufeff" + TRANSPOSE.replace("\n", "\r\n").rstrip()
    project.write("my bench/k.cu", '#include "../my bench/inc/first.cuh"\n')
    project.write("my bench/inc/first.cuh", "namespace tiles {\n#include <turn.cuh>\n}\n")
    project.write("my bench/lib/turn.cuh", header)
    project.describe(TILE | {"include": ["lib"]})
    (project.folder / "e.yaml").rename(project.folder / "my bench/e.yaml")
    subprocess.run(["git", "init", "-q"], cwd=project.folder, check=True)
    case = patched(project, file="my bench/e.yaml")
    assert text(project, "my bench/lib/turn.cuh") == header.replace("[32][32]", "[32][32 + 1]")
    assert tried(case)["padding"]["patch"] == text(project, "fix.patch")


def test_a_second_run_compiles_nothing_and_no_trials_only_estimates(project, shared_cache):
    project.write("k.cu", TRANSPOSE)
    project.describe(TILE)
    untried = explained(project, "--no-trials")
    assert (untried["trials"], tried(untried)) == ([], {})
    first = explained(project)
    cached = set(shared_cache.rglob("*"))
    assert explained(project) == first
    assert set(shared_cache.rglob("*")) == cached
    assert [(kind, "patch" in advice) for kind, advice in tried(first).items()] == [
        ("padding", True),
        ("swizzle", False),
    ]


def test_an_edit_that_changes_an_output_is_not_offered(project):
    project.write("k.cu", TRANSPOSE.replace("= sum;", "= sum + tile[y / 32][y * 32 + x];"))
    project.describe(TILE)
    done = project.call("explain", "e.yaml", "--json", "--fix", "fix.patch")
    case = json.loads(done.stdout)["cases"][0]
    outcomes = {trial["change"].split()[0]: trial["outcome"] for trial in case["trials"]}
    # The padded rows have gaps, which the flat index reads.
    assert (outcomes["Swizzle"], outcomes["Pad"]) == ("other_outputs", "not_run")
    assert not tried(case)
    assert "No patch is written" in done.stderr
    assert not (project.folder / "fix.patch").exists()


def test_a_tile_that_has_no_room_for_padding_is_swizzled(project):
    project.write("k.cu", TRANSPOSE.replace("tile[32][32]", "tile[384][32]"))
    project.describe(TILE)
    case = patched(project, tool=("patch", "-p1"))
    assert {each["kind"] for each in fixes(case) + case["advice"]} & {"padding", "swizzle"} == {"swizzle"}
    assert "tile[y][x ^ (y & 31)] = in" in text(project)


def test_a_padding_must_leave_room_in_the_other_instances(project):
    kernel = TRANSPOSE.replace("float tile[32]", "T tile[192]").replace(
        "__global__", "template <class T> __global__"
    )
    project.write("k.cu", kernel + "template __global__ void turn<double>(float*, const float*);")
    project.describe(TILE | {"params": TILE["params"] | {"kernel": "turn<float>"}})
    case = explained(project)
    assert "too_large" in [trial["outcome"] for trial in case["trials"]]
    assert "padding" not in tried(case)
    assert "patch" in tried(case)["swizzle"]


def test_a_tile_of_wmma_gets_only_a_padding_in_its_own_elements(project):
    project.write(
        "k.cu",
        """#include <mma.h>
        using namespace nvcuda::wmma;
        __global__ void product(float* out, const float4* in) {
          __shared__ __align__(32) half tile[16][64];
          for (int i = threadIdx.x; i < 128; i += 32) *(float4*)&tile[i / 8][i % 8 * 8] = in[i];
          __syncthreads();
          fragment<matrix_a, 16, 16, 16, half, row_major> a;
          load_matrix_sync(a, &tile[0][0], 64);
          out[threadIdx.x] = a.x[0] + a.x[2] + a.x[4] + a.x[6];
        }""",
    )
    project.describe(TILE | {"params": TILE["params"] | {"block": 32}})
    (padding,) = fixes(explained(project, "--no-trials"))
    assert "[][64 + 8]" in padding["message"]


def test_two_flat_arrays_are_padded_together_and_give_the_promised_counts(project):
    project.write(
        "k.cu",
        """template <int W> __global__ void product(float* out, const float* in) {
          __shared__ float a[W * W], b[W * W];
          const int x = threadIdx.x % W, y = threadIdx.x / W;
          a[y * W + x] = in[y * W + x];
          b[y * W + x] = in[x * W + y];
          __syncthreads();
          float sum = 0;
          for (int k = 0; k < W; ++k) sum += a[x * W + k] * b[x * W + k];
          out[y * W + x] = sum;
        }""",
    )
    flags = ["--kernel=product<32>", "--grid=1", "--block=1024", "--array=in=1024", "--array=out=1024"]
    case = patched(project, *flags, file="k.cu")
    assert "a[W * (W + 4)], b[W * (W + 4)];" in text(project)
    promised = {fix["transactions"] for fix in fixes(case) if fix["kind"] == "padding"}
    after = explained(project, "--no-trials", *flags, file="k.cu")
    assert promised == {
        each["transactions"] for line in after["lines"] if line["line"] == 8 for each in line["accesses"]
    }


def test_a_padding_is_that_of_the_declared_rows(project):
    project.write(
        "k.cu",
        """__global__ void turn(float* out, const float* in) {
          __shared__ float tile[16][16];
          tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 16 + threadIdx.x];
          __syncthreads();
          out[threadIdx.y * 16 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
        }""",
    )
    project.describe(TILE | {"params": TILE["params"] | {"block": "16, 16"}})
    (padding,) = (fix for fix in fixes(explained(project, "--no-trials")) if fix["kind"] == "padding")
    assert "[][16 + 2]" in padding["message"]


PAIR = """\
struct Pair { float re, im; };
__global__ void conjugate(Pair* __restrict__ out, const Pair* __restrict__ in) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  Pair sum = {0, 0};
  for (int k = 0; k < 32; ++k) {
    const Pair each = in[k * 256 + threadIdx.x];
    sum = {sum.re + each.re, sum.im - each.im};
  }
  out[i] = sum;
}
"""
PAIRS = {"params": {"file": "k.cu", "grid": 2048, "block": 256}, "arrays": {"in": 2**19, "out": 2**19}}


def test_a_struct_that_is_moved_whole_is_aligned_and_not_split(project):
    project.write("k.cu", PAIR)
    project.describe(PAIRS)
    for case in (explained(project, "--no-trials"), patched(project)):
        assert {each["kind"] for each in fixes(case) + case["advice"]} & {"alignment", "split"} == {
            "alignment"
        }
    assert text(project) == PAIR.replace("struct Pair", "struct alignas(8) Pair")


def test_a_struct_within_another_keeps_its_alignment(project):
    project.write("k.cu", PAIR + "struct Record { int id; Pair value; };\n")
    project.describe(PAIRS)
    assert not [trial for trial in explained(project)["trials"] if "alignas" in trial["change"]]


SCALE = """\
__global__ void scale(float*, const float* in, int n);
__global__ void scale(float* out, const float* in, int n) {
  for (int i = 0; i < n; ++i) out[i * 32 + (int)threadIdx.x] = 2 * in[i * 32 + (int)threadIdx.x];
}
"""
ONE_WARP = {"vars": {"n": 256}, "params": {"file": "k.cu", "grid": 1, "block": 32}}


def test_different_arrays_are_restricted(project):
    project.write("k.cu", SCALE)
    project.describe(ONE_WARP | {"arrays": {"in": "32 * n", "out": "32 * n"}})
    assert "promises" in tried(patched(project))["loads_in_flight"]["message"]
    assert "scale(float* __restrict__, const float* __restrict__ in, int n);" in text(project)
    assert "scale(float* __restrict__ out, const float* __restrict__ in, int n) {" in text(project)


IN_PLACE = ONE_WARP | {"arrays": {"out": "32 * n"}, "args": ["out", "out", "n"]}


@pytest.mark.parametrize(
    ("caller", "others"), [("", [IN_PLACE]), ("void f(float* x) { scale<<<1, 32>>>(x, x + 32, 1); }", [])]
)
def test_an_overlap_in_another_launch_leaves_the_advice_without_a_patch(project, caller, others):
    project.write("k.cu", SCALE + caller)
    project.describe(ONE_WARP | {"arrays": {"in": "32 * n", "out": "32 * n"}}, *others)
    advice = explained(project, "--filter", "e0")["advice"]
    assert [each for each in advice if "in a copy of the kernel" in each["message"]]
    assert not [each for each in advice if "restrict" in each.get("patch", "")]


def test_one_array_for_two_pointers_is_not_restricted(project):
    project.write("k.cu", SCALE)
    project.describe(IN_PLACE)
    changes = [trial["change"] for trial in explained(project)["trials"]]
    assert changes
    assert not [change for change in changes if "restrict" in change]


def test_axes_are_exchanged_unless_that_breaks_another_case(project):
    kernel = """__global__ void add(float* out, const float* in, int n) {
      const int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
      out[row * n + column] = in[row * n + column] + row;
    }"""
    project.write("k.cu", kernel)
    launch = {"file": "k.cu", "grid": "n / 32, n / 32", "block": "32, 32"}
    square = {"vars": {"n": 512}, "params": launch, "arrays": {"in": "n * n", "out": "n * n"}}
    project.describe(square, square | {"params": launch | {"grid": "n / 32, n / 8", "block": "32, 8"}})
    assert "patch" not in tried(explained(project, "--filter", "e0"))["axes"]
    project.describe(square, square)
    patched(project, "--filter", "e0")
    assert (
        "row = blockIdx.x * blockDim.y + threadIdx.y, column = blockIdx.y * blockDim.x + threadIdx.x;"
        in text(project)
    )


def launch_file(grid, block):
    return f"""experiments:
  - name: twice  # the only one
    pattern: kernel
    vars: {{n: 262144}}
    params: {{file: k.cu, grid: {grid}, block: {block}}}
    arrays: {{in: n, out: n}}
"""


def test_the_launch_is_edited_in_the_experiment(project):
    project.write("k.cu", STRIDED)
    project.write("e.yaml", launch_file("n / 16", 16))
    assert "multiple" not in tried(patched(project))["partial_warps"]["message"]
    assert (text(project), text(project, "e.yaml")) == (STRIDED, launch_file("n / 256", 256))


ROWS = """\
__global__ void fill(float* out, int step, int stride) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = 0; k < 64; ++k) out[i * stride + k * step] = k;
}
"""


def rows(block, step, stride):
    launch = {"file": "k.cu", "grid": f"n / {block}", "block": block}
    return {"vars": {"n": 6144}, "params": launch, "arrays": {"out": "64 * n"}, "args": ["out", step, stride]}


def test_larger_blocks_say_what_they_ask_of_the_size(project):
    project.write("k.cu", ROWS)
    project.describe(rows(3, "n", 1))
    assert "multiple of 256 along x" in tried(patched(project))["partial_warps"]["message"]
    assert "n / 256" in text(project, "e.yaml")


@pytest.mark.parametrize(("step", "stride", "is_tried"), [("n", 1, True), (1, 64, False)])
def test_strided_stores_are_not_spread_over_smaller_blocks(project, step, stride, is_tried):
    project.write("k.cu", ROWS)
    project.describe(rows(512, step, stride))
    assert any("Launch" in trial["change"] for trial in explained(project)["trials"]) == is_tried


def test_a_launch_that_a_sweep_shares_is_tried_but_not_patched(project):
    project.write("k.cu", STRIDED)
    project.write("e.yaml", launch_file("[2, 3, 4, 5]", 256))
    explanation = json.loads(project.call("explain", "e.yaml", "--json").stdout)
    assert ["small_grid" in tried(case) for case in explanation["cases"]] == [True, True, True, False]
    assert "patch" not in tried(explanation["cases"][0])["small_grid"]
    assert "1 case has only estimates" in explanation["caveats"]


def test_a_parameter_is_kept_out_of_local_memory(project):
    project.write(
        "k.cu",
        """struct Table { float values[256]; };
        __device__ __noinline__ float pick(const Table& table, int i) { return table.values[i % 256]; }
        __global__ void look_up(float* out, Table table) {
          out[blockIdx.x * 256 + threadIdx.x] = pick(table, blockIdx.x);
        }""",
    )
    project.describe(
        {
            "params": {"file": "k.cu", "grid": 256, "block": 256},
            "arrays": {"out": 65536, "values": 256},
            "args": ["out", "{values}"],
        }
    )
    patched(project)
    assert "const __grid_constant__ Table table" in text(project)


SMOOTH = """\
__global__ void BOUNDS smooth(float* out) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  float r[48], sum = 0;
  for (int j = 0; j < 48; ++j) r[j] = out[t] + j;
#pragma unroll 1
  for (int s = 0; s < 8; ++s) {
#pragma unroll FACTOR
    for (int j = 0; j < 48; ++j) r[j] = r[j] * 0.5f + r[(j + 1) % 48];
  }
  for (int j = 0; j < 48; ++j) sum += r[j];
  out[t] = sum;
}
"""


@pytest.mark.parametrize(
    ("bounds", "factor", "kind"), [("__launch_bounds__(256, 8)", "", "spills"), ("", "1", "local_memory")]
)
def test_an_array_is_brought_into_registers(project, bounds, factor, kind):
    project.write("k.cu", SMOOTH.replace("BOUNDS", bounds).replace("FACTOR", factor))
    project.describe({"params": {"file": "k.cu", "grid": 132, "block": 256}, "arrays": {"out": 132 * 256}})
    case = patched(project)
    assert kind in tried(case)
    assert (
        case["resources"]["local_bytes"] > explained(project, "--no-trials")["resources"]["local_bytes"] == 0
    )


def test_the_patch_goes_only_where_it_may(project):
    project.write("k.cu", TRANSPOSE)
    project.describe(TILE, TILE)
    assert "--filter" in project.call("explain", "e.yaml", "--fix", "fix.patch", status=2).stderr
    one = ["explain", "e.yaml", "--filter", "e0", "--fix"]
    for name in ("k.cu", "e.yaml"):
        assert "destroy the input" in project.call(*one, name, "--force", status=2).stderr
    assert "--no-trials" in project.call(*one, "fix.patch", "--no-trials", status=2).stderr
    project.write("fix.patch", "mine")
    assert "--force" in project.call(*one, "fix.patch", status=2).stderr
    assert "fix.patch takes the predicted time from" in project.call(*one, "fix.patch", "--force").stdout
    assert project.call(*one, "-").stdout == text(project, "fix.patch")
    assert text(project) == TRANSPOSE


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [("[32][32]", "[32][33]", 0, "worth changing"), ("__syncthreads();", "", 1, "has a fault")],
)
def test_a_sound_or_a_faulty_kernel_gets_no_patch(project, old, new, status, words):
    project.write("k.cu", TRANSPOSE.replace(old, new))
    project.describe(TILE)
    project.write("fix.patch", "stale")
    done = project.call("explain", "e.yaml", "--fix", "fix.patch", "--force", status=status)
    assert words in " ".join(done.stdout.split())
    assert "removed the earlier fix.patch" in done.stderr
    assert not (project.folder / "fix.patch").exists()


def test_without_the_parser_it_explains_and_says_that_it_cannot_patch(project, tmp_path):
    built = project.program.parent
    shutil.copytree(built / "share", tmp_path / "share", symlinks=True, ignore=shutil.ignore_patterns("*.so"))
    (tmp_path / "include").symlink_to(built / "include")
    project.program = shutil.copy(project.program, tmp_path)
    project.write("k.cu", TRANSPOSE)
    project.describe(TILE)
    case = explained(project)
    assert fixes(case)
    assert not case["trials"]
    assert "without tree-sitter" in project.call("explain", "e.yaml", "--fix", "fix.patch", status=2).stderr


def test_the_benchmark_prepares_a_run_of_both_sides(project, tmp_path):
    project.write("k.cu", TRANSPOSE)
    project.describe(TILE | {"args": ["out", "in + 0"], "defines": {"UNUSED": 1}})
    script = [sys.executable, "-B", SOURCE / "scripts/bench/patches", "--kapbench", project.program]
    environment = os.environ | project.env
    subprocess.run(
        [*script, "prepare", tmp_path / "made", project.folder / "e.yaml"], env=environment, check=True
    )
    (patch,) = json.loads((tmp_path / "made/patches.json").read_text())
    both = project.call("explain", tmp_path / "made" / patch["place"] / "both.yaml", "--json", "--no-trials")
    before, after = (case["predicted_seconds"] for case in json.loads(both.stdout)["cases"])
    assert before / after == pytest.approx(patch["promised"], rel=0.02)
