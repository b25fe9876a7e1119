"""Opens a result file, or says why it is not one."""

import json
from pathlib import Path
from typing import Any

from . import explanation
from .errors import InputError
from .fields import FieldError, Fields
from .model import Results
from .reading import read_results
from .text import printable

FORMAT_VERSION = 1


def without_samples(values: dict[str, Any]) -> dict[str, Any]:
    """Samples are never drawn, and would take most of the memory that a fleet's file needs."""
    if type(values.get("samples_seconds")) is list:
        del values["samples_seconds"]
    return values


def parse(path: Path, content: bytes | None) -> object:
    try:
        return json.loads(content or path.read_bytes(), object_hook=without_samples)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error
    except json.JSONDecodeError as error:
        start = error.doc[:100].lstrip()[:1]
        if not start:
            raise InputError("is empty") from error
        if start != "{":
            raise InputError("is not a kapbench result: it is not JSON") from error
        raise InputError(
            f"is truncated or damaged: its JSON breaks off at line {error.lineno}, column {error.colno}"
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError("is truncated, or not a kapbench result: it cannot be read as JSON") from error


def check_format(document: object) -> Fields:
    if not isinstance(document, dict) or not {"format_version", "context", "cases"} & document.keys():
        raise InputError("is not a kapbench result")
    version = document.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        raise InputError(
            f"has format version {version}, which is newer than version {FORMAT_VERSION} that this program "
            "reads; update kapbench"
        )
    for key in ("format_version", "context", "cases", "experiments"):
        if key not in document:
            raise InputError(f"is not a kapbench result: it has no {key}")
    if version != FORMAT_VERSION:
        raise InputError("is not a kapbench result: its format_version is unknown")
    return Fields(document)


def load(path: Path, content: bytes | None = None) -> Results:
    """`content` stands in for the file's own."""
    shown = printable(str(path))
    try:
        parsed = parse(path, content)
        if isinstance(parsed, dict) and "explanation_version" in parsed:
            if parsed["explanation_version"] != explanation.VERSION:
                raise InputError(
                    "is an explanation of a version that this program does not read; update kapbench"
                )
            return Results(kernels=explanation.read_kernels(Fields(parsed)))
        document = check_format(parsed)
        results = read_results(document, shown)
        if any("not_applicable" not in answer for answer in document.children("answers")):
            results.notices.append(
                f"The verdicts in {printable(path.name)} take no account of throttling, or of what a device "
                "lacks; kapbench merge judges them again."
            )
        return results
    except FieldError as error:
        raise InputError(f"'{shown}' is damaged: {error}") from error
    except InputError as error:
        raise InputError(f"'{shown}' {error}") from error
