"""Fixtures for the tests of the report. The package is imported from the checkout."""

import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from browser import Browser

PACKAGE = Path(__file__).resolve().parents[2] / "scripts" / "report"
sys.path.insert(0, str(PACKAGE))


@pytest.fixture(scope="session")
def package() -> Path:
    return PACKAGE


@pytest.fixture
def report(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> Callable[..., str]:
    """Runs kapbench-report in the test's own folder, expects `status`, and gives its messages."""
    from kapbench_report.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*args: object, status: int = 0) -> str:
        returned = main([str(arg) for arg in args])
        messages = capsys.readouterr().err
        assert returned == status, messages
        return messages

    return run


@pytest.fixture(scope="session")
def browser(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Browser]:
    program = shutil.which("chromium")
    if not program:
        pytest.skip("chromium is not installed")
    if "/snap/" in program:
        pytest.skip("chromium is a snap, which cannot read the tests' folder")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()
