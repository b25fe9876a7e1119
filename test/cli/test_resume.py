"""`kapbench run` in a batch job: signals, kills, a full disk, shards and ranks."""

import json
import os
import resource
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import Kapbench

SWEEP = """\
measure: {max_time: 10 ms}
experiments:
  - {name: sweep, pattern: empty, params: {teams: {from: 1, to: 60}}}
"""

ENDLESS = """\
measure: {max_time: 10 ms}
experiments:
  - {name: before, pattern: empty}
  - {name: endless, pattern: empty, measure: {min_samples: 100000, max_time: 1 h}, params: {teams: 2^20}}
  - {name: after, pattern: empty}
"""

# One launch of it takes a CPU many minutes.
STUCK = """\
measure: {max_time: 10 ms}
experiments:
  - {name: before, pattern: empty}
  - {name: stuck, pattern: overlap, params: {size: 1 MiB, steps: 65536, requested: 2^50}}
"""


@pytest.fixture(autouse=True)
def experiments(tmp_path: Path) -> None:
    (tmp_path / "sweep.yaml").write_text(SWEEP)
    (tmp_path / "endless.yaml").write_text(ENDLESS)
    (tmp_path / "stuck.yaml").write_text(STUCK)


def read(path: Path) -> dict:
    return json.loads(path.read_text())


def saved(folder: Path) -> list[dict]:
    journal = folder / "out.json.journal"
    lines = journal.read_bytes().split(b"\n")[:-1] if journal.exists() else []
    return [record["case"] for record in map(json.loads, lines) if "case" in record]


def wait_for(condition: Callable[[], object], run: subprocess.Popen) -> None:
    while not condition():
        assert run.poll() is None, run.communicate()[1]
        time.sleep(0.002)


def worker_of(run: subprocess.Popen) -> int:
    def parent_of(status: Path) -> int | None:
        try:
            return int(status.read_text().rsplit(")", 1)[1].split()[1])
        except OSError:
            return None

    return next(
        int(stat.parent.name) for stat in Path("/proc").glob("[0-9]*/stat") if parent_of(stat) == run.pid
    )


def wait_for_work(run: subprocess.Popen, seconds: float) -> None:
    stat = Path(f"/proc/{worker_of(run)}/stat")

    def user_seconds() -> float:
        return int(stat.read_text().rsplit(")", 1)[1].split()[11]) / os.sysconf("SC_CLK_TCK")

    start = user_seconds()
    wait_for(lambda: user_seconds() > start + seconds, run)


@contextmanager
def after_first_case(program: Path, folder: Path, experiment: str) -> Iterator[subprocess.Popen]:
    command = [program, "run", experiment, "--out", "out.json"]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            wait_for(lambda: saved(folder), run)
            yield run
        finally:
            run.kill()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_a_signal_leaves_a_partial_result(program: Path, tmp_path: Path, number: signal.Signals) -> None:
    with after_first_case(program, tmp_path, "endless.yaml") as run:
        run.send_signal(number)
        log = run.communicate(timeout=60)[1]
    assert run.returncode == 3
    assert f"Stopped by {number.name}" in log
    result = read(tmp_path / "out.json")
    assert result["partial"]
    assert [case["name"] for case in result["cases"]] == ["before"]
    assert result["pending"] == ["endless", "after"]


def test_the_time_limit_ends_a_case_that_is_under_way(kapbench: Kapbench, tmp_path: Path) -> None:
    done = kapbench("run", "endless.yaml", "--out", "out.json", "--time-limit", "1s", check=3, timeout=60)
    assert "the time limit" in done.stderr
    assert "endless" in read(tmp_path / "out.json")["pending"]


def test_a_signal_does_not_wait_for_a_long_launch(program: Path, tmp_path: Path) -> None:
    with after_first_case(program, tmp_path, "stuck.yaml") as run:
        wait_for_work(run, 4)
        run.terminate()
        log = run.communicate(timeout=60)[1]
    assert run.returncode == 3
    assert "Stopped by SIGTERM" in log
    result = read(tmp_path / "out.json")
    assert [case["name"] for case in result["cases"]] == ["before"]
    assert result["pending"] == ["stuck"]
    assert not (tmp_path / "out.json.journal").exists()


def test_the_time_limit_does_not_wait_for_a_long_launch(kapbench: Kapbench, tmp_path: Path) -> None:
    done = kapbench("run", "stuck.yaml", "--out", "out.json", "--time-limit", "4s", check=3, timeout=60)
    assert "the time limit" in done.stderr
    assert "stuck" in read(tmp_path / "out.json")["pending"]


def test_a_kill_and_a_torn_write_lose_nothing(kapbench: Kapbench, program: Path, tmp_path: Path) -> None:
    with after_first_case(program, tmp_path, "sweep.yaml") as run:
        run.kill()
    before = saved(tmp_path)
    with open(tmp_path / "out.json.journal", "a") as journal:
        journal.write('{"case":{"name":"sweep/te')
    assert "--resume" in kapbench("run", "sweep.yaml", "--out", "out.json", check=2).stderr
    planned = kapbench("run", "sweep.yaml", "--out", "out.json", "--resume", "--dry-run").stdout
    assert planned.count("sweep/") == 60 - len(before)

    kapbench("run", "sweep.yaml", "--out", "out.json", "--resume")
    cases = read(tmp_path / "out.json")["cases"]
    assert [case["params"]["teams"] for case in cases] == list(range(1, 61))
    assert [case["samples_seconds"] for case in cases[: len(before)]] == [
        c["samples_seconds"] for c in before
    ]


def test_a_crash_costs_one_case(program: Path, tmp_path: Path) -> None:
    with after_first_case(program, tmp_path, "endless.yaml") as run:
        wait_for_work(run, 0.2)
        resource.prlimit(worker_of(run), resource.RLIMIT_CORE, (0, 0))
        os.kill(worker_of(run), signal.SIGSEGV)
        assert "endless failed: it crashed: Segmentation fault" in run.communicate(timeout=60)[1]
    assert run.returncode == 1
    assert [case["status"] for case in read(tmp_path / "out.json")["cases"]] == ["ok", "failed", "ok"]


def test_a_hang_costs_one_case(kapbench: Kapbench, tmp_path: Path) -> None:
    (tmp_path / "stuck.yaml").write_text(STUCK + "  - {name: after, pattern: empty}\n")
    kapbench("run", "stuck.yaml", "--out", "out.json", "--timeout", "3s", check=1, timeout=120)
    cases = read(tmp_path / "out.json")["cases"]
    assert [case["status"] for case in cases] == ["ok", "failed", "ok"]
    assert "hung" in cases[1]["reason"]


def test_a_killed_run_leaves_no_worker(program: Path, tmp_path: Path) -> None:
    with after_first_case(program, tmp_path, "stuck.yaml") as run:
        run.kill()
        # The worker has the same pipes, which close only once it is gone too.
        run.communicate(timeout=60)


def test_a_journal_reads_as_a_partial_result(kapbench: Kapbench, program: Path, tmp_path: Path) -> None:
    with after_first_case(program, tmp_path, "endless.yaml") as run:
        run.kill()
    assert "before" in kapbench("show", "out.json.journal").stdout
    kapbench("merge", "out.json.journal", "--out", "merged.json", check=False)
    merged = read(tmp_path / "merged.json")
    assert ([case["name"] for case in merged["cases"]], merged["pending"]) == (
        ["before"],
        ["endless", "after"],
    )


def test_a_stopped_run_shows_its_unfinished_cases(kapbench: Kapbench, tmp_path: Path) -> None:
    (tmp_path / "long.yaml").write_text(
        "measure: {max_time: 1 h, min_samples: 100000}\n"
        "experiments: [{name: long, pattern: empty, params: {teams: 2^20}}]"
    )
    done = kapbench("run", "long.yaml", "--out", "out.json", "--time-limit", "4s", check=3)
    assert "unfinished" in done.stdout
    assert "unfinished" in kapbench("show", "out.json").stdout
    assert read(tmp_path / "out.json")["cases"] == []


def test_a_forced_run_that_is_stopped_keeps_the_old_result(kapbench: Kapbench, tmp_path: Path) -> None:
    command = ["run", "sweep.yaml", "--profile", "--out", "out.json"]
    kapbench(*command, "--set", "teams=1")
    old = (tmp_path / "out.json").read_bytes()
    assert "stays as it was" in kapbench(*command, "--force", "--time-limit", "1ms", check=3).stderr
    assert (tmp_path / "out.json").read_bytes() == old
    kapbench(*command, "--resume")
    assert len(read(tmp_path / "out.json")["cases"]) == 60


@pytest.mark.parametrize(
    "variable",
    ["FORMAT=xml", "FILTER=none", "LIST_TESTS=true", "TIME_UNIT=eons", "OUT=stray.json", "DRY_RUN=true"],
)
def test_another_programs_variables_change_nothing(kapbench: Kapbench, tmp_path: Path, variable: str) -> None:
    name, value = f"BENCHMARK_{variable}".split("=")
    kapbench("run", "sweep.yaml", "--set", "teams=1", "--out", "out.json", env={name: value})
    result = read(tmp_path / "out.json")
    assert len(result["cases"][0]["samples_seconds"]) >= 9
    assert result["benchmarks"][0]["time_unit"] == "ns"
    assert not (tmp_path / "stray.json").exists()


def test_a_file_has_one_writer(kapbench: Kapbench, program: Path, tmp_path: Path) -> None:
    with after_first_case(program, tmp_path, "endless.yaml"):
        for flag in ["--resume", "--force"]:
            refusal = kapbench("run", "endless.yaml", "--out", "out.json", flag, check=2, timeout=60)
            assert "another run is writing" in refusal.stderr
        assert len(saved(tmp_path)) == 1


def test_a_result_is_replaced_only_on_request(kapbench: Kapbench, tmp_path: Path) -> None:
    command = ["run", "sweep.yaml", "--profile", "--out", "out.json"]
    kapbench(*command, "--resume")
    first = (tmp_path / "out.json").read_bytes()
    assert "--force" in kapbench(*command, check=2).stderr
    refusal = kapbench(*command, "--resume", "--set", "team_size=32", check=2).stderr
    assert "team_size of experiment 'sweep' was '256' and is now '32'" in refusal
    kapbench(*command, "--resume")
    assert (tmp_path / "out.json").read_bytes() == first
    kapbench(*command, "--force", "--set", "teams=1")
    assert len(read(tmp_path / "out.json")["cases"]) == 1


@pytest.mark.parametrize("share", [0.3, 0.99], ids=["in the journal", "in the result"])
def test_a_full_disk_loses_nothing(kapbench: Kapbench, program: Path, tmp_path: Path, share: float) -> None:
    command = ["run", "sweep.yaml", "--profile", "--out", "out.json"]
    kapbench(*command)
    old = (tmp_path / "out.json").read_bytes()
    room = int(share * len(old))
    full = subprocess.run(
        [program, *command, "--force"],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert full.returncode == 4, full.stderr
    assert "cannot write" in full.stderr
    assert (tmp_path / "out.json").read_bytes() == old
    before = saved(tmp_path)
    assert len(before) == 60 if share > 0.9 else 0 < len(before) < 60

    kapbench(*command, "--resume")
    cases = read(tmp_path / "out.json")["cases"]
    assert len(cases) == 60
    assert cases[0]["samples_seconds"] == before[0]["samples_seconds"]
    assert sorted(os.listdir(tmp_path)) == ["endless.yaml", "out.json", "stuck.yaml", "sweep.yaml"]


def test_the_tasks_of_an_array_share_the_cases_out(kapbench: Kapbench, tmp_path: Path) -> None:
    names = []
    for task in (1, 2, 3):
        array = {"ID": task, "MIN": 1, "MAX": 3, "COUNT": 3}
        env = {f"SLURM_ARRAY_TASK_{key}": str(value) for key, value in array.items()}
        kapbench("run", "sweep.yaml", "--profile", "--shard", "auto", "--out", "{shard}.json", env=env)
        result = read(tmp_path / f"{task - 1}.json")
        assert len(result["cases"]) == 20
        assert not result["pending"]
        names += [case["name"] for case in result["cases"]]
    assert len(set(names)) == 60


def test_a_shard_without_cases_leaves_a_result(kapbench: Kapbench, tmp_path: Path) -> None:
    kapbench("run", "sweep.yaml", "--shard", "99/100", "--out", "out.json")
    assert read(tmp_path / "out.json")["cases"] == []


def test_each_rank_names_itself_in_its_own_file(kapbench: Kapbench, tmp_path: Path) -> None:
    host = socket.gethostname()
    for rank in (0, 1):
        env = {"SLURM_JOB_ID": "77", "SLURM_PROCID": str(rank), "SLURM_LOCALID": str(rank)}
        kapbench("run", "sweep.yaml", "--profile", "--out", "{job}/{host}-{rank}.json", env=env)
        device = read(tmp_path / "77" / f"{host}-{rank}.json")["context"]["devices"][0]
        assert (device["host"], device["rank"], device["job"]) == (host, rank, "77")
