"""A plain evaluator: it walks the syntax tree, knows no static types and shares no run-time code with the compiler."""

import decimal
import math
import operator
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction

from clinker.cxl import syntax
from clinker.values import to_text

EXACT = decimal.Context(prec=38, Emax=37, traps=[decimal.Inexact, decimal.InvalidOperation, decimal.Overflow])
NUMBERS = (int, float, Decimal)
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class RefusedError(ArithmeticError):
    pass


def need(value, *classes):
    if value is not None and type(value) not in classes:
        raise RefusedError
    return value


def are_alike(left, right):
    return type(left) is type(right) or {type(left), type(right)} in ({int, float}, {int, Decimal})


def equal(left, right):
    if type(left) is type(right) is list:
        return len(left) == len(right) and all(map(equal, left, right))
    return are_alike(left, right) and left == right


def binary(sign, left, right):
    if sign in ("==", "!="):
        return equal(left, right) == (sign == "==")
    if left is None or right is None:
        return None
    if not are_alike(left, right):
        raise RefusedError
    if sign in ORDERINGS:
        return ORDERINGS[sign](need(left, *NUMBERS, str, date), right)
    if sign == "+" and type(left) is str:
        return left + right
    need(left, *NUMBERS)
    if Decimal in (type(left), type(right)):
        if sign in ("/", "//", "%") and not right:
            raise RefusedError
        with decimal.localcontext(decimal.Context(prec=28) if sign == "/" else EXACT):
            return (ARITHMETIC | {"//": operator.floordiv, "%": operator.mod})[sign](left, right)
    if sign in ARITHMETIC:
        return ARITHMETIC[sign](left, right)
    whole = math.trunc(Fraction(left, right))
    return whole if sign == "//" else left - whole * right


def to_int(value):
    if type(value) is str and not value.removeprefix("-").isdigit():
        raise RefusedError
    return int(value)


def true_of(closure):
    return lambda element: need(closure(element), bool) is True


# The classes that the receiver and each argument may have, and what to do if none is null.
METHODS = {
    "upper": ([[str]], str.upper),
    "trim": ([[str]], str.strip),
    "length": ([[str, list]], len),
    "contains": ([[str], [str]], operator.contains),
    "replace": ([[str], [str], [str]], str.replace),
    "left": ([[str], [int]], lambda text, count: None if count < 0 else text[:count]),
    "right": ([[str], [int]], lambda text, count: None if count < 0 else text[::-1][:count][::-1]),
    "split": ([[str], [str]], lambda text, at: text.split(at) if at else ["", *text, ""]),
    "abs": ([NUMBERS], lambda number: number.copy_abs() if type(number) is Decimal else abs(number)),
    "min": ([[int], [int]], min),
    "to_int": ([[str, bool, *NUMBERS]], to_int),
    "to_decimal": ([[int]], Decimal),
    "to_string": ([[*NUMBERS, str, bool, list, date]], to_text),
    "year": ([[date]], lambda day: day.year),
    "add_days": ([[date], [int]], lambda day, count: day + timedelta(count)),
    "diff_days": ([[date], [date]], lambda end, start: end.toordinal() - start.toordinal()),
    "join": ([[list], [str]], lambda items, glue: glue.join(map(to_text, items))),
    "map": ([[list]], lambda items, change: [change(item) for item in items]),
    "filter": ([[list]], lambda items, test: list(filter(true_of(test), items))),
    "find": ([[list]], lambda items, test: next(filter(true_of(test), items), None)),
    "any": ([[list]], lambda items, test: any(map(true_of(test), items))),
}


def call(name, values):
    if name == "is_null":
        return values[0] is None
    if name == "catch":
        return values[1] if values[0] is None else values[0]
    classes, function = METHODS[name]
    for value, allowed in zip(values, classes, strict=False):
        need(value, *allowed)
    return None if None in values else function(*values)


def operation(node, row):
    sign = node.operators[0]
    values = (evaluate(operand, row) for operand in node.operands)
    if sign == "??":
        return next((value for value in values if value is not None), None)
    if sign in ("and", "or"):
        result = sign == "and"
        for value in values:
            if need(value, bool) is (sign == "or"):
                return value
            result = None if value is None else result
        return result
    result = next(values)
    for sign, operand, value in zip(node.operators, node.operands[1:], values, strict=True):
        is_exact = type(result) is Decimal and type(value) is float and isinstance(operand, syntax.Literal)
        result = binary(sign, result, Decimal(operand.digits) if is_exact else value)
    return result


def choice(node, row):
    subject = node.subject and evaluate(node.subject, row)
    for pattern, result in node.arms:
        if isinstance(pattern, syntax.Wildcard):
            return evaluate(result, row)
        value = evaluate(pattern, row)
        if equal(subject, value) if node.subject else need(value, bool):
            return evaluate(result, row)
    raise AssertionError("no `_` arm")


def evaluate(node, row):
    """Raises `ArithmeticError` for a record error."""
    match node:
        case syntax.Literal():
            return node.value
        case syntax.Name():
            return row[node.name]
        case syntax.ArrayOf():
            return [evaluate(item, row) for item in node.items]
        case syntax.Closure():
            return lambda element: evaluate(node.body, row | {"it": element})
        case syntax.Unary(operator="not"):
            value = need(evaluate(node.operand, row), bool)
            return None if value is None else not value
        case syntax.Unary():
            value = need(evaluate(node.operand, row), *NUMBERS)
            return value.copy_negate() if type(value) is Decimal else None if value is None else -value
        case syntax.Index():
            if (items := evaluate(node.receiver, row)) is None:
                return None
            key = evaluate(node.key, row)
            return items[key] if type(items) is list and type(key) is int and 0 <= key < len(items) else None
        case syntax.MethodCall():
            return call(node.name, [evaluate(part, row) for part in (node.receiver, *node.arguments)])
        case syntax.Operation():
            return operation(node, row)
    return choice(node, row)
