"""The ranges and ticks of axes."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator, NullFormatter

from ..model import Estimate

# Past this ratio the smallest value on a linear axis cannot be told from zero.
WIDEST_LINEAR_SPAN = 25
# With fewer, a reader cannot see that an axis is logarithmic.
FEWEST_TICKS = 3


@dataclass
class Scale:
    low: float
    high: float
    log: bool
    ticks: dict[float, str]
    minor: list[float] = field(default_factory=list)  # marks without a number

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
        axis.set_minor_locator(FixedLocator(self.minor))
        axis.set_minor_formatter(NullFormatter())
        axis.grid(grid)


def span(estimates: Iterable[Estimate]) -> float:
    values = [estimate.value for estimate in estimates]
    return max(values) / min(values) if values else 1


def extent(estimates: Sequence[Estimate], also: Sequence[float]) -> tuple[float, float]:
    """One wild interval runs off the axis, and does not squeeze all else."""
    lows = [max(estimate.low, estimate.value / 1.5) for estimate in estimates]
    highs = [min(estimate.high, estimate.value * 1.5) for estimate in estimates]
    return min([*lows, *also]), max([*highs, *also])


def multiples(low: float, high: float, steps: Iterable[float]) -> list[float]:
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    return sorted(
        tick for step in steps for decade in decades if low <= (tick := step * 10.0**decade) <= high
    )


def linear_ticks(low: float, high: float, most: int) -> list[float]:
    steps = MaxNLocator(most, steps=[1, 2, 2.5, 5, 10], min_n_ticks=FEWEST_TICKS).tick_values(low, high)
    return [float(tick) for tick in steps if low <= tick <= high]


def log_ticks(low: float, high: float, most: int) -> list[float]:
    """As many as there is room for, and never too few."""
    choices = [multiples(low, high, steps) for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))]
    choices += [choices[-1][::step] for step in range(2, len(choices[-1]))]
    enough = [ticks for ticks in choices if len(ticks) >= FEWEST_TICKS] or [linear_ticks(low, high, most)]
    return next((ticks for ticks in enough if len(ticks) <= most), enough[-1])


def value_scale(
    low: float, high: float, log: bool, label: Callable[[float], str], most_ticks: int, spare: float
) -> Scale:
    """A linear scale starts at zero. `spare` is the fraction of the axis kept free above the values."""
    if log:
        below = 0.07
        whole = max(high / low, 3) ** (1 / (1 - spare - below))
        low, high = low / whole**below, high * whole**spare
        ticks = log_ticks(low, high, most_ticks)
        minor = multiples(low, high, range(1, 10) if high < 1e5 * low else [1])
    else:
        low, high = 0, high / (1 - spare)
        ticks, minor = linear_ticks(low, high, most_ticks), []
    return Scale(low, high, log, {tick: label(tick) for tick in ticks}, minor)
