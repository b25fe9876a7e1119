"""Where results go: the state folder, streams, and files that must not be replaced."""

import fcntl
import json
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
from conftest import Kapbench

QUICK = """\
measure: {max_time: 10 ms}
experiments:
  - {name: quick, pattern: empty, params: {teams: [1, 2]}}
"""

ENDLESS = """\
measure: {max_time: 10 ms}
experiments:
  - {name: before, pattern: empty}
  - {name: endless, pattern: empty, measure: {min_samples: 100000, max_time: 1 h}, params: {teams: 2^20}}
"""

Start = Callable[..., subprocess.Popen]


@pytest.fixture(autouse=True)
def experiments(tmp_path: Path) -> None:
    (tmp_path / "quick.yaml").write_text(QUICK)
    (tmp_path / "endless.yaml").write_text(ENDLESS)


@pytest.fixture
def start(program: Path, tmp_path: Path) -> Iterator[Start]:
    with ExitStack() as stack:

        def run(*words: str, **options: object) -> subprocess.Popen:
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
            process = stack.enter_context(subprocess.Popen([program, *words], cwd=tmp_path, **options))
            stack.callback(process.kill)
            return process

        yield run


def wait_for(condition: Callable[[], object], run: subprocess.Popen) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert run.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)


def wait_for_a_case(state: Path, run: subprocess.Popen) -> None:
    wait_for(lambda: any("samples_seconds" in path.read_text() for path in state.glob("*.journal")), run)


def wait_until_saved(state: Path, run: subprocess.Popen) -> None:
    path = Path(next(line for line in run.stderr if str(state) in line).split()[-1])
    wait_for(path.exists, run)


def kept(state: Path) -> dict:
    (path,) = state.glob("*.json")
    return json.loads(path.read_text())


def test_each_run_is_kept_under_its_own_name(kapbench: Kapbench, state: Path) -> None:
    named = {kapbench("run", "quick.yaml").stderr.split()[-1] for _ in range(2)}
    assert len(named) == 2
    assert named == set(map(str, state.iterdir()))
    assert "quick" in kapbench("show", named.pop()).stdout


@pytest.mark.parametrize("options", [["--out", "out.json"], ["--out", "/dev/null"], ["--dry-run"]])
def test_some_runs_need_no_state_folder(kapbench: Kapbench, state: Path, options: list[str]) -> None:
    kapbench("run", "quick.yaml", *options)
    assert not state.exists()


@pytest.mark.parametrize("variable", ["", "relative"])
def test_the_state_folder_is_at_home_by_default(kapbench: Kapbench, tmp_path: Path, variable: str) -> None:
    kapbench("run", "quick.yaml", env={"XDG_STATE_HOME": variable, "HOME": str(tmp_path)})
    assert len(kept(tmp_path / ".local/state/kapbench")["cases"]) == 2


@pytest.mark.parametrize("variable", ["HOME", "XDG_STATE_HOME"])
def test_a_run_without_a_home_goes_on_and_says_so(kapbench: Kapbench, tmp_path: Path, variable: str) -> None:
    env = {"XDG_STATE_HOME": "", variable: str(tmp_path / "quick.yaml" / "home")}
    done = kapbench("run", "quick.yaml", "--out", "-", env=env)
    assert len(json.loads(done.stdout)["cases"]) == 2
    assert "not saved" in done.stderr.splitlines()[-1]


def test_the_last_line_resumes_the_run(kapbench: Kapbench, state: Path, tmp_path: Path) -> None:
    (tmp_path / "it's $mine.yaml").write_text(QUICK)
    options = ["--filter=-teams:(2|3)$", "--set", "teams=[1, 2, 4]", "--time-limit", "1ms"]
    command = kapbench("run", "it's $mine.yaml", *options, check=3).stderr.splitlines()[-1]
    assert kept(state)["partial"]
    kapbench(*shlex.split(command)[1:])
    assert [case["params"]["teams"] for case in kept(state)["cases"]] == [1, 4]


def test_resume_finds_the_last_run_of_the_same_command(kapbench: Kapbench, state: Path) -> None:
    kapbench("run", "quick.yaml", "--time-limit", "1ms", check=3)
    kapbench("run", "quick.yaml", "--resume", "--filter", "teams:1", check=2)
    kapbench("run", "quick.yaml", "--resume", env={"PMI_RANK": "1"}, check=2)
    kapbench("run", "./quick.yaml", "--resume")
    assert not kept(state)["partial"]


def test_resume_finds_the_journal_of_a_killed_run(kapbench: Kapbench, start: Start, state: Path) -> None:
    run = start("run", "endless.yaml")
    wait_for_a_case(state, run)
    run.kill()
    assert str(state) in run.communicate()[1]
    kapbench("run", "endless.yaml", "--resume", "--time-limit", "1ms", check=3)
    assert kept(state)["cases"] or kept(state)["unfinished"]


def test_a_hangup_stops_the_run(start: Start, state: Path) -> None:
    run = start("run", "endless.yaml", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    wait_for_a_case(state, run)
    run.send_signal(signal.SIGHUP)
    assert "Stopped by SIGHUP" in run.communicate(timeout=60)[1]
    assert run.returncode == 3
    assert kept(state)["partial"]


def test_an_ignored_hangup_stays_ignored(start: Start, state: Path) -> None:
    run = start("run", "endless.yaml", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    wait_for_a_case(state, run)
    run.send_signal(signal.SIGHUP)
    run.terminate()
    assert "Stopped by SIGTERM" in run.communicate(timeout=60)[1]


@pytest.mark.parametrize(("pipe", "options"), [("stdout", []), ("stderr", []), ("stdout", ["--out", "-"])])
def test_a_closed_pipe_stops_the_run(start: Start, state: Path, pipe: str, options: list[str]) -> None:
    run = start("run", "endless.yaml", *options)
    wait_for_a_case(state, run)
    getattr(run, pipe).close()
    assert run.wait(timeout=60) == 3
    assert "endless" in kept(state)["pending"]


def test_messages_do_not_reach_the_journal_if_standard_error_is_closed(start: Start, state: Path) -> None:
    run = start("run", "endless.yaml", preexec_fn=lambda: os.close(2))
    wait_for_a_case(state, run)
    assert os.readlink(f"/proc/{run.pid}/fd/2") == "/dev/null"


def test_a_fifo_gets_the_result_when_its_reader_comes(start: Start, state: Path, tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "fifo")
    run = start("run", "quick.yaml", "--out", "fifo")
    wait_until_saved(state, run)
    assert json.loads((tmp_path / "fifo").read_text())["cases"] == kept(state)["cases"]
    assert run.wait(timeout=60) == 0


@pytest.mark.parametrize("has_reader", [False, True], ids=["no reader", "a reader that does not read"])
@pytest.mark.parametrize("limit", [[], ["--time-limit", "3s"]], ids=["signal", "time limit"])
def test_a_blocked_fifo_obeys(
    start: Start, state: Path, tmp_path: Path, has_reader: bool, limit: list
) -> None:
    os.mkfifo(tmp_path / "fifo")
    with ExitStack() as stack:
        if has_reader:
            reader = stack.enter_context(open(tmp_path / "fifo", "r+b", buffering=0))
            fcntl.fcntl(reader, fcntl.F_SETPIPE_SZ, 4096)
        run = start(
            "run", "quick.yaml", "--profile", "--set", "teams=[1,2,3,4,5,6,7,8]", "--out", "fifo", *limit
        )
        if not limit:
            wait_until_saved(state, run)
            run.terminate()
        log = run.communicate(timeout=60)[1]
    assert run.returncode == (3 if kept(state)["partial"] else 4)
    assert "nothing is reading it" in log
    assert f"result is in {state}" in log


def test_blocked_messages_and_tables_obey_the_time_limit(start: Start, state: Path) -> None:
    ours, theirs = os.pipe()
    with open(ours, "rb"), open(theirs, "wb", buffering=0) as pipe:
        pipe.write(bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
        run = start("run", "endless.yaml", "--time-limit", "1s", stdout=pipe, stderr=pipe)
        assert run.wait(timeout=60) == 3
    assert kept(state)["partial"]


def test_a_dash_is_standard_output(kapbench: Kapbench, start: Start, state: Path, tmp_path: Path) -> None:
    with open(tmp_path / "result.json", "w") as file:
        assert start("run", "quick.yaml", "--out", "-", stdout=file).wait(timeout=60) == 0
    cases = json.loads((tmp_path / "result.json").read_text())["cases"]
    assert cases == kept(state)["cases"]
    assert len(json.loads(kapbench("merge", "result.json", "--out", "-").stdout)["cases"]) == 2
    assert kapbench("export", "result.json", "--out", "-").stdout.count("\n") == 3
    assert not list(tmp_path.glob("-*"))


@pytest.mark.parametrize("command", ["run", "merge", "export"])
def test_no_command_writes_over_its_input(
    kapbench: Kapbench, start: Start, tmp_path: Path, command: str
) -> None:
    kapbench("run", "quick.yaml", "--out", "c.json")
    before = (tmp_path / "c.json").read_bytes()
    (tmp_path / "soft").symlink_to("c.json")
    os.link(tmp_path / "c.json", tmp_path / "hard")
    for name in ("c.json", f"../{tmp_path.name}/./c.json", "soft", "hard"):
        assert "destroy the input" in kapbench(command, "c.json", "--out", name, "--force", check=2).stderr
    with open(tmp_path / "c.json", "a") as file:
        assert start(command, "c.json", "--out", "-", stdout=file).wait(timeout=60) == 2
    assert (tmp_path / "c.json").read_bytes() == before

    (tmp_path / "other").write_text("mine")
    assert "--force" in kapbench(command, "c.json", "--out", "other", check=2).stderr
    assert (tmp_path / "other").read_text() == "mine"
    kapbench(command, "c.json", "--out", "other", "--force")
    assert "quick" in (tmp_path / "other").read_text()


def test_a_run_does_not_write_over_its_experiments(kapbench: Kapbench, tmp_path: Path) -> None:
    (tmp_path / "out.journal").write_text(QUICK)
    for source, out in (("quick.yaml", "quick.yaml"), ("out.journal", "out")):
        kapbench("run", source, "--out", out, "--force", check=2)
        assert (tmp_path / source).read_text() == QUICK


def test_a_result_may_be_added_to_in_place(kapbench: Kapbench, tmp_path: Path) -> None:
    kapbench("run", "quick.yaml", "--out", "c.json", "--time-limit", "1ms", check=3)
    kapbench("run", "c.json", "--out", "c.json", "--resume")
    kapbench("merge", "c.json", "--out", "all.json")
    kapbench("merge", "all.json", "c.json", "--out", "all.json", check=2)
    kapbench("merge", "all.json", "c.json", "--out", "all.json", "--force")
    assert len(json.loads((tmp_path / "all.json").read_text())["cases"]) == 2
