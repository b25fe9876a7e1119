"""Completion, by pressing Tab in real shells."""

import os
import pty
import re
import select
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import Kapbench

# What is typed, and what one Tab makes of it.
LINES = {
    "kapbench expl": "kapbench explain",
    "kapbench run --dry": "kapbench run --dry-run",
    "kapbench run smo": "kapbench run smoke",
    "kapbench run --resume my-ex": "kapbench run --resume my-experiment.yaml",
    "kapbench run smoke --backend al": "kapbench run smoke --backend all",
    "kapbench run smoke --backend=al": "kapbench run smoke --backend=all",
    "kapbench run smoke --out=my-ex": "kapbench run smoke --out=my-experiment.yaml",
    "kapbench run --filter smo": "kapbench run --filter smo",
    "kapbench list emp": "kapbench list empty",
    "kapbench list my-ex": "kapbench list my-ex",
    "kapbench explain --space scr": "kapbench explain --space scratch",
    "kapbench compare my-experiment.yaml two": r"kapbench compare my-experiment.yaml two\ words.json",
    "kapbench nonsense my-ex": "kapbench nonsense my-ex",
}

ZSH = "bindkey -e; autoload compinit; compinit -u -D"


@pytest.fixture
def environment(program: Path, tmp_path: Path) -> dict[str, str]:
    (tmp_path / "my-experiment.yaml").touch()
    (tmp_path / "two words.json").touch()
    path = f"{program.parent}:{os.environ['PATH']}"
    return {**os.environ, "PATH": path, "HOME": str(tmp_path), "TERM": "dumb", "INPUTRC": "/dev/null"}


def require(shell: str) -> None:
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")


def press_tab(shell: list[str], setup: str, folder: Path, environment: dict[str, str]) -> dict[str, str]:
    require(shell[0])
    terminal, far_end = pty.openpty()
    process = subprocess.Popen(
        shell,
        stdin=far_end,
        stdout=far_end,
        stderr=far_end,
        cwd=folder,
        env=environment,
        start_new_session=True,
    )

    def enter(keys: str) -> str:
        # Control-A and Control-E put the line, as it has become, into an echo.
        os.write(terminal, f'{keys}\x01echo "<"\'<\x05\'">"">"\n'.encode())
        seen = ""
        while not (found := re.search("<<(.*)>>", seen)):
            assert select.select([terminal], [], [], 60)[0], seen
            seen += os.read(terminal, 4096).decode()
        return found[1].strip()

    try:
        os.write(terminal, f"{setup}\n".encode())
        enter("")
        return {typed: enter(typed + "\t") for typed in LINES}
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(far_end)


def test_bash(tmp_path: Path, environment: dict[str, str]) -> None:
    setup = "source <(kapbench completion bash)"
    assert press_tab(["bash", "--norc", "-i"], setup, tmp_path, environment) == LINES


def test_zsh(tmp_path: Path, environment: dict[str, str]) -> None:
    setup = f"{ZSH}; source <(kapbench completion zsh)"
    assert press_tab(["zsh", "-fi"], setup, tmp_path, environment) == LINES


def test_zsh_loads_the_installed_file(
    tmp_path: Path, environment: dict[str, str], kapbench: Kapbench
) -> None:
    (tmp_path / "_kapbench").write_text(kapbench("completion", "zsh").stdout)
    assert press_tab(["zsh", "-fi"], f"fpath+=($PWD); {ZSH}", tmp_path, environment) == LINES


@pytest.mark.parametrize(("typed", "completed"), LINES.items())
def test_fish(typed: str, completed: str, tmp_path: Path, environment: dict[str, str]) -> None:
    require("fish")
    script = "kapbench completion fish | source; complete --do-complete $argv[1]"
    output = subprocess.check_output(["fish", "-Nc", script, typed], cwd=tmp_path, env=environment, text=True)
    start, last = typed.rsplit(" ", 1)
    offered = [
        line.split("\t")[0].replace(" ", r"\ ") for line in output.splitlines() if line.startswith(last)
    ]
    assert [f"{start} {word}" for word in offered] == ([] if completed == typed else [completed])


def test_an_unknown_shell_is_refused(kapbench: Kapbench) -> None:
    assert "bash" in kapbench("completion", "tcsh", check=2).stderr
