"""Shows a fleet as one device, with the medians and verdicts that its file states."""

from collections import defaultdict
from dataclasses import replace

from . import text
from .model import Answer, Case, Device, Fleet, FleetCase, FleetClaim, Results, Series


def fleet_device(fleet: Fleet) -> Device:
    members, typical = fleet.members, fleet.typical
    warned = defaultdict(list)
    for member in members:
        for warning in member.warnings:
            warned[warning].append(member.label)
    return replace(
        typical,
        label=f"{len(members)} × {fleet.label}",
        host=text.first_few(member.host for member in members),
        identifier="",
        driver=text.first_few(member.driver for member in members),
        details=typical.details | {"Levels measured on": typical.label if typical.levels else ""},
        warnings=[f"{warning} ({text.first_few(labels, 2)})" for warning, labels in warned.items()],
        members=len(members),
    )


def fleet_case(cases: dict[Device, Case], medians: FleetCase | None) -> Case:
    """The typical member lends what the file gives only for members."""
    if not medians or medians.typical not in cases:
        return next(iter(cases.values()))
    return replace(cases[medians.typical], time=medians.time, rate=medians.rate, spread=medians.deviation)


def fleet_answer(answers: dict[Device, Answer], claim: FleetClaim) -> Answer:
    example = answers.get(claim.typical) or next(iter(answers.values()))
    sentence = f"On one member: {example.sentence}"
    return replace(example, verdict=claim.verdict, summary=claim.summary, sentence=sentence)


def fleet_series(fleet: Fleet, device: Device, experiment: str) -> Series:
    cases: defaultdict[str, dict[Device, Case]] = defaultdict(dict)
    answers: defaultdict[int, dict[Device, Answer]] = defaultdict(dict)
    whole = Series(device)
    for series in fleet.series[experiment]:
        whole.unmeasured += series.unmeasured
        for case in series.cases:
            cases[case.name][series.device] = case
        for claim, answer in series.answers.items():
            answers[claim][series.device] = answer
    whole.cases = [fleet_case(same, fleet.cases.get(name)) for name, same in cases.items()]
    whole.answers = {
        claim: fleet_answer(same, fleet.claims[experiment, claim])
        for claim, same in answers.items()
        if (experiment, claim) in fleet.claims
    }
    return whole


def collapse_fleets(results: Results) -> None:
    for fleet in results.fleets:
        device, members = fleet_device(fleet), set(fleet.members)
        results.devices = list(dict.fromkeys(device if own in members else own for own in results.devices))
        for experiment in results.experiments:
            if fleet.series[experiment.name]:
                others = [series for series in experiment.series if series.device not in members]
                experiment.series = [*others, fleet_series(fleet, device, experiment.name)]
