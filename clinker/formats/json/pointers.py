"""Finding `$doc` sections in a document, by JSON pointer."""

import re
from collections.abc import Mapping
from typing import Any

from clinker.formats.nested.flattening import Fields
from clinker.formats.reading import Input

Pointer = tuple[str, ...]

_POINTER = re.compile(r"(?:/(?:[^/~]|~[01])*+)*+")
INDEX = re.compile(r"0|[1-9][0-9]{0,17}")


def parse_pointer(text: str) -> Pointer | None:
    """The steps of an RFC 6901 pointer; None if it is not one."""
    if not _POINTER.fullmatch(text):
        return None
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in text.split("/")[1:])


class SomeItems(dict[str, Any]):
    """What is kept of an array, by the text of each index."""


def sections_of(document: Any, pointers: Mapping[str, Pointer], source: Input) -> dict[str, Fields]:
    sections = {}
    for name, pointer in pointers.items():
        value = document
        for step in pointer:
            value = part(value, step)
        if type(value) is dict:
            sections[name] = value
        elif value is not None:
            message = f"section `{name}`: its `json_pointer` leads to something that is not an object"
            raise source.error("", message, "point at the object that has the section's fields as keys")
    return sections


def part(value: Any, step: str) -> Any:
    if type(value) is list:
        return value[int(step)] if INDEX.fullmatch(step) and int(step) < len(value) else None
    return value.get(step) if isinstance(value, dict) else None
