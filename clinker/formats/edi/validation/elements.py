"""Checking one segment's elements against its rule. This is the one definition of what is right."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from clinker.diagnostics import shown
from clinker.formats.edi.loops.standards import Standard
from clinker.formats.edi.loops.syntax import VERBATIM, Segment, Syntax
from clinker.formats.edi.syntax import element_at
from clinker.formats.edi.validation.guides.model import ANYTHING, ElementRule, Relation, SegmentRule
from clinker.formats.edi.validation.values import FORMS, PERIODS, has_form, length_of

_MOST_CODES_NAMED = 12


class Flaw(NamedTuple):
    """A violation, as far as its segment can tell."""

    rule: str
    description: str
    # The element, and any component and subcomponent.
    path: tuple[int, ...] = ()
    value: str = ""
    reference: str = ""
    repetition: int = 0


class ElementChecker:
    def __init__(self, standard: Standard, syntax: Syntax, characters: str) -> None:
        self.standard, self.syntax, self.characters = standard, syntax, characters
        self._find_stranger = re.compile(f"[^{characters}{re.escape(''.join(syntax.marks))}]").search
        self._delimiters = syntax.component, syntax.subcomponent
        self._empty = syntax.repetition + syntax.component + syntax.subcomponent

    def flaws(self, segment: Segment, rule: SegmentRule) -> Iterator[Flaw]:
        tag, size = segment[0], len(rule.elements)
        if not (segment[-1] or self.standard.is_hl7):
            yield Flaw("trailing_separator", f"{tag} ends with a separator that has no value after it")
        last = size if rule.is_complete else max(size, len(segment) - 1)
        for at in range(1, last + 1):
            text, own = element_at(segment, at), rule.elements[at - 1] if at <= size else ANYTHING
            if (text or own.usage == "required") and (tag, at) not in VERBATIM:
                yield from self._element(segment, at, own, rule)
        if extra := next((at for at in range(last + 1, len(segment)) if segment[at]), 0):
            description = f"{tag} has a value at {self._name(tag, (extra,))}, and may have only {size} elements"
            yield Flaw("too_many_elements", description, (extra,), segment[extra])
        for relation in rule.relations:
            present = [not self._is_empty(element_at(segment, at)) for at in relation.elements]
            if not relation.holds(present):
                yield self._broken(tag, relation, present)

    def _is_empty(self, text: str) -> bool:
        return not text.strip(self._empty) or text == self.syntax.null

    def _name(self, tag: str, path: tuple[int, ...], rule: ElementRule = ANYTHING) -> str:
        return self.standard.position_text(tag, *path) + f" ({rule.name})" * bool(rule.name)

    def _element(self, segment: Segment, at: int, rule: ElementRule, owner: SegmentRule) -> Iterator[Flaw]:
        text, tag = element_at(segment, at), segment[0]
        if stranger := self._find_stranger(text):
            description = (
                f"{self._name(tag, (at,), rule)} holds the character {shown(stranger[0])}, which is not allowed"
            )
            yield Flaw("character", description, (at,), text, rule.reference)
        if rule is ANYTHING:
            return
        repetitions = [text] if self._is_empty(text) else self.syntax.split(text, self.syntax.repetition)
        if len(repetitions) > rule.repeats and rule.usage != "unused":
            description = f"{self._name(tag, (at,), rule)} has {len(repetitions)} values, and may have {rule.repeats}"
            yield Flaw("element_repeats", description, (at,), text, rule.reference)
            return
        for number, repetition in enumerate(repetitions, 1):
            if len(repetitions) == 1 or not self._is_empty(repetition):
                flaws = self._part(owner, (at,), rule, repetition, segment[at - 1] if at <= len(segment) else "")
                yield from (flaw._replace(repetition=number * (len(repetitions) > 1)) for flaw in flaws)

    def _part(
        self, owner: SegmentRule, path: tuple[int, ...], rule: ElementRule, text: str, before: str
    ) -> Iterator[Flaw]:
        """For an element or a part of one. `before` is the value next to it, which may name its form."""

        def flaw(name: str, predicate: str) -> Flaw:
            description = f"{self._name(owner.match.tag, path, rule)} {predicate}"
            return Flaw(name, description, path, self.syntax.decode(text), rule.reference)

        if self._is_empty(text):
            if rule.usage == "required":
                yield flaw("missing_element", "is required, and is empty")
            return
        if rule.usage == "unused":
            yield flaw("unused_element", f"must be left empty, and holds {shown(text)}")
            return
        parts = self.syntax.split(text, self._delimiters[len(path) - 1]) if len(path) < 3 else [text]
        if owner.is_complete and any(parts[len(rule.parts) or 1 :]):
            yield flaw("too_many_components", f"may have {len(rule.parts) or 'no'} components, and is {shown(text)}")
            return
        # As in a map's tests, what is said of a whole composite's value applies to its first part.
        first = self.syntax.split(parts[0], self.syntax.subcomponent)[0]
        if (first or not rule.parts) and (fault := self.fault(rule, self.syntax.decode(first), before, owner)):
            yield flaw(*fault)
        for at, (own, part) in enumerate(zip_longest(rule.parts, parts[: len(rule.parts)]), 1):
            yield from self._part(owner, (*path, at), own, part or "", element_at(["", *parts], at - 1))

    def fault(self, rule: ElementRule, value: str, before: str, owner: SegmentRule) -> tuple[str, str] | None:
        """The first rule that a value breaks, and what to say of it."""
        form = PERIODS.get(before) if rule.type == "period" else FORMS.get(rule.type)
        if self.standard.is_hl7 and (form or rule.codes):  # There, blanks at the end mean nothing.
            value = value.rstrip(" ")
        if (size := length_of(value, rule.type)) > rule.most:
            return "too_long", f"has {size} characters, and may have {rule.most}: {shown(value)}"
        if form and not has_form(value, form, self.standard.name):
            return form.rule, f"must be {form.noun}, and is {shown(value)}"
        if rule.codes and value not in rule.codes | rule.outside_codes:
            named = ", ".join(sorted(rule.codes)) if len(rule.codes) <= _MOST_CODES_NAMED else "the guide's codes"
            return "code", f"must be {'one of ' * (len(rule.codes) > 1)}{named}, and is {shown(value)}"
        if size < rule.least:
            return "too_short", f"needs at least {rule.least} characters, and is {shown(value)}"
        if rule.pattern and not re.search(rule.pattern, value):
            return "pattern", f"must have the form {rule.pattern}, and is {shown(value)}"
        if owner.is_complete and value.endswith(" ") and len(value.rstrip(" ")) >= rule.least:
            return "character", f"ends with blanks that it does not need: {shown(value)}"
        if rule.outside_codes and value not in rule.outside_codes | rule.codes:
            return "outside_code", f"is {shown(value)}, which is not in the copy of its code list: check that it is new"
        return None

    def _broken(self, tag: str, relation: Relation, present: list[bool]) -> Flaw:
        first, *others = names = [self._name(tag, (at,)) for at in relation.elements]
        description = {
            "paired": f"{' and '.join(names)} go together: give all or none",
            "any": f"at least one of {', '.join(names)} is required",
            "exclusive": f"only one of {', '.join(names)} may be given",
            "if": f"since {first} is given, {' and '.join(others)} must be too",
            "if any": f"since {first} is given, at least one of {', '.join(others)} must be too",
        }[relation.kind]
        if relation.kind == "exclusive":
            return Flaw(
                "exclusive_elements", description, (relation.elements[present.index(True, present.index(True) + 1)],)
            )
        return Flaw("related_element", description, (relation.elements[present.index(False)],))
