"""Fixtures for the end-to-end tests, which run the built program as a user would."""

import os
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]

Kapbench = Callable[..., subprocess.CompletedProcess[str]]

# The tests may themselves run inside a batch job, whose rank and shard must not reach the program.
LAUNCHER_PREFIXES = ("SLURM_", "OMPI_", "PMI_", "PMIX_", "PALS_", "MPI_", "MV2_", "FLUX_")


@pytest.fixture(scope="session", autouse=True)
def outside_any_job() -> None:
    for name in list(os.environ):
        if name.startswith(LAUNCHER_PREFIXES):
            del os.environ[name]


@pytest.fixture(scope="session", autouse=True)
def away_from_home(tmp_path_factory: pytest.TempPathFactory) -> None:
    """For the runs of fixtures that outlive a test."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def state(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Where this test's runs without --out are kept. It does not exist until one has run."""
    home = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("XDG_STATE_HOME", str(home))
    return home / "kapbench"


@pytest.fixture(scope="session")
def source() -> Path:
    """The root of the checkout."""
    return SOURCE


@pytest.fixture(scope="session")
def program() -> Path:
    """The binary under test: $KAPBENCH, or else build/kapbench."""
    path = Path(os.environ.get("KAPBENCH", SOURCE / "build" / "kapbench")).resolve()
    if not path.is_file():
        pytest.exit(f"{path} does not exist; build it, or set KAPBENCH", returncode=1)
    return path


@pytest.fixture
def kapbench(program: Path, tmp_path: Path) -> Kapbench:
    """Runs the program, in the test's own folder unless `cwd` is given.

    `check` is True (the exit status must be 0), False (any) or the status expected.
    `env` is added to the environment.
    """

    def run(
        *args: object,
        check: bool | int = True,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float = 600,
    ) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [program, *map(str, args)],
            cwd=cwd or tmp_path,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
            check=False,
        )
        if check is not False:
            expected = 0 if check is True else check
            assert done.returncode == expected, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    return run
