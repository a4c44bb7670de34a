"""The cases of expressions.txt."""

import decimal
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from cxl.harness import Compiled, evaluate, written

from clinker.cxl.syntax import CxlError
from clinker.diagnostics import plain
from clinker.values import JsonNumber, Type, kind_of

KNOWN = {
    "n": 7,
    "f": 2.5,
    "d": Decimal("19.90"),
    "s": "abc",
    "day": date(2024, 1, 31),
    "moment": datetime(2024, 1, 31, 23, 5, 9, 250_000),
    "items": [3, 8, 5],
    "m": {"a": {"b": [1, 2]}, "k": "v"},
    "separators": "\u2003\xa0\x1ca\x1f \n",
    "json_number": JsonNumber("12345678901234567.10"),
    "Order Total": 3,
}
UNKNOWN = {f"any_{name}": value for name, value in {**KNOWN, "true": True, "null": None}.items()}
NULLS = {"no_int": Type.INT | Type.NULL, "no_text": Type.STRING | Type.NULL, "no_decimal": Type.DECIMAL | Type.NULL}
ROW = KNOWN | UNKNOWN | dict.fromkeys(NULLS)
TYPES = {name: kind_of(value) for name, value in KNOWN.items()} | dict.fromkeys(UNKNOWN, Type.ANY) | NULLS

LINES = Path(__file__).with_name("expressions.txt").read_text(encoding="utf-8").splitlines()
CASES = [line.split(" ==> ") for line in LINES if line and not line.startswith("//")]


@pytest.mark.parametrize(("text", "wanted"), CASES)
def test_expression(text, wanted):
    # A host program's own decimal settings must change nothing.
    with decimal.localcontext(prec=2, rounding=decimal.ROUND_UP, traps=[decimal.Inexact, decimal.FloatOperation]):
        try:
            found = written(evaluate(text, ROW, TYPES))
        except CxlError as error:
            found = f"{error.code}: {plain(error.message)}"
    kind, _, message = wanted.partition(": ")
    if kind in ("error", "E200", "E202", "E203"):
        assert found.startswith(f"{kind}: ")
        assert message in found
    else:
        assert found == wanted


def test_a_known_string_needs_no_test():
    code = Compiled('s.split("^")[0].upper()', TYPES).code
    assert (code.type, code.fallible) == (Type.STRING, False)
    assert "None" not in code.text


def test_a_literal_pattern_or_format_is_prepared_outside_the_loop():
    compiled = Compiled('s.matches("a+") and s.to_date("%Y%m%d") > day', TYPES)
    for literal in ("a+", "%Y%m%d"):
        assert literal in compiled.source
        assert literal not in compiled.code.text


def test_what_depends_only_on_the_document_leaves_the_loop():
    compiled = Compiled("doc_id.length() + n", {"doc_id": Type.STRING | Type.ARRAY, "n": Type.INT})
    assert "len(" not in compiled.code.text
    assert compiled({"doc_id": "abc", "n": 1}) == 4
