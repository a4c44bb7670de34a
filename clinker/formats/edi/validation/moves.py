"""A guide as a table: from each place in it, where each tag can lead. The table is filled as messages need it."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct

from clinker.formats.edi.loops.model import Match, Position
from clinker.formats.edi.loops.syntax import Segment
from clinker.formats.edi.validation.elements import ElementChecker
from clinker.formats.edi.validation.guides.model import UNLIMITED, LoopRule, Node, SegmentRule
from clinker.formats.edi.validation.patterns import PatternWriter

# Compiling a pattern takes about as long as this many exact checks.
_USES_BEFORE_COMPILING = 20
_MOST_CODES_KEPT = 256


class Place:
    """Just after one child of a loop. `outer` is the place of that loop in its own."""

    __slots__ = ("choices", "index", "is_sound", "known", "loop", "outer", "rule", "uses")

    def __init__(self, loop: LoopRule, index: int, outer: "Place | None") -> None:
        self.loop, self.index, self.outer, self.rule = loop, index, outer, loop.children[index].first
        # By a segment's first three characters.
        self.choices: dict[str, TagMoves] = {}
        # By their whole text: some segments that came next and were sound. Codes, dates and payers often recur.
        self.known: dict[str, Move] = {}
        # True for the text of a segment that is sure to be right by `rule`.
        self.is_sound: Callable[[str], object] = bool
        self.uses = 0

    def outwards(self) -> Iterator["Place"]:
        place: Place | None = self
        while place:
            yield place
            place = place.outer


class Move(Struct, eq=False):
    """To a segment, or into a loop. A *slot* is a node's index in a message's list of counts."""

    node: Node
    to: Place
    tag: str
    slot: int
    # 0 if the node is not to be used.
    most: int
    # The slots of the required nodes that it leaves behind.
    passed: tuple[int, ...]
    # For a loop: the slots of its children, and their counts as it starts.
    inner: slice | None
    counts: list[int]


class TagMoves(Struct, eq=False):
    """The moves for one tag, nearest first."""

    moves: list[Move]
    # The first, if it takes every segment.
    only: Move | None
    # Otherwise: finds all that the moves' tests look at, and the move that was found for each such text.
    find_code: Callable[[str], re.Match[str]]
    by_code: dict[str, Move]


def _never(line: str) -> bool:
    return False


class MoveTable:
    """For one guide, in one dialect. Without a guide, any segment may stand anywhere."""

    def __init__(self, guide: LoopRule | None, checker: ElementChecker) -> None:
        self.has_guide, self.checker, self.syntax = guide is not None, checker, checker.syntax
        top = guide or LoopRule("", [SegmentRule(Match(checker.standard.header))])
        self.nodes = [child for loop in top.loops() for child in loop.children]
        self._slots = {node: slot for slot, node in enumerate(self.nodes)}
        self.loop_of = {child: loop for loop in top.loops() for child in loop.children}
        self.rules_by_tag: dict[str, list[SegmentRule]] = {}
        for node in self.nodes:
            if isinstance(node, SegmentRule):
                self.rules_by_tag.setdefault(node.match.tag, []).append(node)
        self._places: dict[Node, Place] = {}
        self._patterns = PatternWriter(checker)
        self.start = self._place(top, 0, None)

    def _place(self, loop: LoopRule, index: int, outer: Place | None) -> Place:
        if (node := loop.children[index]) not in self._places:
            self._places[node] = place = Place(loop, index, outer)
            place.is_sound = _never if place.rule.is_narrowed else partial(self._count_use, place)
        return self._places[node]

    def _count_use(self, place: Place, line: str) -> bool:
        place.uses += 1
        if place.uses == _USES_BEFORE_COMPILING:
            place.is_sound = re.compile(self._patterns.segment(place.rule)).fullmatch
        return False

    def choice(self, place: Place, tag: str) -> TagMoves:
        moves = list(self._moves(place, tag)) if self.has_guide else [self._free_move(tag)]
        only = moves[0] if moves and not moves[0].to.rule.match.tests else None
        tested = {test.position for move in moves for test in move.to.rule.match.tests}
        return TagMoves(moves, only, self._code_finder(tested), {})

    def _free_move(self, tag: str) -> Move:
        if (known := self.start.choices.get(f"[{tag}]")) is None:
            place = self._place(LoopRule("", [SegmentRule(Match(tag))]), 0, None)
            place.choices = self.start.choices
            move = Move(place.rule, place, tag, 0, UNLIMITED, (), None, [])
            known = self.start.choices[f"[{tag}]"] = TagMoves([move], move, self._code_finder(set()), {})
        return known.moves[0]

    def _moves(self, place: Place, tag: str) -> Iterator[Move]:
        left: tuple[int, ...] = ()
        for level in place.outwards():
            children, rank = level.loop.children, level.loop.children[level.index].rank
            for index, node in enumerate(children):
                if index and node.rank >= rank and node.first.match.tag == tag:
                    yield self._move(level, index, left + self._required(level, node.rank))
            left += self._required(level, UNLIMITED)

    def _move(self, level: Place, index: int, passed: tuple[int, ...]) -> Move:
        node, to = level.loop.children[index], self._place(level.loop, index, level.outer)
        most = 0 if node.usage == "unused" else node.most
        move = Move(node, to, node.first.match.tag, self._slots[node], most, passed, None, [])
        if isinstance(node, LoopRule):
            first, size = self._slots[node.children[0]], len(node.children)
            move.to, move.inner, move.counts = (
                self._place(node, 0, to),
                slice(first, first + size),
                [1] + [0] * (size - 1),
            )
        return move

    def _required(self, level: Place, before: int) -> tuple[int, ...]:
        """The slots of a loop's required children that may still come at a place, and are below a rank."""
        others = level.loop.children[1:]
        now = level.loop.children[level.index]
        return tuple(
            self._slots[node]
            for node in others
            if node.usage == "required" and now.rank <= node.rank < before and node is not now
        )

    def widest(self, move: Move) -> Move:
        """The move to the rule that a narrowed one was split off."""
        place = move.to
        index = next(
            at for at, node in enumerate(place.loop.children) if at > place.index and not node.first.is_narrowed
        )
        return self._move(place, index, ())

    def still_required(self, place: Place) -> list[int]:
        return [slot for level in place.outwards() for slot in self._required(level, UNLIMITED)]

    def _code_finder(self, tested: set[Position]) -> Callable[[str], re.Match[str]]:
        """Its group 1 is the one value that is tested. That is None where the value alone does not decide."""
        pattern = "()??"
        if len(tested) == 1 and (at := next(iter(tested))) == Position(at.element, 1):
            separator, marks = re.escape(self.syntax.dialect.element), re.escape("".join(self.syntax.marks))
            plain = f"[^{separator}{re.escape(self.syntax.repetition + self.syntax.escape)}]*+"
            pattern = f"(?:(?:{plain}{separator}){{{at.element}}}([^{separator}{marks}]*+){plain}(?![^{separator}]))?"
        return re.compile(pattern).match  # type: ignore[return-value]

    def fitting(self, choice: TagMoves, segment: Segment, code: str | None) -> list[Move]:
        """The moves whose tests a segment passes. The first is kept for the next segment with that code."""
        moves = [move for move in choice.moves if self.syntax.passes(segment, move.to.rule.match)]
        if moves and code is not None and len(choice.by_code) < _MOST_CODES_KEPT:
            choice.by_code[code] = moves[0]
        return moves
