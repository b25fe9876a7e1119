"""Every chart of a report. A chart is drawn when its file is wanted."""

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ..measures import Measure, measures_of
from ..model import Experiment, Fleet, Results
from .ceilings import draw_ceilings
from .curves import Curves
from .fleet import draw_fleet, standings
from .lines import Lines
from .loaded import Loaded
from .plan import Plan, plan
from .rows import Rows
from .sheet import WIDTH, Sheet
from .style import styled

KINDS: dict[str, type[Rows] | type[Lines]] = {
    "rows": Rows,
    "lines": Lines,
    "curves": Curves,
    "loaded": Loaded,
}


@dataclass
class Chart:
    name: str  # of its files, without a suffix
    title: str
    description: str
    draw: Callable[[float], Sheet]  # at a width in points

    def render(self, file_format: str, width: float = WIDTH) -> tuple[bytes, float]:
        """The file, and its height over its width."""
        with styled():
            sheet = self.draw(width)
            return sheet.render(file_format), sheet.height / sheet.width


@dataclass
class Exhibit:
    """The charts of one experiment or fleet."""

    name: str  # unique, and safe in a path or a link
    charts: list[Chart] = field(default_factory=list)
    left_out: int = 0  # the cases that the charts have no room for


@dataclass
class Gallery:
    ceilings: Chart | None
    exhibits: dict[Experiment | Fleet, Exhibit]

    def __iter__(self) -> Iterator[Chart]:
        if self.ceilings:
            yield self.ceilings
        for exhibit in self.exhibits.values():
            yield from exhibit.charts


def unique_name(wanted: str, taken: set[str]) -> str:
    """Unique also on a file system that ignores case."""
    stem = re.sub(r"[^\w-]+", "-", wanted).strip("-")[:48] or "experiment"
    name, count = stem, 1
    while name.casefold() in taken:
        count += 1
        name = f"{stem}-{count}"
    taken.add(name.casefold())
    return name


def draw_plan(layout: Plan, measure: Measure, width: float) -> Sheet:
    return KINDS[layout.kind](layout, measure, width).draw()


def experiment_exhibit(experiment: Experiment, name: str) -> Exhibit:
    if not any(case.time for case in experiment.cases):
        return Exhibit(name)
    layout = plan(experiment)
    drawn = [case for panel in layout.panels for cases in panel.cases.values() for case in cases]
    charts = [
        Chart(
            f"{name}-{measure.name}",
            measure.title,
            f"{experiment.name}: {measure.axis}",
            functools.partial(draw_plan, layout, measure),
        )
        for measure in measures_of(experiment)
        if any(map(measure.of, drawn))
    ]
    return Exhibit(name, charts, layout.left_out)


def fleet_exhibit(fleet: Fleet, name: str) -> Exhibit:
    description = f"{fleet.label}: each device against the fleet's median"
    chart = Chart(f"{name}-outliers", "Outliers", description, functools.partial(draw_fleet, fleet))
    return Exhibit(name, [chart] if standings(fleet) else [])


def gallery_of(results: Results) -> Gallery:
    exhibits: dict[Experiment | Fleet, Exhibit] = {}
    taken: set[str] = set()
    for experiment in results.experiments:
        exhibits[experiment] = experiment_exhibit(experiment, unique_name(experiment.name, taken))
    for fleet in results.fleets:
        exhibits[fleet] = fleet_exhibit(fleet, unique_name("fleet", taken))
    devices = [device for device in results.devices if device.ceilings]
    description = "The most that each level of each device gave, in GB/s"
    ceilings = Chart("ceilings", "Ceilings", description, functools.partial(draw_ceilings, devices))
    return Gallery(ceilings if devices else None, exhibits)
