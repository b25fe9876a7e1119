"""`--require-claims`, on `run` and `show`."""

import json
from pathlib import Path

import pytest
from conftest import Kapbench

# No launch is a million times as fast as another of the same kind, so neither verdict depends on the machine.
CLAIMS = """\
measure: {max_time: 10 ms}
experiments:
  - name: sound
    pattern: empty
    params: {teams: [1, 2], team_size: [32, 64]}
    claims: [{says: Nothing is far slower, faster: {teams: 1}, than: {teams: 2}, by: 0.000001, metric: time}]
  - name: bold
    pattern: empty
    params: {teams: [1, 2]}
    claims: [{says: One team is a wonder, faster: {teams: 1}, than: {teams: 2}, by: 1000000, metric: time}]
  - {name: plain, pattern: empty}
"""

BANKS = """\
measure: {max_time: 10 ms}
experiments:
  - name: banks
    pattern: bank_conflicts
    params: {stride: [1, 32], teams: 1}
    claims: [{says: Conflicts are ruinous, slower: {stride: 32}, than: {stride: 1}, by: 1000000}]
"""


@pytest.fixture(autouse=True)
def experiment(tmp_path: Path) -> None:
    (tmp_path / "claims.yaml").write_text(CLAIMS)


def gate(kapbench: Kapbench, status: int, *options: str) -> str:
    """`run` and `show` must agree."""
    log = kapbench("run", "claims.yaml", "--require-claims", "--out", "r.json", *options, check=False)
    assert log.returncode == status, log.stderr
    assert kapbench("show", "r.json", "--require-claims", check=False).returncode == status
    return log.stderr


def test_a_failing_claim_is_named_and_closes_only_a_gate(kapbench: Kapbench) -> None:
    log = gate(kapbench, 1)
    assert "'One team is a wonder' of bold: fails" in log
    assert "Nothing is far slower" not in log
    kapbench("show", "r.json")
    kapbench("run", "claims.yaml", "--resume", "--out", "r.json")
    kapbench("show", "r.json", "--require-claims", "--experiment", "sound")


@pytest.mark.parametrize("selection", ["sound", "sound.*team_size:32"])
def test_claims_that_hold_at_the_selected_settings_pass(kapbench: Kapbench, selection: str) -> None:
    assert "1 passed" in gate(kapbench, 0, "--filter", selection)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--profile"], "'Nothing is far slower' of sound: undecided"),
        (["--filter", "teams:1"], "no claim was judged"),
        (["--filter", "plain|bold.*teams:1"], "no claim was judged"),
        (["--time-limit", "1ms"], "partial"),
    ],
)
def test_what_is_not_decided_does_not_pass(kapbench: Kapbench, options: list[str], cause: str) -> None:
    assert cause in gate(kapbench, 3, *options)


def test_a_claim_that_fails_at_one_setting_closes_the_gate(kapbench: Kapbench, tmp_path: Path) -> None:
    gate(kapbench, 0, "--filter", "sound")
    result = json.loads((tmp_path / "r.json").read_text())
    case = next(case for case in result["cases"] if case["params"]["teams"] == 1)
    case["samples_seconds"] = [1e9] * len(case["samples_seconds"])
    case |= {"median_seconds": 1e9, "seconds_interval": [1e9, 1e9]}
    (tmp_path / "r.json").write_text(json.dumps(result))
    assert "fails with team_size" in kapbench("show", "r.json", "--require-claims", check=1).stderr


def test_a_shard_answers_for_its_own_settings_and_a_merge_for_all(kapbench: Kapbench) -> None:
    parts = [f"{shard}.json" for shard in range(3)]
    for shard, part in enumerate(parts):
        options = ["--filter", "sound", "--shard", f"{shard}/3", "--out", part]
        kapbench("run", "claims.yaml", "--require-claims", *options)
    kapbench("merge", *parts[1:], "--out", "some.json", check=3)
    kapbench("show", "some.json", "--require-claims", check=3)
    kapbench("merge", *parts, "--out", "all.json")
    kapbench("show", "all.json", "--require-claims")


def test_a_claim_that_does_not_apply_passes(kapbench: Kapbench, tmp_path: Path) -> None:
    if json.loads(kapbench("info", "--json").stdout)["backends"][0] not in ("openmp", "serial"):
        pytest.skip("a GPU has banks")
    (tmp_path / "claims.yaml").write_text(BANKS)
    gate(kapbench, 0)
    assert "Not applicable" in kapbench("show", "r.json").stdout


def test_a_gate_needs_a_claim(kapbench: Kapbench, tmp_path: Path) -> None:
    (tmp_path / "plain.yaml").write_text("experiments: [{name: plain, pattern: empty}]\n")
    assert "has a claim" in kapbench("run", "plain.yaml", "--require-claims", check=2).stderr
