"""`compare` on two explanations."""

import copy
import json
import subprocess
from xml.etree import ElementTree

import pytest
from own_kernels import Project, needs_nvcc

pytestmark = needs_nvcc

# Eight blocks leave a thread 32 registers.
SMOOTH = """\
__global__ void __launch_bounds__(256, BLOCKS) smooth(float* out, const float* in) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  float r[64], sum = 0;
#pragma unroll
  for (int i = 0; i < 64; ++i) r[i] = in[t] * i;
#pragma unroll 1
  for (int step = 0; step < 8; ++step) {
#pragma unroll
    for (int i = 0; i < 64; ++i) r[i] += r[(i + 1) % 64] * r[(i + 7) % 64];
  }
#pragma unroll
  for (int i = 0; i < 64; ++i) sum += r[i];
  out[t] = sum;
}
"""


@pytest.fixture(scope="module")
def project(program, tmp_path_factory):
    return Project(program, tmp_path_factory)


def explain(project, source, status=0):
    project.write("k.cu", source)
    project.describe(
        {"params": {"file": "k.cu", "grid": 256, "block": 256}, "arrays": {"in": 65536, "out": 65536}}
    )
    return json.loads(project.call("explain", "e.yaml", "--json", status=status).stdout)


@pytest.fixture(scope="module")
def base(project):
    return explain(project, SMOOTH.replace("BLOCKS", "1"))


def compare(project, base, new, *options, status):
    project.write("base.json", json.dumps(base))
    project.write("new.json", json.dumps(new))
    return project.call("compare", "base.json", "new.json", *options, status=status)


def case_of(project, base, new, *options, status):
    printed = json.loads(compare(project, base, new, "--json", *options, status=status).stdout)
    assert (printed["regression"], printed["inconclusive"]) == (status == 1, status == 3)
    return printed["cases"][-1]


def edited(explanation, time=1, **changes):
    """A counter or resource is added to. Any other key of the case is replaced, or with None removed."""
    new = copy.deepcopy(explanation)
    case = new["cases"][-1]
    case["predicted_seconds"] *= time
    for key, value in changes.items():
        if value is None:
            del case[key]
        elif part := next((case[part] for part in ("counters", "resources") if key in case[part]), None):
            part[key] += value
        else:
            case[key] = value
    return new


def with_second_case(explanation, **changes):
    return explanation | {
        "cases": explanation["cases"] + edited(explanation, name="e1", experiment="e1", **changes)["cases"]
    }


def test_a_launch_bound_that_spills_fails_and_its_removal_passes(project, base):
    bounded = explain(project, SMOOTH.replace("BLOCKS", "8"))
    assert "spill_bytes" in case_of(project, base, bounded, status=1)["failing"]
    printed = compare(project, base, bounded, status=1).stdout
    assert all(words in printed for words in ("spills", "registers", "Regression"))
    compare(project, bounded, base, status=0)


def test_a_finding_is_new_unless_it_has_only_moved(project):
    sound = """\
__global__ void k(float* out, const float* in) {
  out[blockIdx.x * 256 + threadIdx.x] = in[threadIdx.x];
}
"""
    faulty = sound.replace("in[threadIdx.x]", "in[threadIdx.x + 65536]")
    before, broken = explain(project, sound), explain(project, faulty, status=1)
    case = case_of(project, before, broken, status=1)
    assert [(each["kind"], each["line"]) for each in case["new_findings"]] == [("out_of_bounds", 2)]
    moved = explain(project, "// A comment.\n\n" + faulty.replace("  out", "\tout"), status=1)
    assert case_of(project, broken, moved, status=0)["new_findings"] == []
    [finding] = moved["cases"][0]["findings"]
    for findings in (
        [finding, finding],
        [finding | {"kind": "race"}],
        [finding | {"text": "out[0] = in[-1];"}],
    ):
        assert len(case_of(project, broken, edited(moved, findings=findings), status=1)["new_findings"]) == 1


@pytest.mark.parametrize(
    ("changes", "verdict", "status"),
    [
        ({}, "same", 0),
        ({"time": 1.04}, "same", 0),
        ({"time": 1.06}, "slower", 1),
        ({"time": 0.9}, "faster", 0),
        ({"time": 1.06, "uncertainty": 0.05}, "undecided", 3),
        ({"registers": 1}, "same", 0),
        ({"read_wavefronts": 8}, "same", 0),
        ({"read_wavefronts": 1e5}, "costlier", 1),
        ({"read_wavefronts": 1e5, "time": 0.9}, "faster", 0),
        ({"write_sectors": 1e5}, "costlier", 1),
        ({"memory_read_bytes": 1e6}, "costlier", 1),
        ({"spill_store_bytes": 4}, "costlier", 1),
        ({"local_bytes": 4}, "costlier", 1),
        ({"status": "failed", "reason": "no such type"}, "newly_failing", 1),
        ({"status": "skipped", "reason": "no room"}, "undecided", 3),
        ({"unjudged": ["its `expect`"]}, "undecided", 3),
        ({"unjudged": ["its `expect`"], "time": 2}, "slower", 1),
        ({"predicted_seconds": None, "read_sectors": 1e5}, "undecided", 3),
        ({"name": "e0/n:2", "time": 2}, "slower", 1),
    ],
    ids=str,
)
def test_what_fails_the_gate(project, base, changes, verdict, status):
    assert case_of(project, base, edited(base, **changes), status=status)["verdict"] == verdict


def test_another_problem_is_undecided_unless_it_wastes_more(project, base):
    params = base["cases"][0]["params"]
    sized = edited(base, params=params | {"n": 1024})
    for changes in ({"params": params | {"n": 256}}, {"array_bytes": {"in": 1024}}):
        smaller = edited(sized, time=0.5, **changes)
        assert case_of(project, sized, smaller, status=3)["verdict"] == "undecided"
        next(line for line in smaller["cases"][0]["lines"] if line["accesses"])["accesses"][0][
            "transactions"
        ] *= 8
        assert case_of(project, sized, smaller, status=1)["verdict"] == "costlier"
    relaunched = edited(base, time=0.5, params=params | {"block": "128"})
    assert case_of(project, base, relaunched, status=0)["verdict"] == "faster"


def test_a_kernel_that_has_lost_its_stores_is_not_just_faster(project, base):
    assert "no longer writes out" in compare(project, base, edited(base, time=0.5, lines=[]), status=3).stdout


def test_a_register_is_shown_and_the_threshold_can_be_set(project, base):
    assert "registers" in compare(project, base, edited(base, registers=1), status=0).stdout
    assert "registers" not in compare(project, base, edited(base, registers=1), "--brief", status=0).stdout
    compare(project, base, edited(base, time=1.06), "--threshold", "10%", status=0)


def test_a_lost_case_is_undecided_and_an_added_one_must_be_sound(project, base):
    both = with_second_case(base)
    assert case_of(project, both, base, status=3)["new"] is None
    compare(project, both, base, "--filter", "e0", status=0)
    assert case_of(project, base, both, status=0)["verdict"] == "added"
    failing = with_second_case(base, status="failed", reason="no such type")
    compare(project, base, failing, status=1)
    compare(project, failing, failing, status=3)


def test_the_first_releases_explanation_opens_with_what_it_lacks(project, base):
    old = edited(base, advice=None, occupancy=None, unjudged=None, verified=None, copies=None)
    del old["model_version"], old["geometry"]["warp_size"]
    printed = " ".join(compare(project, old, edited(base, time=2), status=3).stdout.split())
    assert "'base.json' is from an earlier kapbench" in printed
    assert "'base.json' does not say what was left unjudged" in printed
    compare(project, old, edited(base, spill_store_bytes=4), status=1)
    compare(project, old, old, status=0)


def test_other_figures_of_the_device_blame_no_kernel(project, base):
    new = edited(base, time=2) | {"device": base["device"] | {"memory_read_rate": 1e12}}
    assert "different figures" in compare(project, base, new, status=3).stdout


def test_what_cannot_be_compared_is_refused(project, base, source):
    result = json.loads((source / "test/results/format-1-kernel.json").read_text())
    for new, message in [
        (result, "compare two of one kind"),
        (base | {"device": {"name": "Other"}}, "the same --device"),
        (base | {"architecture": "sm80"}, "the same --arch"),
        (base | {"geometry": base["geometry"] | {"banks": 16}}, "geometry"),
        (base | {"explanation_version": 2}, "upgrade kapbench"),
        (base | {"cases": []}, "no case in common"),
        (base | {"cases": base["cases"] * 2}, "twice"),
        (edited(base, findings=None), "damaged"),
        (edited(base, time=-1), "damaged"),
    ]:
        assert message in compare(project, base, new, status=2).stderr
    assert "two of one kind" in compare(project, result, base, status=2).stderr
    assert "--health" in compare(project, base, base, "--health", status=2).stderr
    assert "NEW is required" in project.call("compare", "base.json", status=2).stderr
    assert "not its folder" in project.call("compare", ".", "new.json", status=2).stderr


def test_markdown_and_junit_keep_text_as_text(project, base):
    new = edited(base, status="failed", reason="<b>*x*\x1b")
    printed = compare(project, base, new, "--format", "markdown", "--junit", "j.xml", status=1).stdout
    assert r"\<b\>\*x\*" in printed
    assert "\x1b" not in printed
    assert "<b>*x*" in ElementTree.parse(project.folder / "j.xml").findtext(".//failure")


def test_either_side_may_be_a_pipe_with_its_keys_in_any_order(project, base):
    project.write("base.json", json.dumps(base))
    for sides in (["base.json", "/dev/stdin"], ["/dev/stdin", "base.json"]):
        piped = json.dumps(base, sort_keys=True).encode()
        subprocess.run([project.program, "compare", *sides], cwd=project.folder, input=piped, check=True)
