"""Users' text and the ticks of axes. Measured figures come with their words from the program."""

import re
from collections.abc import Iterable

from matplotlib.ticker import EngFormatter

# XML cannot hold the first or the last two; a direction override would reverse the text that follows it.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """One line, in which control characters have become visible escapes."""
    if text.isprintable():
        return text
    line = re.sub(r"[\t\r\n]+", " ", text).strip()
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], line)


def plain(value: float, unit: str) -> str:
    """For a figure that has no words in its file."""
    return (
        f"{EngFormatter(unit, usetex=False, useMathText=False)(float(f'{value:.3g}'))}"
        if unit
        else f"{value:.3g}"
    )


def round_number(value: float) -> str:
    """For a tick, which has no zeros after its last digit."""
    return f"{value:.10g}"


def round_seconds(value: float) -> str:
    return plain(value, "s") if value else "0"


def power_of_two(exponent: int) -> str:
    step = min(max(exponent, 0) // 10, 6)
    return f"{2 ** (exponent - 10 * step):g} {('B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB')[step]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(names: Iterable[str], most: int = 4, separator: str = ", ") -> str:
    distinct = list(dict.fromkeys(names))
    rest = len(distinct) - most
    return separator.join(distinct[:most]) + (f" and {rest:,} more" if rest > 0 else "")
