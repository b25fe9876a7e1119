"""The HTML page."""

import base64
from collections import Counter
from typing import NamedTuple

import jinja2

from . import text
from .charts.gallery import Chart, Exhibit, Gallery
from .charts.style import look_at
from .findings import Claim, Trouble, claims_of, fixed_parameters, summary_of, troubles_of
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
    summaries = {own.device: summary_of(experiment, own) for own in experiment.series if not own.answers}
    return Section(
        experiment,
        exhibit,
        claims_of(experiment),
        summaries,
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


def data_address(chart: Chart) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(chart.files["svg"]).decode()


def render_page(results: Results, gallery: Gallery, title: str) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kapbench_report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(text=text, data_address=data_address, look_at=look_at)
    sections = [section_of(experiment, gallery[experiment]) for experiment in results.experiments]
    judged = {device for section in sections for claim in section.claims for device in claim.answers}
    return environment.get_template("page.html").render(
        title=title,
        results=results,
        gallery=gallery,
        notices=results.notices + unmerged_fleets(results),
        sections=sections,
        judged=[device for device in results.devices if device in judged],
    )
