"""Shows a fleet as one device, with the medians and verdicts that its file states."""

from collections import defaultdict
from dataclasses import replace

from . import text
from .model import Answer, Case, Device, Estimate, Fleet, FleetCase, FleetClaim, Results, Series


def fleet_device(fleet: Fleet) -> Device:
    members = fleet.members
    slow = {outlier.device for outlier in fleet.outliers}
    typical = next((member for member in members if member not in slow), members[0])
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


def fleet_case(cases: list[Case], medians: FleetCase | None) -> Case:
    """The member nearest to the median lends what the file gives only for members."""
    timed = [(case.time.value, case) for case in cases if case.time]
    if not timed or not medians or not medians.time:
        return timed[0][1] if timed else cases[0]
    own_time, nearest = min(timed, key=lambda pair: abs(pair[0] - medians.time))
    rate, time = None, Estimate(medians.time, min(own for own, _ in timed), max(own for own, _ in timed))
    if medians.rate:
        low, high = medians.rate_range or (medians.rate, medians.rate)
        rate = Estimate(medians.rate, min(low, medians.rate), max(high, medians.rate))
    return replace(
        nearest,
        time=time,
        rate=rate,
        latency=time.over(own_time / nearest.latency.value) if nearest.latency else None,
        spread=medians.deviation,
    )


def fleet_answer(answers: list[Answer], claim: FleetClaim) -> Answer:
    example = next((answer for answer in answers if answer.verdict == claim.verdict), answers[0])
    if claim.members.keys() == {claim.verdict}:
        summary = f"on all {claim.members[claim.verdict]}"
    else:
        summary = ", ".join(f"{own.replace('_', ' ')} on {count}" for own, count in claim.members.items())
    sentence = f"On one member: {example.sentence}"
    return Answer(example.says, claim.verdict, summary, sentence, example.judgements)


def fleet_series(fleet: Fleet, device: Device, experiment: str) -> Series:
    cases, answers = defaultdict(list), defaultdict(list)
    whole = Series(device)
    for series in fleet.series[experiment]:
        whole.unmeasured += series.unmeasured
        for case in series.cases:
            cases[case.name].append(case)
        for claim, answer in series.answers.items():
            answers[claim].append(answer)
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
