"""From the YAML of a user's guide to rules. `docs/validation.md` has the notation. A fault is E387."""

import re
from collections.abc import Mapping
from typing import Any, cast

from msgspec import Struct, structs

from clinker.diagnostics import Report, did_you_mean
from clinker.formats.edi.loops.model import Match, Position
from clinker.formats.edi.loops.notation import MATCH, GrammarError, parse_match, parse_position, position_pattern
from clinker.formats.edi.loops.standards import Standard
from clinker.formats.edi.validation.guides.model import (
    ANYTHING,
    UNLIMITED,
    ElementRule,
    LoopRule,
    Node,
    Relation,
    RelationKind,
    SegmentRule,
    Usage,
)
from clinker.formats.edi.validation.values import FORMS

_RULES = "rules"
_USAGES = ("required", "optional", "unused")
_KEY = re.compile(
    rf"(?P<match>{MATCH}|\w+)(?: +as +(?P<name>\w+))?(?: +(?P<usage>{'|'.join(_USAGES)}))?"
    r"(?: +(?:up +to +(?P<most>[1-9][0-9]{0,8})|(?P<repeated>repeated)))?"
)
_ELEMENT_WORDS = re.compile(
    rf"(?: +(?P<usage>{'|'.join(_USAGES)}))?(?: +(?P<type>{'|'.join(['string', *FORMS])}))?"
    r"(?: +(?P<least>[0-9]{1,6})(?:-(?P<most>[0-9]{1,6}))?)?"
    r"(?: +up +to +(?P<repeats>[1-9][0-9]{0,5}))?(?: +in +(?P<codes>.+))?"
)
_RELATION = re.compile(
    r"(?P<kind>paired|any|exclusive) +(?P<all>.+)|if +(?P<first>\S+) +then +(?P<any>any +)?(?P<others>.+)"
)


class Key(Struct):
    """What the key of a segment or a loop says. `text` is a match or, among changes, perhaps a loop's name."""

    text: str
    name: str
    usage: Usage | None
    most: int | None

    def apply(self, node: Node) -> None:
        node.usage, node.most = self.usage or node.usage, self.most or node.most


class GuideParser:
    def __init__(self, standard: Standard, report: Report) -> None:
        self.standard, self.report = standard, report

    def fail(self, error: GrammarError, at: str) -> None:
        self.report.add("E387", error.message, at, error.hint)

    def key(self, text: str) -> Key:
        found = _KEY.fullmatch(text)
        if found is None:
            form = "`TAG[CODE] as name`, then `required` or `unused`, then `up to N` or `repeated`"
            raise GrammarError(f"`{text}` is neither a segment nor an element of the one above it", f"write {form}")
        most = UNLIMITED if found["repeated"] else int(found["most"] or 0)
        return Key(found["match"], found["name"] or "", cast(Usage | None, found["usage"]), most or None)

    def match(self, text: str) -> Match:
        if not re.fullmatch(MATCH, text):
            raise GrammarError(f"`{text}` is neither a segment nor an element of the one above it")
        return parse_match(text, self.standard)

    def node(self, key: Key, tree: Any) -> Node:
        """A segment or, if others stand under it, a loop."""
        first = SegmentRule(self.match(key.text))
        children: list[Node] = [first]
        for text, value in self.fill(first, tree).items():
            try:
                child, before = self.node(self.key(text), value), children[-1]
                if (tag := child.first.match.tag) in (self.standard.header, *self.standard.envelope):
                    raise GrammarError(f"{tag} belongs to the envelope, which is always checked", "leave it out")
            except GrammarError as error:
                self.fail(error, text)
                continue
            # Neighbours with one tag are variants of one place in the standard, and so come in any order.
            child.rank = before.rank + (before is first or tag != before.first.match.tag)
            children.append(child)
        node = LoopRule(key.name or first.match.tag, children) if len(children) > 1 else first
        key.apply(node)
        return node

    def fill(self, rule: SegmentRule, tree: Any) -> dict[str, Any]:
        """Give a segment the elements and relations that stand under it. Returns the other entries."""
        if not isinstance(tree, Mapping | None):
            raise GrammarError("a segment holds a map of its elements, or nothing", "its own words go before the colon")
        others = {}
        for text, value in (tree or {}).items():
            try:
                if text == _RULES:
                    rule.relations += tuple(self._relation(rule, str(each)) for each in _listed(value))
                elif position := self._position(rule, text):
                    path = [at for at in structs.astuple(position) if at]
                    rule.elements = _changed(rule.elements, path, _element_words(text, value))
                else:
                    others[text] = value
            except GrammarError as error:
                self.fail(error, text)
        return others

    def _position(self, rule: SegmentRule, text: str) -> Position | None:
        found = re.fullmatch(f"{rule.match.tag}{'-' * self.standard.is_hl7}({position_pattern(self.standard)})", text)
        return parse_position(found[1]) if found else None

    def _relation(self, rule: SegmentRule, text: str) -> Relation:
        found = _RELATION.fullmatch(text)
        names = (found["all"] or f"{found['first']} {found['others']}").split() if found else []
        elements = tuple(each.element for name in names if (each := self._position(rule, name)) and not each.component)
        if found is None or len(set(elements)) < max(len(names), 2):
            hint = "write `paired A B`, `any A B`, `exclusive A B`, `if A then B C` or `if A then any B C`"
            raise GrammarError(f"`{text}` is no rule on whole elements of {rule.match.tag}", hint)
        return Relation(cast(RelationKind, found["kind"] or ("if any" if found["any"] else "if")), elements)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _element_words(name: str, value: Any) -> dict[str, Any]:
    """The fields of an `ElementRule` that a text sets."""
    found = _ELEMENT_WORDS.fullmatch(f" {value}") if isinstance(value, str | int) else None
    if found is None or int(found["least"] or 0) > int(found["most"] or UNLIMITED):
        form = "`required` or `unused`, a type, a length such as `1-30`, `up to N`, `in CODE|CODE`"
        known = [*_USAGES, "string", *FORMS, "up", "to", "in"]
        odd = next(
            (word for word in str(value).partition(" in ")[0].split() if word.isalpha() and word not in known), ""
        )
        hint = did_you_mean(odd, known) if odd else f"write any of these, in this order: {form}"
        raise GrammarError(f"`{name}`: `{value}` is no rule for an element", hint)
    words: dict[str, Any] = {key: found[key] for key in ("usage", "type") if found[key]}
    if found["least"]:
        words |= {"least": int(found["least"]), "most": int(found["most"] or found["least"])}
    if found["repeats"]:
        words["repeats"] = int(found["repeats"])
    if found["codes"]:
        words |= {"codes": frozenset(map(str.strip, found["codes"].split("|"))), "outside_codes": frozenset()}
    return words


def _changed(rules: tuple[ElementRule, ...], path: list[int], words: dict[str, Any]) -> tuple[ElementRule, ...]:
    at, *inner = path
    padded = [*rules, *[ANYTHING] * (at - len(rules))]
    rule = padded[at - 1]
    padded[at - 1] = structs.replace(rule, **({"parts": _changed(rule.parts, inner, words)} if inner else words))
    return tuple(padded)
