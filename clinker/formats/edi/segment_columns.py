"""Finding a segment's tag, references and elements among an output's columns."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from clinker.diagnostics import RecordError, shown
from clinker.documents import Row
from clinker.formats.writing import Layout


@lru_cache(maxsize=4096)
def position_of(name: str, letter: str = "e") -> int | None:
    """The element that a column or field such as `e07` or `e7` names."""
    return int(name[1:]) if re.fullmatch(letter + "(?!0+$)[0-9]{1,4}", name) else None


class SegmentColumns:
    """`named` lists the columns that are not elements."""

    letter = "e"

    def __init__(self, layout: Layout, named: Sequence[str]) -> None:
        self.named = named
        names = [name for name, _ in layout.columns]
        self.given = {position_of(name, self.letter) for name in names}
        self._run_slot: int | None = None
        self._run_names: list[str] = []
        if layout.run:
            self._run_slot = layout.run.slot
            self._run_names = ["$unused" if column is None else names[column] for column in layout.run.columns]
            names = layout.run.by_slot(names, "$run")
        self._names = names
        self._named_slots = [names.index(name) if name in names else None for name in named]
        self._extras_slot = len(names) if layout.extras else None
        self.wire_slot = len(names) + layout.extras if layout.wire else None
        # Where each column that has been met goes: an element's position, or minus an index into `named`.
        self._places: dict[str, int] = {name: -index for index, name in enumerate(named)}
        in_order = all(position_of(name, self.letter) == at for at, name in enumerate(self._run_names, 1))
        self._is_plain = bool(layout.run) and in_order and set(names) <= {*named, "$run"}

    def split(self, row: Row) -> tuple[list[Any], Sequence[Any]]:
        """The values of the named columns, and the elements from the first on."""
        extras = None if self._extras_slot is None else row[self._extras_slot]
        if self._is_plain and self._run_slot is not None and not extras:
            return [None if slot is None else row[slot] for slot in self._named_slots], row[self._run_slot]
        fields = list(zip(self._names, row, strict=False))
        if self._run_slot is not None:
            fields += zip(self._run_names, row[self._run_slot], strict=False)
        return self.placed([*fields, *extras.items()] if extras else fields)

    def placed(self, fields: list[tuple[str, Any]]) -> tuple[list[Any], list[Any]]:
        named: list[Any] = [None] * len(self.named)
        elements: list[Any] = []
        for name, value in fields:
            place = self._places.get(name)
            if place is None and (place := self._place_of(name)) is None:
                continue
            if place <= 0:
                named[-place] = value
            elif value is not None and value != "":
                elements += [""] * (place - len(elements))
                if elements[place - 1] not in ("", value):
                    raise RecordError(f"two columns give element {place}", field=name)
                elements[place - 1] = value
        return named, elements

    def _place_of(self, name: str) -> int | None:
        if name.startswith("$"):
            return None
        position = position_of(name, self.letter)
        if position is None:
            known = ", ".join(f"`{each}`" for each in self.named)
            hint = f"a segment is made of {known} and `{self.letter}01` onward; `exclude` any other column"
            raise RecordError(f"the column {shown(name)} has no place in a segment", hint=hint)
        self._places[name] = position
        return position
