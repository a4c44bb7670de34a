"""The pattern of a segment's rule is only a short cut: it never passes what the exact check would not."""

import random
import re

import pytest
import yaml
from validation.messages import GUIDES

from clinker.diagnostics import Report
from clinker.formats.edi.edifact.syntax import EdifactDialect
from clinker.formats.edi.hl7.syntax import USUAL
from clinker.formats.edi.loops.standards import STANDARDS
from clinker.formats.edi.loops.syntax import syntax_of
from clinker.formats.edi.validation.elements import ElementChecker
from clinker.formats.edi.validation.guides.hipaa import hipaa_guides, load_hipaa
from clinker.formats.edi.validation.guides.library import GuideLibrary
from clinker.formats.edi.validation.guides.model import SegmentRule
from clinker.formats.edi.validation.patterns import PatternWriter
from clinker.formats.edi.x12.syntax import X12Dialect

DIALECTS = {
    "x12": X12Dialect(component=":", repetition="^"),
    "edifact": EdifactDialect().with_advice(":+.?*'", "UNOC:4"),
    "hl7": USUAL,
}
TYPED = {"int": "12", "decimal": "-1.5", "date": "20310304", "time": "0915", "period": "20310304"}
ODD = ["", " ", "A ", "0", "-", ".", "1.", "20310229", "2400", "QQ", "é", "\t", '""', "9" * 90, *":^&~?\\"]


def value(rule, rng, marks):
    if rng.random() < 0.04:
        return "".join(rng.choices(ODD, k=rng.randint(1, 2)))
    if rule.usage == "unused" or (rule.usage == "optional" and rng.random() < 0.6):
        return ""
    if rule.parts:
        return marks[0].join(value(part, rng, marks[1:]) for part in rule.parts).rstrip(marks[0])
    codes = sorted(rule.codes or rule.outside_codes)
    return rng.choice(codes) if codes else TYPED.get(rule.type) or "1" * rng.choice([rule.least, min(rule.most, 9), 1])


def tops(standard):
    with open(GUIDES, encoding="utf-8") as file:
        own = [
            guide.top
            for guide in GuideLibrary(
                STANDARDS[standard], [yaml.safe_load(file.read().partition("ST[837]")[0])], Report()
            )._own
        ]
    return own + [load_hipaa(guide.file) for guide in hipaa_guides() if standard == "x12"]


@pytest.mark.parametrize("standard", DIALECTS)
def test_a_segment_that_its_pattern_passes_has_no_flaw(standard):
    rng, syntax, passed = random.Random(standard), syntax_of(DIALECTS[standard]), 0
    checker, separator = ElementChecker(STANDARDS[standard], syntax, " -~"), syntax.dialect.element
    rules = [
        rule for top in tops(standard) for loop in top.loops() for rule in loop.children if type(rule) is SegmentRule
    ]
    rules = rules[:20] + rng.sample(rules[20:], min(len(rules[20:]), 250))
    for rule in rules:
        is_sound = re.compile(PatternWriter(checker).segment(rule)).fullmatch
        for _ in range(12_000 // len(rules)):
            values = [value(each, rng, syntax.marks[1:3]) for each in rule.elements]
            line = separator.join([rule.match.tag, *values, *rng.choices(["", "1"], k=rng.choice([0, 0, 0, 5]))])
            if is_sound(line := line if rng.random() < 0.1 else line.rstrip(separator)):
                passed += 1
                assert list(checker.flaws(syntax.split(line, separator), rule)) == [], line
    assert passed > 4000
