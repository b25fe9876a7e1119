"""Kernels as `kapbench explain --json` has explained them. docs/explain.md has the keys."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .addresses import Geometry, Picture, picture_of
from .fields import Fields
from .text import printable

VERSION = 1
CONTEXT_LINES = 3


class Access(NamedTuple):
    what: str
    counts: str
    waste: str
    cause: str
    fixes: list[str]
    request: str
    picture: Picture | None  # of global and shared memory


@dataclass
class SourceLine:
    number: int
    text: str
    share: str = ""  # of the time
    is_drawn: bool = False  # whether its worst request is shown at first
    accesses: list[Access] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    follows_gap: bool = False

    @property
    def is_wasteful(self) -> bool:
        return any(access.waste != "ideal" for access in self.accesses)


class Listing(NamedTuple):
    file: str
    lines: list[SourceLine]


class Limit(NamedTuple):
    name: str
    time: str
    share: float  # of the largest


class Advice(NamedTuple):
    kind: str
    place: str
    gain: str
    message: str
    patch: list[str]


class Kernel(NamedTuple):
    name: str
    status: str
    reason: list[str]
    headline: str
    basis: str
    utilization: str
    predicted: str
    worst_line: str
    top_advice: str
    advice: list[Advice]
    limits: list[Limit]
    listings: list[Listing]
    caveats: str

    @property
    def faults(self) -> int:
        return sum(len(line.findings) for listing in self.listings for line in listing.lines)


def read_geometry(parent: Fields) -> Geometry:
    """A device may lack sectors and banks."""
    geometry = Geometry(*map(parent.child("geometry").count, Geometry._fields))
    if max(geometry) > 4096 or not geometry.line_bytes or (geometry.banks and not geometry.bank_bytes):
        raise parent.fault("geometry", "a device's geometry")
    return geometry


def read_access(access: Fields, geometry: Geometry) -> Access:
    shown, worst, unit = access.child("shown"), access.child("worst_request"), access.text("unit")
    if "geometry" in worst:
        geometry = read_geometry(worst)
    addresses = worst.items("addresses")
    if len(addresses) > 64 or any(each is not None and type(each) is not int for each in addresses):
        raise worst.fault("addresses", "a warp's addresses")
    width = worst.count("element_bytes")
    if not 1 <= width <= geometry.line_bytes:
        raise worst.fault("element_bytes", "a width")
    space = access.text("space")
    return Access(
        what=f"{access.text('access')}s {access.text('array')}",
        counts=f"{shown.text('requests')} requests, {shown.text('transactions')} {unit}",
        waste=shown.text("waste"),
        cause=access.text("cause"),
        fixes=[fix.text("message") for fix in access.children("fixes")],
        request=f"Warp {worst.count('warp')} of block {worst.count('block')} takes "
        f"{worst.count('transactions')} {unit}, where {worst.count('ideal_transactions')} would do",
        picture=picture_of(addresses, width, space == "shared", geometry)
        if space in ("global", "shared")
        else None,
    )


def as_code(line: str) -> str:
    """Printable, with its indentation kept."""
    text = line.expandtabs(4).rstrip()
    code = text.lstrip(" ")
    return text[: len(text) - len(code)] + printable(code)


def listing_of(source: Fields, marked: dict[int, SourceLine]) -> Listing:
    """The marked lines, with a few around each."""
    texts = source.items("lines")
    near = {number + step for number in marked for step in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
    lines: list[SourceLine] = []
    for number in sorted({*marked, *(each for each in near if 1 <= each <= len(texts))}):
        line = marked.get(number) or SourceLine(number, "")
        if 1 <= number <= len(texts):
            line.text = as_code(str(texts[number - 1]))
        line.follows_gap = bool(lines) and lines[-1].number != number - 1
        lines.append(line)
    return Listing(source.text("file"), lines)


def read_listings(case: Fields, sources: list[Fields], geometry: Geometry) -> list[Listing]:
    marked: dict[int, dict[int, SourceLine]] = {}

    def line_at(place: Fields) -> SourceLine:
        source, number = place.count("source"), place.count("line")
        if source >= len(sources):
            raise place.fault("source", "one of the file's sources")
        return marked.setdefault(source, {}).setdefault(number, SourceLine(number, ""))

    for finding in case.children("findings"):
        line_at(finding).findings.append(
            f"{finding.text('kind').replace('_', ' ')}: {finding.text('message')}"
        )
    ranked = [line_at(counted) for counted in case.children("lines")]
    for line, counted in zip(ranked, case.children("lines"), strict=True):
        line.share = counted.child("shown").text("share", "")
        line.accesses += [read_access(access, geometry) for access in counted.children("accesses")]
    accessing = [line for line in ranked if line.accesses and line.accesses[0].picture]
    if accessing:
        next((line for line in accessing if line.is_wasteful), accessing[0]).is_drawn = True
    for advice in case.children("advice"):
        line_at(advice)
    return [listing_of(sources[source], lines) for source, lines in marked.items()]


def read_limits(case: Fields) -> list[Limit]:
    limits, shown = case.child("limits"), case.child("shown").child("limits")
    seconds = {name: limits.number(name) for name in limits.values}
    most = max(seconds.values(), default=0) or 1
    return [Limit(printable(name), shown.text(name), time / most) for name, time in seconds.items() if time]


def read_advice(advice: Fields) -> Advice:
    return Advice(
        kind=advice.text("kind").replace("_", " ").capitalize(),
        place=f"{advice.text('file')}:{advice.count('line')}",
        gain=advice.child("shown").text("gain", "").replace(" us", " µs"),
        message=advice.text("message"),
        patch=[
            line[:1] + as_code(line[1:]) if line[:1] in "+-" else as_code(line)
            for line in advice.typed("patch", str, "text", "").splitlines()
        ],
    )


def worst_line_of(case: Fields) -> str:
    """Earlier releases lack the words for it, and have the worst line first."""
    if "worst_line" in case.child("shown"):
        return case.child("shown").text("worst_line")
    for line in case.children("lines")[:1]:
        waste = line.child("shown").text("waste", "ideal")
        if waste != "ideal":
            return f"{line.text('file')}:{line.count('line')}, {waste}"
    return "all are ideal"


def read_kernels(document: Fields) -> list[Kernel]:
    geometry = read_geometry(document)
    sources = document.children("sources")
    return [
        Kernel(
            name=case.text("name"),
            status=case.choice("status", ("ok", "skipped", "failed")),
            reason=[printable(line) for line in case.typed("reason", str, "text", "").splitlines()],
            headline=case.child("shown").text("headline", ""),
            basis=case.child("shown").text("basis", ""),
            utilization=case.child("shown").text("utilization", ""),
            worst_line=worst_line_of(case),
            top_advice=case.child("shown").text("advice", ""),
            advice=[read_advice(advice) for advice in case.children("advice")],
            predicted=case.figure("predicted_seconds", "s").text if "predicted_seconds" in case else "",
            limits=read_limits(case),
            listings=read_listings(case, sources, geometry),
            caveats=document.text("caveats"),
        )
        for case in document.children("cases")
    ]
