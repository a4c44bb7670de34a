"""Methods that change a value's type."""

import decimal
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NoReturn

from clinker.columns import Column, Text
from clinker.cxl import plain_decimals
from clinker.cxl.arithmetic import truncate
from clinker.cxl.date_formats import date_parser, date_time_parser
from clinker.cxl.emitter import Module
from clinker.cxl.limits import MAX_DECIMAL_DIGITS, MAX_INT_DIGITS
from clinker.cxl.methods.dates import as_date_time
from clinker.cxl.methods.table import Method, Parameter
from clinker.diagnostics import RecordError, shown
from clinker.parsers import bool_parser, decimal_parser, float_parser, int_parser
from clinker.values import Type, decimal_text, int_text, to_text

# At most 38 digits, none more than 38 places from the point. Places that do not fit are rounded away.
_ROUNDING = decimal.Context(
    prec=MAX_DECIMAL_DIGITS,
    rounding=decimal.ROUND_HALF_EVEN,
    Emin=-1,
    Emax=MAX_DECIMAL_DIGITS - 1,
    clamp=0,
    traps=[decimal.InvalidOperation, decimal.Overflow],
)
_BOOLS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)


def _refuse(value: object, target: str) -> NoReturn:
    message = f"conversion failed: cannot convert {shown(to_text(value))} to {target}"
    raise RecordError(message, category="type_coercion_failure", value=value)


def _other_to_int(value: Any) -> int:
    if isinstance(value, float):
        return truncate(value)
    return int(value) if isinstance(value, bool | Decimal) else _refuse(value, "Int")


def _other_to_float(value: Any) -> float:
    return float(value) if type(value) in (int, Decimal) else _refuse(value, "Float")


def _other_to_decimal(value: Any) -> Any:
    if type(value) is int or isinstance(value, float):
        return to_decimal(to_text(value))
    return value if type(value) is Decimal else _refuse(value, "Decimal")


def to_date(value: Any, parse: Callable[[str], date]) -> date:
    if type(value) is str:
        return parse(value)
    return date(value.year, value.month, value.day) if isinstance(value, date) else _refuse(value, "Date")


def to_datetime(value: Any, parse: Callable[[str], datetime]) -> datetime:
    if type(value) is str:
        return parse(value)
    return as_date_time(value) if isinstance(value, date) else _refuse(value, "DateTime")


def _exported(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """Generated code imports a function by its own module and name. A wrapper would double the cost of a call."""
    function.__module__, function.__name__ = __name__, name
    return function


def _or_null(convert: Callable[..., Any]) -> Callable[..., Any]:
    def attempt(*arguments: Any) -> Any:
        try:
            return convert(*arguments)
        except (RecordError, OverflowError):
            return None

    return _exported(convert.__name__.replace("to_", "try_"), attempt)


to_int = _exported("to_int", int_parser(_other_to_int, longest=MAX_INT_DIGITS))
to_float = _exported("to_float", float_parser(_other_to_float, non_finite=True))
to_decimal = _exported("to_decimal", decimal_parser(_other_to_decimal, _ROUNDING, underscores=True))
to_bool = _exported("to_bool", bool_parser(lambda value: _refuse(value, "Bool"), _BOOLS))
try_int, try_float, try_decimal, try_bool = map(_or_null, (to_int, to_float, to_decimal, to_bool))
try_date, try_datetime = map(_or_null, (to_date, to_datetime))


def _decimal_as_text(module: Module, text: str) -> str:
    rewritten = f"{module.use(decimal_text)}({module.use(to_decimal)}({text}))"
    return f"{text} if {plain_decimals.is_plain(module, text)} else {rewritten}"


def to_decimals(strings: Column, as_text: bool) -> Column | None:
    """`to_decimal` of a column of strings and nulls, in a few calls. None if any is at all unusual."""
    if type(strings) is Text:
        texts = strings.texts()
    elif all(strings):
        texts = strings
    elif "" in strings:
        return None
    else:
        texts = [string or "" for string in strings]
    if as_text:
        return Text(texts, parse=Decimal) if plain_decimals.are_plain(texts) else None
    joined = "".join(texts)
    if not joined.isascii() or "n" in joined or "N" in joined:  # Every word for a non-finite number has an N.
        return None
    try:
        return Text(texts, parse=_ROUNDING.create_decimal).values
    except decimal.DecimalException:
        return None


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

# Each conversion has rows with faster code for known receiver types, and then a general row.
# fmt: off
METHODS = [
    Method("to_int", Type.INT | Type.DECIMAL | Type.BOOL, (), Type.INT, "int({0})"),
    Method("to_int", Type.FLOAT, (), Type.INT, truncate),
    _converting(to_int, _NUMERIC | Type.BOOL, (), Type.INT,
                "Text must be digits with an optional sign. A fraction is cut off; true is 1.", '"007".to_int()', "7"),
    _trying(try_int, (), Type.INT, '"4.0".try_int()'),
    Method("to_float", Type.FLOAT | Type.DECIMAL, (), Type.FLOAT, "float({0})"),
    _converting(to_float, _NUMERIC, (), Type.FLOAT,
                "Text may have a sign, a point and an exponent, or be `inf` or `nan`.", '"4e-2".to_float()', "0.04"),
    _trying(try_float, (), Type.FLOAT, '"1,5".try_float()'),
    Method("to_decimal", Type.STRING, (), Type.DECIMAL, to_decimal, fallible=True, as_text=_decimal_as_text,
           by_column=to_decimals),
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
    Method("to_string", Type.STRING, (), Type.STRING, "{0}"),
    Method("to_string", Type.INT, (), Type.STRING, int_text),
    Method("to_string", Type.ANY.present, (), Type.STRING, to_text,
           "Its [text form](cxl.md#values-as-text).", ("5.0.to_string()", '"5"'), checks_receiver=True),
]
# fmt: on
