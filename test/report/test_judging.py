"""Stored verdicts that take no account of what a device lacks are not drawn as they are."""

import json
import os
import subprocess
from pathlib import Path

import pytest

CPU = Path(__file__).parents[2] / "examples" / "results" / "cpu.json"


@pytest.fixture
def stored(tmp_path):
    """Its claims about banks hold, as a program without `not_applicable` would have it."""
    result = json.loads(CPU.read_text(encoding="utf-8"))
    for key in ("experiments", "cases", "claims", "answers"):
        name = "name" if key == "experiments" else "experiment"
        result[key] = [item for item in result[key] if item[name] == "select-conflicts"]
    for answer in result["answers"]:
        answer.pop("not_applicable", None)
        answer["verdict"] = "holds"
    path = tmp_path / "stored.json"
    path.write_text(json.dumps(result), encoding="utf-8")
    return path


def test_the_program_judges_them_again(stored):
    if "KAPBENCH" not in os.environ:
        pytest.skip("needs the program")
    command = [os.environ["KAPBENCH"], "report", stored, "--out", "-"]
    page = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    assert "(not applicable)" in page
    assert "(holds)" not in page
    assert "judges them again" not in page


def test_without_the_program_the_page_says_so(stored):
    from kapbench_report.result_file import load

    assert "kapbench merge judges them again" in load(stored).notices[0]
