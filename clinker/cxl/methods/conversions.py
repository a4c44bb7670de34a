"""Methods that change a value's type."""

from decimal import Decimal, InvalidOperation

from clinker.cxl.methods.table import Method
from clinker.diagnostics import RecordError, shown
from clinker.values import Type, to_text


def unconvertible(value: object, target: str) -> RecordError:
    message = f"conversion failed: cannot convert {shown(to_text(value))} to {target}"
    return RecordError(message, category="type_coercion_failure", value=value)


def text_to_decimal(text: str) -> Decimal:
    try:
        if len(text) < 39 and not text.strip("0123456789.-+"):
            return Decimal(text)
    except InvalidOperation:
        pass
    raise unconvertible(text, "Decimal")


def text_to_int(text: str) -> int:
    try:
        if not text.strip("0123456789-+"):
            return int(text)
    except ValueError:
        pass
    raise unconvertible(text, "Int")


METHODS = [
    Method("to_decimal", Type.STRING, (), Type.DECIMAL, text_to_decimal, fallible=True),
    Method("to_int", Type.STRING, (), Type.INT, text_to_int, fallible=True),
    Method("to_string", Type.ANY.present, (), Type.STRING, to_text),
    Method("trim", Type.STRING, (), Type.STRING, "{0}.strip()"),
]
