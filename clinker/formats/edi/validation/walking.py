"""Walking one message through its guide, a segment at a time."""

import re
from collections import Counter
from collections.abc import Sequence

from clinker.diagnostics import shown
from clinker.formats.edi.hl7.syntax import TAG as HL7_TAG
from clinker.formats.edi.loops.notation import TAG
from clinker.formats.edi.loops.syntax import Segment
from clinker.formats.edi.validation.elements import Flaw
from clinker.formats.edi.validation.guides.model import Node, SegmentRule
from clinker.formats.edi.validation.headers import without_delimiters
from clinker.formats.edi.validation.moves import Move, MoveTable, Place, TagMoves
from clinker.formats.edi.validation.watching import ReportFlaw, Spot, Watcher

# The segments that name a claim or an order, with the element that does.
_SUBJECTS = {"CLM": 1, "CLP": 1, "BIG": 2, "BEG": 3, "BSN": 2, "BGM": 2, "OBR": 3}
# An acknowledgement lists no more of one message's violations.
MOST_ACKNOWLEDGED = 1000
# For each `Place.known`: a year's dates fit, in under 70 kB.
_MOST_KNOWN, _LONGEST_KNOWN = 400, 80


class GuideWalk:
    """It is also the `WatchedWalk` of its watchers."""

    def __init__(self, table: MoveTable, watchers: Sequence[type[Watcher]], report: ReportFlaw) -> None:
        self.table, self.report, self.syntax, self.standard = table, report, table.syntax, table.checker.standard
        self.place, self.counts = table.start, [0] * len(table.nodes)
        self.watchers = [kind(self) for kind in watchers]
        self._watched = frozenset(_SUBJECTS).union(*(kind.tags for kind in watchers))
        # The number of the segment in hand, and the latest of `_SUBJECTS` with its place.
        self.number = 0
        self._subject: tuple[Segment, Place] | None = None
        # In HL7: the latest lines that were taken, the number before their first, and the tags before that.
        self._lines: Sequence[str] = ()
        self._lines_after = self._numbered = 0
        self._earlier_tags = Counter[str]()

    def begin(self, header: Segment, *, is_checked: bool) -> None:
        self.number, self._earlier_tags[header[0]], header = 1, 1, without_delimiters(header)
        if self.table.has_guide and not (is_checked or self.place.is_sound(self.syntax.dialect.element.join(header))):
            self._check(header, self.place.rule)

    def take(self, lines: Sequence[str]) -> None:
        if self.standard.is_hl7:
            self._earlier_tags.update(line[:3] for line in self._lines)
            self._lines, self._lines_after = lines, self.number
        place, counts, watched, number = self.place, self.counts, self._watched, self.number
        for line in lines:
            number += 1
            move = place.known.get(line)
            if move is None and (choice := place.choices.get(line[:3])):
                move = choice.only or choice.by_code.get(choice.find_code(line)[1])
                if move and not move.to.is_sound(line):
                    move = None
                elif move and len(place.known) < _MOST_KNOWN and len(line) <= _LONGEST_KNOWN:
                    place.known[line] = move
            if move and move.passed and not all(map(counts.__getitem__, move.passed)):
                move = None
            if move and counts[move.slot] < move.most:
                counts[move.slot] += 1
                if move.inner:
                    counts[move.inner] = move.counts
                place = move.to
                if move.tag in watched:
                    self.place, self.number = place, number
                    self._watch(self._split(line))
            else:
                self.place, self.number = place, number
                self._take_slowly(line)
                place = self.place
        self.place, self.number = place, number

    def end(self) -> None:
        self.number += 1
        self._report_missing(self.table.still_required(self.place))
        for watcher in self.watchers:
            watcher.end()

    def _split(self, line: str) -> Segment:
        return self.syntax.split(line, self.syntax.dialect.element)

    def _take_slowly(self, line: str) -> None:
        segment = self._split(line)
        if not re.fullmatch(HL7_TAG if self.standard.is_hl7 else TAG, tag := segment[0]):
            return self.report(self.spot(tag[:3]), Flaw("unknown_segment", f"{shown(tag[:20])} is no segment's tag"))
        key = (tag + self.syntax.dialect.element)[:3] if len(tag) <= 3 else tag
        if (choice := self.place.choices.get(key)) is None:
            choice = self.place.choices[key] = self.table.choice(self.place, tag)
        if (move := self._choose(choice, segment, line)) is None:
            return self.report(self.spot(tag), self._misplaced(segment))
        self._report_missing(move.passed)
        self.counts[move.slot] += 1
        self.place = move.to
        if move.inner:
            self.counts[move.inner] = move.counts
        if tag in self._watched:
            self._note_subject(segment)
        counted = [move]
        if move.to.rule.is_narrowed:
            counted.append(wide := self.table.widest(move))
            self.counts[wide.slot] += 1
        if over := next((each for each in counted if self.counts[each.slot] > each.most), None):
            self.report(self.spot(tag), _too_many(over))
        if move.most:
            self._check(segment, move.to.rule)
        return self._watch(segment) if tag in self._watched else None

    def _choose(self, choice: TagMoves, segment: Segment, line: str) -> Move | None:
        if moves := self.table.fitting(choice, segment, choice.find_code(line)[1]):
            # A wider rule is no way round a ban, nor round what changes say of some of its codes.
            free = (each for each in moves if not 0 < each.most <= self.counts[each.slot] or each.to.rule.is_narrowed)
            return next(free, moves[0])
        if any(self._fits(segment, rule) for rule in self.table.rules_by_tag.get(segment[0], ())):
            return None
        # Its code is unknown, so it is probably the one that is due. Then those after it are not out of place too.
        due = (move for move in choice.moves if move.node.usage == "required" and not self.counts[move.slot])
        return next((move for move in due if all(map(self.counts.__getitem__, move.passed))), None)

    def _fits(self, segment: Segment, node: Node) -> bool:
        return node.first.match.tag == segment[0] and self.syntax.passes(segment, node.first.match)

    def _misplaced(self, segment: Segment) -> Flaw:
        tag, after = segment[0], self.place.rule.label
        if not (rules := self.table.rules_by_tag.get(tag)):
            return Flaw("unexpected_segment", f"the guide has no {tag} segment")
        passed = (node for level in self.place.outwards() for node in level.loop.children[1 : level.index])
        if node := next((node for node in passed if self._fits(segment, node)), None):
            return Flaw("segment_order", f"{node.label} must come before {after}, and not after it")
        if rule := next((rule for rule in rules if self._fits(segment, rule)), None):
            return Flaw("unexpected_segment", f"{rule.label} cannot stand after {after}: its loop has not begun")
        at = rules[0].match.tests[0].position
        code = self.syntax.part("".join(segment[at.element : at.element + 1]), at)
        position = self.standard.position_text(tag, at.element)
        return Flaw("unexpected_segment", f"the guide has no {tag} with {shown(code)} in {position}")

    def _report_missing(self, slots: Sequence[int]) -> None:
        for node in (self.table.nodes[slot] for slot in slots if not self.counts[slot]):
            loop = self.table.loop_of[node.first].id
            spot = self.spot(node.first.match.tag)._replace(loop=loop, occurrence=0)
            self.report(spot, Flaw("missing_segment", f"{node.label} is required, and is missing"))

    def _check(self, segment: Segment, rule: SegmentRule) -> None:
        for flaw in self.table.checker.flaws(segment, rule):
            self.report(self.spot(segment[0]), flaw)
        # A segment that was taken for the one that is due may have no rule on its code.
        if not self.syntax.passes(segment, rule.match) and not rule.is_complete:
            self.report(self.spot(segment[0]), Flaw("unexpected_segment", f"{rule.label} is due here, with that code"))

    def _note_subject(self, segment: Segment) -> None:
        if segment[0] in _SUBJECTS:
            self._subject = segment, self.place

    def _watch(self, segment: Segment) -> None:
        self._note_subject(segment)
        for watcher in self.watchers:
            if segment[0] in watcher.tags:
                watcher.see(segment)

    def spot(self, tag: str) -> Spot:
        subject = "", ""
        if self._subject and self._is_inside(self._subject[1]):
            at = _SUBJECTS[(segment := self._subject[0])[0]]
            text = self.syntax.split("".join(segment[at : at + 1]), self.syntax.component)[0]
            subject = self.standard.position_text(segment[0], at), self.syntax.decode(text)
        return Spot(self.number, tag, self.place.loop.id, subject, self._occurrence(tag))

    def _is_inside(self, place: Place) -> bool:
        return not self.table.has_guide or any(level.loop is place.loop for level in self.place.outwards())

    def _occurrence(self, tag: str) -> int:
        self._numbered += 1
        if not self.standard.is_hl7 or self._numbered > MOST_ACKNOWLEDGED:
            return 0
        return self._earlier_tags[tag] + sum(line[:3] == tag for line in self._lines[: self.number - self._lines_after])


def _too_many(move: Move) -> Flaw:
    node = move.node
    if not move.most:
        return Flaw("unused_segment", f"{node.label} is not to be used here")
    limit = "only once" if move.most == 1 else f"at most {move.most:,} times"
    return Flaw(
        "segment_repeats" if isinstance(node, SegmentRule) else "loop_repeats", f"{node.label} may come {limit}"
    )
