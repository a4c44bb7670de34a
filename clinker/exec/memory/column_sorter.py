"""A stable sort of rows by their leading columns. It works by column while they fit in memory, and spills by row."""

from collections.abc import Callable, Iterator
from datetime import date, datetime
from decimal import Decimal
from operator import itemgetter
from typing import Any

from clinker.batch import BATCH_ROWS
from clinker.columns import Column, Taker, columns_of
from clinker.cxl.arithmetic import negate
from clinker.cxl.runtime import key_value
from clinker.documents import Row
from clinker.exec.memory.arbitrator import Arbitrator
from clinker.exec.memory.column_buffer import ColumnBuffer
from clinker.exec.memory.sorter import MOST_SORTED_AT_ONCE, Sorter, batched
from clinker.plan.specs import Order
from clinker.values import Type, kind_of, to_text

# What sorting takes for each row, for as long as it lasts.
_ROW_BYTES = 120
# The classes whose values Python orders as a sort must.
_ORDERED = {str, int, Decimal, date, datetime, bool}
# For descending strings. UTF-8 bytes sort in code point order, so inverting each byte reverses the order. The key then
# ends with 0xFF, so that a string sorts after the longer ones that start with it.
_INVERTED_BYTES = bytes(range(254, -1, -1)) + b"\0"
# For each family of comparable types, a function whose results sort in the opposite order.
_REVERSED: dict[Type, Callable[[Any], Any]] = {
    Type.BOOL: lambda flag: not flag,
    Type.NUMBER: negate,
    Type.STRING: lambda text: text.encode("utf-8", "surrogatepass").translate(_INVERTED_BYTES) + b"\xff",
    Type.DATE: lambda day: -day.toordinal(),
    Type.DATE_TIME: lambda moment: datetime.max - moment,
}
_FAMILIES = {kind: (rank, convert) for rank, (family, convert) in enumerate(_REVERSED.items(), 1) for kind in family}


def _comparable(order: Order) -> Callable[[Any], Any] | None:
    """A function from a value to its sort key under `order`, or None if the value is its own key."""
    family = next((family for family in _REVERSED if order.type in family), None)
    if family and Type.FLOAT not in order.type:
        return _REVERSED[family] if order.descending else None
    null = (-99 if order.nulls_first else 99, 0)

    def comparable(value: Any) -> tuple[int, Any]:
        if value is None or value != value:
            return null
        if type(value) in (list, dict):
            value = to_text(value)
        elif type(value) is bytes:
            value = key_value(value)
        rank, convert = _FAMILIES[kind_of(value)]
        return (-rank, convert(value)) if order.descending else (rank, value)

    return comparable


def sort_key(orders: list[Order]) -> Callable[[Row], Any]:
    converters = [_comparable(order) for order in orders]
    if converters and not any(converters):
        return itemgetter(*range(len(orders)))
    return lambda row: tuple(
        [convert(value) if convert else value for convert, value in zip(converters, row, strict=False)]
    )


def sort_keys(orders: list[Order], columns: list[Column]) -> Iterator[tuple[Any, ...]]:
    """Keys that compare as the rows of some columns are to be ordered."""
    pairs = zip(map(_comparable, orders), columns, strict=False)
    return zip(*(map(convert, column) if convert else column for convert, column in pairs), strict=True)


def _in_order(orders: list[Order], columns: list[Column]) -> list[int]:
    """The rows' indexes. It sorts by each key, from the last, since Python is fastest on values of one class."""
    indexes = list(range(len(columns[0])))
    for order, column in reversed([*zip(orders, columns, strict=False)]):
        values, convert = list(column), _comparable(order)
        is_plain = convert is None or (len(classes := set(map(type, values))) == 1 and classes <= _ORDERED)
        keys = values if is_plain or not convert else list(map(convert, values))
        indexes.sort(key=keys.__getitem__, reverse=is_plain and order.descending)
    return indexes


class ColumnSorter:
    def __init__(self, arbitrator: Arbitrator, orders: list[Order]) -> None:
        self.arbitrator, self.orders = arbitrator, orders
        self._rows, self._runs, self._has_runs = ColumnBuffer(), Sorter(arbitrator, sort_key(orders)), False
        arbitrator.holders[self] = None

    @property
    def held(self) -> int:
        return self._rows.held + _ROW_BYTES * self._rows.size

    def add(self, columns: list[Column]) -> None:
        self.arbitrator.charge(self._rows.add(columns))
        if self._rows.size > 2 * MOST_SORTED_AT_ONCE:
            self.spill()

    def _take(self) -> Iterator[list[Column]]:
        if size := self._rows.size:
            columns = self._rows.take()
            indexes = _in_order(self.orders, columns)
            for start in range(0, size, BATCH_ROWS):
                yield list(map(Taker(indexes[start : start + BATCH_ROWS]).take, columns))

    def spill(self) -> None:
        if size := self._rows.size:
            row_bytes, self._has_runs = self.held // size, True
            self._runs.add_run((row for columns in self._take() for row in zip(*columns, strict=True)), row_bytes)

    def drain(self) -> Iterator[list[Column]]:
        """Yield all the rows in order, a batch at a time, and leave this empty and ready for reuse."""
        if not self._has_runs:
            yield from self._take()
            return
        self.spill()
        self._has_runs = False
        yield from map(columns_of, batched(self._runs.drain(), BATCH_ROWS))

    def close(self) -> None:
        self.arbitrator.holders.pop(self, None)
        self._rows = ColumnBuffer()
        self._runs.close()
