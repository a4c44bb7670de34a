"""Merge, for a document that arrives on several inputs. The output has the document, and each group or set, once."""

import heapq
from collections.abc import Iterator
from functools import reduce
from itertools import groupby
from operator import itemgetter
from typing import Any

from msgspec import structs

from clinker.batch import BATCH_ROWS
from clinker.documents import DOCUMENT, Envelope, Frame, Row, RowOperator, Section
from clinker.exec.context import TaskContext
from clinker.exec.memory.buffers import CLOSE, OPEN, PUSH, Event
from clinker.exec.memory.sorter import batched
from clinker.exec.operators.aligner import Aligner, Share
from clinker.exec.operators.reparent import Reparenter
from clinker.plan.specs import Merge


class _Cursor:
    """Reads one input's events for a document. `boundary` is the latest opening or closing of an envelope."""

    def __init__(self, share: Share) -> None:
        self.events, self.is_nested = share
        self.boundary: Event = next(self.events)

    def batches(self) -> Iterator[tuple[Envelope, list[Row]]]:
        """The rows up to the next boundary, which is then in `boundary`."""
        for event in self.events:
            if event[0] != PUSH:
                self.boundary = event
                return
            yield event[1], event[2]


def _united(first: Envelope, other: Envelope) -> Envelope:
    """Combine two branches' envelopes of one document.

    Sections that an Envelope node made on either branch are kept. If both made the same one, `first` wins.
    """
    if other.frame is None:
        return first
    own, theirs = first.frame or Frame(), other.frame
    new = {name: other.sections[name] for name in theirs.made if name not in own.made}

    def chosen(ours: dict[str, Section], others: dict[str, Section]) -> dict[str, Section]:
        if others.keys() & new and not ours.keys() & own.made:
            return {name: section for name, section in others.items() if name in new}
        return {name: section for name, section in ours.items() if name not in new}

    header, footer = chosen(own.header, theirs.header), chosen(own.footer, theirs.footer)
    overrides = own.overrides | {name: fields for name, fields in theirs.overrides.items() if name in new}
    frame = structs.replace(own, header=header, footer=footer, made=[*own.made, *new], overrides=overrides)
    return structs.replace(first, sections={**first.sections, **new}, frame=frame)


class Merger(Aligner):
    def __init__(self, task: TaskContext, spec: Merge, downstream: RowOperator) -> None:
        self.out = Reparenter(downstream)
        super().__init__(task, self.out)
        self.interleave = spec.interleave

    def document(self, shares: dict[int, Share]) -> None:
        cursors = [_Cursor(share) for share in shares.values()]
        first = cursors[0].boundary[1]
        self.out.document = reduce(_united, (cursor.boundary[1] for cursor in cursors))
        self.out.open(first)
        # Rows that stand outside the groups and sets, such as a roll-up's, come before or after them by input order.
        nested = [cursor for cursor in cursors if cursor.is_nested] or cursors
        leading = cursors[: cursors.index(nested[0])]
        self._rows(leading)
        while True:
            self._rows(nested)
            what, envelope, _ = nested[0].boundary
            if what == CLOSE and envelope.kind == DOCUMENT:
                break
            (self.out.open if what == OPEN else self.out.close)(envelope)
        self._rows([cursor for cursor in cursors if cursor not in leading and cursor not in nested])
        self.out.close(first)

    def _rows(self, cursors: list[_Cursor]) -> None:
        if not self.interleave or len(cursors) == 1:
            for cursor in cursors:
                for envelope, rows in cursor.batches():
                    self.out.push(envelope, rows)
            return
        merged = heapq.merge(*map(self._in_source_order, cursors), key=itemgetter(0, 1))
        for _, same_document in groupby(merged, itemgetter(0)):
            for batch in batched(same_document, BATCH_ROWS):
                self.out.push(batch[0][2], [entry[3] for entry in batch])

    def _in_source_order(self, cursor: _Cursor) -> Iterator[tuple[Any, int, Envelope, Row]]:
        for envelope, rows in cursor.batches():
            location = envelope.location
            document = self.task.ranks.get(location.source, 0), location.file_number, location.offset
            yield from ((document, row[0] or 0, envelope, row) for row in rows)
