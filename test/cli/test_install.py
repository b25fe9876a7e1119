"""kapbench outside its checkout: installed, unpacked from the archive, cloned, and as a CMake package."""

import json
import os
import re
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

# The main job, cut down to one quick experiment so that three runs of it fit into a test.
FEW_CASES = ["--filter", "^chunk-size/.*/teams:1$"]


def call(*command: object, cwd: Path, **variables: str) -> str:
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def assert_answered(path: Path) -> dict:
    result = json.loads(path.read_text())
    assert {case["status"] for case in result["cases"]} == {"ok"}
    assert result["claims"]
    assert result["claims"][0]["says"] in path.with_suffix(".html").read_text()
    return result


def do_the_main_job(prefix: Path, folder: Path) -> None:
    """Through a link on PATH, as many people install a program."""
    (folder / "links").mkdir()
    (folder / "links" / "kapbench").symlink_to(prefix / "bin" / "kapbench")
    path = f"{folder / 'links'}:{os.environ['PATH']}"
    call("kapbench", "run", "questions", *FEW_CASES, "--out", "answers.json", cwd=folder, PATH=path)
    call("kapbench", "report", "answers.json", "--out", "answers.html", cwd=folder, PATH=path)
    assert_answered(folder / "answers.json")


@pytest.fixture(scope="module")
def settings(program: Path) -> dict[str, str]:
    """How the program under test was configured."""
    cache = program.parent / "CMakeCache.txt"
    if not cache.exists():
        pytest.skip("the program under test is not in its build folder")
    return dict(re.findall(r"^([\w-]+):\w+=(.*)$", cache.read_text(), re.MULTILINE))


@pytest.fixture(scope="module")
def installed(program: Path, settings: dict[str, str], tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A tree that was installed in one place, and then moved."""
    folder = tmp_path_factory.mktemp("install")
    install = [settings["CMAKE_COMMAND"], "--install", program.parent, "--prefix", folder / "first"]
    call("sh", "-c", 'umask 077 && "$@"', "-", *install, cwd=folder)
    return (folder / "first").rename(folder / "moved here")


def test_an_installed_tree_can_be_moved(installed: Path, tmp_path: Path) -> None:
    do_the_main_job(installed, tmp_path)


def test_an_installed_tree_compiles_a_kokkos_file(installed: Path, tmp_path: Path) -> None:
    example = installed / "share/kapbench/examples/own-kernel/row_sums.yaml"
    options = ["--set", "rows=2", "--profile", "--out", "-"]
    printed = call(
        installed / "bin/kapbench", "run", example, *options, cwd=tmp_path, XDG_CACHE_HOME=str(tmp_path)
    )
    assert [case["status"] for case in json.loads(printed)["cases"]] == ["ok"] * 3


def test_the_tree_is_whole_and_needs_no_checkout(installed: Path, source: Path) -> None:
    for script in ("job.sbatch", "merge.sbatch", "fleet.sbatch", "submit-array"):
        assert os.access(installed / "share/kapbench/slurm" / script, os.X_OK)
    assert (installed / "share/doc/kapbench/docs/install.md").is_file()
    for shell, path in {
        "bash": "bash-completion/completions/kapbench",
        "zsh": "zsh/site-functions/_kapbench",
        "fish": "fish/vendor_completions.d/kapbench.fish",
    }.items():
        printed = call(installed / "bin/kapbench", "completion", shell, cwd=installed)
        assert printed == (installed / "share" / path).read_text()
    assert all(path.resolve().is_relative_to(installed) for path in installed.rglob("*") if path.is_symlink())
    assert not [path for path in installed.rglob("*.cmake") if f"{source}/src" in path.read_text()]
    assert "--cuda-arch" in call(installed / "share/kapbench/get-cuda", "--help", cwd=installed)


def test_the_tree_serves_every_user_without_the_builders_cache(
    installed: Path, settings: dict[str, str]
) -> None:
    kokkos = Path(settings["Kokkos_ROOT"])
    if not (kokkos / ".complete").exists():
        pytest.skip("this Kokkos is the user's own, and stays where it is")
    readers = [installed / "share/kapbench/build-tools.txt", *installed.rglob("*.cmake")]
    assert not [path for path in readers if f"{kokkos.parent}/" in path.read_text()]
    assert (installed / "lib/kapbench" / kokkos.name / "include/Kokkos_Core.hpp").is_file()
    for path in installed.rglob("*"):
        mode = path.stat().st_mode
        assert mode & stat.S_IROTH, path
        assert bool(mode & stat.S_IXOTH) == bool(mode & stat.S_IXUSR), path


def test_the_tree_has_the_nvdisasm_that_was_fetched(installed: Path, settings: dict[str, str]) -> None:
    if "/kapbench/nvdisasm-" not in settings["KAPBENCH_NVDISASM"]:
        pytest.skip("this nvdisasm came with its nvcc")
    tools = (installed / "share/kapbench/build-tools.txt").read_text()
    [path] = re.findall(r"^nvdisasm <prefix>/(.*)$", tools, re.MULTILINE)
    assert "release" in call(installed / path, "--version", cwd=installed)


def test_the_archive_brings_its_libraries(program: Path, settings: dict[str, str], tmp_path: Path) -> None:
    call(settings["CMAKE_CPACK_COMMAND"], "-B", tmp_path, cwd=program.parent)
    [archive] = tmp_path.glob("kapbench-*.tar.gz")
    call("tar", "-xf", archive, cwd=tmp_path)
    prefix = tmp_path / archive.name.removesuffix(".tar.gz")
    do_the_main_job(prefix, tmp_path)
    loaded = call("ldd", prefix / "bin/kapbench", cwd=tmp_path, LD_LIBRARY_PATH="")
    for library in re.findall(r"lib(?:benchmark|fmt|hwloc|yaml-cpp)\S* => (\S+)", loaded):
        assert Path(library).resolve().is_relative_to(prefix)


def test_a_clone_starts_quickly_and_installs(source: Path, settings: dict[str, str], tmp_path: Path) -> None:
    if not (source / ".git").exists():
        pytest.skip("this is not a git checkout")
    if not settings.get("CMAKE_CXX_COMPILER_LAUNCHER") or settings["CMAKE_CACHEFILE_DIR"] != str(
        source / "build"
    ):
        pytest.skip("a second build is only quick with ccache, after a first one in build/")
    clone = tmp_path / "clone"
    call("git", "clone", source.as_uri(), clone, cwd=tmp_path)
    same = ("CMAKE_BUILD_TYPE", "KAPBENCH_HOST_ARCH", "KAPBENCH_PATTERNS", "KAPBENCH_WERROR")
    options = ["--kokkos", settings["Kokkos_ROOT"], *(f"-D{name}={settings[name]}" for name in same)]
    call(clone / "scripts/quickstart", *options, "--", *FEW_CASES, cwd=tmp_path)
    [path] = clone.glob("results/*/questions.json")
    commit = assert_answered(path)["context"]["devices"][0]["build"]["commit"]
    assert call("git", "rev-parse", "HEAD", cwd=clone).startswith(commit)

    call(settings["CMAKE_COMMAND"], "--install", "clone/build", "--prefix", tmp_path / "prefix", cwd=tmp_path)
    shutil.rmtree(clone)
    do_the_main_job(tmp_path / "prefix", tmp_path)


def test_a_pattern_from_outside_the_tree(installed: Path, settings: dict[str, str], tmp_path: Path) -> None:
    example = shutil.copytree(installed / "share/kapbench/examples/own-pattern", tmp_path / "example")
    cmake = settings["CMAKE_COMMAND"]
    options = [f"-Dkapbench_ROOT={installed}", f"-DCMAKE_CXX_COMPILER={settings['CMAKE_CXX_COMPILER']}"]
    call(cmake, "-B", "build", "-G", settings["CMAKE_GENERATOR"], *options, cwd=example)
    commands = call(cmake, "--build", "build", "--verbose", cwd=example)
    # Nobody chose a build type, and an unoptimised kernel would give wrong answers.
    assert re.search(r" -O[23] .*reverse\.cpp", commands)

    program = example / "build/my-kapbench"
    call(program, "run", "reverse.yaml", "--backend", "all", "--out", "reverse.json", cwd=example)
    call(program, "report", "reverse.json", "--out", "reverse.html", cwd=example)
    assert {case["pattern"] for case in assert_answered(example / "reverse.json")["cases"]} == {"reverse"}
    assert "stream" in call(program, "list", cwd=example)
