"""Arithmetic and ordering, as one table that both the compiler and run-time dispatch read."""

import decimal
import math
import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from msgspec import Struct

from clinker.diagnostics import RecordError, shown
from clinker.values import KINDS, Type, kind_of, to_text

MAX_DECIMAL_DIGITS = 38

_TRAPS = [decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow]
# Explicit contexts, so that nothing depends on the thread's own.
EXACT = decimal.Context(prec=MAX_DECIMAL_DIGITS, Emin=-1000, Emax=1000, traps=[*_TRAPS, decimal.Inexact])
QUOTIENT = decimal.Context(prec=28, rounding=decimal.ROUND_HALF_EVEN, Emin=-1000, Emax=1000, traps=_TRAPS)


def add_decimals(left: Decimal, right: Decimal) -> Decimal:
    return EXACT.add(left, right)


def subtract_decimals(left: Decimal, right: Decimal) -> Decimal:
    return EXACT.subtract(left, right)


def multiply_decimals(left: Decimal, right: Decimal) -> Decimal:
    return EXACT.multiply(left, right)


def _nonzero(divisor: Decimal) -> Decimal:
    if not divisor:
        raise ZeroDivisionError
    return divisor


def divide_decimals(left: Decimal, right: Decimal) -> Decimal:
    return QUOTIENT.divide(left, _nonzero(right))


def truncate_decimals(left: Decimal, right: Decimal) -> Decimal:
    return EXACT.divide_int(left, _nonzero(right))


def decimal_remainder(left: Decimal, right: Decimal) -> Decimal:
    return EXACT.remainder(left, _nonzero(right))


def truncate_ints(left: int, right: int) -> int:
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def int_remainder(left: int, right: int) -> int:
    return left - right * truncate_ints(left, right)


def truncate_floats(left: float, right: float) -> float:
    quotient = left / right
    return float(math.trunc(quotient)) if math.isfinite(quotient) else quotient


def float_remainder(left: float, right: float) -> float:
    return math.fmod(left, right) if right and not math.isinf(left) else math.nan


def negate(number: Any) -> Any:
    return number.copy_negate() if type(number) is Decimal else -number


class Rule(Struct, frozen=True):
    function: Callable[[Any, Any], Any]
    result: Type
    # Whether Python's own operator of the same spelling does the job.
    native: bool = False
    fallible: bool = True


_INTS = [(Type.INT, Type.INT)]
_FLOATS = [(Type.FLOAT, Type.FLOAT), (Type.FLOAT, Type.INT), (Type.INT, Type.FLOAT)]
_DECIMALS = [(Type.DECIMAL, Type.DECIMAL), (Type.DECIMAL, Type.INT), (Type.INT, Type.DECIMAL)]
_ORDERED = [*_INTS, *_FLOATS, *_DECIMALS, *((kind, kind) for kind in Type.STRING | Type.TEMPORAL)]

Rules = dict[tuple[Type, Type], Rule]


def _numeric(ints: Rule, floats: Rule, decimals: Callable[[Any, Any], Any]) -> Rules:
    groups = ((_INTS, ints), (_FLOATS, floats), (_DECIMALS, Rule(decimals, Type.DECIMAL)))
    return {pair: rule for pairs, rule in groups for pair in pairs}


def _native(function: Callable[[Any, Any], Any], decimals: Callable[[Any, Any], Any]) -> Rules:
    return _numeric(Rule(function, Type.INT, True, fallible=False), Rule(function, Type.FLOAT, True), decimals)


_DIVIDE = Rule(operator.truediv, Type.FLOAT, native=True)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

RULES: dict[str, Rules] = {
    "+": _native(operator.add, add_decimals)
    | {(Type.STRING, Type.STRING): Rule(operator.add, Type.STRING, True, fallible=False)},
    "-": _native(operator.sub, subtract_decimals),
    "*": _native(operator.mul, multiply_decimals),
    "/": _numeric(_DIVIDE, _DIVIDE, divide_decimals),
    "//": _numeric(Rule(truncate_ints, Type.INT), Rule(truncate_floats, Type.FLOAT), truncate_decimals),
    "%": _numeric(Rule(int_remainder, Type.INT), Rule(float_remainder, Type.FLOAT), decimal_remainder),
    **{sign: dict.fromkeys(_ORDERED, Rule(test, Type.BOOL, True, fallible=False)) for sign, test in _ORDERINGS.items()},
}

_BY_CLASS = {
    (sign, left, right): rules[left_kind, right_kind].function
    for sign, rules in RULES.items()
    for left, left_kind in KINDS.items()
    for right, right_kind in KINDS.items()
    if (left_kind, right_kind) in rules
}


def operate(sign: str, left: Any, right: Any) -> Any:
    """Apply an operator to two non-null values whose types were not known when compiling."""
    function = _BY_CLASS.get((sign, type(left), type(right)))
    if function is None:
        operands = " and ".join(f"the {kind_of(value)} {shown(to_text(value))}" for value in (left, right))
        raise RecordError(f"type mismatch: `{sign}` cannot take {operands}", value=left)
    return function(left, right)
