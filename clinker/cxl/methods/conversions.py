"""Methods that change a value's type.

Python's own conversions take spaces, underscores and the digits of other scripts, so text is checked as well.
"""

import decimal
import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from clinker.cxl import plain_decimals
from clinker.cxl.arithmetic import truncate
from clinker.cxl.date_formats import date_parser, date_time_parser
from clinker.cxl.emitter import Module
from clinker.cxl.limits import MAX_DECIMAL_DIGITS, MAX_INT_DIGITS
from clinker.cxl.methods.dates import as_date_time
from clinker.cxl.methods.table import Method, Parameter
from clinker.diagnostics import RecordError, shown
from clinker.values import JsonNumber, Type, decimal_text, to_text

# At most 38 digits, none more than 38 places from the point. Those that do not fit after it are rounded.
_read_decimal = decimal.Context(
    prec=MAX_DECIMAL_DIGITS,
    rounding=decimal.ROUND_HALF_EVEN,
    Emin=-1,
    Emax=MAX_DECIMAL_DIGITS - 1,
    clamp=0,
    traps=[decimal.InvalidOperation, decimal.Overflow],
).create_decimal
_DIGIT_SEPARATOR = re.compile(r"(?<=[0-9])_+")
_FLOAT = re.compile(r"(?ai)[+-]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:e[+-]?[0-9]++)?|inf|infinity|nan)")
_BOOLS = {**dict.fromkeys(("true", "yes", "1"), True), **dict.fromkeys(("false", "no", "0"), False)}


def unconvertible(value: object, target: str) -> RecordError:
    message = f"conversion failed: cannot convert {shown(to_text(value))} to {target}"
    return RecordError(message, category="type_coercion_failure", value=value)


def text_to_decimal(text: str) -> Decimal:
    try:
        # Unlike `Decimal(text)`, a context refuses spaces and underscores itself.
        number = _read_decimal(text)
        if number.is_finite() and text.isascii():
            return number
    except (ArithmeticError, ValueError):
        digits = _DIGIT_SEPARATOR.sub("", text)
        if digits != text and (separated := _attempt(text_to_decimal, digits)) is not None:
            return Decimal(separated)
    raise unconvertible(text, "Decimal")


def _decimal_as_text(module: Module, text: str) -> str:
    rewritten = f"{module.use(decimal_text)}({module.use(text_to_decimal)}({text}))"
    return f"{text} if {plain_decimals.is_plain(module, text)} else {rewritten}"


def text_to_int(text: str) -> int:
    is_whole = text.isdigit() or (text.startswith(("+", "-")) and text[1:].isdigit())
    if is_whole and text.isascii() and len(text) <= MAX_INT_DIGITS:
        return int(text)
    raise unconvertible(text, "Int")


def to_int(value: Any) -> int:
    if type(value) is str:
        return text_to_int(value)
    if isinstance(value, float):
        return truncate(value)
    if isinstance(value, int | Decimal):
        return int(value)
    raise unconvertible(value, "Int")


def to_float(value: Any) -> float:
    if _FLOAT.fullmatch(value) if type(value) is str else isinstance(value, float | Decimal):
        return float(value)
    if type(value) is int:
        return float(value)
    raise unconvertible(value, "Float")


def to_decimal(value: Any) -> Decimal:
    if type(value) is str:
        return text_to_decimal(value)
    if type(value) is Decimal:
        return value
    if type(value) in (int, float, JsonNumber):
        return text_to_decimal(to_text(value))
    raise unconvertible(value, "Decimal")


def to_bool(value: Any) -> bool:
    if isinstance(value, int):
        return bool(value)
    if type(value) is str and (flag := _BOOLS.get(value.lower())) is not None:
        return flag
    raise unconvertible(value, "Bool")


def to_date(value: Any, parse: Callable[[str], date]) -> date:
    if type(value) is str:
        return parse(value)
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    raise unconvertible(value, "Date")


def to_datetime(value: Any, parse: Callable[[str], datetime]) -> datetime:
    if type(value) is str:
        return parse(value)
    if isinstance(value, date):
        return as_date_time(value)
    raise unconvertible(value, "DateTime")


def _attempt(convert: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return convert(*arguments)
    except (RecordError, OverflowError):
        return None


def try_int(value: Any) -> Any:
    return _attempt(to_int, value)


def try_float(value: Any) -> Any:
    return _attempt(to_float, value)


def try_decimal(value: Any) -> Any:
    return _attempt(to_decimal, value)


def try_bool(value: Any) -> Any:
    return _attempt(to_bool, value)


def try_date(value: Any, parse: Callable[[str], date]) -> Any:
    return _attempt(to_date, value, parse)


def try_datetime(value: Any, parse: Callable[[str], datetime]) -> Any:
    return _attempt(to_datetime, value, parse)


def _converting(
    convert: Callable[..., Any], takes: Type, parameters: tuple[Parameter, ...], gives: Type, doc: str, *example: str
) -> Method:
    name, shown_as = convert.__name__, (example[0], example[1])
    return Method(name, takes, parameters, gives, convert, doc, shown_as, fallible=True, checks_receiver=True)


def _trying(convert: Callable[..., Any], parameters: tuple[Parameter, ...], gives: Type, example: str) -> Method:
    name = convert.__name__
    doc = f"As `{name.replace('try_', 'to_')}`, but null where that fails."
    return Method(name, Type.ANY.present, parameters, gives | Type.NULL, convert, doc, (example, "null"))


_DATE_FORMAT = (Parameter("format", Type.STRING, optional=True, default="%Y-%m-%d", prepare=date_parser),)
_TIME_FORMAT = (Parameter("format", Type.STRING, optional=True, default="%FT%T%.f", prepare=date_time_parser),)
_NUMERIC, _DATED = Type.STRING | Type.NUMBER, Type.STRING | Type.TEMPORAL

# Each conversion has rows for the receivers that need less work, and then one that takes whatever comes.
# fmt: off
METHODS = [
    Method("to_int", Type.STRING, (), Type.INT, text_to_int, fallible=True),
    Method("to_int", Type.INT | Type.DECIMAL | Type.BOOL, (), Type.INT, "int({0})"),
    Method("to_int", Type.FLOAT, (), Type.INT, truncate),
    _converting(to_int, _NUMERIC | Type.BOOL, (), Type.INT,
                "Text must be digits with an optional sign. A fraction is cut off; true is 1.", '"007".to_int()', "7"),
    _trying(try_int, (), Type.INT, '"4.0".try_int()'),
    Method("to_float", Type.FLOAT | Type.DECIMAL, (), Type.FLOAT, "float({0})"),
    _converting(to_float, _NUMERIC, (), Type.FLOAT,
                "Text may have a sign, a point and an exponent, or be `inf` or `nan`.", '"4e-2".to_float()', "0.04"),
    _trying(try_float, (), Type.FLOAT, '"1,5".try_float()'),
    Method("to_decimal", Type.STRING, (), Type.DECIMAL, text_to_decimal, fallible=True, as_text=_decimal_as_text),
    Method("to_decimal", Type.DECIMAL, (), Type.DECIMAL, "{0}"),
    _converting(to_decimal, _NUMERIC, (), Type.DECIMAL,
                "Text keeps its places, and may have an exponent, or `_` after a digit. A float gives its shortest "
                "digits, and a JSON number those that were written.", '"19.90".to_decimal()', "19.90d"),
    _trying(try_decimal, (), Type.DECIMAL, '"NaN".try_decimal()'),
    Method("to_bool", Type.BOOL | Type.INT, (), Type.BOOL, "bool({0})"),
    _converting(to_bool, Type.STRING | Type.BOOL | Type.INT, (), Type.BOOL,
                "Text is `true`, `yes`, `1`, `false`, `no` or `0`, in any case. An int is true unless it is 0.",
                '"YES".to_bool()', "true"),
    _trying(try_bool, (), Type.BOOL, '"maybe".try_bool()'),
    Method("to_date", Type.STRING, _DATE_FORMAT, Type.DATE, "{1}({0})", fallible=True),
    Method("to_date", Type.TEMPORAL, _DATE_FORMAT, Type.DATE, to_date),
    _converting(to_date, _DATED, _DATE_FORMAT, Type.DATE,
                "Text in a [date format](cxl.md#date-formats), by default `%Y-%m-%d`. A date-time loses its time.",
                '"20260302".to_date("%Y%m%d")', "#2026-03-02#"),
    _trying(try_date, _DATE_FORMAT, Type.DATE, '"2026-02-29".try_date()'),
    Method("to_datetime", Type.STRING, _TIME_FORMAT, Type.DATE_TIME, "{1}({0})", fallible=True),
    Method("to_datetime", Type.TEMPORAL, _TIME_FORMAT, Type.DATE_TIME, to_datetime),
    _converting(to_datetime, _DATED, _TIME_FORMAT, Type.DATE_TIME,
                "Text in a date format, by default `%Y-%m-%dT%H:%M:%S%.f`. A date gives its midnight.",
                '"202603020915".to_datetime("%Y%m%d%H%M")', "#2026-03-02 09:15:00#"),
    _trying(try_datetime, _TIME_FORMAT, Type.DATE_TIME, '"2026-03-02".try_datetime()'),
    Method("to_string", Type.ANY.present, (), Type.STRING, to_text,
           "Its [text form](cxl.md#values-as-text).", ("5.0.to_string()", '"5"'),
           shortcut=lambda parts: {Type.STRING: "{0}", Type.INT: "str({0})"}.get(parts[0].type.present)),
]
# fmt: on
