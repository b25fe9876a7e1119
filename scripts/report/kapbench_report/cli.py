"""The command `kapbench-report`. src/cli/report.cpp offers the same options."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from . import output, text
from .charts.gallery import draw_gallery
from .charts.sheet import FORMATS
from .combining import combine
from .errors import InputError, ReportError
from .model import Results
from .page import render_page
from .result_file import load

EXAMPLES = """examples:
  kapbench-report h100.json laptop.json --out report.html
  kapbench-report survey.json --charts figures --format pdf"""


def output_path(typed: str) -> Path:
    return output.STANDARD_OUTPUT if typed == "-" else Path(typed)


def parser_for(program: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=program,
        description="Draw results as one HTML page, or as charts for a paper.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "results", nargs="+", type=Path, metavar="RESULT.json", help="from run, merge or explain --json"
    )
    parser.add_argument(
        "--out",
        type=output_path,
        metavar="REPORT.html",
        help="the page, or - for standard output; report.html unless there is --charts",
    )
    parser.add_argument(
        "--charts", type=output_path, metavar="FOLDER", help="write each chart there as a file"
    )
    parser.add_argument(
        "--format", action="append", type=str.lower, choices=FORMATS, help="of those files; all if not given"
    )
    parser.add_argument("--title", metavar="TEXT", help="the page's heading")
    parser.add_argument("--force", action="store_true", help="replace files that no report wrote")
    # From `kapbench report`: each result as the program has judged it, with a NUL after each.
    parser.add_argument("--documents", type=Path, help=argparse.SUPPRESS)
    return parser


def load_all(paths: Sequence[Path], documents: Path | None = None) -> Results:
    """Names every bad file at once. A file that is given twice counts once."""
    files, faults = [], []
    ready = dict(zip(paths, documents.read_bytes().split(b"\0"), strict=False)) if documents else {}
    for path in {os.path.realpath(path): path for path in paths}.values():
        try:
            files.append(load(path, ready.get(path)))
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
    return combine(files)


def report(given: argparse.Namespace) -> None:
    folder: Path | None = given.charts
    page: Path | None = given.out or (None if folder else Path("report.html"))
    if given.format and not folder:
        raise InputError("--format is for the files of --charts FOLDER, which was not given")
    formats = set(given.format or FORMATS) if folder else set()
    if page:
        output.check_page(page, given.results, given.force)
    if folder:
        output.check_chart_folder(folder)
    results = load_all(given.results, given.documents)
    gallery = draw_gallery(results, formats | ({"svg"} if page else set()))
    charts = [chart for exhibit in gallery.values() for chart in exhibit.charts]
    files: dict[Path, bytes] = {}
    if folder:
        files = {folder / f"{chart.name}.{each}": chart.files[each] for chart in charts for each in formats}
    for path in files:
        output.check_chart(path, given.results, given.force)
    if page:
        title = given.title or f"Memory access, {'measured' if results.devices else 'explained'}"
        output.replace_file(page, render_page(results, gallery, text.printable(title)).encode())
        print(f"Wrote {text.printable(str(page))}", file=sys.stderr)
    if folder:
        for path, content in files.items():
            output.replace_file(path, content)
        print(f"Wrote {text.counted(len(charts), 'chart')} to {text.printable(str(folder))}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None, program: str = "kapbench-report") -> int:
    given = parser_for(program).parse_args(arguments)
    try:
        report(given)
    except ReportError as error:
        for line in str(error).split("\n"):
            print(f"{program}: error: {line}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return 130
    return 0
