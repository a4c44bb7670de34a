"""Seeded random expressions."""

import random
import re
from datetime import date, datetime
from decimal import Decimal

import pytest
from cxl import reference
from cxl.harness import Compiled, outcome, written

from clinker.cxl.methods import METHODS
from clinker.cxl.parser import parse_expression
from clinker.cxl.syntax import CxlError
from clinker.values import JsonNumber, Type, kind_of

VALUES = {
    "int": [0, 1, 2, -3, 7],
    "float": [0.0, 0.5, -2.25],
    "decimal": [Decimal("0"), Decimal("1.50"), Decimal("-20.125")],
    "string": ["", "a", " a,b ", "12"],
    "bool": [True, False],
    "date": [date(2024, 2, 29), date(1999, 12, 31)],
    "array": [[], [1, 2, 3], [0, None]],
}
# A capital word stands for any expression of that type, and `ITEM` for an int that may read `it`.
FORMS = {
    "int": "0|3|INT + INT|INT - INT * INT|INT // INT|INT % INT|-INT|STRING.length()|ARRAY.length()|INT.abs()"
    "|INT.min(INT)|STRING.to_int()|DECIMAL.to_int()|ARRAY[INT]|ARRAY[1]|DATE.year()|DATE.diff_days(DATE)"
    "|ARRAY.find(it => ITEM > INT)",
    "float": "0.25|FLOAT + FLOAT|FLOAT * INT|INT / INT|FLOAT / FLOAT|INT - FLOAT|-FLOAT|FLOAT.abs()",
    "decimal": "DECIMAL + DECIMAL|DECIMAL * INT|DECIMAL * 1.1|DECIMAL / DECIMAL|DECIMAL % DECIMAL|INT - DECIMAL"
    "|DECIMAL // 2|-DECIMAL|DECIMAL.abs()|INT.abs().to_decimal()",
    "string": '"a"|""|STRING + STRING|STRING.upper()|STRING.trim()|STRING.left(INT)|STRING.right(INT)|STRING.right(2)'
    '|STRING.replace(STRING, STRING)|STRING.split(",")[0]|STRING.split(STRING)[1]|ARRAY.join(STRING)'
    "|DECIMAL.to_string()|BOOL.to_string()",
    "bool": "true|false|BOOL and BOOL|BOOL or BOOL or BOOL|not BOOL|INT < INT|FLOAT >= INT|DECIMAL > 1.5|DATE <= DATE"
    "|STRING < STRING|STRING == STRING|INT != FLOAT|DECIMAL == INT|ARRAY == ARRAY|BOOL == BOOL|INT == null"
    "|STRING.contains(STRING)|INT.is_null()|ARRAY.any(it => ITEM == INT)",
    "date": "#2000-01-01#|DATE.add_days(3)",
    "array": "[INT, INT]|ARRAY.map(it => ITEM)|ARRAY.filter(it => ITEM < INT)",
    "item": "it|it + INT|it ?? INT|INT.min(it)",
}
COMMON_FORMS = (
    "SAME ?? SAME|if BOOL then SAME else SAME|if BOOL then SAME|SAME.catch(SAME)"
    "|match INT { 1 => SAME, INT => SAME, _ => SAME }|match { BOOL => SAME, _ => SAME }"
    '|match STRING { "a" => SAME, "" => SAME, "12" => SAME, _ => SAME }'
)
TYPES = {
    f"{prefix}_{name}": kind_of(values[0]) | more
    for name, values in VALUES.items()
    for prefix, more in {"sure": Type(0), "maybe": Type.NULL, "any": Type.ANY, "doc": Type.ANY}.items()
}


def random_expression(chance, kind, depth):
    if kind != "item" and (depth <= 0 or chance.random() < 0.15):
        return f"{chance.choice(['sure', 'sure', 'maybe', 'any', 'doc'])}_{kind}"
    forms = COMMON_FORMS.replace("SAME", kind.upper()) if kind != "item" and chance.random() < 0.3 else FORMS[kind]
    form = chance.choice(forms.split("|"))
    return f"({re.sub('[A-Z]{3,}', lambda word: random_expression(chance, word[0].lower(), depth - 1), form)})"


def random_row(chance):
    def value(column):
        if TYPES[column] == Type.ANY and chance.random() < 0.05:
            return chance.choice(["x", True, date(2000, 1, 1)])
        is_null = TYPES[column].nullable and chance.random() < 0.2
        return None if is_null else chance.choice(VALUES[column.partition("_")[2]])

    return {column: value(column) for column in TYPES}


@pytest.mark.parametrize("seed", range(4))
def test_compiled_code_agrees_with_the_plain_evaluator(seed):
    chance = random.Random(seed)
    rows = [random_row(chance) for _ in range(25)]
    for _ in range(250):
        text = random_expression(chance, chance.choice(list(VALUES)), chance.randint(1, 4))
        compiled, tree = Compiled(text, TYPES), parse_expression(text)
        for row in rows:
            try:
                wanted = written(reference.evaluate(tree, row))
            except ArithmeticError:
                wanted = "error"
            assert outcome(compiled(row)) == wanted, (text, {name: row[name] for name in row if name in text})


AWKWARD = [
    *(None, True, 0, -1, 2, 10**30, -(10**400), -0.0, 2.5, 1e308, float("nan"), float("-inf"), JsonNumber("1.10")),
    *(Decimal("-0.00"), Decimal("2.675"), Decimal("9" * 38), Decimal("1E-38"), Decimal("1E+30")),
    *("", "a", "1", "\ud800", "\0", "a.b[0]", "/", "(", "%", "%F", "%s", "c", ".2f", "2024-02-29", "9" * 5000),
    *(date.min, date.max, datetime.max, datetime(2024, 2, 29, 12), [], [1, None, "a", [2]], {}, {"a": {"b": [1]}}),
]
ROWS_OF_THE_TABLE = [method for methods in METHODS.values() for method in methods]


@pytest.mark.parametrize("method", ROWS_OF_THE_TABLE, ids=lambda method: f"{method.name} on {method.receiver}")
def test_a_method_keeps_its_promises_whatever_is_known_of_its_operands(method):
    """`Compiled` checks the result's type, and that only fallible code fails, and only in the agreed way."""
    chance = random.Random(method.name)
    kinds = [method.receiver, *(parameter.type for parameter in method.parameters if not parameter.closure)]
    names = [f"c{index}" for index in range(len(kinds))]
    text = f"c0.{method.name}({'it => it == 1' if len(names) == len(method.parameters) else ', '.join(names[1:])})"
    unknown = Compiled(text, dict.fromkeys(names, Type.ANY))
    in_document = Compiled(text.replace("c0", "doc_c0"), dict.fromkeys(["doc_c0", *names], Type.ANY))
    for _ in range(40):
        fitting = [[value for value in AWKWARD if kind_of(value) in kind | Type.NULL] for kind in kinds]
        row = dict(zip(names, map(chance.choice, fitting), strict=True))
        known = Compiled(text, {name: kind_of(value) for name, value in row.items()})
        if row["c0"] is not None:
            assert outcome(known(row)) == outcome(unknown(row)), row
        row = {name: chance.choice(AWKWARD) for name in names}
        assert outcome(in_document(row | {"doc_c0": row["c0"]})) == outcome(unknown(row)), row


LITERALS = ["null", "true", "0", "2", "(-1)", "1.5", '""', '"a"', '"%Y"', "#2024-02-29#", "[]", '[1, "a"]', "{a: 1}"]
SIGNS = ["+", "-", "*", "/", "//", "%", "==", "!=", "<", "and", "or", "??"]


def any_expression(chance, depth):
    """Well formed, with no regard for types."""
    if depth == 0:
        return chance.choice(chance.choice([LITERALS, list(TYPES), ["any_int", "any_decimal", "doc_string"]]))
    a, b, c = (any_expression(chance, chance.randrange(depth)) for _ in range(3))
    method = chance.choice(ROWS_OF_THE_TABLE)
    arguments = [f"it => {b}" if each.closure else part for each, part in zip(method.parameters, (b, c), strict=False)]
    forms = [f"{a}.{method.name}({', '.join(arguments)})", f"{a} {chance.choice(SIGNS)} {b}"] * 4
    forms += [f"{a}[{b}]", f"-{a}", f"not {a}", f"if {a} then {b} else {c}", f"match {a} {{ {b} => {c}, _ => {a} }}"]
    return f"({chance.choice([*forms, f'{{[{a}]: {b}}}', f'[{b} for x in {a} if {c}]', f'{a}.a'])})"


@pytest.mark.parametrize("seed", range(2))
def test_whatever_compiles_keeps_its_promises(seed):
    chance = random.Random(seed)
    rows = [
        {name: chance.choice([v for v in AWKWARD if kind_of(v) in kinds]) for name, kinds in TYPES.items()}
        for _ in range(15)
    ]
    compiled_count = 0
    for _ in range(1500):
        try:
            compiled = Compiled(any_expression(chance, chance.randint(1, 3)), TYPES)
        except CxlError:
            continue
        compiled_count += 1
        for row in rows:
            compiled(row)
    assert compiled_count > 300
