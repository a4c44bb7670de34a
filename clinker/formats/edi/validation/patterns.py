"""A segment's rule as one regular expression, which passes a sound segment in a single call.

It may refuse a sound one, such as one with an escape, but must never pass one in which `elements.py` finds a flaw.
"""

import re

from clinker.formats.edi.validation.elements import ElementChecker
from clinker.formats.edi.validation.guides.model import ANYTHING, UNLIMITED, ElementRule, Relation, SegmentRule
from clinker.formats.edi.validation.values import FORMS, PERIODS, text_class

_NEVER = "(?!)"
# A relation's pattern doubles with each element that may or may not be there.
_MOST_RELATED = 8


class PatternWriter:
    def __init__(self, checker: ElementChecker) -> None:
        syntax = checker.syntax
        self.checker, self.standard, self.null = checker, checker.standard, syntax.null
        self.marks = syntax.dialect.element, syntax.component, syntax.subcomponent
        self.delimiters = re.escape("".join([*self.marks, syntax.repetition]))
        self.text = text_class(checker.characters, syntax)
        # What an element without a rule may hold. HL7's escapes hide no delimiter, so they need no care.
        inner = [*self.marks[1:], syntax.repetition, syntax.escape * self.standard.is_hl7]
        self.free = f"{self.text[:-1]}{re.escape(''.join(inner))}]"

    def segment(self, rule: SegmentRule) -> str:
        separator, related = re.escape(self.marks[0]), {at for each in rule.relations for at in each.elements}
        if max(related, default=0) > len(rule.elements) and not rule.is_complete:
            rules = (*rule.elements, *[ANYTHING] * (max(related) - len(rule.elements)))
        else:
            rules = rule.elements
        rest = "" if rule.is_complete else f"(?:{separator}{self.free[:-1]}{separator}]*+)?"
        body = self._sequence(rules, 0, rule, rest, related)
        ending = "" if self.standard.is_hl7 else f"(?<!{separator})"
        return rule.match.tag + body + ending + "".join(self._relation(each, rules, []) for each in rule.relations)

    def _sequence(
        self, rules: tuple[ElementRule, ...], depth: int, owner: SegmentRule, rest: str, named: set[int]
    ) -> str:
        """Values with a delimiter before each, which may stop once none is required. Those `named` are groups."""
        pattern, is_needed = rest, False
        for at, rule in reversed([*enumerate(rules, 1)]):
            is_needed |= rule.usage == "required"
            value = self._given(rule, depth, owner, is_watched=at in named)
            value = f"(?P<e{at}>{value})" if at in named else f"(?:{value})"
            value = "" if rule.usage == "unused" else value + "?" * (rule.usage == "optional")
            lead = re.escape(self.marks[depth]) * (at > 1 or not depth)
            pattern = f"(?:{lead}{value}{pattern}){'?' * (not is_needed)}"
        return pattern

    def _given(self, rule: ElementRule, depth: int, owner: SegmentRule, *, is_watched: bool) -> str:
        """For a value that is not empty."""
        is_null = f"(?!{re.escape(self.null)})" if self.null else ""
        if rule is ANYTHING and not depth and not is_watched:
            return f"{self.free}++"
        inner = re.escape(self.marks[depth + 1]) if depth < 2 else _NEVER
        more = "" if owner.is_complete else f"(?:{inner}{self.text}*+)*+"
        if not rule.parts:
            return is_null + self._value(rule, depth, owner) + more
        own = f"(?={self._value(rule, depth, owner)}(?![^{self.delimiters}]))"
        parts = self._sequence(rule.parts, depth + 1, owner, more, set())
        # A composite whose first part is empty is left to the exact check.
        return f"{is_null}{own}{parts}(?![^{self.delimiters}])"

    def _value(self, rule: ElementRule, depth: int, owner: SegmentRule) -> str:
        most = "" if rule.most == UNLIMITED else rule.most
        sized, end = f"{self.text}{{{max(rule.least, 1)},{most}}}+", f"(?![^{self.delimiters}])"
        if codes := rule.codes or rule.outside_codes:
            is_plain = re.compile(f"{self.text}+").fullmatch
            sound = sorted(each for each in codes if is_plain(each) and not self.checker.fault(rule, each, "", owner))
            return f"(?:{_alternatives(sound)}){end}" if sound and rule.type != "period" else _NEVER
        if rule.type == "period":
            lead = re.escape(self.marks[depth])
            forms = (f"(?<={lead}{code}{lead}){form.x12}" for code, form in PERIODS.items())
            return f"(?={sized}{end})(?:{'|'.join(forms)}){end}"
        if form := FORMS.get(rule.type):
            digits = f"(?=(?:[-+.,]?[0-9]){{{max(rule.least, 1)}}})" * (form.rule == "number" and rule.least > 1)
            return f"(?={sized}{end}){digits}(?=(?:{form.pattern(self.standard.name)}){end}){sized}"
        if rule.pattern:
            return f"(?=(?:{rule.pattern}){end}){sized}(?<! )"
        return sized + "(?<! )" * owner.is_complete

    def _relation(self, relation: Relation, rules: tuple[ElementRule, ...], present: list[bool]) -> str:
        """Matches nothing, but only if the relation holds. `present` has what is known of its first elements."""
        if len(present) == len(relation.elements):
            return "" if relation.holds(present) else _NEVER
        if len(relation.elements) > _MOST_RELATED:
            return _NEVER
        at = relation.elements[len(present)]
        usage = rules[at - 1].usage if at <= len(rules) else "unused"
        if usage != "optional":
            return self._relation(relation, rules, [*present, usage == "required"])
        given, absent = (self._relation(relation, rules, [*present, each]) for each in (True, False))
        return given if given == absent else f"(?(e{at}){given}|{absent})"


def _alternatives(codes: list[str]) -> str:
    """Many codes are grouped by their first character, so that few are tried."""
    if len(codes) < 16:
        return "|".join(map(re.escape, codes))
    starts: dict[str, list[str]] = {}
    for code in codes:
        starts.setdefault(code[:1], []).append(code[1:])
    return "|".join(f"{re.escape(start)}(?:{_alternatives(rests)})" for start, rests in starts.items())
