"""`kapbench report` on results that the program wrote, and the package as pip installs it."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXPERIMENTS = """
experiments:
  - name: ops
    question: Is reading <b>faster</b> than $copying$?
    pattern: stream
    params: {op: [read, copy], size: 64 KiB}
    measure: {max_time: 10 ms}
    claims:
      - {says: Reading is far faster, faster: {op: read}, than: {op: copy}, by: 1000}
"""


def run(*words, status=0, cwd=None, **environment):
    done = subprocess.run(
        list(map(str, words)), cwd=cwd, env=os.environ | environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


@pytest.fixture
def kapbench(package, tmp_path):
    program = Path(os.environ.get("KAPBENCH", package.parents[1] / "build" / "kapbench")).resolve()
    return lambda *words, **options: run(program, *words, cwd=tmp_path, **options)


@pytest.fixture
def result(tmp_path):
    return Path(
        shutil.copy(Path(__file__).parents[1] / "results" / "format-1.json", tmp_path / "result.json")
    )


def test_draws_what_run_wrote(kapbench, browser, tmp_path):
    (tmp_path / "ops.yaml").write_text(EXPERIMENTS)
    kapbench("run", "ops.yaml", "--out", "ops.json")
    kapbench("report", "ops.json", "--out", "ops.html")
    browser.open(tmp_path / "ops.html")
    (answer,) = json.loads((tmp_path / "ops.json").read_bytes())["answers"]
    assert browser.each("#on-ops h2") == ["Is reading <b>faster</b> than $copying$?"]
    assert browser.each("#on-ops .answer") == [f"{answer['sentence']} ({answer['verdict']})"]
    assert browser.each("#on-ops .table td:first-child") == ["read", "copy"]
    assert browser.each("#on-ops img", "e.naturalWidth > 0")[0]


def test_draws_the_outlier_that_merge_found(kapbench, browser, tmp_path):
    (tmp_path / "ops.yaml").write_text(EXPERIMENTS)
    kapbench("run", "ops.yaml", "--out", "ops.json")
    member = json.loads((tmp_path / "ops.json").read_bytes())
    for rank in range(12):
        member["context"]["devices"][0] |= {"host": f"node{rank}", "identifier": f"id{rank}", "rank": rank}
        seconds = 2e-3 if rank == 7 else 1e-3 + rank * 1e-6
        for case in member["cases"]:
            case |= {"samples_seconds": [seconds] * 9, "median_seconds": seconds, "marks": []}
            case["seconds_interval"] = [seconds, seconds]
        (tmp_path / f"rank{rank}.json").write_text(json.dumps(member))
    kapbench("merge", *tmp_path.glob("rank*.json"), "--out", "fleet.json")
    kapbench("report", "fleet.json")
    browser.open(tmp_path / "report.html")
    assert browser.each(".fleet h2") == ["1 of 12 devices is slow"]
    assert "node7" in browser.each(".outlier summary")[0]
    assert len(browser.each(".grid th[scope=col]")) == 1


def test_no_shell_or_option_parser_reads_a_value(kapbench, result, tmp_path):
    name = "-$(touch ran) `touch ran`; *"
    result.rename(tmp_path / name)
    # Python must not take a module from the user's folder, either.
    (tmp_path / "jinja2.py").write_text("open('ran', 'w')")
    options = [f"--out={name}.html", "--title=--help", "--force", "--charts", "a b", "--format", "SVG"]
    kapbench("report", *options, f"./{name}")
    assert "<h1>--help</h1>" in (tmp_path / f"{name}.html").read_text(encoding="utf-8")
    assert {path.suffix for path in (tmp_path / "a b").iterdir()} == {".svg"}
    assert not (tmp_path / "ran").exists()


def test_a_dash_is_standard_output(kapbench, result, tmp_path):
    assert kapbench("report", result, "--out", "-").stdout.startswith("<!doctype html>")
    assert os.listdir(tmp_path) == ["result.json"]


def test_passes_on_a_refusal(kapbench, result):
    result.write_bytes(result.read_bytes()[:-9])
    message = kapbench("report", "result.json", status=2).stderr
    assert message.startswith("result.json: error: the file is truncated")


def test_says_that_python_is_missing(kapbench, result, tmp_path):
    message = kapbench("report", result, status=2, KAPBENCH_PYTHON=str(tmp_path / "python9")).stderr
    assert "python9': No such file or directory" in message
    assert "KAPBENCH_PYTHON" in message


def test_says_that_a_library_is_missing(kapbench, result, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare")
    python = str(tmp_path / "bare/bin/python")
    message = kapbench("report", result, status=2, KAPBENCH_PYTHON=python, PYTHONPATH="").stderr
    assert "No module named 'jinja2'" in message
    assert "pip install matplotlib jinja2" in message
    assert "Traceback" not in message


def test_installs_with_pip_and_runs_outside_the_checkout(package, result, tmp_path):
    for module in ("pip", "setuptools", "wheel"):
        if not importlib.util.find_spec(module):
            pytest.skip(f"{module} is not installed")
    # pip builds inside the folder that it is given.
    source = shutil.copytree(package, tmp_path / "source")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", tmp_path / "site", source)
    shutil.rmtree(source)
    run(tmp_path / "site/bin/kapbench-report", result, cwd=tmp_path, PYTHONPATH=str(tmp_path / "site"))
    assert json.loads(result.read_bytes())["context"]["devices"][0]["label"] in (
        tmp_path / "report.html"
    ).read_text(encoding="utf-8")
