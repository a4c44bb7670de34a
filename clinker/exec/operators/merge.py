"""Merge, for a document that arrives on several inputs. It comes out once, and so does each level inside it."""

import heapq
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from msgspec import structs

from clinker.documents import DOCUMENT, Level, Operator, Row
from clinker.exec.codec import CLOSE, OPEN, PUSH, Event
from clinker.exec.context import TaskContext
from clinker.exec.operators.aligner import Aligner, Share
from clinker.exec.operators.reparent import Reparenter
from clinker.exec.sorter import batched
from clinker.formats.reading import BATCH_ROWS
from clinker.plan.model import Merge


class _Cursor:
    def __init__(self, share: Share) -> None:
        self.events, self.is_nested = share
        self.boundary: Event = next(self.events)

    def batches(self) -> Iterator[tuple[Level, list[Row]]]:
        """The rows up to the next boundary, which is then in `boundary`."""
        for event in self.events:
            if event[0] != PUSH:
                self.boundary = event
                return
            yield event[1], event[2]


class Merger(Aligner):
    def __init__(self, task: TaskContext, spec: Merge, downstream: Operator) -> None:
        self.out = Reparenter(downstream)
        super().__init__(task, self.out)
        self.interleave = spec.interleave

    def document(self, shares: dict[int, Share]) -> None:
        cursors = [_Cursor(share) for share in shares.values()]
        first, *others = (cursor.boundary[1] for cursor in cursors)
        # An Envelope on one branch may have added sections. Where they differ, the first input's stand.
        sections = {name: section for level in (*reversed(others), first) for name, section in level.sections.items()}
        frame = next((level.frame for level in (first, *others) if level.frame), None)
        self.out.document = structs.replace(first, sections=sections, frame=frame)
        self.out.open(first)
        # Rows that stand outside the groups and sets, such as a roll-up's, come before or after them by input order.
        nested = [cursor for cursor in cursors if cursor.is_nested] or cursors
        leading = cursors[: cursors.index(nested[0])]
        self._rows(leading)
        while True:
            self._rows(nested)
            what, level, _ = nested[0].boundary
            if what == CLOSE and level.kind == DOCUMENT:
                break
            (self.out.open if what == OPEN else self.out.close)(level)
        self._rows([cursor for cursor in cursors if cursor not in leading and cursor not in nested])
        self.out.close(first)

    def _rows(self, cursors: list[_Cursor]) -> None:
        if not self.interleave or len(cursors) == 1:
            for cursor in cursors:
                for level, rows in cursor.batches():
                    self.out.push(level, rows)
            return
        merged = heapq.merge(*map(self._in_source_order, cursors), key=itemgetter(0, 1))
        for _, same_document in groupby(merged, itemgetter(0)):
            for batch in batched(same_document, BATCH_ROWS):
                self.out.push(batch[0][2], [entry[3] for entry in batch])

    def _in_source_order(self, cursor: _Cursor) -> Iterator[tuple[Any, int, Level, Row]]:
        for level, rows in cursor.batches():
            place = level.place
            document = self.task.ranks.get(place.source, 0), place.file_number, place.offset
            yield from ((document, row[0] or 0, level, row) for row in rows)
