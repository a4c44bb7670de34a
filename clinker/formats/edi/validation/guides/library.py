"""The guides of one source, and choosing the one for a message."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec import structs

from clinker.diagnostics import Report
from clinker.formats.edi.loops.model import Match
from clinker.formats.edi.loops.notation import GrammarError, without_guides
from clinker.formats.edi.loops.standards import STANDARDS, Standard
from clinker.formats.edi.loops.syntax import Segment, Syntax
from clinker.formats.edi.syntax import SegmentDialect, element_at
from clinker.formats.edi.validation.guides.changes import changed
from clinker.formats.edi.validation.guides.grammar import GuideParser
from clinker.formats.edi.validation.guides.hipaa import HipaaGuide, hipaa_guides, is_hipaa, load_hipaa
from clinker.formats.edi.validation.guides.model import LoopRule
from clinker.formats.validating import GuideTree

_CHANGES = " changes"
# BHT02.
_PURPOSE = 2


class _OwnGuide(NamedTuple):
    match: Match
    # If there are any, an X12 set's ST03 or GS08 must contain one.
    versions: tuple[str, ...]
    top: LoopRule


def _has_version(version: str, wanted: tuple[str, ...]) -> bool:
    return not wanted or any(part in version for part in wanted)


class GuideLibrary:
    """A user's guides come first, in order, and then the HIPAA ones."""

    def __init__(self, standard: Standard, trees: Iterable[GuideTree], report: Report) -> None:
        self.standard = standard
        self._own: list[_OwnGuide] = []
        self._changed: dict[HipaaGuide, LoopRule] = {}
        parser = GuideParser(standard, report)
        entries = [entry for tree in trees for entry in tree.items()]
        for key, tree in sorted(entries, key=lambda entry: entry[0].endswith(_CHANGES)):
            try:
                if not key.startswith(tuple(each.header for each in STANDARDS.values())):
                    message = f"a guide starts with the header of a message, and not with `{key}`"
                    raise GrammarError(message, "write one such as `ST[850]`, `UNH[ORDERS]` or `MSH[ORU]`")
                if key.startswith(standard.header):
                    self._add(key, tree, parser)
            except GrammarError as error:
                parser.fail(error, key)

    def _add(self, text: str, tree: Any, parser: GuideParser) -> None:
        bare, versions = without_guides(text.removesuffix(_CHANGES), self.standard)
        match = parser.match((key := parser.key(bare)).text)
        if text.endswith(_CHANGES):
            return self._change(match, versions, tree, parser)
        top = parser.node(key, tree)
        if not isinstance(top, LoopRule):
            raise GrammarError(f"`{text}` lists no segments", f"to alter another guide, write `{text}{_CHANGES}`")
        return self._own.append(_OwnGuide(match, versions, structs.replace(top, id="")))

    def _change(self, match: Match, versions: tuple[str, ...], tree: Any, parser: GuideParser) -> None:
        own = [at for at, each in enumerate(self._own) if each.match == match and versions in ((), each.versions)]
        for at in own:
            self._own[at] = self._own[at]._replace(top=changed(self._own[at].top, tree, parser))
        fitting = [
            guide
            for guide in (hipaa_guides() if self.standard.has_guides and not own else ())
            if Syntax(SegmentDialect()).passes([match.tag, guide.set_type], match)
            and _has_version(guide.version, versions)
        ]
        if not own and len({guide.file for guide in fitting}) > 1 and not versions:
            named = ", ".join(guide.version for guide in fitting)
            raise GrammarError("several guides fit these changes", f"add `[guide=...]` with a part of one of: {named}")
        for guide in fitting:
            self._changed[guide] = changed(self._changed.get(guide) or load_hipaa(guide.file), tree, parser)
        if not (own or fitting):
            raise GrammarError("there is no such guide to change", "list the file that has it under `guides` too")

    def for_message(self, syntax: Syntax, header: Segment, group_version: str, second: Segment) -> LoopRule | None:
        """`second` is the segment after the header."""
        versions = [element_at(header, 3).strip(), group_version.strip()] if self.standard.has_guides else []
        for own in self._own:
            if syntax.passes(header, own.match) and _has_version(next(filter(None, versions), ""), own.versions):
                return own.top
        for version in filter(is_hipaa, versions):
            fitting = [each for each in hipaa_guides() if each[:2] == (element_at(header, 1), version)]
            if guide := max(fitting, key=lambda each: each.purpose == element_at(second, _PURPOSE), default=None):
                return self._changed.get(guide) or load_hipaa(guide.file)
        return None
