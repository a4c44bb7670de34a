"""Rows that wait by column, in the most compact form that they came in."""

import sys
from itertools import chain
from typing import Any

from clinker.columns import Column, DelimitedRows, Lazy, Text, concatenate, constant, is_constant, whole_rows
from clinker.exec.memory.arbitrator import size_of

# What a cell takes once its row is split, besides its characters.
_CELL_BYTES = 64


def size_of_columns(columns: list[Column]) -> int:
    """Estimate the memory that some columns take, from a few values of each."""
    return sum(map(_size_of_column, columns))


def _size_of_column(column: Column) -> int:
    if not (size := len(column)):
        return 0
    if isinstance(column, Text) and type(rows := column.source) is DelimitedRows and rows.is_even:
        return sys.getsizeof(rows.text) * 2 // rows.width + _CELL_BYTES * size
    if is_constant(column):
        return 8 * size
    sample = (column.texts() if isinstance(column, Text) else column)[:: size // 8 + 1]
    return sum(map(size_of, sample)) * size // len(sample)


class ColumnBuffer:
    """It keeps nothing else of a batch alive. Its owner charges `held` to the arbitrator."""

    def __init__(self) -> None:
        self._parts: list[list[Column]] = []
        self.size = self.held = 0

    def add(self, columns: list[Column]) -> int:
        """There must be a column, and a row. Returns the bytes added."""
        if not all(type(column) is list for column in columns):
            fresh = {key: rows.alike(rows.text, rows.size) for key, rows in whole_rows(columns).items()}
            columns = [_detached(column, fresh) for column in columns]
        self._parts.append(columns)
        added = size_of_columns(columns)
        self.size, self.held = self.size + len(columns[0]), self.held + added
        return added

    def take(self) -> list[Column]:
        """All the rows, which it then forgets."""
        parts, self._parts, self.size, self.held = self._parts, [], 0, 0
        if len(parts) == 1:
            return parts[0]
        sources: dict[tuple[int, ...], Column] = {}
        return [_joined(column, sources) for column in zip(*parts, strict=True)]


def _detached(column: Column, fresh: dict[int, DelimitedRows]) -> Column:
    if isinstance(column, Text) and column.slot is not None and id(column.source) in fresh:
        return type(column)(fresh[id(column.source)], column.slot, column.parse)
    if type(column) is Text and column.parse:
        return Text(list(column.texts()), None, column.parse)
    if is_constant(column):
        return constant(column[0], len(column))
    return column.values if isinstance(column, Lazy) else column


def _joined(parts: tuple[Any, ...], sources: dict[tuple[int, ...], Column]) -> Column:
    """`sources` has the rows that were joined for other columns, by the `id`s of their parts."""
    first = parts[0]
    if all(isinstance(part, Text) and (type(part), part.parse) == (type(first), first.parse) for part in parts):
        if first.slot is not None and all(part.slot == first.slot for part in parts):
            key = tuple(id(part.source) for part in parts)
            if key not in sources:
                sources[key] = concatenate([part.source for part in parts])
            if type(sources[key]) is DelimitedRows:
                return type(first)(sources[key], first.slot, first.parse)  # type: ignore[no-any-return]
        if first.parse:
            return Text(list(chain.from_iterable(part.texts() for part in parts)), None, first.parse)
    if all(is_constant(part) and part[0] is first[0] for part in parts):
        return constant(first[0], sum(map(len, parts)))
    return list(chain.from_iterable(parts))
