"""Writes the method reference from the table: `python -m clinker.cxl.methods.manual docs/cxl-methods.md`."""

import sys
from pathlib import Path

from clinker.cxl.methods import FAMILIES
from clinker.cxl.methods.table import Method
from clinker.values import NOTHING, Type

_INTRODUCTION = """\
# CXL methods

<!-- Generated: python -m clinker.cxl.methods.manual docs/cxl-methods.md -->

A method is called on a value, as in `name.trim().upper()`. [The language](cxl.md) has the rest.

- A null receiver or argument makes the result null, unless the row says otherwise. `type_of`, `is_null`, `is_empty`
  and `catch` see a null receiver.
- A receiver or argument of the wrong type is an error: when compiling if the type is known, else for that record.
- `[name]` is optional. A count, width, length or number of places may be a float, whose fraction is cut off.
- No method changes its receiver.
- In the results, `2.50d` stands for a decimal and `#2026-03-02 09:15:00#` for a date-time. CXL has no such literals.
"""


def page() -> str:
    return "\n".join([_INTRODUCTION, *(_section(title, methods) for title, methods in FAMILIES.items())])


def _section(title: str, methods: list[Method]) -> str:
    receivers: dict[str, Type] = {}
    for method in methods:
        receivers[method.name] = receivers.get(method.name, NOTHING) | method.receiver.present
    rows = {method.name: _row(method, receivers[method.name]) for method in methods if method.doc}
    return "\n".join(
        [f"## {title}", "", "| Method | On | Gives | Example | Result |", "|---" * 5 + "|", *rows.values(), ""]
    )


def _row(method: Method, receiver: Type) -> str:
    assert method.example
    kinds = str(receiver).replace(" or ", ", ")
    cells = [f"`{method.signature}`", kinds, method.doc, *(f"`{text}`" for text in method.example)]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(), encoding="utf-8")
