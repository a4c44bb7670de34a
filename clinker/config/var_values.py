"""The value of a variable or a parameter, from what was written or passed for it."""

from typing import Any

from clinker.config.run_settings import Var
from clinker.formats.schema.coercion import converter
from clinker.formats.settings import Column, ReadOptions, ReadSettings
from clinker.values import KINDS, cell_text


def typed_value(name: str, var: Var, value: object) -> Any:
    """Convert a value to the variable's type by way of its text, as a source would convert a cell."""
    text = cell_text(value) if type(value) in KINDS else str(value)
    return converter(Column(name=name, type=var.type), ReadSettings(type="", options=ReadOptions()))(text)
