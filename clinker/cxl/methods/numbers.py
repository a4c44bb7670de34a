"""Methods on ints, floats and decimals."""

import decimal
import math
import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

from clinker.cxl.arithmetic import ANY_WIDTH, truncate
from clinker.cxl.emitter import Code, union
from clinker.cxl.methods.table import Method, Parameter, int_parameter, receiver_type
from clinker.diagnostics import RecordError, shown
from clinker.values import Type

# No decimal has this many places, and no float has a power of ten past that.
_MOST_PLACES, _LARGEST_POWER = 2000, 308
_HUGE_WIDTH = re.compile(r"\d{5}")


def ceil_float(number: float) -> int:
    return math.ceil(number) if math.isfinite(number) else truncate(number)


def floor_float(number: float) -> int:
    return math.floor(number) if math.isfinite(number) else truncate(number)


def ceil_decimal(number: Decimal) -> Decimal:
    return number.to_integral_value(decimal.ROUND_CEILING, ANY_WIDTH)


def floor_decimal(number: Decimal) -> Decimal:
    return number.to_integral_value(decimal.ROUND_FLOOR, ANY_WIDTH)


def round_float(number: float, places: int | None) -> float:
    scale = 10.0 ** max(-_LARGEST_POWER, min(places or 0, _LARGEST_POWER))
    fraction, whole = math.modf(number * scale)
    if abs(fraction) >= 0.5:
        whole += math.copysign(1, fraction)
    return whole / scale if math.isfinite(whole) else float(number)


@lru_cache(64)
def _unit(places: int | None) -> Decimal:
    return Decimal((0, (1,), -max(0, min(places or 0, _MOST_PLACES))))


def round_decimal(number: Decimal, places: int | None) -> Decimal:
    rounded = ANY_WIDTH.quantize(number, _unit(places))
    # Of two equal decimals, the total order puts first the one with more places.
    is_padded = rounded == number and rounded.compare_total_mag(number) < 0
    return number if is_padded else rounded


def clamp(number: Any, low: Any, high: Any) -> Any:
    if low is not None and number < low:
        return low
    return high if high is not None and number > high else number


def number_layout(layout: str) -> str:
    """Check a format specification, as far as that is possible without the number."""
    for sample in () if _HUGE_WIDTH.search(layout) else (0, 0.0):
        try:
            format(sample, layout)
        except ValueError:
            continue
        return layout
    raise RecordError(f"{shown(layout)} is not a format for a number", hint="write one like `,.2f` or `08d`")


def format_number(number: Any, layout: str) -> str:
    # Python would take an int through a float, and lose digits.
    exact = Decimal(number) if type(number) is int and abs(number) > 2**53 and layout.endswith("f") else number
    try:
        with decimal.localcontext(ANY_WIDTH):
            return format(exact, layout)
    except ValueError:
        raise RecordError(f"the format {shown(layout)} does not suit {shown(number)}", value=number) from None


def _one_of(parts: list[Code]) -> Type:
    return union(parts).present


def _comparing(receiver: Type, others: Type) -> list[Method]:
    """The methods that compare a receiver of one kind with the kinds that it can be compared with."""
    other = (Parameter("other", others),)
    bounds = (Parameter("low", others, takes_null=True), Parameter("high", others, takes_null=True))
    # fmt: off
    return [
        Method("clamp", receiver, bounds, _one_of, clamp, "Brought within the bounds. A null bound is no bound.",
               ("120.clamp(0, 100)", "100"), mixes_numbers=True),
        Method("min", receiver, other, _one_of, "({0} if {0} < {1} else {1})", "The smaller of the two.",
               ("7.min(3)", "3"), mixes_numbers=True),
        Method("max", receiver, other, _one_of, "({0} if {0} > {1} else {1})", "The larger of the two.",
               ("7.max(3)", "7"), mixes_numbers=True),
    ]
    # fmt: on


_INEXACT = Type.INT | Type.FLOAT
_PLACES, _GIVEN_PLACES = (int_parameter("places", optional=True),), (int_parameter("places", takes_null=True),)

# fmt: off
METHODS = [
    Method("abs", _INEXACT, (), receiver_type, "abs({0})", "Without its sign.", ("(-7).abs()", "7")),
    Method("abs", Type.DECIMAL, (), Type.DECIMAL, "{0}.copy_abs()"),
    Method("ceil", Type.FLOAT, (), Type.INT, ceil_float,
           "The whole number at or above it. A float gives an int; a decimal stays one.", ("2.1.ceil()", "3")),
    Method("ceil", Type.DECIMAL, (), Type.DECIMAL, ceil_decimal),
    Method("ceil", Type.INT, (), Type.INT, "{0}"),
    Method("floor", Type.FLOAT, (), Type.INT, floor_float, "As `ceil`, at or below.", ("(-2.1).floor()", "-3")),
    Method("floor", Type.DECIMAL, (), Type.DECIMAL, floor_decimal),
    Method("floor", Type.INT, (), Type.INT, "{0}"),
    Method("round", Type.DECIMAL, _PLACES, Type.DECIMAL, round_decimal,
           "To `places` decimals, or none. A decimal rounds half to even and is never padded. A float rounds half "
           "away from zero, and takes negative `places`. An int is unchanged.",
           ('"2.665".to_decimal().round(2)', "2.66d")),
    Method("round", Type.FLOAT, _PLACES, Type.FLOAT, round_float),
    Method("round", Type.INT, _PLACES, Type.INT, "{0}"),
    Method("round_to", Type.DECIMAL, _GIVEN_PLACES, Type.DECIMAL, round_decimal,
           "The same as `round`.", ("0.125.round_to(2)", "0.13")),
    Method("round_to", Type.FLOAT, _GIVEN_PLACES, Type.FLOAT, round_float),
    Method("round_to", Type.INT, _GIVEN_PLACES, Type.INT, "{0}"),
    *_comparing(Type.DECIMAL, Type.DECIMAL | Type.INT),
    *_comparing(Type.FLOAT, _INEXACT),
    *_comparing(Type.INT, Type.NUMBER),
    Method("format", Type.NUMBER, (Parameter("layout", Type.STRING, prepare=number_layout),), Type.STRING,
           format_number, "Text, by Python's format specification.", ('1234.5.format(",.2f")', '"1,234.50"'),
           fallible=True),
]
# fmt: on
