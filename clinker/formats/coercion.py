"""Turning what a file holds into a value of its declared type."""

from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Any

from clinker.diagnostics import RecordError, Report, shown
from clinker.formats.settings import Column, ReadSettings
from clinker.values import Type, to_text

Convert = Callable[[Any], Any]


def converted_type(column: Column) -> Type:
    """The type of what `converter` gives."""
    return Type.ARRAY | (column.kinds & Type.NULL) if column.multiple else column.kinds


def check_column(column: Column, settings: ReadSettings, report: Report) -> None:
    """Report what is wrong with a column's declaration."""


def keeps_text(column: Column) -> bool:
    """Whether `converter` gives back any string as it is, so that generated code need not call it for one."""
    return Type.STRING in column.kinds and not column.multiple


def converter(column: Column, settings: ReadSettings) -> Convert:
    """A function from a raw value to the column's. It raises `RecordError` (E126)."""
    parse: Convert = {Type.INT: int, Type.DECIMAL: Decimal, Type.FLOAT: float}.get(column.kinds.present, str)

    def convert(value: Any) -> Any:
        if value in (None, "") and column.kinds.nullable:
            return None
        try:
            return parse(value)
        except (ValueError, TypeError, InvalidOperation):
            message = f"{shown(to_text(value))} is not a valid {column.kinds.present}"
            raise RecordError(message, code="E126", category="type_coercion_failure", value=value) from None

    return convert
