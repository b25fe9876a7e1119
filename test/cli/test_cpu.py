"""What only a CPU has: pinned threads, huge pages, NUMA nodes, and its own questions."""

import json
import os
from pathlib import Path

import pytest

QUICK = ["--set", "measure.max_time=1ms", "--set", "measure.min_samples=1", "--set", "measure.rounds=1"]
THP = Path("/sys/kernel/mm/transparent_hugepage/enabled")
CPUS = sorted(os.sched_getaffinity(0))


def run(kapbench, tmp_path, *experiments, env=None):
    (tmp_path / "e.yaml").write_text(json.dumps({"experiments": experiments}))
    done = kapbench("run", "e.yaml", "--backend", "openmp", "--out", "r.json", "--force", *QUICK, env=env)
    result = json.loads((tmp_path / "r.json").read_text())
    return result["context"]["devices"][0], result["cases"], done.stdout


def test_the_shipped_questions_all_run(kapbench):
    result = json.loads(kapbench("run", "cpu", "--backend", "openmp", "--out", "-", *QUICK).stdout)
    measured = {case["experiment"] for case in result["cases"] if case["status"] == "ok"}
    assert measured == {"prefetch", "false-sharing", "non-temporal", "huge-pages", "structs", "levels"}


@pytest.mark.parametrize("threads", sorted({1, len(CPUS)}))
def test_each_thread_is_pinned_to_a_cpu_of_its_own(kapbench, tmp_path, threads):
    device, _, _ = run(kapbench, tmp_path, {"pattern": "empty"}, env={"OMP_NUM_THREADS": str(threads)})
    places = {int(place.strip("{}")) for place in device["thread_binding"].split(",")}
    assert len(places) == threads
    assert places <= set(CPUS)


@pytest.mark.skipif(not THP.exists() or "[never]" in THP.read_text(), reason="there are no huge pages")
def test_the_pages_that_a_case_got_are_recorded(kapbench, tmp_path):
    asked = {"pattern": "lookups", "params": {"pages": ["huge", "small", "default"], "size": "40 MiB"}}
    _, (huge, small, usual), _ = run(kapbench, tmp_path, asked)
    assert small["huge_page_share"] == 0
    if huge["status"] == "skipped":
        pytest.skip(huge["reason"])
    assert min(huge["huge_page_share"], usual["huge_page_share"]) >= 0.5


@pytest.mark.skipif(CPUS[:2] != [0, 1], reason="it needs CPUs 0 and 1")
def test_each_numa_node_has_its_ceiling(kapbench, tmp_path):
    two_nodes = {
        "HWLOC_SYNTHETIC": "pack:2 numa:1 l2:1 l1:1 pu:1",
        "HWLOC_THISSYSTEM": "1",
        "OMP_NUM_THREADS": "2",
    }
    asked = {"pattern": "ceiling", "params": {"cores": "node", "node": [1, 2]}}
    device, (_, there, absent), printed = run(kapbench, tmp_path, {"pattern": "stream"}, asked, env=two_nodes)
    assert (there["status"], there["teams"]) == ("ok", 1)
    assert absent["reason"] == "no thread is bound to NUMA node 2"
    assert [(each["node"], each["cores"]) for each in device["ceilings"] if "node" in each] == [
        (0, 1),
        (1, 1),
    ]
    assert "NUMA node" in printed


def test_claims_about_what_a_cpu_decides_itself_do_not_apply(kapbench, tmp_path):
    asked = {
        "pattern": "shared_reads",
        "params": {"in_flight": [1, 8]},
        "claims": [{"says": "it pays", "faster": {"in_flight": 8}, "than": {"in_flight": 1}}],
    }
    assert "decides by itself how many loads" in " ".join(run(kapbench, tmp_path, asked)[2].split())
