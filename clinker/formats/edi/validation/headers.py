"""The rules for the headers of envelopes, which hold at every level. They are written as a user's guide is."""

from collections.abc import Iterator
from functools import cache

from clinker.diagnostics import Report, shown
from clinker.formats.edi.loops.model import Match
from clinker.formats.edi.loops.standards import STANDARDS
from clinker.formats.edi.syntax import element_at
from clinker.formats.edi.validation.elements import Flaw
from clinker.formats.edi.validation.guides.grammar import GuideParser
from clinker.formats.edi.validation.guides.hipaa import is_hipaa
from clinker.formats.edi.validation.guides.model import SegmentRule

_HEADERS = {
    "ISA": {
        "01": "required 2",
        "02": "required 10",
        "03": "required 2",
        "04": "required 10",
        "05": "required 2",
        "06": "required 15",
        "07": "required 2",
        "08": "required 15",
        "09": "required date 6",
        "10": "required time 4",
        "12": "required int 5",
        "13": "required int 9",
        "14": "required in 0|1",
        "15": "required in P|T|I",
    },
    "GS": {
        "01": "required 2",
        "02": "required 2-15",
        "03": "required 2-15",
        "04": "required date",
        "05": "required time",
        "06": "required int 1-9",
        "07": "required in X|T",
        "08": "required 1-12",
    },
    "ST": {"01": "required int 3", "02": "required 4-9", "03": "1-35"},
    "UNB": {
        "01": "required",
        "01-1": "required 4",
        "01-2": "required int 1",
        "02": "required",
        "02-1": "required 1-35",
        "03": "required",
        "03-1": "required 1-35",
        "04": "required",
        "04-1": "required date",
        "04-2": "required time 4",
        "05": "required 1-14",
    },
    "UNG": {"05": "required 1-14"},
    "UNH": {"01": "required 1-14", "02": "required", "02-1": "required 1-6", "02-2": "required 1-3", "02-3": "1-3"},
    "MSH": {"-7": "date_time", "-9": "required", "-10": "required", "-11": "required", "-12": "required"},
}
_DELIMITERS = {"ISA": (11, 16), "MSH": (1, 2)}
# GS01 by ST01. These groups hold no other sets.
_HIPAA_GROUPS = {
    "270": "HS", "271": "HB", "276": "HR", "277": "HN", "278": "HI", "820": "RA",
    "834": "BE", "835": "HP", "837": "HC", "997": "FA", "999": "FA",
}  # fmt: skip


def group_flaws(gs: list[str], st: list[str]) -> Iterator[Flaw]:
    """Without this, a mistyped ST01 would only lack a guide, and be accepted."""
    group, kind = element_at(gs, 1), element_at(st, 1)
    is_known = kind in _HIPAA_GROUPS or group in _HIPAA_GROUPS.values()
    if _HIPAA_GROUPS.get(kind) != group and is_known and is_hipaa(element_at(gs, 8)):
        yield Flaw(
            "code", f"a set of type {shown(kind)} cannot stand in a group whose GS01 is {shown(group)}", (1,), kind
        )


def without_delimiters(header: list[str]) -> list[str]:
    """With a plain value in place of each element that declares a delimiter."""
    declaring = _DELIMITERS.get(header[0])
    return ["0" if at in declaring else text for at, text in enumerate(header)] if declaring else header


@cache
def header_rule(standard: str, tag: str) -> SegmentRule | None:
    if tag not in _HEADERS:
        return None
    rule, report = SegmentRule(Match(tag)), Report()
    GuideParser(STANDARDS[standard], report).fill(rule, {tag + at: words for at, words in _HEADERS[tag].items()})
    assert not report.errors
    return rule
