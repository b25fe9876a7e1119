"""Colours, markers and fonts."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.colors import to_rgb

INK = "#1c2330"
MUTED = "#5b6575"
RULE = "#c5cbd4"
GRID = "#e9ecf0"
ALARM = "#b3400a"

FONT_SIZE = 9.0
SMALL = 8.0


class Look(NamedTuple):
    colour: str
    marker: str
    dashes: str = "-"


# Okabe and Ito's colours for colour-blind readers. Paul Tol's wine replaces their yellow, which is faint on
# white, and the green is lighter, to stay apart from the blue in tritanopia. Markers repeat what colours say.
LOOKS = (
    Look("#0072b2", "o"),
    Look("#d55e00", "s"),
    Look("#1cb27e", "^"),
    Look("#cc79a7", "D"),
    Look("#e69f00", "v"),
    Look("#56b4e9", "P"),
    Look("#882255", "X"),
    Look("#000000", "p"),
)
DASHES = ("-", "--", ":")

SETTINGS: dict[str, Any] = {
    # Otherwise `$` in a user's text starts a formula.
    "text.parse_math": False,
    # The first three have the same widths, so a layout made with one fits a browser that has another.
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    "font.size": FONT_SIZE,
    "text.color": INK,
    "text.hinting": "none",
    "axes.edgecolor": RULE,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": GRID,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    "lines.markeredgewidth": 0,
    **{f"{axis}tick.color": RULE for axis in "xy"},
    **{f"{axis}tick.labelcolor": MUTED for axis in "xy"},
    **{f"{axis}tick.labelsize": SMALL for axis in "xy"},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    **{f"{axis}tick.minor.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.pad": 5 for axis in "xy"},
    "svg.fonttype": "none",
    "svg.hashsalt": "kapbench",
    # TrueType, since many publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}


def look_at(position: int) -> Look:
    """Past the last colour, colours come again with other markers."""
    turn, place = divmod(position, len(LOOKS))
    return Look(LOOKS[place].colour, LOOKS[(place + turn) % len(LOOKS)].marker)


def ink_on(colour: str) -> str:
    red, green, blue = to_rgb(colour)
    return "white" if 0.3 * red + 0.59 * green + 0.11 * blue < 0.5 else INK


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Sets aside the user's matplotlibrc, which might send text through TeX."""
    with matplotlib.style.context(SETTINGS, after_reset=True), warnings.catch_warnings():
        # An SVG keeps its text as text, and the browser finds a font for it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield
