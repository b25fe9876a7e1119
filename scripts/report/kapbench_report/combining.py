"""Puts several files' results side by side. Joining shards and finding outliers is `kapbench merge`'s job."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from pathlib import PurePath

from .errors import InputError
from .fleets import collapse_fleets
from .model import Device, Experiment, Results
from .text import first_few, printable

MOST_SEPARATE_MEMBERS = 8


def setup_of(device: Device) -> Hashable:
    """What its card on the page shows only once."""
    return device.identity, device.members, device.driver, *device.build.items(), *device.details.items()


def absorb(device: Device, again: Device) -> None:
    device.files = list(dict.fromkeys(device.files + again.files))
    device.warnings = list(dict.fromkeys(device.warnings + again.warnings))
    device.levels = device.levels or again.levels
    device.ceilings = list({ceiling.level: ceiling for ceiling in again.ceilings + device.ceilings}.values())
    device.questions = device.questions + [own for own in again.questions if own not in device.questions]


def tell_apart(devices: list[Device]) -> None:
    """Adds to equal labels the shortest thing that differs."""
    hints: list[Callable[[Device], str]] = [
        lambda device: device.backend,
        lambda device: PurePath(device.files[0]).stem,
        lambda device: device.host,
        lambda device: device.files[0],
        lambda device: str(device.position + 1),
    ]
    by_label = defaultdict(list)
    for device in devices:
        by_label[device.label].append(device)
    for alike in by_label.values():
        if len(alike) > 1:
            hint = next(hint for hint in hints if len(set(map(hint, alike))) == len(alike))
            for device in alike:
                device.label += f" · {hint(device)}"


def rename(devices: list[Device], names: Sequence[str]) -> None:
    """`PART=NAME` is for the device with that part in its label or file, and `NAME` for the next one."""
    in_turn, chosen = iter(devices), {}
    for given in map(printable, names):
        part, is_pair, name = given.partition("=")
        if is_pair:
            found = [
                own for own in devices if part.casefold() in " ".join([own.label, *own.files]).casefold()
            ]
        else:
            name, found = given, [device] if (device := next(in_turn, None)) else []
        if len(found) != 1 or not name:
            cause = "has no name in it" if not name else "fits several devices" if found else "fits no device"
            labels = first_few((own.label for own in devices), 8, "; ")
            raise InputError(f"--name '{given}' {cause}. The devices are: {labels}")
        chosen[found[0]] = name
    for device, name in chosen.items():
        device.label = name


def combine(files: list[Results]) -> Results:
    """A device that is in several files is one device, unless it ran an experiment twice."""
    if sum(len(file.devices) for file in files) > MOST_SEPARATE_MEMBERS:
        for file in files:
            collapse_fleets(file)
    experiments: dict[tuple[str, str], Experiment] = {}
    ran: dict[Device, set[Experiment]] = {}
    runs_of: defaultdict[Hashable, list[Device]] = defaultdict(list)
    for file in files:
        own_series = defaultdict(list)
        for own in file.experiments:
            experiment = experiments.setdefault((own.name, own.pattern), replace(own, series=[]))
            for series in own.series:
                own_series[series.device].append((experiment, series))
        for device in file.devices:
            runs = runs_of[setup_of(device)]
            for experiment, series in own_series[device]:
                shown = next((run for run in runs if experiment not in ran[run]), device)
                if shown not in ran:
                    runs.append(shown)
                    shown.position = len(ran)
                ran.setdefault(shown, set()).add(experiment)
                absorb(shown, device)
                experiment.series.append(replace(series, device=shown))
    for experiment in experiments.values():
        experiment.series.sort(key=lambda series: series.device.position)
    tell_apart(list(ran))
    return Results(
        dates=sorted({date for file in files for date in file.dates if date}),
        devices=list(ran),
        experiments=[experiment for experiment in experiments.values() if experiment.series],
        fleets=[fleet for file in files for fleet in file.fleets],
        in_step=[case for file in files for case in file.in_step],
        notices=[notice for file in files for notice in file.notices],
        statuses=sum((Counter(file.statuses) for file in files), Counter[str]()),
        kernels=[kernel for file in files for kernel in file.kernels],
    )
