"""Outputs that hand their records to the caller, for previews and for iterating a node."""

import atexit
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice, repeat
from operator import itemgetter
from typing import Any, TypeVar

from clinker.batch import Batch, BatchOperator
from clinker.documents import Envelope
from clinker.exec.exchange import codec
from clinker.exec.memory.arbitrator import Arbitrator
from clinker.exec.memory.buffers import Buffer
from clinker.exec.numbering import draw_for_show
from clinker.exec.options import RunOptions
from clinker.exec.outputs.collectors import Rewind
from clinker.exec.results import Result
from clinker.exec.runner import Run, running
from clinker.formats.writing import Fragments, Layout, Writer
from clinker.plan.physical import Plan
from clinker.storage.manifests import Manifest
from clinker.storage.staging import StagedFile

_T = TypeVar("_T")


class RecordWriter(Writer):
    """Stands in for an output's own writer. Its fragments are the rows themselves."""

    honours = frozenset({"escape_formulas", "join_values"})

    def encoder(self, fragments: Fragments) -> BatchOperator:
        return _RowSender(fragments, len(self.layout.columns) + self.layout.extras)


class _RowSender:
    def __init__(self, fragments: Fragments, width: int) -> None:
        self.fragments, self.width = fragments, width

    def push(self, batch: Batch) -> None:
        if batch.size:
            self.fragments.emit(codec.pack_columns(batch.size, batch.columns[: self.width]), batch.size)

    def finish(self) -> None:
        pass


class RecordCollector:
    """A `Collector` that keeps rows until they are asked for."""

    around: Envelope | None = None

    def __init__(self, layout: Layout, arbitrator: Arbitrator, *, streams: bool) -> None:
        """With `streams`, rows are available before their task ends.

        They cannot be taken back, so a task that is redone must give the same rows again, and the repeats are skipped.
        """
        self.layout, self.streams = layout, streams
        # The number of rows received, and the row number of the next block. That is lower while a task is being redone.
        self.count = self._position = 0
        self._buffer = Buffer[bytes](arbitrator, bytes, bytes)
        self._blocks: deque[tuple[int, int]] = deque()

    def add(self, note: Any, data: bytes) -> None:
        if data:
            self._blocks.append((self._buffer.add(data, len(data)), self.count - self._position))
            self._position += note[1]
            self.count = max(self.count, self._position)

    def blocks(self) -> Iterator[tuple[bytes, int]]:
        """Each comes with the number of its first rows that an earlier block had too."""
        while self._blocks:
            block, repeated = self._blocks.popleft()
            yield self._buffer.take(block), repeated

    def records(self) -> Iterator[dict[str, Any]]:
        names = [name for name, _ in self.layout.columns]
        for data, repeated in self.blocks():
            for row in codec.unpack_rows(data)[repeated:]:
                record = dict(zip(names, row, strict=False))
                yield record | row[len(names)] if self.layout.extras and row[len(names)] else record

    def mark(self) -> Rewind | None:
        return partial(setattr, self, "_position", self._position) if self.streams else None

    def finish(self) -> list[StagedFile]:
        return []

    def manifests(self) -> list[Manifest]:
        return []

    def close(self) -> None:
        self._buffer.close()


@contextmanager
def _collecting(plan: Plan, options: RunOptions) -> Iterator[tuple[Run, dict[str, RecordCollector]]]:
    record_collectors: dict[str, RecordCollector] = {}
    # Streaming needs a redone task to give the same rows. It does not if a document was rejected or is a duplicate, or
    # if a web service answers differently.
    streams = all(
        source.reader.reads_files and source.granularity == "record" and source.config.duplicates == "keep"
        for source in plan.sources.values()
    )
    with ExitStack() as exits:

        def collector(name: str, arbitrator: Arbitrator) -> RecordCollector:
            record_collectors[name] = RecordCollector(plan.outputs[name].writer.layout, arbitrator, streams=streams)
            exits.callback(record_collectors[name].close)
            return record_collectors[name]

        with running(plan, replace(options, record_collectors=collector)) as run:
            yield run, record_collectors


def stream_records(plan: Plan, options: RunOptions) -> Iterator[dict[str, Any]]:
    """Yield the records of a plan's one output."""
    with closing(stream_outputs(plan, options, RecordCollector.records)) as named:
        yield from map(itemgetter(1), named)


def stream_outputs(
    plan: Plan,
    options: RunOptions,
    take: Callable[[RecordCollector], Iterator[_T]],
    on_result: Callable[[Result], object] = bool,
) -> Generator[tuple[str, _T], None, None]:
    """Yield what `take` gives, with its output's name. Each worker runs at most one task ahead of the caller."""
    exits = ExitStack()
    # Otherwise an iterator left open would be closed at interpreter shutdown, after the modules that it needs are gone.
    atexit.register(exits.close)
    try:
        with exits:
            run, record_collectors = exits.enter_context(_collecting(plan, options))
            for _ in run.steps():
                for name, collector in record_collectors.items():
                    yield from zip(repeat(name), take(collector))
            on_result(run.publish())
    finally:
        atexit.unregister(exits.close)


class _Enough(BaseException):
    """Stops a preview that has enough records. It is no `Exception`, so an in-process task does not catch it."""


def first_records(plan: Plan, options: RunOptions, count: int) -> tuple[dict[str, list[dict[str, Any]]], int]:
    """Run only until every output has given this many records. Also returns the number of dead letters so far."""

    def stop_if_enough(_: object = None) -> None:
        if all(collector.count >= count for collector in record_collectors.values()):
            raise _Enough

    with _collecting(plan, replace(options, on_progress=stop_if_enough, draw=draw_for_show)) as (
        run,
        record_collectors,
    ):
        with suppress(_Enough):
            for _ in run.steps():
                stop_if_enough()
        return {
            name: list(islice(collector.records(), count)) for name, collector in record_collectors.items()
        }, run.statistics.total("cause")
