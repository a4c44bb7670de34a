"""The HIPAA guides, read as data from the XML maps of the installed `pyx12`. None of its code is run."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, parse

from msgspec import structs

from clinker.diagnostics import ConfigError
from clinker.formats.edi.loops.model import Condition, Match, Position
from clinker.formats.edi.validation.guides.model import (
    UNLIMITED,
    ElementRule,
    LoopRule,
    Node,
    Relation,
    RelationKind,
    SegmentRule,
    Usage,
)

is_hipaa = re.compile(r"00[45]010X[0-9]{3}(?:A[0-9])?").fullmatch

_USAGES: dict[str, Usage] = {"R": "required", "S": "optional", "N": "unused"}
_TYPES = {"R": "decimal", "N": "int", "N0": "int", "N2": "int", "DT": "date", "TM": "time"}
_RELATIONS: dict[str, RelationKind] = {"P": "paired", "R": "any", "E": "exclusive", "C": "if", "L": "if any"}
_PERIOD = "1251"
# The segments whose qualifier is not their first element.
_QUALIFIERS = {"HL": 3, "ENT": 2}
# An acknowledgement repeats these from what it answers, which need not be a HIPAA transaction.
_ECHOES = ("AK101", "AK201")


class HipaaGuide(NamedTuple):
    set_type: str
    # As in GS08.
    version: str
    # BHT02, if two guides have the same type and version.
    purpose: str
    file: str


@cache
def _folder() -> Path:
    spec = find_spec("pyx12")
    if not (spec and spec.origin):
        hint = "install it with `pip install 'clinker-etl[hipaa]'`, or validate at the level `syntax`"
        raise ConfigError("E009", "the HIPAA guides need the extra `hipaa`", hint)
    return Path(spec.origin).with_name("map")


@cache
def hipaa_guides() -> list[HipaaGuide]:
    """Raises `ConfigError` if they are not installed."""
    entries = parse(_folder() / "maps.xml").iter("map")
    guides = (
        HipaaGuide((file := each.text or "")[:3], each.get("vriic", ""), each.get("tspc", ""), file) for each in entries
    )
    return [guide for guide in guides if is_hipaa(guide.version)]


@cache
def _dictionary() -> dict[str, dict[str, str]]:
    return {each.attrib["ele_num"]: each.attrib for each in parse(_folder() / "dataele.xml").iter("data_ele")}


@cache
def _outside_lists() -> dict[str | None, frozenset[str]]:
    return {each.findtext("id"): _codes(each) for each in parse(_folder() / "codes.xml").iter("codeset")}


@cache
def load_hipaa(file: str) -> LoopRule:
    """From the ST on. The SE is left out, as it is of a set's rows."""
    top = _loop(next(loop for loop in parse(_folder() / file).iter("loop") if loop.get("xid") == "ST_LOOP"))
    return structs.replace(top, id="", children=top.children[:-1])


def _loop(xml: Element) -> LoopRule:
    placed = sorted(_children(xml, ()), key=lambda each: each[0])
    ranks = {place: rank for rank, place in enumerate(dict(placed))}
    for place, child in placed:
        child.rank = ranks[place]
    return LoopRule(xml.attrib["xid"], [child for _, child in placed], _name(xml), _usage(xml), _limit(xml, "repeat"))


def _children(xml: Element, outer: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Node]]:
    """Each with its place. A wrapper, such as the header's table, is no loop of the standard and is left out."""
    for child in (child for child in xml if child.tag in ("loop", "segment")):
        place = (*outer, int(child.findtext("pos", "0")))
        if child.get("type") == "wrapper":
            yield from _children(child, place)
        else:
            yield place, _loop(child) if child.tag == "loop" else _segment(child)


def _segment(xml: Element) -> SegmentRule:
    tag, elements = xml.attrib["xid"], _elements(xml)
    notes = (re.fullmatch("([PRECL])((?:[0-9]{2})+)", (note.text or "").strip()) for note in xml.findall("syntax"))
    relations = tuple(
        Relation(_RELATIONS[note[1]], tuple(map(int, re.findall("..", note[2])))) for note in notes if note
    )
    match = Match(tag, _qualifier(tag, elements))
    return SegmentRule(match, _name(xml), _usage(xml), _limit(xml, "max_use"), 0, elements, relations, is_complete=True)


def _qualifier(tag: str, elements: tuple[ElementRule, ...]) -> tuple[Condition, ...]:
    at = _QUALIFIERS.get(tag, 1)
    element = elements[at - 1]
    codes = element.parts[0].codes if element.parts else element.codes if element.usage == "required" else None
    return (Condition(Position(at, 1), tuple(sorted(codes))),) if codes else ()


def _elements(xml: Element) -> tuple[ElementRule, ...]:
    found = {int(each.findtext("seq", "0")): _element(each) for each in xml if each.tag in ("element", "composite")}
    return tuple(found.get(at, ElementRule(usage="unused")) for at in range(1, max(found, default=0) + 1))


def _element(xml: Element) -> ElementRule:
    reference, listed = xml.findtext("data_ele", ""), xml.find("valid_codes")
    facts = _dictionary().get(reference, {})
    return ElementRule(
        _name(xml),
        _usage(xml),
        "period" if reference == _PERIOD else _TYPES.get(facts.get("data_type", ""), "string"),
        int(facts.get("min_len", 0)),
        int(facts.get("max_len", UNLIMITED)),
        frozenset() if listed is None or xml.get("xid") in _ECHOES else _codes(listed),
        frozenset() if listed is None else _outside_lists().get(listed.get("external"), frozenset()),
        xml.findtext("regex", ""),
        _limit(xml, "repeat"),
        _elements(xml),
        reference,
    )


def _codes(xml: Element) -> frozenset[str]:
    return frozenset(code.text for code in xml.iter("code") if code.text)


def _name(xml: Element) -> str:
    return " ".join(xml.findtext("name", "").split())


def _usage(xml: Element) -> Usage:
    return _USAGES[xml.findtext("usage", "S")]


def _limit(xml: Element, key: str) -> int:
    text = xml.findtext(key, "1")
    return int(text) if text.isdecimal() else UNLIMITED
