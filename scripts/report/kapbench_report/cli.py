"""The command `kapbench-report`. src/cli/report.cpp offers the same options."""

import argparse
import difflib
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from . import output, text
from .charts.gallery import Chart, Gallery, gallery_of
from .charts.sheet import FORMATS, WIDTH
from .combining import combine, rename
from .errors import InputError, ReportError
from .model import Results
from .page import render_page
from .result_file import load

EXAMPLES = """examples:
  kapbench-report h100.json laptop.json --out report.html
  kapbench-report survey.json --charts figures --format pdf
  kapbench-report h100.json --chart window-speedup --width 85mm --name H100 --out figure.pdf"""

POINTS = {"in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pt": 1}
NARROWEST, WIDEST = 2 * 72, 20 * 72


def width_in_points(typed: str) -> float:
    found = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(in|cm|mm|pt)\s*", typed.lower())
    if not found or not NARROWEST <= (points := float(found[1]) * POINTS[found[2]]) <= WIDEST:
        shown = text.printable(typed)
        raise InputError(f"--width: expected 2 to 20 inches with a unit, as in 3.3in or 85mm, not '{shown}'")
    return points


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
    parser.add_argument(
        "--chart", metavar="NAME", help="only this chart, to --out FIGURE.pdf or into --charts"
    )
    parser.add_argument("--width", metavar="WIDTH", help="of exported charts: 3.3in, 85mm; 10in if not given")
    parser.add_argument(
        "--name", action="append", default=[], metavar="[DEVICE=]NAME", help="what to call a device"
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


def find_chart(gallery: Gallery, wanted: str) -> Chart:
    """By its name, or an experiment's first."""
    charts = {own.name: own.charts[0] for own in gallery.exhibits.values() if own.charts}
    charts |= {chart.name: chart for chart in gallery}
    if wanted not in charts:
        names = [chart.name for chart in gallery]
        near = difflib.get_close_matches(wanted, names)
        advice = f"did you mean {' or '.join(near)}?" if near else f"there are: {', '.join(names) or 'none'}"
        raise InputError(f"--chart: no chart is named '{text.printable(wanted)}'; {advice}")
    return charts[wanted]


def figure_format(given: argparse.Namespace) -> str:
    """Of the one chart that --out names."""
    suffix = given.out.suffix.lower().removeprefix(".")
    formats = set(given.format or []) | ({suffix} & set(FORMATS))
    if len(formats) != 1:
        raise InputError("--chart needs one format: end --out in .svg, .png or .pdf, or give --format")
    return str(formats.pop())


def check_options(given: argparse.Namespace) -> None:
    for option in ("format", "width"):
        if getattr(given, option) and not (given.charts or given.chart):
            raise InputError(
                f"--{option} is for the files of --charts FOLDER or --chart NAME, which was not given"
            )
    if given.chart and bool(given.out) == bool(given.charts):
        raise InputError("--chart needs either --out FIGURE.pdf or --charts FOLDER")


def report(given: argparse.Namespace) -> None:
    check_options(given)
    width = width_in_points(given.width) if given.width else WIDTH
    folder: Path | None = given.charts
    page: Path | None = None if given.chart else given.out or (None if folder else Path("report.html"))
    if page:
        output.check_page(page, given.results, given.force)
    if folder:
        output.check_chart_folder(folder)
    results = load_all(given.results, given.documents)
    rename(results.devices, given.name)
    gallery = gallery_of(results)
    charts = [find_chart(gallery, given.chart)] if given.chart else list(gallery) if folder else []
    if folder:
        files = {
            folder / f"{own.name}.{each}": (own, each) for own in charts for each in given.format or FORMATS
        }
    else:
        files = {given.out: (charts[0], figure_format(given))} if charts else {}
    for path in files:
        output.check_chart(path, given.results, given.force)
    if page:
        title = given.title or f"Memory access, {'measured' if results.devices else 'explained'}"
        output.replace_file(page, render_page(results, gallery, text.printable(title)).encode())
        print(f"Wrote {text.printable(str(page))}", file=sys.stderr)
    for path, (chart, file_format) in files.items():
        output.replace_file(path, chart.render(file_format, width)[0])
    if folder or given.chart:
        place = text.printable(str(folder or given.out))
        print(f"Wrote {text.counted(len(charts), 'chart')} to {place}", file=sys.stderr)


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
