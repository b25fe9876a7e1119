"""How the set-up scripts choose a CUDA compiler and edit Kokkos, with stand-ins for NVIDIA's tools."""

import subprocess
import tarfile
from pathlib import Path

import pytest

CODES = {"12.9": [50, 61, 70, 75, 80, 86, 89, 90, 100, 101, 120], "13.0": [75, 80, 86, 89, 90, 100, 110, 120]}


def write_program(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/bash\n{text}\n")
    path.chmod(0o755)
    return path


def write_nvcc(home: Path, release: str) -> Path:
    codes = " ".join(f"sm_{code}" for code in CODES[release])
    return write_program(
        home / "bin/nvcc", f"[[ $1 == --version ]] && echo 'release {release}, V' || printf '%s\\n' {codes}"
    )


@pytest.fixture
def shell(source: Path, tmp_path: Path):
    """Runs commands after the scripts' library, on a machine with that card and driver."""

    def run(commands: str, card: str = "9.0", driver: str = "580.65.06") -> subprocess.CompletedProcess[str]:
        write_program(
            tmp_path / "bin/nvidia-smi",
            f"case $* in -L) echo 'GPU 0: A' ;; *cap*) echo {card} ;; *driver*) echo {driver} ;; esac",
        )
        script = f"set -euo pipefail; source {source}/scripts/lib/build.sh; {commands}"
        environment = {
            "PATH": f"{tmp_path}/bin:/usr/bin:/bin",
            "HOME": str(tmp_path),
            "KAPBENCH_PYTHON": "python3",
        }
        return subprocess.run(
            ["bash", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )

    return run


@pytest.mark.parametrize(
    ("card", "driver", "options", "release"),
    [
        ("9.0", "580.65.06", "", "13.0"),
        ("12.0", "590.44", "", "13.0"),
        ("7.5", "580.65.06", "", "13.0"),
        ("7.0", "580.65.06", "", "12.9"),
        ("6.1", "535.104.05", "", "12.9"),
        ("9.0", "575.57.08", "", "12.9"),
        ("9.0", "580.65.06", "--cuda-arch sm_70", "12.9"),
        ("9.0", "580.65.06", "--cuda-arch=8.0 --cuda-driver 550.54.15", "12.9"),
        ("10.7", "610.1", "", "13"),
    ],
)
def test_the_compiler_suits_the_card_and_the_driver(shell, card, driver, options, release) -> None:
    assert shell(f"read_options {options}; settle_card; cuda_to_fetch", card, driver).stdout == f"{release}\n"


@pytest.mark.parametrize(
    ("card", "driver", "cause"),
    [("3.7", "535.1", "sm_37 is too old"), ("8.0", "470.82", "driver 470 is too old")],
)
def test_what_no_compiler_serves_is_named(shell, card, driver, cause) -> None:
    done = shell("read_options; settle_card; get_cuda", card, driver)
    assert done.returncode == 2
    assert cause in done.stderr


@pytest.mark.parametrize(
    "option", ["--cuda-arch hopper", "--cuda-arch 80,90", "--cuda-arch", "--cuda-driver 12.4"]
)
def test_a_malformed_card_or_driver_is_refused(shell, option) -> None:
    done = shell(f"read_options {option}")
    assert done.returncode == 2
    assert f"{option.split()[0]} takes" in done.stderr


@pytest.mark.parametrize(
    ("card", "driver", "cause"),
    [
        ("9.0", "580.1", ""),
        ("7.0", "580.1", "cannot compile for sm_70"),
        ("9.0", "550.1", "driver 550 cannot run"),
    ],
)
def test_an_unfit_compiler_gives_way_to_a_download(shell, tmp_path: Path, card, driver, cause) -> None:
    installed = write_nvcc(tmp_path, "13.0")
    write_nvcc(tmp_path / "cuda-12.9", "12.9")
    (tmp_path / "downloads").mkdir()
    (tmp_path / "downloads/card.txt").write_text("- -\n")
    with tarfile.open(tmp_path / "downloads/cuda-12.9.tar", "w") as archive:
        archive.add(tmp_path / "cuda-12.9", "cuda-12.9")
    done = shell(
        f"installed_nvccs() {{ echo {installed}; }}; "
        'read_options --offline downloads; settle_card; find_cuda_compiler 12.0; echo "$nvcc"',
        card,
        driver,
    )
    assert cause in done.stderr
    assert done.stdout.strip() == str(tmp_path / ".cache/kapbench/cuda-12.9/bin/nvcc" if cause else installed)


def test_a_download_for_another_card_says_how_to_fill_it(shell, tmp_path: Path) -> None:
    (tmp_path / "card.txt").write_text("90 -\n")
    done = shell("read_options --offline . --cuda-arch 70; settle_card; get_cuda")
    assert done.returncode == 2
    assert "lacks cuda-12.9.tar" in done.stderr
    assert "scripts/download FOLDER --cuda-arch 70" in done.stderr


@pytest.fixture
def registries(tmp_path: Path) -> Path:
    """Stand-ins for pip and micromamba, which note in the returned file what they are asked for."""
    asked = tmp_path / "asked"
    asked.touch()
    tool = write_program(tmp_path / "tool", "echo 'release 13.0, V'")
    for name, option, place in (("python3", "--target", "nvidia/cu13/"), ("micromamba", "--prefix", "")):
        write_program(
            tmp_path / "bin" / name,
            f"""[[ " $* " == *" {option} "* ]] || exit 0
            while [[ $1 != {option} ]]; do shift; done
            echo "{name} ${{*: -1}}" >>{asked}
            install -D {tool} "$2/{place}bin/nvdisasm" """,
        )
    return asked


PROVIDE = 'prefer() { :; }; provide_nvdisasm; echo "$nvdisasm"'


@pytest.mark.parametrize(
    ("release", "package"),
    [("13.0", "python3 nvidia-cuda-nvdisasm==13.*"), ("12.9", "micromamba cuda-nvdisasm=12.9")],
)
def test_a_machines_nvcc_gets_the_nvdisasm_of_its_version_once(
    shell, registries: Path, tmp_path: Path, release, package
) -> None:
    nvcc = write_nvcc(tmp_path / "site", release)
    fetched = tmp_path / f".cache/kapbench/nvdisasm-{release[:2]}/bin/nvdisasm"
    for _ in range(2):
        assert shell(f"nvcc={nvcc}; {PROVIDE}").stdout == f"{fetched}\n"
    assert registries.read_text() == f"{package}\n"
    assert (tmp_path / ".cache/kapbench/nvdisasm/bin/nvdisasm").samefile(fetched)
    assert list(nvcc.parent.iterdir()) == [nvcc]


def test_an_nvdisasm_beside_nvcc_is_taken(shell, registries: Path, tmp_path: Path) -> None:
    nvcc = write_nvcc(tmp_path / "site", "13.0")
    own = write_program(nvcc.with_name("nvdisasm"), "")
    assert shell(f"nvcc={nvcc}; {PROVIDE}").stdout == f"{own}\n"
    assert not registries.read_text()


@pytest.mark.parametrize("option", ["", "--compiler"])
def test_get_cuda_adds_only_the_nvdisasm_that_is_missing(
    shell, registries: Path, source: Path, tmp_path: Path, option
) -> None:
    write_nvcc(tmp_path, "13.0")
    fetched_earlier = tmp_path / ".cache/kapbench/cuda-13.0"
    write_nvcc(fetched_earlier, "13.0")
    (fetched_earlier / ".complete").touch()
    done = shell(f"{source}/scripts/get-cuda {option}")
    assert done.returncode == 0, done.stderr
    assert registries.read_text() == "python3 nvidia-cuda-nvdisasm==13.*\n"
    assert (tmp_path / ".cache/kapbench/cuda/bin/nvdisasm").exists() == bool(option)


@pytest.mark.parametrize("is_downloaded", [True, False])
def test_offline_nvdisasm_comes_from_the_download_or_is_done_without(
    shell, registries: Path, tmp_path: Path, is_downloaded
) -> None:
    (tmp_path / "card.txt").write_text("- -\n")
    if is_downloaded:
        with tarfile.open(tmp_path / "nvdisasm-13.tar", "w") as archive:
            archive.add(tmp_path / "tool", "nvdisasm-13/bin/nvdisasm")
    done = shell(f"read_options --offline .; nvcc={write_nvcc(tmp_path / 'site', '13.0')}; {PROVIDE}")
    assert done.returncode == 0
    assert Path(done.stdout.strip()).is_file() == is_downloaded
    assert ("Going on without nvdisasm" in done.stderr) != is_downloaded
    assert not registries.read_text()


@pytest.mark.parametrize("is_downloaded", [True, False])
def test_offline_the_grammar_comes_from_the_download_or_is_done_without(
    shell, registries: Path, tmp_path: Path, is_downloaded
) -> None:
    (tmp_path / "card.txt").write_text("- -\n")
    if is_downloaded:
        with tarfile.open(tmp_path / "cuda-grammar.tar", "w") as archive:
            archive.add(tmp_path / "tool", "cuda-grammar/tree-sitter-cuda.so")
    done = shell('read_options --offline .; provide_parser; echo "$cuda_grammar"')
    assert done.returncode == 0
    assert Path(done.stdout.strip(), "tree-sitter-cuda.so").is_file() == is_downloaded
    assert ("Going on without the grammar" in done.stderr) != is_downloaded
    assert not registries.read_text()


def test_an_edit_is_literal_and_fails_where_it_does_not_apply(shell, tmp_path: Path) -> None:
    (tmp_path / "file").write_text("f(a*, b);\n")
    assert shell("replace file '(a*, b)' '(&a, b)'").returncode == 0
    assert (tmp_path / "file").read_text() == "f(&a, b);\n"
    for name in ("file", "absent"):
        done = shell(f"replace {name} '(a*, b)' other")
        assert done.returncode == 2
        assert f"no longer applies: {name}" in done.stderr


@pytest.mark.parametrize(("minor", "cause"), [(4, "no longer applies"), (9, "has Kokkos 3.9")])
def test_a_kokkos_that_the_edits_do_not_fit_is_not_built(shell, tmp_path: Path, minor, cause) -> None:
    (tmp_path / "kokkos").mkdir()
    (tmp_path / "kokkos/CMakeLists.txt").write_text(
        f"set(Kokkos_VERSION_MAJOR 3)\nset(Kokkos_VERSION_MINOR {minor})\n"
    )
    (tmp_path / "card.txt").write_text("- -\n")
    with tarfile.open(tmp_path / "kokkos.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "kokkos", "kokkos")
    nvcc = write_nvcc(tmp_path, "13.0")
    done = shell(f"read_options --offline .; build_debian_kokkos $PWD/prefix 90 {nvcc}")
    assert done.returncode == 2
    assert cause in done.stderr
    assert not (tmp_path / "prefix").exists()
