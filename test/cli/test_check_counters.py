"""scripts/check-counters, with stand-ins for nvcc and ncu."""

import os
import subprocess
import sys

import pytest

METRIC = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"
HEADER = "space\taccess\telement_bytes\tindex\twhen"


@pytest.fixture
def check(source, tmp_path):
    """Runs the script on one row, for which ncu reports `counted`."""

    def run(index, counted, *options):
        report = (
            f'==PROF== Connected\n"ID","CC","Metric Name","Metric Value"\n"0","9.0","{METRIC}","{counted}"'
        )
        for name, body in {"nvcc": "true", "ncu": f"echo '{report}'"}.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        table = f"\ufeff{HEADER}\r\nglobal\tread\t4\t{index}\tthread < 16\r\n"
        (tmp_path / "rows.tsv").write_text(table, encoding="utf-8")
        return subprocess.run(
            [sys.executable, source / "scripts/check-counters", "rows.tsv", *options],
            cwd=tmp_path,
            env=os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"},
            capture_output=True,
            text=True,
            check=False,
        )

    return run


def test_a_difference_is_named_and_fails(check, program):
    assert check("thread * 2", 4, "--kapbench", program).returncode == 0
    done = check("thread * 2", 5, "--kapbench", program)
    assert done.returncode == 1
    assert "thread * 2 when thread < 16: predicted 4, counted 5" in done.stdout


def test_counts_are_recorded_once(check, tmp_path):
    assert check("thread", 2, "--out", "out.tsv").returncode == 0
    assert check("thread", 3, "--out", "out.tsv").returncode == 2
    assert (
        tmp_path / "out.tsv"
    ).read_text() == f"{HEADER}\ttransactions\nglobal\tread\t4\tthread\tthread < 16\t2\n"


def test_a_bad_row_or_reading_is_an_error(check):
    assert "rows.tsv:2: an expression may hold only" in check("step", 2, "--out", "out.tsv").stderr
    assert "ncu gave n/a" in check("thread", "n/a", "--out", "out.tsv").stderr
