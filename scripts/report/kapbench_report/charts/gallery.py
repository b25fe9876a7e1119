"""Every chart of a report, rendered in the formats wanted."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from ..measures import measures_of
from ..model import Experiment, Fleet, Results
from .curves import Curves
from .fleet import draw_fleet
from .lines import Lines
from .plan import plan
from .rows import Rows
from .sheet import WIDTH, Sheet
from .style import styled

KINDS: dict[str, type[Rows] | type[Lines]] = {"rows": Rows, "lines": Lines, "curves": Curves}


@dataclass
class Chart:
    name: str  # of its files, without a suffix
    title: str
    description: str
    aspect: float  # height over width
    files: dict[str, bytes]  # by format


@dataclass
class Exhibit:
    """The charts of one experiment or fleet."""

    name: str  # unique, and safe in a path or a link
    charts: list[Chart] = field(default_factory=list)
    left_out: int = 0  # the cases that the charts have no room for


Gallery = dict[Experiment | Fleet, Exhibit]


def unique_name(wanted: str, taken: set[str]) -> str:
    """Unique also on a file system that ignores case."""
    stem = re.sub(r"[^\w-]+", "-", wanted).strip("-")[:48] or "experiment"
    name, count = stem, 1
    while name.casefold() in taken:
        count += 1
        name = f"{stem}-{count}"
    taken.add(name.casefold())
    return name


def chart_of(sheet: Sheet, name: str, title: str, description: str, formats: Collection[str]) -> Chart:
    return Chart(
        name, title, description, sheet.height / WIDTH, {each: sheet.render(each) for each in formats}
    )


def experiment_exhibit(experiment: Experiment, name: str, formats: Collection[str]) -> Exhibit:
    if not any(case.time for case in experiment.cases):
        return Exhibit(name)
    layout = plan(experiment)
    exhibit = Exhibit(name, left_out=layout.left_out)
    drawn = [case for panel in layout.panels for cases in panel.cases.values() for case in cases]
    for measure in measures_of(experiment):
        if any(map(measure.of, drawn)):
            sheet = KINDS[layout.kind](layout, measure).draw()
            description = f"{experiment.name}: {measure.axis}"
            exhibit.charts.append(
                chart_of(sheet, f"{name}-{measure.name}", measure.title, description, formats)
            )
    return exhibit


def fleet_exhibit(fleet: Fleet, name: str, formats: Collection[str]) -> Exhibit:
    sheet = draw_fleet(fleet)
    description = f"{fleet.label}: each device against the fleet's median"
    return Exhibit(
        name, [chart_of(sheet, f"{name}-outliers", "Outliers", description, formats)] if sheet else []
    )


def draw_gallery(results: Results, formats: Collection[str]) -> Gallery:
    gallery: Gallery = {}
    taken: set[str] = set()
    with styled():
        for experiment in results.experiments:
            gallery[experiment] = experiment_exhibit(experiment, unique_name(experiment.name, taken), formats)
        for fleet in results.fleets:
            gallery[fleet] = fleet_exhibit(fleet, unique_name("fleet", taken), formats)
    return gallery
