"""What a faulty program is told."""

import random

import pytest
from cxl.pipelines import FIRST_LINE, pipeline_text, plan_of, run_program

from clinker import ConfigError, DataError
from clinker.cxl.lexer import KEYWORDS
from clinker.cxl.methods import METHODS


def diagnostics_of(folder, program):
    with pytest.raises(ConfigError) as caught:
        plan_of(folder, pipeline_text(program))
    return caught.value.diagnostics


def underlined(diagnostic):
    span = diagnostic.span
    return span.text[span.column : span.column + span.length]


@pytest.mark.parametrize(
    ("statement", "code", "culprit", "help_text"),
    [
        ("emit a = itmes[0]", "E203", "itmes", "did you mean `items`?"),
        ("emit a = s.trim().uper()", "E203", "uper", "did you mean `upper`?"),
        ("emit a = s.uper(it => 1)", "E203", "uper", "did you mean `upper`?"),
        ("emit a = upper(s)", "E203", "upper", "write `x.upper()`"),
        ("emit a = s.trim() * n", "E200", "s.trim() * n", ".to_int()"),
        ("emit a = s.substring()", "E200", "substring", "substring(start, [length])"),
        ("emit a = s.left(s)", "E200", "s", ".to_int()"),
        ('emit a = s.matches("[")', "E200", '"["', "Python's `re`"),
        ('emit a = s.to_date("%Q")', "E200", '"%Q"', "%Y-%m-%d"),
        ("emit a = match n { 1 => 2 }", "E200", "match", "`_ => null`"),
        ("emit a = sum(n)", "E200", "sum", "Aggregate"),
        ("emit a = $pipeline.nmae", "E203", "$pipeline.nmae", "did you mean `name`?"),
        ("filter n > 1 && n < 5", "E202", "&", "write `and`"),
        ("emit by = 1", "E202", "by", "backticks"),
        ("total = 1", "E202", "total", "emit name"),
        ("distinct by mabye", "E203", "mabye", "did you mean `maybe`?"),
    ],
)
def test_a_fault_is_underlined_on_its_yaml_line(tmp_path, statement, code, culprit, help_text):
    (found,) = diagnostics_of(tmp_path, f"# a comment\nemit first = 1\n\n  {statement}\nemit last = 2")
    assert (found.code, found.span.line + 1, underlined(found)) == (code, FIRST_LINE + 3, culprit)
    assert help_text in found.help


def test_every_fault_is_reported_once(tmp_path):
    program = """
        let a = nope
        emit b = a.upper() + s
        emit c = s.nope()
        emit d = c + 1
        emit each x in n { emit e = x.nada() }
        filter s
    """
    assert [underlined(found) for found in diagnostics_of(tmp_path, program)] == ["nope", "nope", "n", "nada", "s"]


def test_a_record_error_names_the_line_the_column_and_the_record(tmp_path):
    with pytest.raises(DataError) as caught:
        run_program(tmp_path, "emit a = n\nemit amount = s.to_decimal()", {"s": "1"}, {"s": "1,5"})
    for part in (
        f"pipeline.yaml:{FIRST_LINE + 1}:",
        "`amount`",
        "in.ndjson, record 2",
        "cannot convert '1,5' to Decimal",
    ):
        assert part in str(caught.value)


@pytest.mark.parametrize(
    ("sound", "config"),
    [
        (
            "let a = items . map ( it => it + 1 ) "
            "emit each x in a { emit b = match x { 1 => s [ 0 ] , _ => { k : n } } }",
            {},
        ),
        (
            "emit a = $window . lag ( 1 ) . s . upper ( ) filter $window . rank ( ) < $window . percentile ( n , 0.5 ) "
            "emit b = $window . first ( ) . items [ 0 ] emit c = $window . any ( maybe > n )",
            {"analytic_window": {"group_by": ["s"], "sort_by": ["n"]}},
        ),
    ],
    ids=["closures", "windows"],
)
def test_random_text_is_compiled_or_refused(tmp_path, sound, config):
    chance = random.Random(4)
    words = [*sorted(KEYWORDS), *METHODS, *sound.split(), *"()[]{}.,:+-*/%<>=#$`'\"\\é\t\n"]
    words += ["??", "$doc", "$vars", "$source", "#2024-1-1#", "1.5", '"a"', "sum", "outer", "$window", "lead", "count"]
    codes = set()
    for _ in range(250):
        parts = sound.split() if chance.random() < 0.8 else ["emit a ="]
        for _ in range(chance.randint(1, 3)):
            at = chance.randint(1, len(parts))
            parts[at : at + chance.randint(0, 1)] = chance.choices(words, k=chance.randint(0, 2))
        try:
            plan_of(tmp_path, pipeline_text(" ".join(parts), config))
        except ConfigError as error:
            codes.add(error.code)
            assert "^" in str(error)
    assert codes >= {"E200", "E202", "E203"}
