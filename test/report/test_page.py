"""The page, as Chromium shows it."""

import base64
import io
import itertools
import math
from xml.etree import ElementTree

import pytest
from PIL import Image
from simulated import Simulation, leave_unmeasured, product

RATIO = "1.50 times as fast\n"


@pytest.fixture
def show(report, browser, tmp_path):
    """Opens the report of some simulations."""

    def run(*simulations, options=(), width=1320):
        report(*(own.write(tmp_path / f"run{n}.json") for n, own in enumerate(simulations, 1)), *options)
        browser.open(tmp_path / "report.html", width)
        return browser

    return run


def windows(*args, **kwargs):
    simulation = Simulation(*args, **kwargs)
    simulation.window()
    return simulation


def chart_texts(page):
    charts = [base64.b64decode(source.split(",")[1]) for source in page.each("img", "e.src")]
    return [text.text for chart in charts for text in ElementTree.fromstring(chart).findall(".//{*}text")]


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")


def with_overview(simulation, factor):
    answer = {"experiment": "window", "text": f"Yes: {factor} times as fast.", "factor": factor}
    question = {"question": "1. Does it pay?", "experiment": "window", "answers": [answer], "do": ["Fetch."]}
    ceiling = {"level": "memory", "label": "memory", "bytes_per_second": simulation.ceiling}
    simulation.json["overviews"] = [{"device": 0, "ceilings": [ceiling], "questions": [question]}]
    return simulation


@pytest.mark.parametrize("width", [390, 1320])
def test_the_first_screen_has_the_largest_finding_and_the_ceilings(show, width):
    page = show(with_overview(windows("GPU"), 3), with_overview(windows("CPU", 3e10), 1.2), width=width)
    assert page.each("section", "e.id")[:3] == ["overview", "answers", "claims"]
    assert page.each(".findings li") == ["Does it pay?\n\nGPU Yes: 3 times as fast."]
    assert page.each("#overview", "e.getBoundingClientRect().bottom")[0] < 900
    assert {"3 TB/s", "30 GB/s"} <= set(chart_texts(page))
    assert page.each(".advice") == ["Do: Fetch."] * 2
    assert not overflows(page)


def test_a_long_report_prints_its_appendix_on_new_pages(show):
    simulation = with_overview(windows(), 3)
    simulation.chunks()
    simulation.stream()
    page = show(simulation)
    page.call("Emulation.setEmulatedMedia", media="print")
    try:
        assert page.each(".appendix", "getComputedStyle(e).breakBefore") == ["page"]
    finally:
        page.call("Emulation.setEmulatedMedia", media="")


def test_the_grid_has_each_claims_ratio_by_device(show):
    gpu = windows("GPU")
    gpu.chunks()
    page = show(gpu, windows("CPU", 3e10))
    assert page.each("section", "e.id")[:3] == ["claims", "on-window", "on-chunks"]
    assert page.each(".grid th[scope=col]") == ["GPU", "CPU"]
    assert page.each(".grid tbody tr:not(.group)", "[...e.cells].map(cell => cell.innerText)") == [
        ["Two buffers beat direct reads", RATIO + "fails", RATIO + "fails"],
        [
            "A ring beats direct reads",
            RATIO + "holds with teams 1, fails with teams full",
            RATIO + "undecided",
        ],
        ["Fetching can overlap computing", RATIO + "holds", RATIO + "holds"],
        ["Chunks are about twice as fast", RATIO + "fails", "not run"],
    ]
    assert page.each(".badge") == []
    assert all(page.each("a", "!!document.getElementById(decodeURIComponent(e.hash.slice(1)))"))


def test_an_experiment_has_question_answer_chart_and_table_in_order(show):
    page = show(windows())
    parts = [f"#on-window {part}" for part in ("h2", ".answer", "img", "table")]
    tops = [page.each(part, "e.getBoundingClientRect().top")[0] for part in parts]
    assert tops == sorted(set(tops))
    assert page.each(parts[0]) == ["Does prefetching into scratch pay?"]
    assert "ping_pong takes 2.00 times as long as direct." in page.each(parts[1])[0]
    assert page.each("#on-window .table th")[:3] == ["strategy", "batch", "teams"]
    assert len(page.each("#on-window .table tbody tr")) == 14


def test_figures_and_verdicts_are_the_files_own(show):
    simulation = Simulation()
    case = simulation.stream()[0]
    # None of these follows from the samples, or from another.
    case |= {"median_seconds": 1.23e-3, "bytes_per_second": 456e9, "share_of_ceiling": 0.78, "spread": 0.099}
    case |= {
        "marks": ["noisy"],
        "prediction": {"transactions": 32, "ideal_transactions": 4, "unit": "sectors"},
    }
    case["shown"] = {"median_seconds": "1.23 ms", "bytes_per_second": "456 GB/s"}
    case["shown"] |= {"share_of_ceiling": "78%", "spread": "9.9%"}
    case["params"]["in_flight"], case["resolved"]["in_flight"] = "auto", 4
    cells = show(simulation).each("#on-stream tbody tr:first-child td")
    assert cells[:6] == ["read", "1.23 ms", "9.9%", "456 GB/s", "78%", "memory"]
    assert cells[6:] == ["32 sectors, ideal 4", "in_flight 4", "noisy"]


def test_tabs_show_one_chart_at_a_time(show):
    page = show(windows())
    assert page.each("figure label") == ["Rate", "Share of ceiling", "Against the baseline"]
    assert page.each("img", "e.naturalWidth > 0") == [True] * 3
    assert page.each("img", "e.offsetWidth > 0") == [True, False, False]
    page.each("label[for=chart-window-share]", "e.click()")
    assert page.each("img", "e.offsetWidth > 0") == [False, True, False]


def test_makes_no_request_and_logs_no_error(show, tmp_path):
    fleet = windows(devices=60)
    fleet.fleet({7: ("window", 0.2)})
    page = show(fleet, windows("CPU", 3e10))
    page.each("input, summary", "e.click()")
    assert page.requests() == [(tmp_path / "report.html").as_uri()]
    assert page.seen("Log.entryAdded") == []
    assert page.each("script") == []


def test_the_browser_would_see_a_request(browser, tmp_path):
    (tmp_path / "page.html").write_text('<img src="beside.png">')
    browser.open(tmp_path / "page.html")
    assert (tmp_path / "beside.png").as_uri() in browser.requests()


@pytest.mark.parametrize(
    "typed",
    ['"><img src=x.png>', "</style><script>x", "$x^2$ & $\\bad{$", "{{ 7*7 }} &lt;", "_帯域 حافظه"],
)
def test_users_text_stays_text(show, typed):
    simulation = Simulation(typed)
    cases = simulation.add(typed, [{typed: typed}, {typed: "b"}, {typed: "c"}], lambda _: 0.5, question=typed)
    simulation.claim(typed, "holds", typed)
    leave_unmeasured(cases[2], "failed", typed)
    simulation.json["context"]["devices"][0] |= {"warnings": [typed], "host": typed}
    page = show(simulation, options=["--title", typed])
    for selector in ("h1", ".experiment h2", ".grid th[scope=row]", ".grid th[scope=col]", ".card .notice"):
        assert page.each(selector) == [typed]
    assert page.each(".table td")[0] == typed
    assert page.each(".grid td[title]", "e.title") == [typed]
    assert chart_texts(page).count(typed) == 2 * 3  # legend, parameter and value, in two charts
    assert len(page.requests()) == 1
    assert page.each("script, img:not(.chart img)") == []


def test_control_characters_become_visible(show):
    simulation = Simulation("a\x00\x1b[1m\u202e\ud800b")
    simulation.add("e", product(op=["x"]), lambda _: 0.5, question="two\nlines\n")
    page = show(simulation)
    assert r"a\x00\x1b[1m\u202e\ud800b" in chart_texts(page)
    assert page.each(".experiment h2") == ["two lines"]


def test_skipped_and_failed_cases_show_without_a_click(show):
    simulation = Simulation()
    cases = simulation.chunks()
    leave_unmeasured(cases[0], "skipped", "needs 2 GiB")
    leave_unmeasured(cases[1], "failed", "element 5 is wrong")
    for case in simulation.stream():
        leave_unmeasured(case, "skipped", "no such stores")
    page = show(simulation)
    assert page.each(".tally .badge") == ["1 failed", "5 skipped"]
    visible = page.each("main")[0]
    for words in ("needs 2 GiB", "element 5 is wrong", "no such stores"):
        assert words in visible
    assert {"skipped", "failed"} <= set(chart_texts(page))


def test_says_what_a_partial_result_lacks(show):
    simulation = windows()
    simulation.json |= {"partial": True, "pending": ["window/strategy:late"]}
    simulation.json["missing"] = [{"device": 0, "shards": [2], "count": 4}]
    assert show(simulation).each("header .notice") == [
        "run1.json is partial, with 1 case not run: window/strategy:late.",
        "run1.json is partial: of 4 shards for Simulated GPU it lacks 2.",
    ]


def test_one_device_in_two_files_is_one_device(show):
    other = Simulation()
    other.chunks()
    assert show(windows(), other).each(".grid th[scope=col]") == ["Simulated GPU"]


def test_two_runs_of_an_experiment_stay_apart_and_say_what_differs(show):
    again = windows()
    for case in again.json["cases"]:
        case["params"]["team_size"] = 64
    page = show(windows(), again)
    assert page.each(".grid th[scope=col]") == ["Simulated GPU · run1", "Simulated GPU · run2"]
    assert page.each(".experiment .notice") == [
        "These runs differ in team_size: 256 on Simulated GPU · run1; 64 on Simulated GPU · run2."
    ]


def test_a_fleet_of_512_is_one_column_and_names_its_slow_devices(show, tmp_path):
    fleet = windows(devices=512)
    leave_unmeasured(fleet.stream()[4 * 99], "failed", "a device fault")
    faulty = fleet.json["cases"].pop(512 * 14 + 4 * 99)
    fleet.fleet({17: ("stream", 0.3), 300: ("window", 0.12)})
    fleet.json["cases"].append(faulty)
    page = show(fleet)
    assert page.each(".grid th[scope=col]") == ["512 × Simulated GPU"]
    assert page.each(".grid td[title]")[0] == RATIO + "on 512"
    assert page.each(".fleet h2") == ["2 of 512 devices are slow"]
    assert page.each(".outlier summary") == [outlier["sentence"] for outlier in fleet.json["outliers"]]
    assert "GPU-0017" in page.each(".outlier", "e.textContent")[0]
    assert "Simulated GPU (node075, rank 300)" in chart_texts(page)
    assert "rank 99" in page.each(".trouble")[0]
    assert page.evaluate("document.documentElement.scrollHeight") < 5000
    assert (tmp_path / "report.html").stat().st_size < 500_000


def test_a_fleets_verdict_is_the_files_own(show):
    fleet = windows(devices=9)
    fleet.fleet({})
    fleet.json["fleets"][0]["claims"][0] |= {"verdict": "fails", "answer": "fails on 5, undecided on 4"}
    assert show(fleet).each(".grid td[title]")[0] == RATIO + "fails on 5, undecided on 4"


def test_a_claim_that_does_not_apply_has_its_reason(show):
    cpu = windows("CPU", 3e10)
    cpu.claim("Banks matter", "not_applicable", "a CPU has no banks.")
    assert "not applicable: a CPU has no banks." in show(windows(), cpu).each(".grid td[title]")


def test_a_small_fleet_shows_its_members(show):
    fleet = windows(devices=3)
    fleet.fleet({})
    page = show(fleet)
    assert len(page.each(".grid th[scope=col]")) == 3
    assert page.each(".fleet h2") == ["None of 3 devices is slow"]


def test_many_unmerged_devices_are_all_in_the_table_and_point_to_merge(show):
    devices = Simulation(devices=20)
    devices.stream()
    page = show(devices)
    assert "kapbench merge" in page.each("header .notice")[0]
    assert page.each(".experiment .notice") == [
        "The charts have no room for 16 cases. The table has them all."
    ]
    assert len(page.each(".table tbody tr:not(.group)")) == 80


@pytest.mark.parametrize("width", [390, 1320])
def test_long_text_and_many_devices_do_not_widen_the_page(show, width):
    simulations = [Simulation(f"{n}" + "W" * 150) for n in range(8)]
    for simulation in simulations:
        simulation.add("x" * 300, product(index=["t" * 300, "u"]), lambda _: 0.5, question="q" * 300)
        simulation.claim("c" * 300, "holds", "s" * 300)
    assert not overflows(show(*simulations, width=width))


@pytest.mark.parametrize("deficiency", ["protanopia", "deuteranopia", "tritanopia"])
def test_colour_blind_readers_tell_devices_apart(browser, tmp_path, deficiency):
    from kapbench_report.charts.style import LOOKS

    patches = "".join(f'<div style="height:10px;background:{look.colour}"></div>' for look in LOOKS)
    (tmp_path / "colours.html").write_text(f'<body style="margin:0">{patches}')
    browser.open(tmp_path / "colours.html")
    browser.call("Emulation.setEmulatedVisionDeficiency", type=deficiency)
    try:
        picture = Image.open(io.BytesIO(browser.screenshot(height=100))).convert("RGB")
    finally:
        browser.call("Emulation.setEmulatedVisionDeficiency", type="none")
    seen = [picture.getpixel((5, 5 + 10 * place)) for place in range(len(LOOKS))]
    assert "#{:02x}{:02x}{:02x}".format(*seen[1]) != LOOKS[1].colour, "the deficiency was not emulated"
    assert min(math.dist(*pair) for pair in itertools.combinations(seen, 2)) > 35
    assert len({look.marker for look in LOOKS}) == len(LOOKS)
