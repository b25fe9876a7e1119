"""A row for each case: bars, or dots where devices are many or far apart."""

import math

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from ..measures import Measure
from ..model import Estimate, Series
from ..sweep import setting_of
from .marks import (
    CEILING,
    UNMEASURED,
    alike,
    ceiling_keys,
    device_keys,
    estimates_of,
    panel_estimates,
    rules_of,
    unmeasured_keys,
)
from .plan import Panel, Plan
from .scales import WIDEST_LINEAR_SPAN, Scale, extent, span, value_scale
from .sheet import LINE, MARGIN, WIDTH, Sheet, fitted, width_of
from .style import GRID, INK, MUTED, SMALL, look_at

GAP = 16.0
HEADING = 20.0
TICKS = 22.0
MOST_BARS = 3  # in a row


class Rows:
    def __init__(self, plan: Plan, measure: Measure) -> None:
        self.plan, self.measure = plan, measure
        self.rows = {setting: row for row, setting in enumerate(plan.settings)}
        self.values = [panel_estimates(panel, measure) for panel in plan.panels]
        devices = len(plan.series)
        # The number at the end of a bar makes up for its shortness, but not for a whole device's.
        self.log = devices > 1 and max(map(span, self.values)) > WIDEST_LINEAR_SPAN and not self.like_scaled()
        self.bars = devices <= MOST_BARS and not self.log
        self.labelled = devices <= MOST_BARS
        self.row_height = 9 + 11 * devices if self.labelled else 12 + 2.5 * devices
        self.column_widths = [
            min(max(width_of(label) for label in [p.name, *p.labels.values()]), 270 / len(plan.inner) + 20)
            for p in plan.inner
        ]
        self.left = MARGIN + sum(width + 14 for width in self.column_widths)
        count = len(plan.panels)
        self.columns = count if count <= 3 or (count == 4 and self.left < 130) else 2 if count == 4 else 3
        self.width = (WIDTH - MARGIN - self.left - GAP * (self.columns - 1)) / self.columns - 4
        self.height = self.row_height * len(self.rows)

    def like_scaled(self) -> bool:
        """Whether each device's longest bar would be long enough to read the others against."""
        return all(
            alike([estimates_of(cases, self.measure) for cases in panel.cases.values()], within=10)
            for panel in self.plan.panels
        )

    def scale(self, panel: Panel, values: list[Estimate]) -> Scale:
        shared = alike(self.values) or not values
        panels = self.plan.panels if shared else [panel]
        values = [value for own in self.values for value in own] if shared else values
        low, high = extent(values, [value for own in panels for value, _ in rules_of(own, self.measure)])
        label = width_of(self.measure.show(max(values).value), SMALL) + 12 if self.labelled else 8
        spare = min(label / self.width, 0.4)
        scale = value_scale(low, high, self.log, self.measure.tick, max(3, int(self.width / 52)), spare)
        if self.log:
            # Labels are on the right only.
            scale.low = low / (scale.high / low) ** 0.05
            scale.ticks = {tick: label for tick, label in scale.ticks.items() if tick >= scale.low}
        return scale

    def draw_labels(self, sheet: Sheet, top: float) -> None:
        x = MARGIN
        for column, (parameter, width) in enumerate(zip(self.plan.inner, self.column_widths, strict=True)):
            sheet.text(x, top - HEADING / 2, fitted(parameter.name, width), color=MUTED)
            for row, setting in enumerate(self.plan.settings):
                if row == 0 or setting[: column + 1] != self.plan.settings[row - 1][: column + 1]:
                    label = fitted(parameter.label(setting[column]), width)
                    sheet.text(x, top + (row + 0.5) * self.row_height, label)
            x += width + 14
        for row, setting in enumerate(self.plan.settings):
            new_group = row and len(setting) > 1 and setting[0] != self.plan.settings[row - 1][0]
            if row == 0 or new_group or len(self.plan.series) > 1:
                y = top + row * self.row_height
                inset = 0 if row == 0 or new_group or len(setting) == 1 else self.column_widths[0] + 14
                sheet.line([MARGIN + inset, WIDTH - MARGIN], [y, y], color=GRID, linewidth=0.8)

    def note(self, axes: Axes, fraction: float, y: float, note: str, colour: str) -> None:
        where = axes.get_yaxis_transform()
        x = min(fraction, 1) + (4 if self.bars else 6) / self.width
        axes.text(x, y + 2.8, note, transform=where, size=SMALL, color=colour)

    def label_start(self, end: float, label: str, rules: list[float]) -> float:
        """After the value, and after a line too if that would strike through the label."""
        room = (width_of(label, SMALL) + 8) / self.width
        return max([end, *(rule for rule in rules if rule < end + room)])

    def draw_series(self, axes: Axes, scale: Scale, panel: Panel, lane: int, series: Series) -> None:
        look, lanes = look_at(series.device.position), len(self.plan.series)
        rules = [scale.fraction(value) for value, _ in rules_of(panel, self.measure)]
        pitch = 11 if self.labelled else 2.5
        points = []
        for case in panel.cases[series]:
            row = self.rows[setting_of(case, self.plan.inner)]
            y = (row + 0.5) * self.row_height + (lane - (lanes - 1) / 2) * pitch
            if estimate := self.measure.of(case):
                points.append((estimate, y))
                if self.labelled:
                    end = scale.fraction(min(estimate.high, estimate.value * 1.5))
                    label = self.measure.show(estimate.value)
                    self.note(axes, self.label_start(end, label, rules), y, label, INK)
            elif self.labelled:
                colour = UNMEASURED[case.status].colour if case.status != "ok" else MUTED
                self.note(axes, 0, y, case.status if case.status != "ok" else "–", colour)
            elif case.status != "ok":
                unmeasured = UNMEASURED[case.status]
                where = axes.get_yaxis_transform()
                axes.plot(0, y, unmeasured.marker, color=unmeasured.colour, transform=where, clip_on=False)
        if self.bars:
            half = 6.5 if lanes == 1 else 4.8
            bars = [
                [(0, y - half), (at.value, y - half), (at.value, y + half), (0, y + half)] for at, y in points
            ]
            axes.add_collection(PolyCollection(bars, facecolors=look.colour, linewidths=0), autolim=False)
        else:
            xs, ys = [at.value for at, _ in points], [y for _, y in points]
            axes.plot(xs, ys, linestyle="none", marker=look.marker, color=look.colour, markersize=6, zorder=3)
        whiskers = [[(max(at.low, scale.low), y), (at.high, y)] for at, y in points]
        colour = INK if self.bars else look.colour
        axes.add_collection(LineCollection(whiskers, colors=colour, linewidths=1.2, zorder=3), autolim=False)

    def draw_panel(self, axes: Axes, panel: Panel, values: list[Estimate]) -> None:
        scale = self.scale(panel, values)
        scale.apply(axes, "x")
        axes.set_ylim(self.height, 0)
        axes.yaxis.set_visible(False)
        for value, colour in rules_of(panel, self.measure):
            axes.axvline(value, color=colour, linewidth=0.9, linestyle=CEILING.dashes, zorder=2)
        for lane, series in enumerate(panel.cases):
            self.draw_series(axes, scale, panel, lane, series)

    def draw(self) -> Sheet:
        plan = self.plan
        block = HEADING + self.height + TICKS
        keys = device_keys(plan, "") + ceiling_keys(plan, self.measure)
        if self.bars:
            keys = [key._replace(look=key.look._replace(marker=key.look.marker and "s")) for key in keys]
        if not self.labelled:
            keys += unmeasured_keys(plan)
        sheet = Sheet(block * math.ceil(len(plan.panels) / self.columns) + LINE, keys)
        for position, (panel, values) in enumerate(zip(plan.panels, self.values, strict=True)):
            row, column = divmod(position, self.columns)
            x, top = self.left + column * (self.width + GAP), sheet.top + row * block + HEADING
            if column == 0:
                self.draw_labels(sheet, top)
            sheet.heading(x, top - HEADING / 2, panel.title, self.width)
            self.draw_panel(sheet.axes(x, top, self.width, self.height), panel, values)
        caption = self.measure.axis + (" (log scale)" if self.log else "")
        sheet.caption((self.left + WIDTH) / 2, sheet.height - MARGIN - LINE / 2, caption)
        return sheet
