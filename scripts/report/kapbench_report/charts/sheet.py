"""A figure that is laid out in points from its top left corner.

matplotlib's own layout engines draw a figure several times, which a report of hundreds cannot afford.
"""

import functools
import io
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from .style import FONT_SIZE, MUTED, Look

WIDTH = 720.0  # of a chart on the page
MARGIN = 8.0
LINE = 15.0

FORMATS = ("svg", "png", "pdf")
# By this, a later report knows the files that it may replace.
CREATOR = "kapbench-report"
# Without dates, the same results give the same bytes.
METADATA: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": CREATOR, "Format": None, "Type": None},
    "png": {"Software": CREATOR},
    "pdf": {"CreationDate": None, "Creator": CREATOR},
}


class Key(NamedTuple):
    """An entry of a legend. An empty marker or dash pattern is not drawn."""

    label: str
    look: Look


@functools.cache
def width_of(text: str, size: float = FONT_SIZE) -> float:
    return float(text_to_path.get_text_width_height_descent(text, FontProperties(size=size), False)[0])


def fitted(text: str, room: float, size: float = FONT_SIZE) -> str:
    """Cut in the middle, since names that are alike tend to differ at one end."""
    kept = min(len(text), 200)
    shown = text if kept == len(text) else f"{text[:100]}…{text[-100:]}"
    while kept > 2 and width_of(shown, size) > room:
        kept = max(2, min(kept - 1, int(kept * room / width_of(shown, size))))
        shown = f"{text[: (kept + 1) // 2]}…{text[-(kept // 2) :]}"
    return shown


def wrapped(text: str, width: float) -> list[str]:
    """A caption's lines, for a sheet of this width."""
    room = width - 2 * MARGIN
    if width_of(text) <= room:
        return [text]
    letters = int(0.95 * len(text) * room / width_of(text))
    return [fitted(line, room) for line in textwrap.wrap(text, max(letters, 8), max_lines=3, placeholder="…")]


class Sheet:
    """Starts with the legend. `top` is where the `body` points of the chart itself begin."""

    def __init__(self, width: float, body: float, keys: Sequence[Key]) -> None:
        self.width = width
        places = []
        x, y = MARGIN, MARGIN + LINE / 2
        for key in keys:
            label = fitted(key.label, min(WIDTH / 2, width - 2 * MARGIN - 22))
            needed = 22 + width_of(label)
            if x + needed > width - MARGIN:
                x, y = MARGIN, y + LINE
            places.append((x, y, label, key.look))
            x += needed + 18
        self.top = y + LINE if keys else MARGIN
        self.height = self.top + body + MARGIN
        self.figure = Figure(figsize=(width / 72, self.height / 72))
        self.points = Affine2D().scale(1 / width, -1 / self.height).translate(0, 1) + self.figure.transFigure
        for x, y, label, look in places:
            self.line([x, x + 17], [y, y], color=look.colour, linestyle=look.dashes or "none")
            self.line([x + 8.5], [y], color=look.colour, marker=look.marker, markersize=6.5)
            self.text(x + 22, y, label)

    def line(self, xs: Sequence[float], ys: Sequence[float], **style: Any) -> None:
        self.figure.add_artist(Line2D(xs, ys, transform=self.points, **style))

    def text(self, x: float, y: float, text: str, **style: Any) -> None:
        """`y` is the middle of the letters."""
        if text:
            self.figure.text(x, y + 0.34 * style.get("size", FONT_SIZE), text, transform=self.points, **style)

    def heading(self, x: float, y: float, text: str, room: float) -> None:
        self.text(x, y, fitted(text, room * 0.9), weight="bold")

    def caption(self, top: float, lines: Sequence[str], middle: float = 0) -> None:
        """At the left edge, or as near to `middle` as the sheet allows."""
        for row, line in enumerate(lines):
            half = width_of(line) / 2
            x = max(MARGIN, min(middle - half, self.width - MARGIN - 2 * half))
            self.text(x, top + (row + 0.5) * LINE, line, color=MUTED)

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        box = (x / self.width, 1 - (y + height) / self.height, width / self.width, height / self.height)
        axes: Axes = self.figure.add_axes(box)
        # A fixed place spares matplotlib from measuring every tick to place labels that are empty.
        axes.set_title("", y=1)
        axes.xaxis.set_label_coords(0, 0)
        axes.yaxis.set_label_coords(0, 0)
        axes.set_autoscale_on(False)
        return axes

    def render(self, file_format: str) -> bytes:
        out = io.BytesIO()
        self.figure.savefig(out, format=file_format, metadata=METADATA[file_format])
        return out.getvalue()
