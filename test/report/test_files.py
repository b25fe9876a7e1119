"""Files that are not results, and places that cannot be written."""

import json
import os

import pytest
from kapbench_report import text
from kapbench_report.cli import load_all
from kapbench_report.errors import InputError
from simulated import Simulation


@pytest.fixture
def simulation():
    simulation = Simulation("Gerät")
    simulation.stream()
    simulation.claim("It is fast", "holds")
    return simulation


@pytest.fixture
def result(simulation, tmp_path):
    return simulation.write(tmp_path / "result.json")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"experiments:\n  - name: x\n", "is not a kapbench result: it is not JSON"),
        (b"\x1f\x8b\x08\x00\xff\xfe", "not a kapbench result"),
        (b"[" * 100_000, "not a kapbench result"),
        (b'[{"pattern": "UNIFORM:8:1"}]', "is not a kapbench result"),
        (b'{"context": {}, "benchmarks": []}', "is not a kapbench result: it has no format_version"),
        (b'{"format_version": 1, "context": {}}', "is not a kapbench result: it has no cases"),
        (b'{"format_version": 2, "all": "new"}', "has format version 2, which is newer"),
    ],
    ids=["empty", "yaml", "gzip", "deep", "spatter", "google benchmark", "no cases", "newer"],
)
def test_refuses_what_is_not_a_result(report, result, tmp_path, content, cause):
    (tmp_path / "bad.json").write_bytes(content)
    message = report(result, "bad.json", status=2)
    assert message.startswith("kapbench-report: error: 'bad.json' ")
    assert cause in message
    assert not (tmp_path / "report.html").exists()


def test_refuses_a_result_cut_anywhere(report, simulation, tmp_path):
    whole = json.dumps(simulation.json, ensure_ascii=False).encode()
    inside_a_letter = whole.index("ä".encode()) + 1
    for length in [*range(1, len(whole), 97), inside_a_letter, len(whole) - 1]:
        (tmp_path / "cut.json").write_bytes(whole[:length])
        assert "'cut.json' is truncated" in report("cut.json", status=2)


def test_names_every_bad_file_at_once(report, tmp_path):
    (tmp_path / "folder").mkdir()
    assert report("absent\x1b.json", "folder", status=2).splitlines() == [
        r"kapbench-report: error: 'absent\x1b.json' cannot be read: No such file or directory",
        "kapbench-report: error: 'folder' cannot be read: Is a directory",
    ]


@pytest.mark.parametrize("value", [float("nan"), float("inf"), -1, "fast", None, 10**400, 0])
def test_names_the_key_of_an_impossible_time(report, simulation, tmp_path, value):
    simulation.json["cases"][2]["median_seconds"] = value
    message = report(simulation.write(tmp_path / "bad.json"), status=2)
    assert "is damaged: cases[2].median_seconds is not" in message


def places_in(value):
    """Every key, and the first item of every list."""
    keys = value if isinstance(value, dict) else [0] if isinstance(value, list) and value else []
    for key in list(keys):
        yield value, key
        yield from places_in(value[key])


def test_no_wrong_value_crashes_the_reader(tmp_path):
    simulation = Simulation(devices=3)
    simulation.add("e", [{"op": "read"}], lambda _: 0.5, baseline={"op": "read"})
    simulation.claim("It is fast", "holds")
    simulation.fleet({1: ("e", 0.3)})
    refused = 0
    for holder, key in list(places_in(simulation.json)):
        right = holder[key]
        for holder[key] in (None, 99, "x", [[]], {}):  # noqa: B020
            try:
                load_all([simulation.write(tmp_path / "r.json")])
            except InputError:
                refused += 1
        holder[key] = right
    assert refused > 200


def test_a_result_without_cases_gives_a_page_that_says_so(report, simulation, tmp_path):
    simulation.json |= {"cases": [], "partial": True, "pending": ["stream/op:read"]}
    report(simulation.write(tmp_path / "r.json"))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "0 cases measured" in page
    assert "with 1 case not run" in page


def test_a_file_saved_by_an_editor_or_given_twice_gives_the_same_page(report, simulation, result, tmp_path):
    report(result, "--out", "clean.html")
    simulation.json["added_later"] = {"by": "a newer kapbench"}
    result.write_text(json.dumps(simulation.json, indent=1, ensure_ascii=False), "utf-8-sig", newline="\r\n")
    report(result, result, "--out", "edited.html")
    assert (tmp_path / "clean.html").read_bytes() == (tmp_path / "edited.html").read_bytes()


@pytest.mark.parametrize(
    ("name", "options"),
    [("index.html", ["--out", "index.html"]), ("report.html", []), ("page", ["--out", "page"])]
    + [(f"stream-rate.{kind}", ["--charts", ".", "--format", kind]) for kind in ("svg", "png", "pdf")],
)
def test_replaces_its_own_file_but_another_only_by_force(report, result, tmp_path, name, options):
    foreign = "<!doctype html><title>My notes on kapbench-report · kapbench</title>".encode()
    (tmp_path / name).write_bytes(foreign)
    assert f"'{name}' exists" in report(result, *options, status=2)
    assert (tmp_path / name).read_bytes() == foreign
    assert sorted(os.listdir(tmp_path)) == sorted([name, "result.json"])
    report(result, *options, "--force")
    drawn = (tmp_path / name).read_bytes()
    assert drawn != foreign
    (tmp_path / name).write_bytes(drawn + b"stale")
    report(result, *options)
    assert (tmp_path / name).read_bytes() == drawn


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_never_writes_over_an_input(report, result, tmp_path, link):
    before = result.read_bytes()
    link(result, tmp_path / "stream-rate.svg")
    for options in (
        ["--out", "./result.json"],
        ["--out", "stream-rate.svg"],
        ["--charts", ".", "--format=svg"],
    ):
        assert "would destroy the input" in report(result, *options, "--force", status=2)
    assert result.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--out", "absent/report.html"], "'absent' is not a folder"),
        (["--out", "."], "it is a folder"),
        (["--charts", "result.json/figures"], "'result.json' is not a folder"),
        (["--charts", "-"], "is not a folder"),
        (["--format", "svg"], "--format is for the files of --charts"),
    ],
)
def test_refuses_bad_options_before_drawing(report, result, tmp_path, options, cause):
    assert cause in report(result, *options, status=2)
    assert list(tmp_path.iterdir()) == [result]


def test_a_full_disk_leaves_the_earlier_page_whole(report, result, tmp_path):
    resource = pytest.importorskip("resource")
    report(result)
    earlier = (tmp_path / "report.html").read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(earlier) // 2, limits[1]))
    try:
        message = report(result, "--title", "Later", status=4)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "cannot write 'report.html'" in message
    assert (tmp_path / "report.html").read_bytes() == earlier
    assert sorted(os.listdir(tmp_path)) == ["report.html", "result.json"]


def test_ticks_are_round_and_a_figure_without_words_has_three_digits():
    assert list(map(text.round_seconds, (0, 2.5e-7, 12.0))) == ["0", "250 ns", "12 s"]
    assert list(map(text.power_of_two, (9, 10, 31))) == ["512 B", "1 KiB", "2 GiB"]
    assert (text.plain(3228.4e9, "B/s"), text.plain(0.7812, "")) == ("3.23 TB/s", "0.781")
