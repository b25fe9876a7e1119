"""Latency against the traffic that runs beside it."""

from collections.abc import Callable

from ..measures import RATE, Measure
from ..model import Case
from .lines import Lines
from .plan import Plan
from .scales import Scale, value_scale


class Loaded(Lines):
    def __init__(self, plan: Plan, measure: Measure, width: float) -> None:
        super().__init__(plan, measure, width)
        self.axis_name = "GB/s of other traffic"

    def horizontal(self) -> tuple[Scale, Callable[[Case], float | None]]:
        most = max(case.background for series in self.plan.series for case in series.cases)
        scale = value_scale(0, most, False, RATE.tick, max(3, int(self.width / 52)), 0.04)
        scale.low = -0.02 * most
        return scale, lambda case: case.background
