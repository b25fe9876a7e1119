"""What the set-up scripts say when they cannot go on, or have nothing to do."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest


def run_script(path: Path, *arguments: object, **variables: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [path, *map(str, arguments)],
        env={**os.environ, "Kokkos_ROOT": "", **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


@pytest.mark.parametrize("script", ["quickstart", "test", "test-backends"])
def test_a_folder_without_kokkos_is_refused(script: str, source: Path, tmp_path: Path) -> None:
    done = run_script(source / "scripts" / script, "--kokkos", tmp_path)
    assert done.returncode == 2
    assert f"no Kokkos is installed in '{tmp_path}'" in done.stderr


def test_without_apt_the_packages_are_listed(source: Path, tmp_path: Path) -> None:
    for tool in ("bash", "dirname", "env", "nproc", "sed", "xargs", "echo"):
        (tmp_path / tool).symlink_to(str(shutil.which(tool)))
    done = run_script(source / "scripts/quickstart", PATH=str(tmp_path))
    assert done.returncode == 2
    assert "apt-get install cmake ninja-build" in done.stderr
    [conda] = [line.split() for line in done.stderr.splitlines() if "-c conda-forge" in line]
    documented = (source / "docs/install.md").read_text().replace("\\\n", "").split()
    assert " ".join(conda) in " ".join(documented)


def test_backends_without_a_kokkos_are_named_as_skipped(source: Path, tmp_path: Path) -> None:
    done = run_script(source / "scripts/test-backends", KAPBENCH_BACKENDS=str(tmp_path))
    assert done.returncode == 0
    assert [line.split(": ")[:2] for line in done.stdout.splitlines()] == [
        [backend, "skipped"] for backend in ("CUDA", "HIP", "SYCL")
    ]


@pytest.mark.parametrize("arguments", [[], ["0", "out", "smoke"], ["--time", "5", "4", "out"], ["4", "out"]])
def test_submit_array_shows_its_usage(arguments: list[str], source: Path, tmp_path: Path) -> None:
    # With no sbatch to find, a mistake here cannot submit anything.
    for tool in ("bash", "dirname", "readlink", "sed"):
        (tmp_path / tool).symlink_to(str(shutil.which(tool)))
    done = run_script(source / "scripts/slurm/submit-array", *arguments, PATH=str(tmp_path))
    assert done.returncode == 2
    assert "SHARDS FOLDER EXPERIMENT" in done.stderr


def test_the_sources_include_what_newer_versions_of_fmt_need(source: Path) -> None:
    """Debian's fmt 9 forgives both of these; conda-forge's 12 does not."""
    for folder in ("src", "patterns", "test"):
        for path in (source / folder).rglob("*.[ch]pp"):
            text = path.read_text()
            assert "<fmt/core.h>" not in text, f"{path}: fmt::format is in <fmt/format.h>"
            assert "fmt::join" not in text or "<fmt/ranges.h>" in text, f"{path} lacks <fmt/ranges.h>"
