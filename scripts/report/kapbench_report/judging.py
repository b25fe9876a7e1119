"""Has kapbench judge a file's claims again, if its verdicts take no account of what devices lack."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from .fields import Fields

JUDGED_KEYS = ("claims", "answers", "fleets")


def needs_judging(document: Fields) -> bool:
    return any("not_applicable" not in answer for answer in document.children("answers"))


def judge_again(document: Fields, path: Path) -> None:
    """Does nothing unless `kapbench report` has named its program, and that takes the file."""
    program = os.environ.get("KAPBENCH_PROGRAM")
    if not program or not path.is_file():
        return
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "judged.json"
        subprocess.run([program, "merge", path.absolute(), "--out", out], capture_output=True, check=False)
        if out.exists():
            judged = json.loads(out.read_bytes())
            document.values |= {key: judged[key] for key in JUDGED_KEYS}
