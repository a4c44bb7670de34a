"""The counts, warnings and progress of a run, and the `Result` that they add up to."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable

from clinker.diagnostics import CancelledError, DataError, Diagnostic, Report
from clinker.exec.memory.arbitrator import LEAST_WORKER_SHARE, Allowance, Arbitrator
from clinker.exec.outputs.control_numbers import ControlNumberLog
from clinker.exec.results import NodeCounts, Progress, Result
from clinker.exec.tasks import MOST_WARNINGS, Outcome, Status, Task
from clinker.formats.maps import UNMAPPED
from clinker.plan.physical import Plan

SECONDS_BETWEEN_PROGRESS = 0.1

_log = logging.getLogger("clinker")


class CallbackError(Exception):
    """Wraps an `OSError` that `on_progress` raised, so that it is not reported as the run's own I/O failure."""


def stop_if(is_cancelled: Callable[[], bool]) -> None:
    if is_cancelled():
        raise CancelledError("E130", "the run was cancelled; no output was changed")


class RunStatistics:
    """Sums what accepted tasks report, enforces the limits on those sums, and reports progress.

    A count is named `kind:subject`, as in `read:orders` or `rejected:clean`. The subject is usually a node.
    """

    def __init__(
        self,
        plan: Plan,
        arbitrator: Arbitrator,
        on_progress: Callable[[Progress], None] | None,
        is_cancelled: Callable[[], bool],
    ) -> None:
        self.plan, self.arbitrator, self.on_progress, self.is_cancelled = plan, arbitrator, on_progress, is_cancelled
        self.started = time.monotonic()
        self.files = self.bytes_total = self.bytes_done = 0
        self.counts = Counter[str]()
        self.warnings: dict[Diagnostic, None] = {}
        self.tallies: dict[tuple[str, str], Counter[str]] = {}
        self.seen: set[str] = set()
        self.control_numbers = ControlNumberLog()
        self.workers: dict[str, Status] = {}
        # By task number, the bytes read by tasks that are not yet accepted.
        self.bytes_in_progress: dict[int, int] = {}
        self._next_progress = 0.0

    @classmethod
    def of_nothing(cls, plan: Plan, started: float) -> Result:
        """The result of a run that had nothing to read."""
        statistics = cls(plan, Arbitrator(Allowance(LEAST_WORKER_SHARE, None, None, None)), None, bool)
        statistics.started = started
        statistics.warn(plan.warnings)
        return statistics.result([], [], 0)

    def warn(self, warnings: Iterable[Diagnostic]) -> None:
        for warning in warnings:
            if len(self.warnings) >= MOST_WARNINGS:
                warning = Diagnostic("W499", f"there are more warnings than these {MOST_WARNINGS}")
            self._add_warning(warning)

    def _add_warning(self, warning: Diagnostic) -> None:
        warning = warning.redacted() if self.plan.errors.redact else warning
        if warning not in self.warnings:
            self.warnings[warning] = None
            _log.warning("%s", warning)

    def report(self, task: Task, status: Status) -> None:
        if status.worker not in ("", self.arbitrator.name):
            self.workers[status.worker] = status
            self.arbitrator.check_cap(sum(each.on_disk for each in self.workers.values()))
        if status.bytes_read and self.on_progress and not self.plan.stages[task.stage].prefetches:
            self.bytes_in_progress[task.number] = min(status.bytes_read, sum(split.size for split in task.splits))
        self.pulse()

    def accept(self, task: Task, outcome: Outcome) -> None:
        if self.plan.stages[task.stage].prefetches:
            return
        self.counts.update(outcome.counts)
        self.seen |= outcome.seen
        for topic, names in outcome.tallies.items():
            self.tallies.setdefault(topic, Counter()).update(names)
        self.warn([*outcome.warnings, *self.control_numbers.check(outcome.control_numbers)])
        self.bytes_in_progress.pop(task.number, None)
        self.bytes_done += sum(split.size for split in task.splits)
        for count, (limit, excess) in self.plan.limits.items():
            if self.counts[count] > limit:
                raise DataError.of([excess])

    def pulse(self, phase: str = "running") -> None:
        """Raise if the caller has cancelled the run. Otherwise call `on_progress`, if that is due."""
        stop_if(self.is_cancelled)
        now = time.monotonic()
        if self.on_progress and (now >= self._next_progress or phase != "running"):
            self._next_progress = now + SECONDS_BETWEEN_PROGRESS
            done = self.bytes_done + sum(self.bytes_in_progress.values())
            try:
                self.on_progress(Progress(phase, done, self.bytes_total, self.total("read"), now - self.started))
            except OSError as error:
                raise CallbackError from error

    def total(self, kind: str) -> int:
        return sum(self._of_kind(kind).values())

    def _of_kind(self, kind: str) -> dict[str, int]:
        return {
            name.partition(":")[2]: count
            for name, count in self.counts.items()
            if name.startswith(f"{kind}:") and count
        }

    def close(self) -> None:
        """Add the warnings that depend on the whole run's counts."""
        plan, report = self.plan, Report()
        for name, source in plan.sources.items():
            source.reader.closing_warnings(
                {topic: names for (owner, topic), names in self.tallies.items() if owner == name}, report
            )
        if any(counts.records_out for name, counts in self.nodes().items() if name in plan.sources):
            report.warnings += [warning for name, warning in plan.expected_fields.items() if name not in self.seen]
        for count, notice in plan.notices.items():
            if times := self.counts[count]:
                report.add(notice.code, f"{notice.message} ({times:,} {'time' if times == 1 else 'times'})")
        for warning in report.warnings:
            self._add_warning(warning)

    def exceeded_threshold(self) -> DataError | None:
        """The error for the first failure rate that is over its configured limit, if any is."""
        errors, read = self.plan.errors, self.total("read")
        dlq = errors.dlq
        rates = [
            ("E368", "type_error_threshold", "", self.counts["type_failures"], read, errors.type_error_threshold, 0)
        ]
        for name, own in dlq.per_source.items():
            least = dlq.min_records if own.min_records is None else own.min_records
            counts = self.counts[f"failed:{name}"], self.counts[f"read:{name}"]
            rates.append(("E316", "max_rate", f" of source '{name}'", *counts, own.max_rate, least))
        rates.append(("E315", "max_rate", "", self.total("failed"), read, dlq.max_rate, dlq.min_records))
        for code, key, whose, failed, total, limit, least in rates:
            failed = min(failed, total)  # One record can fail on several branches.
            if limit is not None and total >= max(least, 1) and failed / total > limit:
                message = f"{failed:,} of {total:,} records{whose} failed, which is more than the `{key}` of {limit:g}"
                return DataError(code, message, "the dead letters were written, and no output was")
        return None

    def nodes(self) -> dict[str, NodeCounts]:
        counts, counted, nodes = Counter(self.counts), self.plan.counted, {}
        for name, upstream in self.plan.nodes.items():
            taken = counts[f"read:{name}"] if name in self.plan.sources else sum(counts[count] for count in upstream)
            # Joined pairs that failed in a Combine, whose driver row was still passed on.
            spared = counts[f"spared:{name}"]
            rejected = counts[f"rejected:{name}"] - spared
            passed = counts[f"passed:{name}"] if f"passed:{name}" in counted else taken - rejected
            passed -= counts[f"repeated:{name}"]
            if name in self.plan.outputs and f"passed:{name}" in counted:
                passed -= rejected  # These were counted as passed before the encoder rejected them.
            if f"out:{name}" not in counted:
                counts[f"out:{name}"] = passed
            nodes[name] = NodeCounts(
                taken, counts[f"out:{name}"], taken - passed - rejected, rejected + spared + counts[f"lost:{name}"]
            )
        return nodes

    def _unmapped_values(self) -> int:
        return sum(
            self.counts[f"out:{name}.{table}"]
            for name, source in self.plan.sources.items()
            for table in source.reader.tables
            if table.rpartition("_")[2] == UNMAPPED
        )

    def result(self, outputs: list[str], dead_letter_files: list[str], workers: int) -> Result:
        self.arbitrator.look(now=True)
        nodes = self.nodes()
        peaks = sorted((status.peak_memory for status in self.workers.values()), reverse=True)[:workers]
        return Result(
            documents=self.counts["documents"],
            files=self.files,
            records_read=self.total("read"),
            records_written=sum(nodes[name].records_out for name in self.plan.outputs),
            dead_letters=self.total("cause"),
            outputs=outputs,
            bytes_read=self.bytes_total,
            seconds=time.monotonic() - self.started,
            peak_memory=self.arbitrator.peak + sum(peaks),
            spilled_bytes=self.arbitrator.spilled + sum(status.spilled for status in self.workers.values()),
            warnings=[str(warning) for warning in self.warnings],
            dead_letter_causes=dict(sorted(self._of_kind("cause").items())),
            dead_letter_files=dead_letter_files,
            nodes=nodes,
            unmapped_values=self._unmapped_values(),
            duplicates=self.counts["duplicates"],
        )
