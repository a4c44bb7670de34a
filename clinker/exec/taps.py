"""Outputs that hand their records to the caller, for previews and for iterating a node."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

from clinker.documents import Level, Operator, Row
from clinker.exec import codec
from clinker.exec.arbitrator import Arbitrator
from clinker.exec.buffers import Buffer
from clinker.exec.outlets import Rewind
from clinker.exec.runner import Run, RunOptions, running
from clinker.formats.reading import BATCH_ROWS
from clinker.formats.writing import Fragments, Layout, Writer
from clinker.plan.model import Plan
from clinker.storage.publishing import StagedFile


class RecordWriter(Writer):
    """Stands in for an output's own writer. Its fragments are the rows themselves."""

    honours = frozenset({"escape_formulas", "join_values"})

    def encoder(self, fragments: Fragments) -> Operator:
        return _RowSender(fragments)


class _RowSender:
    def __init__(self, fragments: Fragments) -> None:
        self.fragments = fragments
        self.rows: list[Row] = []

    def open(self, level: Level) -> None:
        pass

    def push(self, level: Level, rows: list[Row]) -> None:
        self.rows += rows
        if len(self.rows) >= BATCH_ROWS:
            self.finish()

    def close(self, level: Level) -> None:
        pass

    def finish(self) -> None:
        if self.rows:
            self.fragments.emit(codec.pack_rows(self.rows), len(self.rows))
        self.rows = []


class Tap:
    """An `Outlet` that keeps the rows of finished tasks until they are asked for."""

    around: Level | None = None

    def __init__(self, layout: Layout, arbitrator: Arbitrator) -> None:
        self.layout = layout
        self.count = 0
        self._buffer = Buffer[bytes](arbitrator, bytes, bytes)
        self._blocks: deque[int] = deque()

    def add(self, note: Any, data: bytes) -> None:
        if data:
            self._blocks.append(self._buffer.add(data, len(data)))
            self.count += note[1]

    def records(self) -> Iterator[dict[str, Any]]:
        names = [name for name, _ in self.layout.columns]
        while self._blocks:
            for row in codec.unpack_rows(self._buffer.take(self._blocks.popleft())):
                record = dict(zip(names, row, strict=False))
                yield record | row[len(names)] if self.layout.extras and row[len(names)] else record

    def mark(self) -> Rewind | None:
        return None

    def finish(self) -> list[StagedFile]:
        return []

    def remove_stale(self) -> None:
        pass

    def close(self) -> None:
        self._buffer.close()


@contextmanager
def _tapped(plan: Plan, options: RunOptions) -> Iterator[tuple[Run, dict[str, Tap]]]:
    taps: dict[str, Tap] = {}
    with ExitStack() as closing:

        def tap(name: str, arbitrator: Arbitrator) -> Tap:
            taps[name] = Tap(plan.outputs[name].writer.layout, arbitrator)
            closing.callback(taps[name].close)
            return taps[name]

        with running(plan, replace(options, taps=tap)) as run:
            yield run, taps


def stream_records(plan: Plan, options: RunOptions) -> Iterator[dict[str, Any]]:
    """The records of a plan's one output. The workers get ahead of the caller by only a task each."""
    with _tapped(plan, options) as (run, taps):
        (tap,) = taps.values()
        for _ in run.steps():
            yield from tap.records()
        run.publish()


def first_records(plan: Plan, options: RunOptions, count: int) -> tuple[dict[str, list[dict[str, Any]]], int]:
    """Run only until every output has given this many records. Also returns the number of dead letters so far."""
    with _tapped(plan, options) as (run, taps):
        for _ in run.steps():
            if all(tap.count >= count for tap in taps.values()):
                break
        return {name: list(islice(tap.records(), count)) for name, tap in taps.items()}, run.ledger.total("cause")
