"""Numbers and users' text as the report shows them."""

import math
import re
from collections.abc import Iterable

# XML cannot hold the first or the last two; a direction override would reverse the text that follows it.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """One line, in which control characters have become visible escapes."""
    if text.isprintable():
        return text
    line = re.sub(r"[\t\r\n]+", " ", text).strip()
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], line)


def number(value: float) -> str:
    """Three significant digits, and all digits before the point."""
    if value == 0:
        return "0"
    decimals = 2 - math.floor(math.log10(abs(value) * 1.0005))
    return f"{value:.{max(decimals, 0)}f}"


def round_number(value: float) -> str:
    """For a tick, which has no zeros after its last digit."""
    return f"{value:.10g}"


def in_time_unit(value: float) -> tuple[float, str]:
    for scale, unit in ((1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms")):
        if value < 999.5 * scale:
            return value / scale, unit
    return value, "s"


def seconds(value: float) -> str:
    scaled, unit = in_time_unit(value)
    return f"{number(scaled)} {unit}"


def round_seconds(value: float) -> str:
    scaled, unit = in_time_unit(value)
    return f"{round_number(scaled)} {unit}" if value else "0"


def rate(bytes_per_second: float) -> str:
    return f"{number(bytes_per_second / 1e9)} GB/s"


def size(count: float) -> str:
    units = ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")
    power = min(max(int(count).bit_length() - 1, 0) // 10, len(units) - 1)
    return f"{count / 1024**power:.4g} {units[power]}"


def percent(fraction: float) -> str:
    hundredths = fraction * 100
    return f"{hundredths:.0f}%" if hundredths >= 9.95 else f"{hundredths:.{1 if hundredths >= 0.1 else 2}f}%"


def factor(value: float) -> str:
    return f"{number(value)}×"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(names: Iterable[str], most: int = 4, separator: str = ", ") -> str:
    distinct = list(dict.fromkeys(names))
    rest = len(distinct) - most
    return separator.join(distinct[:most]) + (f" and {rest:,} more" if rest > 0 else "")
