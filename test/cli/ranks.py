"""Helpers for the tests of `run --in-step`."""

import json
import os
from pathlib import Path

from slurm_cluster import wait_until

OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
}


def sweep(cases, **measure):
    """With one round, each case is finished before the next begins."""
    params = {"teams": 1, "steps": list(range(100, 100 + cases))}
    experiment = {"name": "sweep", "pattern": "sector_chunks", "params": params}
    return json.dumps({"measure": {"max_time": "20 ms", "rounds": 1} | measure, "experiments": [experiment]})


def processes_of(folder, rank):
    """A rank that runs in this folder, and its worker."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            variables = (process / "environ").read_bytes().split(b"\0")
            is_ours = (process / "comm").read_text() == "kapbench\n" and (process / "cwd").samefile(folder)
            if is_ours and f"PMIX_RANK={rank}".encode() in variables:
                found[int(process.name)] = int((process / "stat").read_text().split()[3])
        except OSError:
            continue
    return sorted(found, key=lambda pid: found[pid] in found)


def signal_after_a_case(folder, rank, which, number):
    journal = folder / "r.json.journal"
    wait_until(lambda: journal.exists() and '{"case"' in journal.read_text(), "a case is finished")
    os.kill(processes_of(folder, rank)[which], number)


def ranks_by_case(result):
    ranks = {}
    for case in result["cases"]:
        ranks.setdefault(case["name"], []).append(result["context"]["devices"][case["device"]]["rank"])
    return ranks
