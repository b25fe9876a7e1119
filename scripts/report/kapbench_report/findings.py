"""What the page says of an experiment in words."""

from collections import defaultdict
from typing import NamedTuple

from . import text
from .measures import LATENCY, RATE, absolute_measure
from .model import Answer, Case, Device, Experiment, Figure, Series


class Claim(NamedTuple):
    says: str
    answers: dict[Device, Answer]


class Trouble(NamedTuple):
    """Cases that were skipped, or that failed, for one reason."""

    status: str
    reason: str
    count_of_cases: int
    cases: str
    devices: str


def claims_of(experiment: Experiment) -> list[Claim]:
    """Matched by their words, since two files may number them differently."""
    claims: dict[tuple[str, int], Claim] = {}
    for series in experiment.series:
        repeats: defaultdict[str, int] = defaultdict(int)
        for _, answer in sorted(series.answers.items()):
            repeats[answer.says] += 1
            claim = claims.setdefault((answer.says, repeats[answer.says]), Claim(answer.says, {}))
            claim.answers[series.device] = answer
    return list(claims.values())


def summary_of(experiment: Experiment, series: Series) -> str:
    """The answer of an experiment that makes no claim."""
    measure = absolute_measure(experiment)
    if any(case.curve for case in series.cases):
        figures = [
            (level.name, level.latency if measure is LATENCY else level.rate)
            for level in series.device.levels
        ]
        if measure in (RATE, LATENCY) and any(value for _, value in figures):
            return ", ".join(f"{name} {value.text}" for name, value in figures if value) + "."
    measured = [(estimate.value, case) for case in series.cases if (estimate := measure.of(case))]
    if not measured:
        return "No case was measured."
    measured.sort(key=lambda pair: pair[0], reverse=measure is RATE)

    def describe(value: Figure, case: Case) -> str:
        shown = value.text
        if case.share and measure is RATE:
            shown += f", {case.share.value.text} of the {case.level} ceiling"
        return shown

    (_, fastest), (_, slowest) = measured[0], measured[-1]
    if fastest is slowest:
        return f"{describe(*measured[0])}{fastest.setting and ' with '}{fastest.setting}."
    return (
        f"Fastest with {fastest.setting}: {describe(*measured[0])}. "
        f"Slowest with {slowest.setting}: {describe(*measured[-1])}."
    )


def troubles_of(experiment: Experiment) -> list[Trouble]:
    """Failures first."""
    by_cause = defaultdict(list)
    for series in experiment.series:
        for device, case in series.unmeasured:
            shown = device if series.device.members > 1 else series.device
            by_cause[case.status, case.reason].append((shown.label, case.setting or case.name))
    return [
        Trouble(
            status,
            reason,
            len(found),
            text.first_few((case for _, case in found), 3, "; "),
            text.first_few((device for device, _ in found), 3),
        )
        for (status, reason), found in sorted(by_cause.items(), key=lambda item: item[0][0])
    ]


def fixed_parameters(experiment: Experiment) -> dict[str, dict[str, list[Device]]]:
    """For each parameter that is not swept, the devices at each value. Two files may differ in one."""
    swept = {name for case in experiment.cases for name in case.labels}
    fixed: dict[str, dict[str, list[Device]]] = {}
    for series in experiment.series:
        pairs = (pair for case in series.cases for pair in (case.params | case.shown_params).items())
        for name, value in dict.fromkeys(pairs):
            if name not in swept and value != "":
                fixed.setdefault(name, {}).setdefault(str(value), []).append(series.device)
    return fixed
