"""Decides which parameter goes along an axis, which into the legend, and which into panels."""

from dataclasses import dataclass
from typing import Literal

from ..measures import absolute_measure
from ..model import Case, Experiment, Series
from ..sweep import Parameter, Setting, describe, group, parameters_of
from .style import DASHES, LOOKS

MOST_DEVICES = 2 * len(LOOKS)
MOST_PANELS = 36
MOST_ROWS = 64
COMFORTABLE_ROWS = 20
FEW_ROWS = 8  # which, with their numbers, say more than a line would
FEWEST_POINTS = 5  # that make a line worth following


@dataclass
class Panel:
    title: str
    cases: dict[Series, list[Case]]


@dataclass
class Plan:
    kind: Literal["rows", "lines", "curves", "loaded"]
    series: list[Series]
    along: Parameter | None  # the horizontal axis of lines
    inner: list[Parameter]  # what tells the rows or lines of a panel apart
    settings: list[Setting]  # of `inner`
    panels: list[Panel]
    left_out: int  # the cases that there is no room for


def compared_across(experiment: Experiment, parameters: list[Parameter]) -> dict[Parameter, int]:
    """How much a reader needs a parameter's values side by side: 2 for a claim, 1 for a baseline."""
    need = dict.fromkeys(parameters, 0)
    for series in experiment.series[:MOST_DEVICES]:
        named = {case.name: case for case in series.cases}
        pairs = [(case.name, case.baseline, 1) for case in series.cases]
        for answer in series.answers.values():
            pairs += [(judged.subject, judged.reference, 2) for judged in answer.judgements]
        for one, other, weight in pairs:
            if one in named and other in named:
                for parameter in parameters:
                    if parameter.of(named[one]) != parameter.of(named[other]):
                        need[parameter] = max(need[parameter], weight)
    return need


def effect(experiment: Experiment, parameter: Parameter) -> float:
    """The ratio between the largest results at two of the parameter's values, on the first device."""
    measure = absolute_measure(experiment)
    tops = [
        max(values)
        for cases in group(experiment.series[0].cases, [parameter]).values()
        if (values := [estimate.value for case in cases if (estimate := measure.of(case))])
    ]
    return max(tops) / min(tops) if tops else 1


def choose_axis(cases: list[Case], parameters: list[Parameter]) -> Parameter | None:
    count = len(group(cases, parameters))
    if count <= FEW_ROWS:
        return None
    crowded = count > 2 * COMFORTABLE_ROWS
    fewest = 3 if crowded else FEWEST_POINTS
    fit = [p for p in parameters if p.numeric and len(p.labels) >= fewest and (p.everywhere or crowded)]
    return max(fit, key=lambda parameter: (parameter.everywhere, len(parameter.labels)), default=None)


def footprint_parameter(cases: list[Case], parameters: list[Parameter]) -> Parameter | None:
    """The parameter that moves a case along its curve, if the experiment is one of curves."""
    measured = [case for case in cases if case.time]
    if not all(case.curve for case in measured):
        return None
    for parameter in sorted(parameters, key=lambda parameter: -len(parameter.labels)):
        footprints = {same[0].footprint for same in group(measured, [parameter]).values()}
        if len(footprints) >= FEWEST_POINTS:
            return parameter
    return None


def split(
    experiment: Experiment, parameters: list[Parameter], most: int, rows: bool
) -> tuple[list[Parameter], list[Parameter]]:
    """The parameters of panels, and those of a panel's rows or lines, of which there should be `most`."""
    cases, need = experiment.cases, compared_across(experiment, parameters)
    effects = {parameter: effect(experiment, parameter) for parameter in parameters}
    order = sorted(parameters, key=lambda p: (not p.everywhere, need[p], len(p.labels) > 4, -effects[p]))
    outer: list[Parameter] = []
    for parameter in order:
        inner = [other for other in parameters if other not in outer]
        count = len(group(cases, inner))
        if rows and len(inner) == 1:
            break
        # A split also pays where it puts like beside like, or gives small values an axis of their own.
        free = not outer and parameter.everywhere and need[parameter] < 2 and len(parameter.labels) <= 4
        tidier = count > FEW_ROWS or effects[parameter] > 4 if rows else effects[parameter] > 10
        if count > most or (free and tidier):
            few_panels = len(group(cases, [*outer, parameter])) <= 6
            if few_panels or count > MOST_ROWS or not rows:
                outer.append(parameter)
    inner = [parameter for parameter in parameters if parameter not in outer]
    # What is compared comes last, and so in neighbouring rows.
    inner.sort(key=lambda parameter: (not parameter.everywhere, need[parameter]))
    return [parameter for parameter in parameters if parameter in outer], inner


def plan(experiment: Experiment) -> Plan:
    series = [series for series in experiment.series if series.cases][:MOST_DEVICES]
    shown = Experiment(experiment.name, experiment.pattern, experiment.question, series)
    cases, parameters = shown.cases, parameters_of(shown)
    footprint = footprint_parameter(cases, parameters)
    has_traffic = any(case.background for case in cases)
    load = next((own for own in parameters if has_traffic and own.name == "load"), None)
    along = load or footprint or choose_axis(cases, parameters)
    rest = [parameter for parameter in parameters if parameter is not along]
    if along:
        # Colour tells devices apart if there are several, which leaves only dashes for parameters.
        most = len(LOOKS) if len(series) == 1 else min(len(DASHES), max(1, 6 // len(series)))
    else:
        most = COMFORTABLE_ROWS
    outer, inner = split(shown, rest, most, rows=along is None)

    kept = dict(list(group(cases, outer).items())[:MOST_PANELS])
    by_setting = list(group((case for same in kept.values() for case in same), inner).items())[:MOST_ROWS]
    drawn = {case for _, same in by_setting for case in same}
    owner = {case: own for own in series for case in own.cases}
    panels = []
    for setting, same in kept.items():
        panels.append(Panel(describe(setting, outer), {own: [] for own in series}))
        for case in filter(drawn.__contains__, same):
            panels[-1].cases[owner[case]].append(case)
    return Plan(
        kind="loaded" if load else "curves" if footprint else "lines" if along else "rows",
        series=series,
        along=along,
        inner=inner,
        settings=[setting for setting, _ in by_setting],
        panels=panels,
        left_out=len(experiment.cases) - len(drawn),
    )
