"""What generated code calls for the parts of the language that are not methods or arithmetic."""

import decimal
from collections import deque
from collections.abc import Callable, Collection, Iterable
from contextvars import ContextVar
from typing import Any, NoReturn

from clinker.cxl.arithmetic import ANY_WIDTH
from clinker.cxl.limits import MAX_DECIMAL_DIGITS, bounded_array
from clinker.diagnostics import RecordError, shown
from clinker.values import KINDS, JsonNumber, Type, kind_of, to_text

# The category of a failure that stops the run under any strategy.
FATAL = "fatal"

LOG_LEVELS = {"trace": 5, "debug": 10, "info": 20, "warn": 30, "error": 40}
# The least level that is wanted, and where to send a message of that level.
trace_to: ContextVar[tuple[int, Callable[[int, str], None]] | None] = ContextVar("trace_to", default=None)


def as_record_error(error: Exception) -> RecordError:
    """Put one of Python's arithmetic errors into the user's terms."""
    if isinstance(error, RecordError):
        return error
    if isinstance(error, ZeroDivisionError):
        return RecordError("division by zero")
    if isinstance(error, decimal.DecimalException):
        return RecordError(
            f"the decimal result needs more than {MAX_DECIMAL_DIGITS} digits", hint="round an operand first"
        )
    return RecordError("the result is out of range")


def classes(kinds: int) -> frozenset[type]:
    return frozenset(cls for cls, kind in KINDS.items() if kind in Type(kinds))


def wrong_type(value: object, wanted: str) -> NoReturn:
    found = "null" if value is None else f"the {kind_of(value)} {shown(to_text(value))}"
    raise RecordError(f"type mismatch: {wanted}, got {found}", value=value)


def equal(left: Any, right: Any) -> bool:
    """`==` for values of any type. Unlike Python's, true is not 1, and a float is no decimal."""
    kinds = kind_of(left) | kind_of(right)
    if kinds == Type.ARRAY:
        return len(left) == len(right) and all(map(equal, left, right))
    if kinds == Type.MAP:
        return left.keys() == right.keys() and all(equal(item, right[key]) for key, item in left.items())
    if kinds == Type.FLOAT | Type.DECIMAL and JsonNumber in (type(left), type(right)):
        # A number straight from a JSON file still has its digits, and is as exact as a literal.
        return decimal.Decimal(to_text(left)) == decimal.Decimal(to_text(right))
    return len(kinds) == 1 or kinds in (Type.INT | Type.FLOAT, Type.INT | Type.DECIMAL) if left == right else False


def index(receiver: Any, key: Any) -> Any:
    if type(receiver) is list and type(key) is int:
        return receiver[key] if 0 <= key < len(receiver) else None
    return receiver.get(key) if type(receiver) is dict and type(key) is str else None


def dotted(fields: dict[str, Any], name: str) -> Any:
    """A field with dots in its name, which may stand whole or inside a map that the pipeline also names."""
    if name in fields:
        return fields[name]
    for key, value in fields.items():
        if type(value) is dict and name.startswith(f"{key}."):
            return dotted(value, name[len(key) + 1 :])
    return None


def comprehend(source: Any, item: Callable[[Any], Any], condition: Callable[[Any], Any] | None) -> list[Any]:
    if type(source) is not list:
        wrong_type(source, "a comprehension needs an array")
    return bounded_array(item(element) for element in source if condition is None or _holds(condition(element)))


def _holds(condition: Any) -> bool:
    return condition if type(condition) is bool else wrong_type(condition, "a comprehension's `if` needs a bool")


def map_key_fault(key: str, seen: Iterable[str]) -> str | None:
    """Why a map literal cannot have this key after those, if it cannot. A leading backslash only escapes."""
    if key.startswith("\\") and not key.startswith(("\\@", "\\#text", "\\\\")):
        return "may start with a backslash only as `\\@...`, `\\#text` or `\\\\...`"
    if key.removeprefix("\\") in (other.removeprefix("\\") for other in seen):
        return "is given twice"
    return None


def build_map(*entries: tuple[Any, Any]) -> dict[str, Any]:
    built: dict[str, Any] = {}
    for key, value in entries:
        if type(key) is not str:
            wrong_type(key, "a map key needs a string")
        if fault := map_key_fault(key, built):
            raise RecordError(f"the map key {shown(key)} {fault}", value=key)
        built[key] = value
    return built


def fail(error: RecordError) -> NoReturn:
    raise error


def too_many_records(limit: int) -> NoReturn:
    message = f"`emit each` made more than {limit:,} records from one"
    raise RecordError(message, category="expansion_limit_exceeded", hint="raise the transform's `max_expansion`")


def trace(level: str, message: Any) -> None:
    listener = trace_to.get()
    if listener and LOG_LEVELS[level] >= listener[0]:
        listener[1](LOG_LEVELS[level], shown(to_text(message), whole=True))


def log_event(level: int, text: str, names: tuple[str, ...], values: tuple[Any, ...]) -> None:
    listener = trace_to.get()
    if listener and level >= listener[0]:
        cells = (shown("null", whole=True) if value is None else shown(to_text(value)) for value in values)
        listener[1](level, text + "".join(f" {name}={cell}" for name, cell in zip(names, cells, strict=True)))


def last_written(found: Iterable[tuple[Any]] | None, otherwise: Any) -> Iterable[tuple[Any]]:
    """One row: the last that a table has for a declared variable, or else one with the other value."""
    return deque(found or (), maxlen=1) or [(otherwise,)]


def group_key(value: Any) -> Any:
    """A value in a form that Python's `==` and `hash` group as CXL does. `key_value` undoes it."""
    if type(value) in (list, dict) or value != value:
        wrong_type(value, "a key cannot be an array, a map or NaN")
    return bytes([value]) if type(value) is bool else value


def key_value(key: Any) -> Any:
    return bool(key[0]) if type(key) is bytes else key


def join_key(value: Any) -> Any:
    """Something hashable that is equal wherever the values are. The match is then confirmed with `equal`."""
    if type(value) in (list, dict):
        return len(value)
    return float(value) if type(value) is decimal.Decimal and value != value.to_integral_value() else value


def correlation_key(*values: Any) -> str | None:
    """As text, which a row that could not be read has too. None if any part is null or empty."""
    texts = [value if type(value) is str else _key_text(value) for value in values]
    return None if "" in texts else texts[0] if len(texts) == 1 else repr(texts)


def _key_text(value: Any) -> str:
    if type(value) is decimal.Decimal:  # 1.0 and 1.00 are one key.
        return str(value.as_integer_ratio())
    return "" if value is None else to_text(value)


def fields_key(fields: dict[str, Any]) -> str:
    """A key for a whole record without a schema, in which a missing field equals a null one."""
    return repr(sorted((name, value) for name, value in fields.items() if value is not None))


def with_extras(columns: dict[str, Any], extras: dict[str, Any] | None) -> dict[str, Any]:
    return {**columns, **extras, **columns} if extras else columns


def without(fields: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def only(fields: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name in names}


def invalid(message: str, value: Any) -> NoReturn:
    raise RecordError(message, code="E411", category="validation_failure", value=value)


def undeclared(extras: dict[str, Any]) -> NoReturn:
    message = f"the field {shown(next(iter(extras)))} is not in the schema, and `on_unmapped` is `reject`"
    raise RecordError(message, code="E406", category=FATAL, hint="declare it, or set `on_unmapped: drop`")


def conflict(own: str | None, in_group: str) -> NoReturn:
    message = f"{own} of this record" if own else f"{in_group} of another record in its group"
    raise RecordError(message, code="E414", category="mutation_conflict", hint="make their `when`s exclude each other")


def no_match() -> NoReturn:
    message = "a row has no match, and `on_miss` is `error`"
    raise RecordError(message, code="E319", category=FATAL, hint="`on_miss: null_fields` or `skip` lets it pass")


def to_scale(value: Any, scale: int) -> Any:
    """A decimal, or an int in a decimal's place, rounded half to even or padded to `scale` places."""
    if type(value) not in (decimal.Decimal, int):
        return value
    return ANY_WIDTH.quantize(value, decimal.Decimal((0, (1,), -scale)))
