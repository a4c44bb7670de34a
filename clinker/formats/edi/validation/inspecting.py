"""What checking needs for each dialect that a source meets. It lasts from task to task, with its patterns."""

import re
from collections.abc import Callable, Iterable
from typing import cast

from clinker.documents import Dialect, Envelope
from clinker.formats.edi.loops.model import Position
from clinker.formats.edi.loops.standards import Standard
from clinker.formats.edi.loops.syntax import Segment, syntax_of
from clinker.formats.edi.syntax import element_at
from clinker.formats.edi.validation.balances import BALANCES
from clinker.formats.edi.validation.elements import ElementChecker, Flaw
from clinker.formats.edi.validation.guides.library import GuideLibrary
from clinker.formats.edi.validation.guides.model import LoopRule
from clinker.formats.edi.validation.headers import header_rule, without_delimiters
from clinker.formats.edi.validation.moves import MoveTable
from clinker.formats.edi.validation.patterns import PatternWriter
from clinker.formats.edi.validation.values import characters_of
from clinker.formats.edi.validation.walking import GuideWalk
from clinker.formats.edi.validation.watching import Levels, LineNumbers, ReportFlaw, Watcher
from clinker.formats.settings import ValidationLevel

_MOST_KEPT = 64


class Inspector:
    def __init__(self, checker: ElementChecker, level: ValidationLevel, guides: GuideLibrary) -> None:
        self.checker, self.level, self.guides = checker, level, guides
        self.standard, self.syntax = checker.standard, checker.syntax
        self._tables: dict[LoopRule | None, MoveTable] = {}
        self._header_patterns: dict[str, Callable[[str], object]] = {}

    def type_of(self, header: Segment) -> str:
        at = self.standard.type_element
        return self.syntax.part(element_at(header, at), Position(at, 1))

    def header_flaws(self, header: Segment) -> Iterable[Flaw]:
        tag, header = header[0], without_delimiters(header)
        if (rule := header_rule(self.standard.name, tag)) is None:
            return ()
        if tag not in self._header_patterns:
            self._header_patterns[tag] = re.compile(PatternWriter(self.checker).segment(rule)).fullmatch
        is_sound = self._header_patterns[tag](self.syntax.dialect.element.join(header))
        return () if is_sound else self.checker.flaws(header, rule)

    def walk(self, header: Segment, group_version: str, second: Segment, report: ReportFlaw) -> GuideWalk:
        kind = self.type_of(header)
        guide = None if self.level == "syntax" else self.guides.for_message(self.syntax, header, group_version, second)
        if guide not in self._tables:
            self._tables[guide] = MoveTable(guide, self.checker)
        watchers: list[type[Watcher]] = []
        if guide and self.standard.has_levels:
            watchers += [Levels, LineNumbers] if kind == "837" else [Levels]
        if self.level == "balance":
            watchers += BALANCES.get((self.standard.name, kind), [])
        return GuideWalk(self._tables[guide], watchers, report)


class Inspectors:
    def __init__(self, standard: Standard, level: ValidationLevel, guides: GuideLibrary) -> None:
        self.standard, self.level, self.guides = standard, level, guides
        self._known: dict[tuple[Dialect | None, str], Inspector] = {}

    def of(self, document: Envelope) -> Inspector:
        characters = characters_of(self.standard.name, cast(Segment, document.header))
        if (key := (document.dialect, characters)) not in self._known:
            if len(self._known) >= _MOST_KEPT:
                self._known.clear()
            checker = ElementChecker(self.standard, syntax_of(document.dialect), characters)
            self._known[key] = Inspector(checker, self.level, self.guides)
        return self._known[key]
