"""Filling an output's template with each document's rows.

A message with a bad value is left out by filling the template again without its rows, so it is in no count or total.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import count, repeat
from operator import itemgetter
from typing import Any

from msgspec import structs

from clinker.batch import BatchBuilder
from clinker.columns import Column
from clinker.cxl.accumulators import accumulator
from clinker.cxl.runtime import as_record_error
from clinker.diagnostics import RecordError, shown
from clinker.documents import DOCUMENT, Envelope, Row
from clinker.exec.context import TaskContext
from clinker.exec.failures import CORRELATED, Failure
from clinker.exec.memory.buffers import Buffer
from clinker.exec.memory.column_sorter import sort_key
from clinker.exec.memory.row_store import RowStore
from clinker.formats.templates.spelling import misfit
from clinker.plan.physical import Site
from clinker.plan.specs import ROW_INDEX, ROW_LOCATION, ROW_POSITION, Order, Render
from clinker.values import Type, to_text

Rows = list[Row] | RowStore
_LINES_AT_ONCE, _VALUES_AT_ONCE = 4096, 4096


class _StoppedError(Exception):
    """The run will stop, so the rest of the document does not matter."""


class Renderer:
    """It is also the `run` of the generated function, which appends to `out` and calls the methods below `_fill`."""

    def __init__(self, task: TaskContext, spec: Render, downstream: BatchBuilder) -> None:
        self.task, self.spec, self.downstream, self.function = task, spec, downstream, task.functions[spec.function]
        self.finish = downstream.finish
        self.store = RowStore(task.arbitrator, self._relieve)
        self.texts = task.own(Buffer[str](task.arbitrator, str.encode, bytes.decode))
        task.resources.callback(lambda: self.store.close())
        self.message_of: Callable[[Row], Any] = itemgetter(*spec.message) if spec.message else lambda _: None
        # The lines so far: the latest, the numbers in `texts` of the others, and how many those are.
        self.out: list[str] = []
        self.pieces: list[int] = []
        self.flushed = 0
        # By message, its first failure and that row's index. Then a failure outside any message.
        self.failed: dict[Any, tuple[Failure, int]] = {}
        self.fatal: Failure | None = None
        self.odd_row: Row | None = None

    def open(self, envelope: Envelope) -> None:
        if envelope.kind == DOCUMENT:
            self.document = envelope

    def push_columns(self, envelope: Envelope, size: int, columns: list[Column]) -> None:
        self.store.add(list(zip(count(len(self.store)), repeat(envelope.location, size), *columns, strict=False)))

    def close(self, envelope: Envelope) -> None:
        if envelope.kind != DOCUMENT:
            return
        rows, messages = self.store.sealed(), 0
        while rows and not self.task.fatal_failure:
            messages = self._fill(rows)
            if not self.failed:
                break
            kept = self._without_failed(rows)
            rows = list(kept) if isinstance(rows, list) else rows.like(kept)
            self.failed = {}
        if self.fatal:
            self.task.fail(self.fatal, spoils_document=True)
        elif rows and not self.task.fatal_failure:
            self._give(messages)
        self._discard()
        self.store.close()
        self.store = RowStore(self.task.arbitrator, self._relieve)

    def _give(self, messages: int) -> None:
        self._flush()
        self.downstream.open(self.document)
        while self.pieces:
            self.downstream.push(self.document, [(self.texts.take(self.pieces.pop(0)), messages, self.flushed)])
            if self.flushed > _LINES_AT_ONCE // 16:  # A batch counts its rows, and not their bytes.
                self.downstream.flush()
        self.downstream.close(self.document)

    def _flush(self) -> None:
        if self.out:
            text, self.flushed = "".join(self.out), self.flushed + len(self.out)
            self.out.clear()
            self.pieces.append(self.texts.add(text, len(text)))

    def _relieve(self) -> None:
        self.task.tick()
        if len(self.out) >= _LINES_AT_ONCE:
            self._flush()

    def _discard(self) -> None:
        for piece in self.pieces:
            self.texts.drop(piece)
        self.out.clear()
        self.pieces, self.flushed, self.fatal = [], 0, None

    def _without_failed(self, rows: Rows) -> Iterator[Row]:
        for row in rows:
            if (found := self.failed.get(self.message_of(row))) is None:
                yield row
            elif row[ROW_INDEX] == found[1]:
                self.task.fail(found[0])
            else:
                cause = f"record {found[0].position} of {found[0].location.file}"
                error = RecordError(f"its message was set aside, because of {cause}", code="E420", category=CORRELATED)
                self.task.fail(self._failure(row, structs.replace(found[0].site, field="", span=None), error))
        self._discard()

    def _failure(self, row: Row, site: Site, error: RecordError) -> Failure:
        record = {name: row[slot] for name, slot in self.spec.record.items()}
        extras = self.spec.extras and row[self.spec.extras]
        return Failure(row[ROW_LOCATION], row[ROW_POSITION], site, error, record | (extras or {}))

    def _fill(self, rows: Rows) -> int:
        """Returns the number of messages."""
        try:
            messages: int = self.function(self.document, rows, self)
        except _StoppedError:
            return 0
        return messages

    def _failure_of(self, error: Exception, row: Row) -> tuple[Failure, int]:
        row, self.odd_row = self.odd_row or row, None
        failure = self._failure(row, self.task.site_of(error), as_record_error(error))
        error.__traceback__ = None
        return failure, row[ROW_INDEX]

    def set_aside(self, error: Exception, row: Row) -> None:
        found = self._failure_of(error, row)
        if not self.task.plan.keeps_going or found[0].is_fatal:
            self.fatal = found[0]
            raise _StoppedError
        self.failed.setdefault(self.message_of(row), found)

    def stop(self, error: Exception, row: Row) -> None:
        """For a failure outside any message. It counts only if it is still there once the bad messages are gone."""
        failure = self._failure_of(error, row)[0]
        self.fatal = self.fatal or failure

    def refuse_empty(self) -> None:
        raise misfit("this row's message would have no segments", "to leave it out, `filter` its rows in a transform")

    def agree(self, rows: Rows, values_of: Callable[[Row], Any], columns: dict[str, int]) -> None:
        """Raises unless all the rows of a level have the same values in the columns that it shows."""
        first = next(iter(rows))
        if type(rows) is list and list(map(values_of, rows)).count(values_of(first)) == len(rows):
            return
        for row in rows:
            for name, slot in columns.items():
                if row[slot] != first[slot] and repr(row[slot]) != repr(first[slot]):
                    both = " and ".join(shown(to_text(each[slot])) for each in (first, row))
                    self.odd_row, hint = row, f"add it to a `for each`, or write `any({name})` if either will do"
                    raise misfit(f"rows that are written as one have different values of `{name}`: {both}", hint)

    def groups(self, rows: Rows, key_of: Callable[[Row], Any], slots: tuple[int, ...]) -> Iterable[Rows]:
        if isinstance(rows, RowStore):
            return rows.groups(_comparable(slots, [Order(Type.ANY, False, False)] * len(slots)))
        groups: dict[Any, list[Row]] = {}
        for key, row in zip(map(key_of, rows), rows, strict=True):
            if key in groups:
                groups[key].append(row)
            else:
                groups[key] = [row]
        return groups.values()

    def in_order(self, rows: Rows, number: int) -> Rows:
        name = f"{self.spec.function} order {number}"
        key = self.task.functions.get(name) or self.task.functions.setdefault(
            name, _comparable(*self.spec.orders[number])
        )
        return rows.like(rows.in_order(rows, key)) if isinstance(rows, RowStore) else sorted(rows, key=key)

    def values(self, name: str, parameter: str) -> "_RunningFold":
        """For the arguments of an aggregate over more rows than fit in memory."""
        return _RunningFold(name, parameter)


def _comparable(slots: tuple[int, ...], orders: list[Order]) -> Callable[[Row], Any]:
    if all(order.type in (Type.INT, Type.STRING, Type.DECIMAL, Type.DATE) and not order.descending for order in orders):
        return itemgetter(*slots)
    key = sort_key(orders)
    return lambda row: key([row[slot] for slot in slots])


class _RunningFold:
    def __init__(self, name: str, parameter: str) -> None:
        self.accumulator, self.waiting = accumulator(name, parameter), list[Any]()
        self.folded = self.accumulator.fold([])

    def append(self, value: Any) -> None:
        self.waiting.append(value)
        if len(self.waiting) >= _VALUES_AT_ONCE:
            self.state()

    def state(self) -> Any:
        self.folded, self.waiting = self.accumulator.merge([self.folded, self.accumulator.fold(self.waiting)]), []
        return self.folded
