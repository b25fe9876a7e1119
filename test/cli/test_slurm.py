"""The job scripts, as they are shipped, under a real Slurm."""

import json
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from ranks import OPEN_MPI, ranks_by_case, signal_after_a_case, sweep
from slurm_cluster import DAEMONS, Cluster, private_cluster, wait_until

pytestmark = [
    pytest.mark.skipif(os.geteuid() != 0, reason="only root can start slurmd"),
    pytest.mark.skipif(
        not (
            shutil.which("sbatch")
            and all((DAEMONS / name).exists() for name in ("munged", "slurmctld", "slurmd"))
        ),
        reason="Slurm is not installed; scripts/test-slurm installs it",
    ),
]

FOLDER = "my results"

SWEEP = """
measure: {rounds: 1}
experiments:
  - name: sweep
    pattern: sector_chunks
    params: {layout: [coalesced, chunked], teams: 1, steps: STEPS}
    claims: [{says: Chunks are faster, faster: {layout: chunked}, than: {layout: coalesced}}]
"""


@pytest.fixture(scope="module")
def cluster(program: Path) -> Iterator[Cluster]:
    with private_cluster() as started:
        started.environment["KAPBENCH"] = str(program)
        # The node claims four CPUs, whatever this machine has.
        started.environment["OMP_NUM_THREADS"] = "1"
        yield started


class User:
    """Submits from a folder of its own."""

    def __init__(self, cluster: Cluster, scripts: Path, home: Path) -> None:
        self.cluster, self.scripts, self.home = cluster, scripts, home
        self.folder = home / FOLDER

    def write_sweep(self, cases: int) -> None:
        (self.home / "sweep.yaml").write_text(SWEEP.replace("STEPS", str(list(range(1, cases // 2 + 1)))))

    def submit(self, script: str, *options: str, words: tuple = (), **variables: str) -> str:
        command = ["sbatch", "--parsable", *options, self.scripts / script, FOLDER, "sweep.yaml", *words]
        return self.cluster.call(*command, cwd=self.home, **variables).strip()

    def merge(self) -> str:
        command = ["sbatch", "--parsable", self.scripts / "merge.sbatch", FOLDER]
        return self.cluster.call(*command, cwd=self.home).strip()

    def submit_array(self, shards: str) -> list[str]:
        command = [self.scripts / "submit-array", "--partition=test", shards, FOLDER, "sweep.yaml"]
        return self.cluster.call(*command, cwd=self.home).split()[1::2]

    def log(self, job: str) -> str:
        path = self.home / f"slurm-{job}.out"
        return path.read_text() if path.exists() else ""

    def wait_for_cases(self, count: int, name: str = "result.json") -> None:
        journal = self.folder / f"{name}.journal"

        def saved() -> int:
            return journal.read_text().count('"samples_seconds"') if journal.exists() else 0

        wait_until(lambda: saved() >= count, f"{count} cases are in {journal}")

    def outcome(self, job: str) -> tuple[str, str]:
        self.cluster.drain()
        fields = self.cluster.job(job)
        return fields["JobState"], fields["ExitCode"]

    def result(self) -> dict:
        return json.loads((self.folder / "result.json").read_text())

    def assert_whole(self, cases: int) -> None:
        result = self.result()
        assert not result["partial"]
        assert (
            len({(case["device"], case["name"]) for case in result["cases"]}) == len(result["cases"]) == cases
        )
        assert {case["status"] for case in result["cases"]} == {"ok"}
        assert len(result["claims"]) == cases // 2
        assert "Chunks are faster" in (self.folder / "report.html").read_text()


@pytest.fixture
def user(cluster: Cluster, program: Path, tmp_path: Path) -> Iterator[User]:
    yield User(cluster, program.parent / "share" / "kapbench" / "slurm", tmp_path)
    cluster.cancel_all()
    for log in sorted(tmp_path.glob("slurm-*.out")):
        print(f"--- {log.name}\n{log.read_text()[-3000:]}")


def test_one_job_measures_and_draws(user: User) -> None:
    user.write_sweep(4)
    job = user.submit("job.sbatch")
    assert user.outcome(job) == ("COMPLETED", "0:0")
    user.assert_whole(4)
    assert user.result()["context"]["devices"][0]["job"] == job


def test_bad_input_fails_the_job_with_its_cause(user: User) -> None:
    (user.home / "sweep.yaml").write_text("experiments: [{name: sweep, pattern: emty}]\n")
    job = user.submit("job.sbatch")
    assert user.outcome(job) == ("FAILED", "2:0")
    assert "did you mean 'empty'" in user.log(job)


def test_the_merge_waits_for_a_requeued_shard(user: User) -> None:
    user.write_sweep(40)
    array, merge = user.submit_array("2")
    user.wait_for_cases(1, "parts/shard-0.json")
    user.cluster.call("scancel", "--signal=USR1", f"{array}_0")
    assert user.outcome(merge) == ("COMPLETED", "0:0")
    assert [user.cluster.job(f"{array}_{task}")["Restarts"] for task in (0, 1)] == ["1", "0"]
    user.assert_whole(40)


def test_a_lost_shard_is_named_and_then_made_up(user: User) -> None:
    user.write_sweep(4)
    user.cluster.call("scontrol", "update", "PartitionName=test", "State=DOWN")
    array, merge = user.submit_array("2%1")
    user.cluster.call("scancel", f"{array}_1")
    user.cluster.call("scontrol", "update", "PartitionName=test", "State=UP")
    assert user.outcome(merge) == ("FAILED", "3:0")
    assert user.result()["missing"][0]["shards"] == [1]
    before = [case["samples_seconds"] for case in user.result()["cases"]]

    _, merge = user.submit_array("2")
    assert user.outcome(merge) == ("COMPLETED", "0:0")
    user.assert_whole(4)
    after = [case["samples_seconds"] for case in user.result()["cases"]]
    assert len(before) == 2 and all(samples in after for samples in before)


def test_a_task_submitted_again_is_the_same_shard(user: User) -> None:
    user.write_sweep(6)
    user.submit("job.sbatch", "--array=1-3")
    user.cluster.drain()
    part = user.folder / "parts" / "shard-3.json"
    before = json.loads(part.read_text())
    part.unlink()
    assert user.outcome(user.submit("job.sbatch", "--array=3")) == ("COMPLETED", "0:0")
    after = json.loads(part.read_text())
    assert after["shard"] == before["shard"]
    assert [case["name"] for case in after["cases"]] == [case["name"] for case in before["cases"]]
    assert len(after["cases"]) == 2
    assert user.outcome(user.submit("job.sbatch", "--array=4")) == ("FAILED", "2:0")
    assert user.outcome(user.merge()) == ("COMPLETED", "0:0")
    user.assert_whole(6)


def test_a_lone_task_in_a_new_folder_needs_its_shard(user: User) -> None:
    user.write_sweep(4)
    job = user.submit("job.sbatch", "--array=1")
    assert user.outcome(job) == ("FAILED", "2:0")
    assert "--shard I/N" in user.log(f"{job}_1")
    assert not list(user.folder.glob("parts/*.json"))
    job = user.submit("job.sbatch", "--array=1", words=("--shard", "1/2"))
    assert user.outcome(job) == ("COMPLETED", "0:0")
    assert len(json.loads((user.folder / "parts" / "shard-1.json").read_text())["cases"]) == 2


def test_the_merge_does_not_republish_earlier_parts(user: User) -> None:
    user.write_sweep(2)
    assert user.outcome(user.submit_array("1")[1]) == ("COMPLETED", "0:0")
    user.assert_whole(2)
    with pytest.raises(AssertionError, match="another array"):
        user.submit_array("2")
    (user.folder / "result.json").unlink()

    user.cluster.call("scontrol", "update", "PartitionName=test", "State=DOWN")
    array, merge = user.submit_array("1")
    user.cluster.call("scancel", array)
    user.cluster.call("scontrol", "update", "PartitionName=test", "State=UP")
    assert user.outcome(merge) == ("FAILED", "2:0")

    user.submit("job.sbatch", "--array=0", KAPBENCH="/bin/false")
    user.cluster.drain()
    assert user.outcome(user.merge()) == ("FAILED", "2:0")

    user.write_sweep(4)
    _, merge = user.submit_array("1")
    assert user.outcome(merge) == ("FAILED", "2:0")
    assert "from an earlier job" in user.log(merge)
    assert not (user.folder / "result.json").exists()

    user.write_sweep(2)
    assert user.outcome(user.submit_array("1")[1]) == ("COMPLETED", "0:0")
    user.assert_whole(2)


def test_the_merge_takes_what_a_cancelled_task_has_measured(user: User) -> None:
    user.write_sweep(4000)
    array, merge = user.submit_array("1")
    user.wait_for_cases(2, "parts/shard-0.json")
    user.cluster.call("scancel", array)
    assert user.outcome(merge) == ("FAILED", "3:0")
    assert len(user.result()["cases"]) >= 2


def test_an_undecided_claim_does_not_requeue_the_job(user: User) -> None:
    user.write_sweep(2)
    job = user.submit("job.sbatch", words=("--profile", "--require-claims"))
    assert user.outcome(job) == ("FAILED", "3:0")
    assert user.cluster.job(job)["Restarts"] == "0"
    user.assert_whole(2)


def test_a_fleet_check_counts_its_ranks_without_slurm_ntasks(user: User) -> None:
    user.write_sweep(2)
    (user.home / "as-in-23.02").write_text("unset SLURM_NTASKS SLURM_NPROCS\n")
    job = user.submit("fleet.sbatch", "--ntasks-per-node=2", BASH_ENV=str(user.home / "as-in-23.02"))
    assert user.outcome(job) == ("COMPLETED", "0:0")
    user.assert_whole(4)


def test_a_fleet_check_has_a_file_for_each_rank(user: User) -> None:
    user.write_sweep(2)
    job = user.submit("fleet.sbatch", "--ntasks-per-node=3")
    assert user.outcome(job) == ("COMPLETED", "0:0")
    assert len(list(user.folder.glob("parts/*.json"))) == 3
    assert sorted(device["rank"] for device in user.result()["context"]["devices"]) == [0, 1, 2]
    user.assert_whole(6)
    assert [len(fleet["devices"]) for fleet in user.result()["fleets"]] == [3]

    again = user.submit("fleet.sbatch")
    assert user.outcome(again) == ("FAILED", "2:0")
    assert "earlier check" in user.log(again)


def test_a_fleet_check_outlives_a_dead_rank(user: User, program: Path) -> None:
    user.write_sweep(2)
    faulty = user.home / "dies-as-rank-1"
    faulty.write_text(f'#!/bin/sh\n[ "$SLURM_PROCID" != 1 ] || exit 1\nexec "{program}" "$@"\n')
    faulty.chmod(0o755)
    job = user.submit("fleet.sbatch", "--ntasks-per-node=2", KAPBENCH=str(faulty))
    assert user.outcome(job) == ("FAILED", "1:0")
    assert "Rank 1 left no result" in user.log(job)
    user.assert_whole(2)


@pytest.mark.parametrize(
    ("options", "variables"),
    [(["--no-requeue"], {}), ([], {"KAPBENCH_MAX_REQUEUES": "0"})],
    ids=["flag", "limit"],
)
def test_without_a_requeue_the_partial_result_is_drawn(user: User, options: list, variables: dict) -> None:
    user.write_sweep(4000)
    job = user.submit("job.sbatch", *options, **variables)
    user.wait_for_cases(2)
    user.cluster.call("scancel", "--signal=USR1", job)
    assert user.outcome(job) == ("FAILED", "3:0")
    assert user.result()["partial"] and (user.folder / "report.html").exists()


def test_a_job_goes_on_after_its_time_limit_but_not_after_a_cancel(user: User) -> None:
    user.write_sweep(4000)
    job = user.submit("job.sbatch")
    user.wait_for_cases(2)
    # Slurm looks at limits every 30 s, and at its next look this job is within a minute of its end.
    user.cluster.call("scontrol", "update", f"JobId={job}", "TimeLimit=1")
    wait_until(lambda: user.cluster.job(job)["Restarts"] != "0", "the job is requeued")
    first = user.result()
    assert first["partial"]

    user.cluster.call("scontrol", "update", f"JobId={job}", "TimeLimit=30")
    user.wait_for_cases(len(first["cases"]) + 4)
    user.cluster.call("scancel", job)
    assert user.outcome(job)[0] == "CANCELLED"
    samples = {case["name"]: case["samples_seconds"] for case in user.result()["cases"]}
    assert len(samples) == len(user.result()["cases"]) > len(first["cases"])
    assert all(samples[case["name"]] == case["samples_seconds"] for case in first["cases"])


def test_ranks_in_step_survive_the_loss_of_one(cluster: Cluster, program: Path, tmp_path: Path) -> None:
    if (
        "pmix" not in cluster.call("srun", "--mpi=list")
        or not program.with_name("share").joinpath("kapbench/kapbench-mpi.so").exists()
    ):
        pytest.skip("it needs MPI, and Slurm's plug-in for PMIx")
    (tmp_path / "e.yaml").write_text(sweep(40))
    command = ["srun", "--mpi=pmix", "-n3", program, "run", "e.yaml", "--in-step", "--out", "r.json"]
    environment = cluster.environment | OPEN_MPI
    with subprocess.Popen(
        [*command, "--timeout", "3s"],
        cwd=tmp_path,
        env=environment,
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        text=True,
    ) as job:
        signal_after_a_case(tmp_path, 2, 0, signal.SIGKILL)
        printed = job.communicate(timeout=120)[1]
    assert job.returncode != 0
    assert "rank 2 does not answer" in printed or "task 2: Killed" in printed
    cluster.drain()
    cluster.call(*command, "--resume", cwd=tmp_path, **OPEN_MPI)
    assert list(ranks_by_case(json.loads((tmp_path / "r.json").read_text())).values()) == [[0, 1, 2]] * 40


def test_the_health_check_drains_a_node_far_below_its_baseline(
    cluster: Cluster, program: Path, source: Path, tmp_path: Path
) -> None:
    baseline = json.loads(cluster.call(program, "run", "health", "--out", "-"))
    read = baseline["cases"][0]
    read["read_bytes"] *= 100
    (tmp_path / "base.json").write_text(json.dumps(baseline))
    variables = {"KAPBENCH_BASELINE": "base.json", "KAPBENCH_LOGS": "logs", "KAPBENCH_SETTINGS": "none"}
    done = subprocess.run(
        [source / "scripts/slurm/health-check"],
        cwd=tmp_path,
        env=cluster.environment | variables,
        check=False,
    )
    node, state, reason = cluster.call("sinfo", "--noheader", "--format=%N|%T|%E").split("|")
    if state == "drained":
        cluster.call("scontrol", "update", f"NodeName={node}", "State=RESUME")
    log = (tmp_path / "logs/health.log").read_text()
    # Beside other processes it cannot tell, and must leave the node alone.
    assert (done.returncode, state) == ((3, "idle") if "other processes took" in log else (1, "drained")), log
    assert state == "idle" or reason.startswith(f"kapbench: {read['name']}:")
