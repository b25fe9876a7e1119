"""The page of an explained kernel."""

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


@pytest.fixture(scope="module")
def explained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explained")
    (folder / "turn.cu").write_text(SOURCE)
    flags = ["--grid", "1", "--block", "32, 32", "--array", "in=1024", "--array", "out=1024", "--json"]
    program = os.environ.get("KAPBENCH", "build/kapbench")
    done = subprocess.run(
        [program, "explain", folder / "turn.cu", *flags], capture_output=True, text=True, check=False
    )
    if "get-cuda" in done.stderr:
        pytest.skip(done.stderr)
    (folder / "turn.json").write_text(done.stdout)
    subprocess.run([program, "report", folder / "turn.json", "--out", folder / "turn.html"], check=True)
    return folder / "turn.html"


@pytest.mark.parametrize("width", [390, 1320])
def test_the_source_has_its_counts_fixes_and_faults_beside_it(browser, explained, width):
    browser.open(explained, width)
    assert set(SOURCE.splitlines()[2:6]) <= set(browser.each(".line code", "e.textContent"))
    assert browser.evaluate("document.scripts.length") == 0
    assert browser.each(".line.faulty .number", "e.textContent") == ["6"]
    (conflict,) = browser.each(".line.wasteful", "e.textContent")
    assert "32x" in conflict
    assert "Pad tile with 1 element" in conflict
    assert len(browser.each(".line.wasteful details[open] svg rect", "e.tagName")) >= 32
    assert not browser.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
