"""The ranges and ticks of axes."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator, NullLocator

from ..model import Estimate

# Past this ratio the smallest value on a linear axis cannot be told from zero.
WIDEST_LINEAR_SPAN = 25


@dataclass
class Scale:
    low: float
    high: float
    log: bool
    ticks: dict[float, str]

    def fraction(self, value: float) -> float:
        """How far along the axis a value lies."""
        if self.log:
            return math.log(max(value, self.low) / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def apply(self, axes: Axes, side: Literal["x", "y"], grid: bool = True) -> None:
        axis = axes.xaxis if side == "x" else axes.yaxis
        if self.log:
            (axes.set_xscale if side == "x" else axes.set_yscale)("log")
        (axes.set_xlim if side == "x" else axes.set_ylim)(self.low, self.high)
        axis.set_major_locator(FixedLocator(list(self.ticks)))
        axis.set_major_formatter(FixedFormatter(list(self.ticks.values())))
        axis.set_minor_locator(NullLocator())
        axis.grid(grid)


def span(estimates: Iterable[Estimate]) -> float:
    values = [estimate.value for estimate in estimates]
    return max(values) / min(values) if values else 1


def extent(estimates: Sequence[Estimate], also: Sequence[float]) -> tuple[float, float]:
    """One wild interval runs off the axis, and does not squeeze all else."""
    lows = [max(estimate.low, estimate.value / 1.5) for estimate in estimates]
    highs = [min(estimate.high, estimate.value * 1.5) for estimate in estimates]
    return min([*lows, *also]), max([*highs, *also])


def log_ticks(low: float, high: float, most: int) -> list[float]:
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        ticks = [tick for decade in decades for step in steps if low <= (tick := step * 10.0**decade) <= high]
        if len(ticks) <= most:
            return ticks
    return ticks[:: math.ceil(len(ticks) / most)]


def value_scale(
    low: float, high: float, log: bool, label: Callable[[float], str], most_ticks: int, spare: float
) -> Scale:
    """A linear scale starts at zero. `spare` is the fraction of the axis kept free at each open end."""
    if log:
        slack = max(high / low, 3) ** (spare / (1 - 2 * spare))
        low, high = low / slack, high * slack
        ticks = log_ticks(low, high, most_ticks)
    else:
        low, high = 0, high / (1 - spare)
        steps = MaxNLocator(most_ticks, steps=[1, 2, 2.5, 5, 10]).tick_values(0, high)
        ticks = [float(tick) for tick in steps if 0 <= tick <= high]
    return Scale(low, high, log, {tick: label(tick) for tick in ticks})
