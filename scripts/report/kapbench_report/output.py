"""Writes files whole or not at all."""

import os
import secrets
from pathlib import Path

from .errors import InputError, OutputError
from .text import printable


def cannot_write(path: Path, cause: str | None) -> str:
    return f"cannot write '{printable(str(path))}': {cause}"


def is_device_or_pipe(path: Path) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def require_folder(folder: Path, path: Path) -> None:
    if not os.path.isdir(folder):
        raise InputError(cannot_write(path, f"'{printable(str(folder))}' is not a folder"))
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(cannot_write(path, "Permission denied"))


def check_page(path: Path, force: bool) -> None:
    """A page may replace a page, but `--out *.json` must not cost a result."""
    if os.path.isdir(path):
        raise InputError(cannot_write(path, "it is a folder"))
    is_page = path.suffix.lower() in (".html", ".htm")
    if os.path.isfile(path) and path.stat().st_size and not is_page and not force:
        raise InputError(
            f"'{printable(str(path))}' exists and is not an .html file; "
            "choose another name, or replace it with --force"
        )
    if not is_device_or_pipe(path):
        require_folder(path.parent, path)


def check_chart_folder(path: Path) -> None:
    """It is made later, if it is not there."""
    require_folder(next(folder for folder in (path, *path.parents) if os.path.lexists(folder)), path)


def replace_file(path: Path, content: bytes) -> None:
    try:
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
