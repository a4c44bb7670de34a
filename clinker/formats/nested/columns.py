"""Flat records that are held by field, as a reader's templates give them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

from clinker.documents import Row
from clinker.formats.nested.flattening import Fields

_FEW_FIELDS = 8


class Columns:
    """None stands for a field that a record lacks. In the fields of `nullable`, "" stands for null."""

    def __init__(self, values: dict[str, list[Any]], count: int, nullable: Collection[str] = ()) -> None:
        self.values, self.count, self.nullable = values, count, nullable

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Fields]:
        return iter(self._records(list(self.values)))

    def rows(self, fields: Sequence[str], *, with_extras: bool) -> list[Row]:
        """The values of `fields`, and then a dict of the others, or None."""
        others = [name for name in self.values if name not in fields] if with_extras else []
        extras = [record or None for record in self._records(others)] if others else repeat(None, self.count)
        return list(zip(*map(self._column, fields), extras, strict=True))

    def _column(self, name: str) -> Iterable[Any]:
        if name in self.nullable:
            return [value or None for value in self.values[name]]
        return self.values.get(name) or repeat(None, self.count)

    def _records(self, names: list[str]) -> list[Fields]:
        records: list[Fields] = [{} for _ in range(self.count)]
        for name in names:
            null = "" if name in self.nullable else None
            for record, value in zip(records, self.values[name], strict=True):
                if value is not None:
                    record[name] = None if value == null else value
        return records


def are_sparse(fields: int, size: int, count: Callable[[], int]) -> bool:
    """Whether records of `size` bytes in all lack so many of their `fields` that columns would be a waste."""
    return fields > _FEW_FIELDS and fields * count() > 2 * size


# Dicts, `Element`s and `BadRecord`s, or records that are flat already.
Batch = list[Any] | Columns
