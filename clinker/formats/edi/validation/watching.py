"""Watchers check what spans several segments. These two follow X12's numbering; `balances.py` has those that add up."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple, Protocol

from clinker.diagnostics import shown
from clinker.formats.edi.envelopes import same_control
from clinker.formats.edi.loops.standards import LEVEL, Standard
from clinker.formats.edi.loops.syntax import Segment, Syntax
from clinker.formats.edi.syntax import element_at, padded
from clinker.formats.edi.validation.elements import Flaw
from clinker.formats.edi.validation.guides.model import LoopRule
from clinker.formats.edi.validation.moves import Place


class Spot(NamedTuple):
    """Where a segment stands. The fields are as in a `Violation`."""

    number: int
    tag: str
    loop: str
    subject: tuple[str, str]
    occurrence: int


ReportFlaw = Callable[[Spot, Flaw], None]


class WatchedWalk(Protocol):
    standard: Standard
    syntax: Syntax
    place: Place
    report: ReportFlaw

    def spot(self, tag: str) -> Spot:
        """That of the segment in hand."""


class Watcher:
    """One lasts for a message, and sees its segments that have one of `tags`."""

    tags: ClassVar[frozenset[str]]

    def __init__(self, host: WatchedWalk) -> None:
        self.host = host

    def see(self, segment: Segment) -> None:
        raise NotImplementedError

    def end(self) -> None:
        pass

    def flag(self, rule: str, segment: Segment, at: int, predicate: str, spot: Spot | None = None) -> None:
        """Report an element, by default of the segment in hand."""
        value, name = element_at(segment, at), self.host.standard.position_text(segment[0], at)
        self.host.report(
            spot or self.host.spot(segment[0]), Flaw(rule, f"{name} is {shown(value)}, {predicate}", (at,), value)
        )


class Levels(Watcher):
    """HL01 counts from 1, HL02 names the level above, and HL04 says whether one follows below."""

    tags = frozenset({LEVEL})

    def __init__(self, host: WatchedWalk) -> None:
        super().__init__(host)
        self.count = 0
        # The open levels, outermost first: each one's number and loop.
        self.open: list[tuple[str, LoopRule]] = []
        self.last: tuple[Segment, Spot] | None = None
        # For each loop that has come: the nearest level around it.
        self._above: dict[LoopRule, LoopRule | None] = {}

    def see(self, segment: Segment) -> None:
        _, number, parent, _, has_child, *_ = padded(segment, 4)
        self.count += 1
        if number and not same_control(number, str(self.count)):
            self.flag("numbering", segment, 1, f"but this is level {self.count}: they count from 1")
        loop = self.host.place.loop
        if loop not in self._above:
            _, *outer = (level.loop for level in self.host.place.outwards())
            self._above[loop] = next((each for each in outer if each.first.match.tag == LEVEL), None)
        above = self._above[loop]
        # A guide whose levels do not nest leaves it to the numbers.
        while self.open and (self.open[-1][1] is not above if above else self.open[-1][0] != parent):
            self.open.pop()
        if parent and not (self.open and same_control(parent, self.open[-1][0])):
            right = f"the level above it is {shown(self.open[-1][0])}" if self.open else "no such level is above it"
            self.flag("numbering", segment, 2, f"but {right}")
        self._check_last(parent)
        self.open.append((number, loop))
        self.last = (segment, self.host.spot(LEVEL)) if has_child else None

    def end(self) -> None:
        self._check_last("")

    def _check_last(self, next_parent: str) -> None:
        if self.last and (has_child := self.last[0][1] == next_parent) != (self.last[0][4] == "1"):
            self.flag(
                "child_code", self.last[0], 4, f"but {'a' if has_child else 'no'} level is below it", self.last[1]
            )


class LineNumbers(Watcher):
    """The service lines of each claim count from 1."""

    tags = frozenset({"CLM", "LX"})
    count = 0

    def see(self, segment: Segment) -> None:
        self.count = self.count + 1 if segment[0] == "LX" else 0
        if self.count and (number := element_at(segment, 1)) and not same_control(number, str(self.count)):
            self.flag("numbering", segment, 1, f"but this is line {self.count} of its claim: they count from 1")
