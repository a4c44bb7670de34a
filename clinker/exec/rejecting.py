"""Reading for a source whose `dlq_granularity` rejects whole sets, documents or files. Each of those is a *unit*.

Operators never roll back. When a task rejects a unit, it has already passed on some of that unit's rows. It finishes
reading to find any other bad units, and then reruns without them.
"""

import posixpath
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from msgspec import Struct, structs

from clinker.columns import Column
from clinker.diagnostics import DataError
from clinker.documents import DOCUMENT, SET, Envelope, Location
from clinker.exec.context import TaskContext
from clinker.exec.failures import STRUCTURAL, Failure
from clinker.exec.operators.dead_letters import dead_letter_path
from clinker.exec.task_input import PendingRows, TaskInput
from clinker.exec.tasks import InputSplit, SplitContent
from clinker.formats.bookmarks import Bookmark, LoopContext
from clinker.formats.decoding.bytestream import known_encoding, mark_for_copy
from clinker.formats.identity import Messages
from clinker.formats.reading import Input, Receiver
from clinker.formats.searching import CHUNK_BYTES, ByteStream
from clinker.formats.validating import Invalid
from clinker.plan.physical import COPIES
from clinker.storage.compression import unpacked_name
from clinker.storage.opening import open_input

_WHOLE_FILE = -1


class Unit(NamedTuple):
    """Identifies what can be rejected: a file, the document at `offset` in it, or that document's nth set, from 1."""

    file_number: int
    offset: int = _WHOLE_FILE
    set_number: int = 0


class Rejected(Struct):
    """A rejected unit's first failure; for a whole file, also how much of it was read."""

    failure: Failure
    documents: int = 0
    records: int = 0


class RejectingInput(TaskInput):
    """Skips the units that earlier attempts `rejected`, and adds those that fail in this attempt to `found`."""

    def __init__(self, task: TaskContext, rejected: dict[Unit, Rejected]) -> None:
        super().__init__(task)
        self.rejected, self._spoiled_files = rejected, {unit.file_number for unit in rejected}
        self.found: dict[Unit, Rejected] = {}
        granularity, reader = self.source.granularity, self.source.reader
        self.by_document = granularity != "file" and reader.document_start is not None
        self.by_set = granularity == "message" and self.by_document and reader.has_sets
        # The document that is open, and whether it, or the set that is open in it, is being skipped.
        self._document: Location | None = None
        self._is_skipping = False
        # What was skipped in this file: each document, with the numbers of its skipped sets, or none if it was skipped
        # whole.
        self._skipped: list[tuple[Location, list[int]]] = []
        self._skipped_sets: list[int] = []
        # For each document, how many rows precede each of its sets. A row may fail long after its set has closed, and
        # this gives the set from the row's position.
        self._set_starts: dict[Unit, array[int]] = {}
        # For each file, the numbers of documents and records that were read.
        self._file_sizes: dict[Unit, tuple[int, int]] = {}
        task.reject_unit = self._reject_unit
        # If the task resumes inside a document: that document, and how many of its sets ended in earlier tasks.
        start = task.task.range.resumed if task.task.range else None
        self._sets_before = {self._unit(start.document): start.sets - start.in_set} if start and start.document else {}

    @property
    def spoils_others(self) -> bool:
        """Whether other tasks have a part of something that was found to be bad."""
        split, end = self.task.task.range, self.task.outcome.end
        if not (split and split.divides):
            return False
        shared = {Unit(split.number)} if split.unit == "file" else set()
        for cut in filter(None, (split.resumed, end)):
            if cut.document:
                document = self._unit(cut.document)
                shared |= {Unit(split.number), document, document._replace(set_number=cut.sets * cut.in_set)}
        return not shared.isdisjoint(self.found)

    def may_stop(self, context: LoopContext = ()) -> bool:
        return not self._is_skipping and super().may_stop(context)

    def _set_number(self, document: Unit, index: int) -> int:
        """From a number among the sets that this task has seen of a document."""
        return index + self._sets_before.get(document, 0)

    def _unit(self, location: Location) -> Unit:
        return Unit(location.file_number, location.offset if self.by_document else _WHOLE_FILE)

    def _reject_unit(self, failure: Failure, unit: Unit | None = None) -> None:
        """Note a failure against its unit, which by default is the smallest that holds it. The earliest one is kept."""
        if unit is None:
            unit = self._unit(failure.location)
            if failure.is_in_set:
                index = bisect_left(self._set_starts.get(unit, ()), failure.position or 0)
                unit = unit._replace(set_number=index and self._set_number(unit, index))
        if unit not in self.rejected and unit._replace(set_number=0) not in self.rejected:
            earlier, ranks = self.found.get(unit), self.task.ranks
            if earlier is None or failure.order(ranks) < earlier.failure.order(ranks):
                self.found[unit] = Rejected(failure)

    def _refuse(self, invalid: Invalid) -> None:
        """A message is skipped at once. A larger unit may be shared with other tasks, and goes the usual way."""
        location, number, before, error = invalid
        failure, unit = Failure.of_file(location, error), self._unit(location)
        if self.by_set and number:
            failure = structs.replace(failure, position=before + 1, is_in_set=True)
            unit = unit._replace(set_number=number)
        if unit.set_number or (self.by_document and not self.source.reader.has_sets):
            self.rejected.setdefault(unit, Rejected(failure))
            self._spoiled_files.add(location.file_number)
        else:
            self._reject_unit(failure, unit)

    def _read(self, split: InputSplit, source: Input) -> Bookmark | None:
        whole = Unit(split.number)
        if rejection := self.rejected.get(whole):
            if self.source.identifier:
                self._report(split, Messages())
            self.documents += rejection.documents
            self.records += rejection.records
            self._dead_letter(whole, rejection.records, self._copy_file(split) if self._makes_copies else "")
            return None
        self._document, self._skipped = None, []
        documents, records, found, end = self.documents, self.records, len(self.found), None
        try:
            end = super()._read(split, source)
        except DataError as error:
            location = self._document or source.location(ordinal=self.documents - documents + 1)
            self._abandon(location)
            self._reject_unit(Failure.of_file(location, error), whole)
        if self.task.after_file:
            self._send()
            self._finish_file_aggregates(whole, is_clean=len(self.found) == found)
        self._file_sizes[whole] = self.documents - documents, self.records - records
        if self._skipped and whole not in self.found:
            self._dead_letter_skipped(source)
        return end

    def _report(self, split: InputSplit, messages: Messages, data: bytes | None = None) -> SplitContent:
        content = super()._report(split, messages, data)
        if split.number in self._spoiled_files:
            units = (Unit(split.number, *each) for each in zip(messages.offsets, messages.set_numbers, strict=True))
            flags = (unit in self.rejected or unit._replace(set_number=0) in self.rejected for unit in units)
            content.has_rejects, content.rejected = True, bytes(flags)
        return content

    def skip_set(self, envelope: Envelope) -> None:
        if envelope.kind == SET and self.by_set and not self._is_skipping:
            self._note_sets([envelope])

    def skip_records(self, document: Location, records: int, *, is_whole: bool) -> None:
        super().skip_records(document, records * (self._unit(document) not in self.rejected), is_whole=is_whole)

    def _finish_file_aggregates(self, whole: Unit, is_clean: bool) -> None:
        """Complete the aggregates with `scope: file`. They cover all its documents, so a failure rejects the file.

        If the file has newly rejected units, the aggregates include bad rows. Their failures are then ignored, since
        the next attempt computes them again.
        """
        self.task.reject_unit = partial(self._reject_unit, unit=whole) if is_clean else lambda _: None
        for complete in reversed(self.task.after_file):
            complete()
        self.task.reject_unit = self._reject_unit

    def _stop_if_first(self, closed: Envelope | None) -> None:
        """Never stop early. A fatal failure may come from a unit that is later rejected, and then does not count."""

    def _finish(self) -> None:
        # A document's roll-up that took in a newly rejected set is judged by the next attempt, which makes it again.
        for document in {unit._replace(set_number=0) for unit in self.found if unit.set_number} & self.found.keys():
            if self.found[document].failure.error.category != STRUCTURAL:
                del self.found[document]
        for unit in self.found.keys() & self._file_sizes.keys():
            self.found[unit].documents, self.found[unit].records = self._file_sizes[unit]
        if not self.found:
            super()._finish()

    def open(self, envelope: Envelope) -> None:
        if envelope.kind == DOCUMENT:
            self._document, self._skipped_sets = envelope.location, []
            self._is_skipping = bool(self.rejected) and self._unit(envelope.location) in self.rejected
        elif envelope.kind == SET and self.by_set and not self._is_skipping:
            document = self._unit(envelope.location)
            number = self._set_number(document, len(self._note_sets([envelope])))
            if self.rejected and document._replace(set_number=number) in self.rejected:
                self._skipped_sets.append(number)
                self._is_skipping = True
        if not self._is_skipping:
            super().open(envelope)

    def _note_sets(self, sets: list[Envelope]) -> Sequence[int]:
        starts = self._set_starts.setdefault(self._unit(sets[0].location), array("q"))
        starts.extend([each.rows_before for each in sets])
        return starts

    def _add(self, port: PendingRows, envelope: Envelope, rows: Column, positions: Sequence[int]) -> None:
        if not self._is_skipping:
            super()._add(port, envelope, rows, positions)

    def close(self, envelope: Envelope) -> None:
        if not self._is_skipping:
            self._spans.close(envelope)
        elif envelope.kind == SET and self._skipped_sets:
            self._is_skipping = False
        if envelope.kind == DOCUMENT:
            self._count(envelope.location)

    def push_whole(self, envelopes: list[Envelope], rows: Column, ends: list[int], positions: Column) -> None:
        if self.rejected or not self._takes_whole:
            return Receiver.push_whole(self, envelopes, rows, ends, positions)
        if self.by_set:
            self._note_sets(envelopes)
        return super().push_whole(envelopes, rows, ends, positions)

    def _count(self, document: Location) -> None:
        super()._count(document)
        if self._unit(document) in self.rejected:
            self._skipped.append((document, []))
        elif self._skipped_sets:
            self._skipped.append((document, self._skipped_sets))
        self._document, self._skipped_sets = None, []

    def reject_set(self, envelope: Envelope, error: DataError) -> bool:
        if self.by_set:
            failure = Failure.of_file(envelope.location, error)
            self._reject_unit(structs.replace(failure, position=envelope.rows_before + 1, is_in_set=True))
        return self.by_set

    def fault(self, error: DataError, location: Location) -> None:
        if not self.by_document:
            self._document = location
            raise error
        self._abandon(location)
        self._reject_unit(Failure.of_file(location, error))

    def _abandon(self, document: Location) -> None:
        """Give up a malformed document part of the way through, and count it."""
        if self._document and not self._is_skipping:
            self._send()
            self._connect()  # Rebuild the operators, since they are in the middle of a document that will never close.
        self._count(document)

    @property
    def _makes_copies(self) -> bool:
        return self.task.plan.errors.dlq.copy_rejected and self.source.reader.reads_files

    def _dead_letter_skipped(self, source: Input) -> None:
        """Dead-letter and copy the documents and sets of a file that were skipped."""
        stem, extension = posixpath.splitext(unpacked_name(source.name))
        copies = {}
        for (offset, number), pieces in groupby(
            self._skipped_bytes(source) if self._makes_copies else (), itemgetter(0, 1)
        ):
            name = f"{stem}@{offset}{f'-{number}' * bool(number)}{extension}"
            copies[offset, number] = self._copy(name, map(itemgetter(2), pieces))
        for location, sets in self._skipped:
            unit = self._unit(location)
            bounds = [*self._set_starts.get(unit, ()), location.records]
            for number in sets or [0]:
                index = number - self._set_number(unit, 0)
                records = bounds[index] - bounds[index - 1] if number else location.records
                self._dead_letter(unit._replace(set_number=number), records, copies.get((unit.offset, number), ""))

    def _skipped_bytes(self, source: Input) -> Iterator[tuple[int, int, bytes]]:
        """Yield the bytes of the skipped documents and sets, as (document offset, set number or 0, chunk)."""
        reader = self.source.reader
        if documents := [(location.offset, location.end or 0) for location, sets in self._skipped if not sets]:
            with reader.open(source) as file:
                is_marked, stream = known_encoding(file, None) is not None, ByteStream(file)
                for offset, end in documents:
                    yield offset, 0, mark_for_copy(stream, offset, is_marked)
                    for start in range(offset, end, CHUNK_BYTES):
                        yield offset, 0, stream.peek(start, min(CHUNK_BYTES, end - start))
        if numbers := {location.offset: sets for location, sets in self._skipped if sets}:
            yield from reader.copy_sets(source, numbers)

    def _dead_letter(self, unit: Unit, records: int, copy: str) -> None:
        self.task.counts[f"rejected:{self.name}"] += records
        self.task.dead_letter(self.rejected[unit].failure, records, copy)

    def _copy_file(self, split: InputSplit) -> str:
        try:
            with open_input(split.file, self.task.tick, as_stored=True) as file:
                return self._copy(split.file.name, iter(partial(file.read, CHUNK_BYTES), b""))
        except DataError:  # A damaged member of an archive.
            return ""

    def _copy(self, file: str, pieces: Iterable[bytes]) -> str:
        """Write a copy beside the dead-letter file. Returns its path."""
        steps = [step if step.strip(".") else "_" * len(step) for step in f"{self.name}/{file}".split("/") if step]
        name = "/".join([f"{dead_letter_path(self.task.plan, self.name)}.d", *steps])
        self.task.send(COPIES, b"", name)
        for data in pieces:
            self.task.send(COPIES, data, name)
        return name
