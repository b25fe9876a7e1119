"""Writes files whole or not at all, by the rule of `require_output` in src/core/files.hpp."""

import os
import re
import secrets
from collections.abc import Sequence
from pathlib import Path

from .charts.sheet import CREATOR
from .errors import InputError, OutputError
from .text import printable

STANDARD_OUTPUT = Path("/dev/stdout")

# What only a report's own files hold.
PAGE_MARK = re.compile(rb'\A\s*<!doctype html>.*<a class="brand" href="#top">kapbench</a>', re.DOTALL)
CHART_MARK = re.compile(rb"(<dc:title>|tEXtSoftware\0|/Creator \()" + CREATOR.encode())


def cannot_write(path: Path, cause: str | None) -> str:
    return f"cannot write '{printable(str(path))}': {cause}"


def is_same_file(one: Path, other: Path) -> bool:
    return os.path.exists(one) and os.path.exists(other) and os.path.samefile(one, other)


def is_standard_output(path: Path) -> bool:
    return path == STANDARD_OUTPUT or is_same_file(path, STANDARD_OUTPUT)


def is_device_or_pipe(path: Path) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def require_folder(folder: Path, path: Path) -> None:
    if not os.path.isdir(folder):
        raise InputError(cannot_write(path, f"'{printable(str(folder))}' is not a folder"))
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(cannot_write(path, "Permission denied"))


def has_mark(path: Path, mark: re.Pattern[bytes]) -> bool:
    return os.access(path, os.R_OK) and mark.search(path.read_bytes()) is not None


def check_file(path: Path, inputs: Sequence[Path], force: bool, mark: re.Pattern[bytes]) -> None:
    """Without `force`, only a file with the `mark` is replaced. An input never is."""
    name = printable(str(path))
    for source in inputs:
        if os.path.isfile(source) and is_same_file(path, source):
            raise InputError(
                f"writing '{name}' would destroy the input '{printable(str(source))}'; choose another name"
            )
    if os.path.isdir(path):
        raise InputError(cannot_write(path, "it is a folder"))
    if not os.path.isfile(path) or is_standard_output(path):
        return
    if not force and not has_mark(path, mark):
        raise InputError(
            f"'{name}' exists, and no report wrote it; choose another name, or replace it with --force"
        )
    if not os.access(path, os.W_OK):
        raise InputError(cannot_write(path, "Permission denied"))


def check_page(path: Path, inputs: Sequence[Path], force: bool) -> None:
    check_file(path, inputs, force, PAGE_MARK)
    if not is_device_or_pipe(path) and not is_standard_output(path):
        require_folder(path.parent, path)


def check_chart(path: Path, inputs: Sequence[Path], force: bool) -> None:
    check_file(path, inputs, force, CHART_MARK)


def check_chart_folder(path: Path) -> None:
    """It is made later, if it is not there."""
    require_folder(next(folder for folder in (path, *path.parents) if os.path.lexists(folder)), path)


def replace_file(path: Path, content: bytes) -> None:
    try:
        if is_standard_output(path):
            with open(1, "wb", closefd=False) as stream:
                stream.write(content)
            return
        if is_device_or_pipe(path):
            path.write_bytes(content)
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = target.with_name(f".kapbench-{secrets.token_hex(8)}.tmp")
        try:
            temporary.write_bytes(content)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(cannot_write(path, error.strerror)) from error
