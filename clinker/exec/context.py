"""The state of one attempt at a task, which its operators and the generated code share."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import count
from typing import Any, Protocol, TypeVar

from clinker.batch import BatchOperator
from clinker.cxl.runtime import as_record_error
from clinker.diagnostics import DataError, Diagnostic
from clinker.documents import Envelope, Row
from clinker.exec import correlation
from clinker.exec.exchange import codec
from clinker.exec.failures import Failure
from clinker.exec.memory.arbitrator import Arbitrator
from clinker.exec.tasks import MOST_WARNINGS, Block, Job, Link, Outcome, Partition, Status, Task
from clinker.plan.physical import DEAD_LETTERS, GENERATED_FILE, Site

_SECONDS_BETWEEN_REPORTS = 0.1
_DEAD_LETTERS_PER_BLOCK = 1024


class _Closable(Protocol):
    def close(self) -> None: ...


Resource = TypeVar("Resource", bound=_Closable)


class TaskContext:
    """Gives operators their connection to the coordinator, and collects their counts, warnings and failures."""

    def __init__(self, job: Job, task: Task, link: Link, arbitrator: Arbitrator, functions: dict[str, Any]) -> None:
        self.job, self.plan, self.task, self.link, self.arbitrator = job, job.plan, task, link, arbitrator
        self.functions = functions
        self.stage = job.plan.stages[task.stage]
        self.partition: Partition = self.stage.origin, task.shard
        # Each node's position in the pipeline, which orders failures.
        self.ranks = {name: rank for rank, name in enumerate(job.plan.nodes)}
        self.outcome = Outcome()
        self.counts: Counter[str] = self.outcome.counts
        # By number, whatever has a `find` for the generated code to probe.
        self.tables: dict[int, Any] = {}
        # The expected fields that no record has had yet. The generated code removes them as it meets them.
        self.unseen = set(job.plan.expected_fields)
        self.resources = ExitStack()
        # Set if the source rejects whole sets, documents or files. `fail` then passes it every failure that is not
        # fatal.
        self.reject_unit: Callable[[Failure], None] | None = None
        # Callbacks that complete a file's aggregates. `RejectingInput` calls them after each file. Operators are built
        # from the last to the first, so it goes through the list in reverse.
        self.after_file: list[Callable[[], None]] = []
        self.encoders: list[BatchOperator] = []
        # The earliest failure so far that will stop the run. The task continues until no earlier one can be found.
        self.fatal_failure: Failure | None = None
        self._dead_letters: list[Row] = []
        # By channel, the notes of failures that spoil a correlation group.
        self._notes: dict[int, list[Row]] = {}
        self._bytes_read = 0
        self._next_report = time.monotonic() + _SECONDS_BETWEEN_REPORTS

    def own(self, resource: Resource) -> Resource:
        """Register a resource to be closed when the attempt ends, whether or not it succeeds."""
        self.resources.callback(resource.close)
        return resource

    def send(self, channel: int, data: bytes, note: Any = None, partition: Partition | None = None) -> None:
        # Send nothing after a failure, or a caller of `records` could get rows that follow the failed one.
        if self.fatal_failure is None and (channel in self.stage.writes or not self.stage.prefetches):
            self.link.send(Block(channel, partition or self.partition, data, note))
        self.tick()

    def blocks(self, channel: int, partition: Partition | None) -> Iterator[Block]:
        """Fetch a channel's blocks from the coordinator: those of one partition, or all of them."""
        for index in count():
            block = self.link.fetch(channel, partition, index)
            if block is None:
                return
            yield block
            self.tick()

    def tick(self, bytes_read: int = 0) -> None:
        """Count bytes read and, at intervals, check memory and report progress. Call it often during long work."""
        self._bytes_read += bytes_read
        if time.monotonic() >= self._next_report:
            self._next_report = time.monotonic() + _SECONDS_BETWEEN_REPORTS
            self.arbitrator.look()
            self.link.report(self.status())

    def status(self) -> Status:
        return Status(
            self.arbitrator.name,
            self._bytes_read,
            self.arbitrator.spilled,
            self.arbitrator.on_disk,
            self.arbitrator.peak,
        )

    def count(self, name: str, amount: int = 1) -> None:
        self.counts[name] += amount

    def warn(self, code: str, message: str, hint: str = "") -> None:
        warning, warnings = Diagnostic(code, message, hint), self.outcome.warnings
        if len(warnings) <= MOST_WARNINGS and warning not in warnings:
            warnings.append(warning)

    def site_of(self, error: BaseException) -> Site:
        """Find the node and field that raised an error in generated code, from the traceback's line number."""
        entry = error.__traceback__
        while entry:
            if entry.tb_frame.f_code.co_filename == GENERATED_FILE and entry.tb_lineno in self.plan.sites:
                return self.plan.sites[entry.tb_lineno]
            entry = entry.tb_next
        raise AssertionError("a step that was thought unable to fail did") from error

    def reject(self, error: Exception, envelope: Envelope, position: int | None, record: dict[str, Any]) -> None:
        """Handle a row's error. The generated loops call this."""
        failure = Failure.of_row(envelope, position, self.site_of(error), as_record_error(error), record)
        error.__traceback__ = None  # It would keep the whole batch alive.
        self.fail(failure)

    def fail(self, failure: Failure, *, spoils_document: bool = False) -> None:
        """Handle a failure: reject its set, document or file, or dead-letter its row, or mark the run to stop.

        `spoils_document` means that dropping one row is not enough, so the run stops unless the source can reject the
        whole document.
        """
        if self.stage.prefetches:  # The real run will meet it too.
            return
        if self.reject_unit and not failure.is_fatal:
            self.reject_unit(failure)
        elif self.plan.keeps_going and not failure.is_fatal and not spoils_document:
            self.counts[f"{'rejected' if failure.site.takes_input else 'lost'}:{failure.site.node}"] += 1
            self.dead_letter(failure, 1)
            if note := correlation.note_of(self.plan, failure, is_reading=self.stage.reads_source):
                self._notes.setdefault(note[0], []).append(note[1])
        elif self.fatal_failure is None:
            self.fatal_failure = failure
        elif not self.stage.is_sorted:
            self.fatal_failure = min(self.fatal_failure, failure, key=lambda each: each.order(self.ranks))

    def set_aside(
        self, envelope: Envelope, position: int, key: str | None, record: dict[str, Any], is_body: bool
    ) -> bool:
        """The gate of a correlation key calls this for a row whose group has failed, or that is a group of its own."""
        source = self.plan.sources[envelope.location.source]
        failures = correlation.own_failures(source, self.tables, envelope, position)
        if not failures and key is not None:
            failures = [correlation.collateral(source, envelope, position, record)]
        if failures:
            self.counts[f"{'rejected' if is_body else 'lost'}:{envelope.location.source}"] += 1
            self.dead_letter(min(failures, key=lambda each: each.order(self.ranks)), 1)
        return bool(failures)

    def dead_letter(self, failure: Failure, rows: int, copy: str = "") -> None:
        """Queue a dead letter that stands for `rows` records. `copy` is the path of the rejected input's copy."""
        category, counts = failure.error.category, self.counts
        counts[f"cause:{category}"] += 1
        counts[f"failed:{failure.location.source}"] += rows
        if failure.error.code == "E126":
            counts["type_failures"] += rows
        self._dead_letters.append(failure.dead_letter(self.plan, self.ranks, copy))
        if len(self._dead_letters) >= _DEAD_LETTERS_PER_BLOCK:
            self._send_dead_letters()

    def _send_dead_letters(self) -> None:
        letters, self._dead_letters = self._dead_letters, []
        if letters:
            self.send(DEAD_LETTERS, codec.pack_rows(letters))
        while self._notes:
            channel, rows = self._notes.popitem()
            self.send(channel, correlation.packed_notes(rows))

    def stop_if_failed(self) -> None:
        if failure := self.fatal_failure:
            if not (self.stage.reads_source or self.stage.is_sorted):
                self.outcome.error_order = failure.order(self.ranks)
            raise DataError.of([failure.diagnostic()])

    def conclude(self) -> Outcome:
        """End the attempt: raise its failure if it has one, and otherwise complete its outcome."""
        self.stop_if_failed()
        self._send_dead_letters()
        self.outcome.seen = self.plan.expected_fields.keys() - self.unseen
        return self.outcome
