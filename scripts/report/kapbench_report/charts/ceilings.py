"""The devices' ceilings side by side: a group of bars for each level."""

from collections import defaultdict

from ..measures import RATE
from ..model import Ceiling, Device
from .scales import WIDEST_LINEAR_SPAN, value_scale
from .sheet import LINE, MARGIN, Key, Sheet, fitted, width_of
from .style import LOOKS, SMALL, look_at

LANE = 13.0
GAP = 9.0
TICKS = 20.0


def nearness(level: str) -> tuple[bool, str]:
    """Scratch, the caches by their numbers, and then memory."""
    return level != "scratch", level


def draw_ceilings(devices: list[Device], width: float) -> Sheet:
    devices = devices[: len(LOOKS)]
    levels: defaultdict[str, dict[Device, Ceiling]] = defaultdict(dict)
    for device in devices:
        for ceiling in device.ceilings:
            levels[ceiling.level][device] = ceiling
    labels = {
        level: " / ".join(dict.fromkeys(c.label for c in own.values())) for level, own in levels.items()
    }
    rates = [ceiling.rate for own in levels.values() for ceiling in own.values()]
    height = LANE * len(rates) + GAP * len(levels)
    log = max(rates) > WIDEST_LINEAR_SPAN * min(rates)
    keys = [Key(own.label, look_at(own.position)._replace(dashes="")) for own in devices]
    sheet = Sheet(width, height + TICKS + LINE, keys)
    left = MARGIN + min(max(map(width_of, labels.values())), width / 3) + 8
    room = width - left - MARGIN
    spare = min((width_of(max(rates).text, SMALL) + 10) / room, 0.4)
    scale = value_scale(min(rates), max(rates), log, RATE.tick, max(3, int(room / 40)), spare)
    axes = sheet.axes(left, sheet.top, room, height)
    scale.apply(axes, "x")
    axes.set_ylim(height, 0)
    axes.yaxis.set_visible(False)
    y = GAP / 2
    for level in sorted(levels, key=nearness):
        sheet.text(MARGIN, sheet.top + y + LANE * len(levels[level]) / 2, fitted(labels[level], width / 3))
        for device, ceiling in levels[level].items():
            look, middle = look_at(device.position), y + LANE / 2
            # On a log axis a bar's length would mean nothing.
            axes.plot(
                [scale.low, ceiling.rate],
                [middle] * 2,
                color=look.colour,
                linewidth=1 if log else 9,
                solid_capstyle="butt",
            )
            if log:
                axes.plot(ceiling.rate, middle, look.marker, color=look.colour, markersize=6.5)
            at = left + room * scale.fraction(ceiling.rate) + 6
            sheet.text(at, sheet.top + middle, ceiling.rate.text, size=SMALL)
            y += LANE
        y += GAP
    sheet.caption(sheet.height - MARGIN - LINE, ["GB/s" + " (log scale)" * log], (left + width) / 2)
    return sheet
