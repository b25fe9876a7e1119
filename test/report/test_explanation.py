"""The page of an explained kernel."""

import json
import os
import subprocess

import pytest

SOURCE = """\
__global__ void turn(float* out, const float* in) {
  __shared__ float tile[32][32];
  tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 32 + threadIdx.x];  // <script>document.title = 1</script>
  __syncthreads();
  const float value = tile[threadIdx.x][threadIdx.y];
  out[threadIdx.y * 32 + threadIdx.x + 1] = value;
}
"""
PROGRAM = os.environ.get("KAPBENCH", "build/kapbench")


def page_of(explanation, folder):
    (folder / "turn.json").write_text(json.dumps(explanation))
    subprocess.run([PROGRAM, "report", folder / "turn.json", "--out", folder / "turn.html"], check=True)
    return folder / "turn.html"


@pytest.fixture(scope="module")
def explained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explained")
    (folder / "turn.cu").write_text(SOURCE)
    flags = ["--grid", "1", "--block", "32, 32", "--array", "in=1024", "--array", "out=1024", "--json"]
    done = subprocess.run(
        [PROGRAM, "explain", folder / "turn.cu", *flags], capture_output=True, text=True, check=False
    )
    if "get-cuda" in done.stderr:
        pytest.skip(done.stderr)
    return page_of(json.loads(done.stdout), folder)


@pytest.mark.parametrize("width", [390, 1320])
def test_the_source_has_its_counts_fixes_and_faults_beside_it(browser, explained, width):
    browser.open(explained, width)
    assert set(SOURCE.splitlines()[2:6]) <= set(browser.each(".line code", "e.textContent"))
    assert browser.evaluate("document.scripts.length") == 0
    assert browser.each(".line.faulty .number", "e.textContent") == ["6"]
    (conflict,) = browser.each(".line.wasteful", "e.textContent")
    assert "32x" in conflict
    assert "Pad tile with 4 bytes" in conflict
    assert len(browser.each(".line.wasteful details[open] svg rect", "e.tagName")) >= 32
    assert not browser.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")


def test_advice_comes_first_with_its_patch_as_text(browser, explained, tmp_path):
    explanation = json.loads(explained.with_suffix(".json").read_text())
    [case] = explanation["cases"]
    place = {"file": "turn.cu", "line": 2, "source": 0}
    patch = "@@ -2 +2 @@\n-  a<b>\n+  <script>document.title = 1</script>"
    case["advice"] = [
        place
        | {"kind": "small_grid", "message": "<i>More</i>.", "patch": patch, "shown": {"gain": "saves 1%"}}
    ]
    case["lines"].insert(0, place | {"line": 1, "accesses": [], "shown": {"share": "70%"}})
    browser.open(page_of(explanation, tmp_path), 390)
    [advice] = browser.each(".kernel h2 + .suggestions li", "e.textContent")
    assert all(part in advice for part in ("Small grid, at turn.cu:2: saves 1%.", "<i>More</i>.", patch))
    assert browser.evaluate("document.scripts.length") == 0
    assert browser.each(".line .share", "e.textContent")[0] == "70% of the time"


def test_constant_memory_is_not_drawn_as_sectors_or_banks(browser, explained, tmp_path):
    text = explained.with_suffix(".json").read_text().replace('"space": "shared"', '"space": "constant"')
    browser.open(page_of(json.loads(text), tmp_path), 1320)
    assert browser.each(".line.wasteful", "e.querySelectorAll('svg').length") == [0]
