"""What the kinds of chart have in common: values, ceilings and legends."""

from collections.abc import Iterable, Sequence

from ..measures import RATE, Measure
from ..model import Case, Estimate
from .plan import Panel, Plan
from .sheet import Key
from .style import ALARM, MUTED, Look, look_at

UNMEASURED = {"skipped": Look(MUTED, "v", ""), "failed": Look(ALARM, "X", "")}
CEILING = Look(MUTED, "", "-.")


def estimates_of(cases: Iterable[Case], measure: Measure) -> list[Estimate]:
    return [estimate for case in cases if (estimate := measure.of(case))]


def panel_estimates(panel: Panel, measure: Measure) -> list[Estimate]:
    return estimates_of((case for cases in panel.cases.values() for case in cases), measure)


def near_ceilings(panel: Panel, measure: Measure) -> list[tuple[float, str]]:
    """The value and colour of each ceiling that all of a device's cases share, and that one comes near."""
    if measure is not RATE or len(panel.cases) > 3:
        return []
    found = []
    for series, cases in panel.cases.items():
        ceilings = {case.ceiling for case in cases if case.rate}
        if len(ceilings) == 1 and 0 < max(ceilings) < 2 * max(estimates_of(cases, measure)).value:
            alone = len(panel.cases) == 1
            found.append((max(ceilings), CEILING.colour if alone else look_at(series.device.position).colour))
    return found


def rules_of(panel: Panel, measure: Measure) -> list[tuple[float, str]]:
    """The lines that a panel's values are read against."""
    return [(1.0, MUTED)] if measure.relative else near_ceilings(panel, measure)


def device_keys(plan: Plan, dashes: str) -> list[Key]:
    return [
        Key(series.device.label, look_at(series.device.position)._replace(dashes=dashes))
        for series in plan.series
    ]


def ceiling_keys(plan: Plan, measure: Measure) -> list[Key]:
    drawn = any(near_ceilings(panel, measure) for panel in plan.panels)
    return [Key("measured ceiling", CEILING)] if drawn else []


def alike(estimates: Sequence[Sequence[Estimate]], within: float) -> bool:
    """Whether the largest values of these sets are within a factor of each other."""
    tops = [max(own).value for own in estimates if own]
    return not tops or max(tops) <= within * min(tops)


def comparable(panels: Sequence[Sequence[Estimate]]) -> bool:
    """Whether panels share a scale. They must if their values meet, or equal values would look unequal."""
    filled = [own for own in panels if own]
    meet = 1.25 * min(max(own).value for own in filled) >= max(min(own).value for own in filled)
    return meet or alike(panels, 4)


def axis_caption(measure: Measure, log: bool, shared: bool) -> str:
    remarks = ["log scale"] * log + ["each panel has its own scale"] * (not shared)
    return f"{measure.axis} ({'; '.join(remarks)})" if remarks else measure.axis


def unmeasured_keys(plan: Plan) -> list[Key]:
    found = {case.status for panel in plan.panels for cases in panel.cases.values() for case in cases}
    return [Key(status, look) for status, look in UNMEASURED.items() if status in found]
