"""The HTML page."""

import base64
import re
from collections import Counter
from typing import NamedTuple

import jinja2

from . import text
from .charts.gallery import Chart, Exhibit, Gallery
from .charts.sheet import WIDTH
from .charts.style import look_at
from .findings import (
    Claim,
    Trouble,
    claims_of,
    fixed_parameters,
    largest_findings,
    questions_of,
    summaries_of,
    troubles_of,
)
from .model import Answer, Device, Experiment, Results
from .tables import Table, table_of


class Section(NamedTuple):
    experiment: Experiment
    exhibit: Exhibit
    claims: list[Claim]
    summaries: dict[Device, str]
    troubles: list[Trouble]
    fixed: dict[str, dict[str, list[Device]]]
    table: Table

    @property
    def by_setting(self) -> list[tuple[str, Device, Answer]]:
        """The answers that sum up several judgements."""
        answers = [(claim.says, *pair) for claim in self.claims for pair in claim.answers.items()]
        return [(says, device, answer) for says, device, answer in answers if len(answer.judgements) > 1]


def section_of(experiment: Experiment, exhibit: Exhibit) -> Section:
    return Section(
        experiment,
        exhibit,
        claims_of(experiment),
        summaries_of(experiment),
        troubles_of(experiment),
        fixed_parameters(experiment),
        table_of(experiment),
    )


def unmerged_fleets(results: Results) -> list[str]:
    in_fleets = {member for fleet in results.fleets for member in fleet.members}
    kinds = Counter({own.identity: own.kind for own in results.devices if own not in in_fleets}.values())
    return [
        f"There are {count} devices of the kind {kind}. To find the slow ones, and to draw them as one, "
        "join their files with kapbench merge first."
        for kind, count in kinds.items()
        if count >= 3
    ]


class Picture(NamedTuple):
    address: str
    width: int  # in CSS pixels
    height: int


def picture_of(chart: Chart, width: float = WIDTH) -> Picture:
    content, aspect = chart.render("svg", width)
    pixels = width * 96 / 72
    address = "data:image/svg+xml;base64," + base64.b64encode(content).decode()
    return Picture(address, round(pixels), round(pixels * aspect))


def render_page(results: Results, gallery: Gallery, title: str) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kapbench_report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(text=text, picture_of=picture_of, look_at=look_at)
    environment.filters["without_number"] = lambda question: re.sub(r"^\d+\. ", "", question)
    sections = [section_of(experiment, gallery.exhibits[experiment]) for experiment in results.experiments]
    judged = {device for section in sections for claim in section.claims for device in claim.answers}
    return environment.get_template("page.html").render(
        title=title,
        results=results,
        gallery=gallery.exhibits,
        ceilings=gallery.ceilings,
        findings=largest_findings(results),
        questions=questions_of(results),
        anchors={section.experiment.name: f"on-{section.exhibit.name}" for section in sections},
        notices=results.notices + unmerged_fleets(results),
        sections=sections,
        judged=[device for device in results.devices if device in judged],
    )
