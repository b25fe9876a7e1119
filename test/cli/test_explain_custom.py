"""`explain` on experiments of `custom`, and the one report that an access gets however it is given."""

import json

import pytest
from own_kernels import Project, needs_nvcc

# Each has its space, its index, and words of its cause. A block is 4 threads wide and 64 high.
THREAD = "(threadIdx.y * 4 + threadIdx.x)"
ACCESSES = {
    "stride": ("global", f"{THREAD} * 8", "32 bytes apart"),
    "misaligned": ("global", f"{THREAD} + 1", "4 bytes past a 32-byte boundary"),
    "scatter": ("global", f"{THREAD} * {THREAD} * 37 % 4093", "scattered"),
    "rows": ("global", "threadIdx.y * 32 + threadIdx.x", "only 4 threads wide"),
    "uneven": ("global", f"{THREAD} < 32 ? {THREAD} * 16 : {THREAD} + 1", "64 bytes apart"),
    "partly_broadcast": ("global", f"{THREAD} / 8 * 32", "128 bytes apart"),
    "broadcast": ("global", f"{THREAD} / 32", ""),
    "conflict": ("shared", f"{THREAD} % 32 * 32 + {THREAD} / 32", "up to 32 different words"),
    "shared_broadcast": ("shared", f"{THREAD} / 32 * 32", ""),
}
FILL = f"for (int at = {THREAD}; at < 4096; at += 256) cells[at] = at; __syncthreads()"
KERNELS = "".join(
    f"""__global__ void {name}(float* out{", const float* cells" if space == "global" else ""}) {{
  {"__shared__ volatile float cells[4096];" if space == "shared" else ""}
  {f"{FILL};" if space == "shared" else ""}
  out[{THREAD}] = cells[{index}];
}}
"""
    for name, (space, index, _) in ACCESSES.items()
)


@pytest.fixture(scope="module")
def project(program, tmp_path_factory):
    own = Project(program, tmp_path_factory)
    own.write("k.cu", KERNELS)
    return own


def custom(variables=None, **params):
    return {"pattern": "custom", "params": params} | ({"vars": variables} if variables else {})


def kernel(name):
    params = {"file": "k.cu", "kernel": name, "grid": 1, "block": "4, 64"}
    return {"params": params, "arrays": {"out": 256, "cells": 4096}}


def explain(project, *options, status=0):
    return json.loads(project.call("explain", "--json", *options, status=status).stdout)


def accesses(case):
    return [access for line in case["lines"] for access in line["accesses"]]


@needs_nvcc
@pytest.mark.parametrize("name", ACCESSES)
def test_an_access_has_one_report_as_an_index_a_custom_case_and_a_kernel(project, name):
    space, index, words = ACCESSES[name]
    flags = ["--index", index, "--space", space, "--team-width", 4, "--steps", 1]
    project.describe(kernel(name), custom(index=index, space=space, team_width=4, steps=1, teams=1))
    in_kernel, in_custom = explain(project, "e.yaml", "--no-trials")["cases"]
    [alone] = explain(project, *flags)["reports"]
    assert accesses(in_custom) == [alone]
    assert words in alone["cause"] if words else alone["cause"] == ""

    [written] = [each for each in accesses(in_kernel) if (each["array"], each["access"]) == ("cells", "read")]
    assert alone["worst_request"].pop("step") == 0
    for key in alone.keys() - {"array", "fixes"}:
        assert written[key] == alone[key], key
    layouts = [fix["message"] for fix in written["fixes"] if fix["kind"] in ("padding", "swizzle")]
    # The fill, which an index does not have, takes 128 wavefronts in any of these layouts.
    with_fill = "here, and 136 of 384 in all accesses to cells."
    assert layouts == [
        fix["message"].replace("the array", "cells").replace("here.", with_fill) for fix in alone["fixes"]
    ]
    for command in (flags, ["e.yaml", "--filter", "e0"]):
        assert alone["cause"] in " ".join(project.call("explain", *command).stdout.split())


def test_every_parameter_means_what_its_flag_does(project):
    params = {
        "index": "hash(thread, step) % n + threadIdx.z * 3 + blockIdx.z * warpSize + blockIdx.y",
        "when": "thread % 3",
        "space": "scratch",
        "access": "write",
        "element_bytes": 8,
        "team_size": 96,
        "teams": 12,
        "steps": 3,
        "team_width": 8,
        "team_height": 4,
        "grid_width": 2,
        "grid_height": 3,
        "seed": 5,
    }
    project.describe(custom({"n": 500}, **params))
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in params.items()]
    for rules in ([], ["--arch", "gfx950"], ["--warp-size", 16, "--banks", 8]):
        alone = explain(project, *flags, "--var", "n=500", *rules)
        [case] = explain(project, "e.yaml", *rules)["cases"]
        assert accesses(case) == alone.pop("reports")
        assert case["index"] == alone


def test_a_sweep_is_filtered_set_and_gated(project):
    project.describe(custom({"pad": [0, 1]}, index="thread % 32 * (32 + pad)", space="shared", steps=2))
    assert [case["lines"][0]["waste"] for case in explain(project, "e.yaml")["cases"]] == [32, 1]
    done = project.call("explain", "e.yaml", "--max-waste", 2, status=1)
    assert "index, 32x" in done.stdout
    [complaint] = done.stderr.splitlines()
    assert "(in e0/pad:0): a request takes 32 wavefronts" in complaint
    project.call("explain", "e.yaml", "--max-waste", 1, "--filter", "pad:1")
    project.call("explain", "e.yaml", "--max-waste", 2, "--set", "pad=2")


def test_an_update_is_a_read_and_a_write(project):
    project.describe(custom(index="thread / 2", access="update", teams=1, steps=1))
    [case] = explain(project, "e.yaml")["cases"]
    assert [(each["access"], each["transactions"]) for each in accesses(case)] == [
        ("read", 16),
        ("write", 16),
    ]


def test_the_device_gives_the_rules_and_a_full_launch(project):
    project.describe(custom(team_size=512, steps=1))
    explained = explain(project, "e.yaml")
    assert explained["cases"][0]["blocks"] == 4 * 132 * 4

    def on(architecture, *options, status=0):
        profile = explained["device"] | {"architecture": architecture, "multiprocessors": 10}
        project.write("other.json", json.dumps(profile))
        return explain(project, "e.yaml", "--device", "other.json", *options, status=status)

    other = on("gfx942")
    assert (other["architecture"], other["cases"][0]["blocks"]) == ("gfx942", 4 * 10 * 4)
    assert accesses(other["cases"][0])[0]["unit"] == "lines"
    unknown = on("gfx1", status=2)
    assert unknown["cases"][0]["status"] == "skipped"
    assert "kernel" not in unknown["caveats"]
    assert on("gfx1", "--arch", "xe")["architecture"] == "xe"


@pytest.mark.parametrize(
    ("asked", "options", "message"),
    [
        (custom(index="thred"), [], "index: unknown name 'thred'"),
        (custom(index="100 - step"), [], "index: negative index"),
        (custom(team_width=48), [], "team_width: "),
        (custom(), ["--save-arrays", "saved"], "one case of a kernel"),
        (custom(), ["--steps", 4], "--steps goes only with --index"),
        (custom(), ["--filter", "nothing"], "no case matches"),
        ({"pattern": "empty"}, [], "only `kernel` and `custom` are explained"),
        (kernel("stride"), ["--banks", 16], "only with --index or `custom`"),
        (kernel("stride"), ["--arch", "xe"], "for NVIDIA's GPUs"),
    ],
)
def test_what_cannot_be_explained_is_refused(project, asked, options, message):
    project.describe(asked)
    done = project.call("explain", "e.yaml", *options, status=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_another_pattern_is_named_and_keeps_the_status_from_0(project):
    project.describe(custom(), {"pattern": "empty"})
    assert "cannot judge e1, whose pattern is `empty`" in project.call("explain", "e.yaml", status=3).stderr
    project.call("explain", "e.yaml", "--filter", "e0")


@pytest.mark.parametrize("arch", ["sm90", "gfx950", "cpu"])
def test_report_draws_custom_cases(project, arch):
    project.describe(custom(index="thread * 32 + 1", space=["global", "shared"], teams=1, steps=1))
    explained = explain(project, "e.yaml", "--arch", arch)
    project.write("explained.json", json.dumps(explained))
    page = project.call("report", "explained.json", "--out", "-").stdout
    assert page.count('<svg class="warp"') == 2
    assert "thread * 32 + 1" in page
    for case in explained["cases"]:
        assert case["lines"][0]["cause"] in page
