"""An implementation guide, parsed. It picks out segments by the same `Match` as a loop map."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from clinker.formats.edi.loops.model import Match

Usage = Literal["required", "optional", "unused"]
RelationKind = Literal["paired", "any", "exclusive", "if", "if any"]
UNLIMITED = 1 << 62


class ElementRule(Struct, frozen=True):
    """For an element, or a part of one. The default allows anything."""

    name: str = ""
    usage: Usage = "optional"
    # One of `values.FORMS`, `string`, or `period`: a date in the form that the value before it names.
    type: str = "string"
    least: int = 0
    most: int = UNLIMITED
    codes: frozenset[str] = frozenset()
    # A list that someone else keeps, and which may have grown since.
    outside_codes: frozenset[str] = frozenset()
    pattern: str = ""
    repeats: int = UNLIMITED
    parts: tuple["ElementRule", ...] = ()
    # Its number in the standard's dictionary.
    reference: str = ""


ANYTHING = ElementRule()


class Relation(Struct, frozen=True):
    """A rule on which of some elements are present. With `if`, the first of them sets it off."""

    kind: RelationKind
    elements: tuple[int, ...]

    def holds(self, present: list[bool]) -> bool:
        first, *others = present
        match self.kind:
            case "paired":
                return all(present) or not any(present)
            case "any":
                return any(present)
            case "exclusive":
                return sum(present) <= 1
        return not first or (all(others) if self.kind == "if" else any(others))


class SegmentRule(Struct, eq=False):
    match: Match
    name: str = ""
    usage: Usage = "optional"
    most: int = 1
    # Its place in its loop. Those of one rank may come in any order.
    rank: int = 0
    elements: tuple[ElementRule, ...] = ()
    relations: tuple[Relation, ...] = ()
    # Whether `elements` lists all that there are, and all their parts.
    is_complete: bool = False
    # Whether changes split it off the next rule that is not so, whose usage and limit still cover both.
    is_narrowed: bool = False

    @property
    def first(self) -> "SegmentRule":
        return self

    @property
    def label(self) -> str:
        """How messages name it: `Billing Provider Name (NM1[85])`."""
        tests = (test for test in self.match.tests if len(test.codes) <= 3 and not test.is_negated)
        text = self.match.tag + "".join(f"[{'|'.join(test.codes)}]" for test in tests)
        return f"{self.name} ({text})" if self.name else text


class LoopRule(Struct, eq=False):
    """Its first child is the segment that starts it."""

    id: str
    children: list["Node"]
    name: str = ""
    usage: Usage = "optional"
    most: int = 1
    rank: int = 0

    @property
    def first(self) -> SegmentRule:
        return self.children[0].first

    @property
    def label(self) -> str:
        return f"loop {self.id} ({f'{self.name}, ' * bool(self.name)}which starts with {self.first.match.tag})"

    def loops(self) -> Iterator["LoopRule"]:
        """This one, and all inside it."""
        yield self
        for child in self.children:
            if isinstance(child, LoopRule):
                yield from child.loops()


Node = SegmentRule | LoopRule
