"""Finding a segment's tag and fields among an output's columns, split ones included."""

import re
from functools import lru_cache
from typing import Any

from clinker.formats.edi.segment_columns import SegmentColumns
from clinker.formats.hl7.spelling import Leaves
from clinker.formats.hl7.splits import Leaf
from clinker.formats.writing import Layout

_NUMBER = "0*([1-9][0-9]{0,2})"
_LEAF = re.compile(f"f{_NUMBER}(?:_r{_NUMBER})?_c{_NUMBER}(?:_s{_NUMBER})?")


class Hl7Columns(SegmentColumns):
    letter = "f"

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout, ("seg_id", "set_ref", "set_type"))

    def placed(self, fields: list[tuple[str, Any]]) -> tuple[list[Any], list[Any]]:
        """Split columns that hold anything take the place of the whole field's column."""
        whole: list[tuple[str, Any]] = []
        split: dict[int, Leaves] = {}
        for name, value in fields:
            if "_c" not in name or (found := _leaf_of(name)) is None:
                whole.append((name, value))
            elif value is not None and value != "":
                split.setdefault(found[0], Leaves())[found[1]] = value
        named, values = super().placed(whole)
        for position, leaves in split.items():
            values += [""] * (position - len(values))
            values[position - 1] = leaves
        return named, values


@lru_cache(maxsize=4096)
def _leaf_of(name: str) -> tuple[int, Leaf] | None:
    if found := _LEAF.fullmatch(name):
        position, repetition, component, subcomponent = map(int, found.groups("1"))
        return position, (repetition, component, subcomponent)
    return None
