"""Every member of a fleet against the fleet's median, in each experiment."""

from ..model import Device, Fleet, Series
from .scales import Scale
from .sheet import LINE, MARGIN, Key, Sheet, fitted, width_of, wrapped
from .style import INK, LOOKS, MUTED, Look

ROW = 24.0
MOST_ROWS = 64
MEMBER = Look("#a4adba", "o", "")
OTHER_SLOW = Look(INK, "o", "")
NAMED_SLOW = [look._replace(dashes="") for look in LOOKS[1:-1]]
GOLDEN = 0.618034  # its multiples spread evenly, whatever their number


def standing(series: Series, fleet: Fleet) -> float | None:
    """The speed of a member's slowest case, as a share of the fleet's median."""
    shares = [
        case.rate.value / medians.rate.value
        if case.rate and medians.rate
        else medians.time.value / case.time.value
        for case in series.cases
        if case.time and (medians := fleet.cases.get(case.name)) and medians.time
    ]
    return min(shares, default=None)


def standings(fleet: Fleet) -> dict[str, dict[Device, float]]:
    rows: dict[str, dict[Device, float]] = {}
    for name, members in fleet.series.items():
        if shares := {own.device: share for own in members if (share := standing(own, fleet))}:
            rows[name] = shares
    return rows


def draw_fleet(fleet: Fleet, width: float) -> Sheet:
    slow_in = {(outlier.device, case.experiment) for outlier in fleet.outliers for case in outlier.cases}
    rows = standings(fleet)
    troubled = {experiment for _, experiment in slow_in}
    names = sorted(rows, key=lambda name: name not in troubled)[:MOST_ROWS]

    looks = {outlier.device: OTHER_SLOW for outlier in fleet.outliers}
    looks.update(zip(list(looks), NAMED_SLOW, strict=False))
    keys = [Key(device.label, look) for device, look in looks.items() if look is not OTHER_SLOW]
    keys += [Key("other slow devices", OTHER_SLOW)] * (len(looks) > len(NAMED_SLOW))
    caption = wrapped("speed of each device's slowest case, as a share of the fleet's median", width)
    sheet = Sheet(
        width, ROW * len(names) + 22 + LINE * len(caption), [*keys, Key("not an outlier here", MEMBER)]
    )
    left = MARGIN + min(max(map(width_of, names)), 0.28 * width) + 14
    axes = sheet.axes(left, sheet.top, width - left - 2 * MARGIN, ROW * len(names))

    shares_drawn = [share for name in names for share in rows[name].values()]
    low, high = min(0.9, min(shares_drawn) - 0.02), min(max(1.02, max(shares_drawn) + 0.01), 2)
    step = next((step for step in (2, 5, 10, 20) if (high - low) * 100 / step * 45 <= width - left), 50)
    ticks = {tick / 100: f"{tick}%" for tick in range(0, 201, step) if low <= tick / 100 <= high}
    Scale(low, high, False, ticks).apply(axes, "x")
    axes.set_ylim(len(names), 0)
    axes.yaxis.set_visible(False)
    axes.axvline(1, color=MUTED, linewidth=0.9, linestyle="--")

    points: dict[Look, list[tuple[float, float]]] = {}
    for row, name in enumerate(names):
        sheet.text(MARGIN, sheet.top + (row + 0.5) * ROW, fitted(name, 0.28 * width))
        for position, (device, share) in enumerate(rows[name].items()):
            look = looks[device] if (device, name) in slow_in else MEMBER
            points.setdefault(look, []).append((share, row + 0.25 + 0.5 * (position * GOLDEN % 1)))
    crowd = len(fleet.members) > 50
    for look, places in points.items():
        axes.plot(
            [share for share, _ in places],
            [y for _, y in places],
            look.marker,
            color=look.colour,
            markersize=7 if look is not MEMBER else 2.5 if crowd else 5,
            zorder=2 if look is MEMBER else 3,
            # As vectors, the dots of a large fleet would take megabytes.
            rasterized=crowd and look is MEMBER,
        )
    sheet.caption(sheet.height - MARGIN - LINE * len(caption), caption, (left + width) / 2)
    return sheet
