"""The batch: some rows of a stream by column, with the boundaries of the envelopes around them.

A batch is a list of *spans*. A span is a stretch of rows in one envelope, which may open before them and close after
them; it may have no rows. So one batch can hold part of a huge transaction set, or a thousand small messages.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, pairwise, repeat
from operator import sub
from typing import Protocol

from msgspec import Struct

from clinker.columns import Column, Runs, Shared, Taker
from clinker.diagnostics import DataError
from clinker.documents import DOCUMENT, Envelope, Row, RowOperator

# Enough to make the calls cheap, and few enough to stay in the processor's cache.
BATCH_ROWS = 2048
BATCH_SPANS = 512

# The bits of a span's mark.
OPENS, CLOSES = 1, 2


class SpanError(Exception):
    """An error that stops the run, with the envelope that it was met in. That decides which of several is reported."""

    def __init__(self, error: DataError, envelope: Envelope, position: int | None = None) -> None:
        self.error, self.envelope, self.position = error, envelope, position


class Batch(Struct, gc=False):
    """The three lists have an item for each span. A batch without rows may lack its columns too."""

    envelopes: list[Envelope]
    marks: list[int]
    # The offset after each span's last row.
    ends: list[int]
    columns: list[Column]

    @classmethod
    def of_rows(cls, envelope: Envelope, rows: list[Row]) -> "Batch":
        return cls([envelope], [0], [len(rows)], list(zip(*rows, strict=True)))

    @property
    def size(self) -> int:
        return self.ends[-1]

    def with_columns(self, columns: list[Column]) -> "Batch":
        return Batch(self.envelopes, self.marks, self.ends, columns)

    def plain(self) -> "Batch":
        """The same batch with every column a list."""
        return self.with_columns([list(column) for column in self.columns])

    def rows(self) -> list[Row]:
        return list(zip(*self.columns, strict=True)) if self.columns else [()] * self.size

    def span_of(self, row: int) -> int:
        return bisect_right(self.ends, row)

    def envelope_of(self, row: int) -> Envelope:
        return self.envelopes[self.span_of(row)]

    def row_envelopes(self) -> Shared:
        """Each row's envelope. Its `source` has those of the spans with rows."""
        sizes = list(map(sub, self.ends, [0, *self.ends]))
        return Shared(list(compress(self.envelopes, sizes)), Runs(list(filter(None, sizes))))

    def documents(self) -> Iterator[Envelope]:
        """The documents that open in it."""
        spans = zip(self.envelopes, self.marks, strict=True)
        return (envelope for envelope, mark in spans if mark & OPENS and envelope.kind == DOCUMENT)

    def filter(self, kept: Sequence[int]) -> "Batch":
        """The rows at some indexes, which ascend, in the same envelopes."""
        return self if len(kept) == self.size else self.select(kept)

    def select(self, kept: Sequence[int], after: int | None = None, until: int | None = None) -> "Batch":
        """As `filter`, where an index may repeat.

        To give a batch in parts, end one `until` a row and start the next `after` it: each boundary then comes once.
        """
        first = 0 if after is None else self.span_of(after)
        stop = len(self.ends) if until is None else self.span_of(until) + 1
        part = self._part(kept, first, stop)
        if after is not None:
            part.marks[0] &= ~OPENS
        if until is not None:
            part.marks[-1] &= ~CLOSES
        return part

    def cut_at_rows(self, cuts: Sequence[int]) -> Iterator["Batch"]:
        """The batch in parts. Each cut is the index of a row, other than the first, that starts a part."""
        if not cuts:
            yield self
            return
        for start, stop in pairwise([0, *cuts, self.size]):
            yield self.select(range(start, stop), start - 1 if start else None, stop - 1 if stop < self.size else None)

    def spans(self, first: int, stop: int) -> "Batch":
        if stop - first == len(self.ends):
            return self
        return self._part(range(self.ends[first - 1] if first else 0, self.ends[stop - 1]), first, stop)

    def _part(self, kept: Sequence[int], first: int, stop: int) -> "Batch":
        ends = list(map(bisect_left, repeat(kept), self.ends[first:stop]))
        columns = list(map(Taker(kept).take, self.columns)) if kept else []
        return Batch(self.envelopes[first:stop], self.marks[first:stop], ends, columns)

    def by_document(self) -> "Batch":
        """For an operator that ignores groups and sets: the neighbouring ones of a document become one bare span."""
        batch, last = Batch([], [], [], self.columns), None
        for envelope, mark, end in zip(self.envelopes, self.marks, self.ends, strict=True):
            location = envelope.location if envelope.kind > DOCUMENT else None
            if location and location is last:
                batch.ends[-1] = end
            else:
                batch.envelopes.append(envelope)
                batch.marks.append(0 if location else mark)
                batch.ends.append(end)
            last = location
        return batch

    def play(self, operator: RowOperator, rows: list[Row] | None = None) -> None:
        """Give an operator the batch a span at a time. `rows` can stand in for the batch's own. Raises `SpanError`."""
        own = self.rows() if rows is None else rows
        self._play(operator, lambda envelope, start, end: operator.push(envelope, own[start:end]))

    def play_columns(self, operator: "ColumnOperator") -> None:
        """As `play`, for an operator that takes each span's rows by column."""

        def push(envelope: Envelope, start: int, end: int) -> None:
            own = self.columns if end - start == self.size else [column[start:end] for column in self.columns]
            operator.push_columns(envelope, end - start, own)

        self._play(operator, push)

    def _play(self, operator: "RowOperator | ColumnOperator", push: Callable[[Envelope, int, int], None]) -> None:
        start = 0
        for envelope, mark, end in zip(self.envelopes, self.marks, self.ends, strict=True):
            try:
                if mark & OPENS:
                    operator.open(envelope)
                if end > start:
                    push(envelope, start, end)
                    start = end
                if mark & CLOSES:
                    operator.close(envelope)
            except DataError as error:
                raise SpanError(error, envelope) from None


class ColumnOperator(Protocol):
    """As a `RowOperator`."""

    def open(self, envelope: Envelope) -> None: ...

    def push_columns(self, envelope: Envelope, size: int, columns: list[Column]) -> None: ...

    def close(self, envelope: Envelope) -> None: ...

    def finish(self) -> None: ...


class BatchOperator(Protocol):
    """Anything that a stream is pushed into a batch at a time."""

    def push(self, batch: Batch) -> None: ...

    def finish(self) -> None:
        """The stream, or this task's share of it, has ended."""


class Spans:
    """The spans of a batch that is being built."""

    def __init__(self) -> None:
        self.envelopes: list[Envelope] = []
        self.marks: list[int] = []

    def open(self, envelope: Envelope) -> None:
        self.envelopes.append(envelope)
        self.marks.append(OPENS)

    def current(self, envelope: Envelope) -> int:
        """The number of the last span, after starting a new one unless that is still open and is this envelope's."""
        if not self.marks or self.envelopes[-1] is not envelope or self.marks[-1] & CLOSES:
            self.envelopes.append(envelope)
            self.marks.append(0)
        return len(self.marks) - 1

    def close(self, envelope: Envelope) -> None:
        self.marks[self.current(envelope)] |= CLOSES

    def ends(self, ends_by_span: dict[int, int]) -> list[int]:
        """`Batch.ends`, from those of the spans that have rows."""
        end = 0
        return [end := ends_by_span.get(span, end) for span in range(len(self.marks))]


class BatchBuilder:
    """A `RowOperator` that collects what it is given into batches. `flush` sends on one that is not yet full."""

    def __init__(self, downstream: BatchOperator) -> None:
        self.downstream = downstream
        self._start()

    def _start(self) -> None:
        self._spans, self._ends, self._rows = Spans(), dict[int, int](), list[Row]()

    def open(self, envelope: Envelope) -> None:
        if len(self._spans.marks) >= BATCH_SPANS:
            self.flush()
        self._spans.open(envelope)

    def push(self, envelope: Envelope, rows: list[Row]) -> None:
        self._rows += rows
        self._ends[self._spans.current(envelope)] = len(self._rows)
        if len(self._rows) >= BATCH_ROWS:
            self.flush()

    def push_batch(self, batch: Batch) -> None:
        """Take a batch without boundaries. A large one goes on as it is."""
        if batch.size < BATCH_ROWS // 8:
            return batch.play(self)
        self.flush()
        return self.downstream.push(batch)

    def close(self, envelope: Envelope) -> None:
        self._spans.close(envelope)

    def flush(self) -> None:
        spans, ends, rows = self._spans, self._ends, self._rows
        if spans.marks:
            self._start()
            self.downstream.push(Batch(spans.envelopes, spans.marks, spans.ends(ends), list(zip(*rows, strict=True))))

    def finish(self) -> None:
        self.flush()
        self.downstream.finish()
