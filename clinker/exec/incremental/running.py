"""An incremental run: find what is new, and run and commit it, as a whole or by checkpoints."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from clinker.config.node_settings import SourceConfig
from clinker.diagnostics import ConfigError, ResourceError
from clinker.exec.incremental.checkpoints import Interval, added, first_files
from clinker.exec.incremental.committing import Committer
from clinker.exec.incremental.parts import mark_of
from clinker.exec.incremental.state import open_ledger
from clinker.exec.options import RunOptions, run_values
from clinker.exec.results import Progress, Result
from clinker.exec.run_statistics import RunStatistics, stop_if
from clinker.exec.runner import coded_errors, running
from clinker.plan.physical import Plan, StateHome
from clinker.storage.databases.base import Database
from clinker.storage.locks import Patience
from clinker.storage.opening import InputFile
from clinker.storage.state.counters import Counters

_log = logging.getLogger("clinker")


@contextmanager
def incremental_run(home: StateHome, options: RunOptions) -> Iterator["IncrementalRun"]:
    """Hold the pipeline's lock, and read its ledger."""
    started, patience = time.monotonic(), Patience(partial(stop_if, options.is_cancelled), options.wait)
    interval = None if options.checkpoint_every is None else Interval.parse(options.checkpoint_every)
    scratch = options.spill_folder(home.spill_dir)
    with coded_errors(redact=home.redact), open_ledger(home, options.base, patience, scratch, locks=True) as ledger:
        committer = Committer(home, ledger, options.base, patience, refreshes=options.full_refresh)
        with closing(committer.messages):
            yield IncrementalRun(committer, interval, patience, started)


class IncrementalRun:
    def __init__(self, committer: Committer, interval: Interval | None, patience: Patience, started: float) -> None:
        self.committer, self.interval, self.patience, self.started = committer, interval, patience, started
        # The sum of the checkpoints so far, and the `$pipeline` that they share.
        self._result: Result | None = None
        self._values: dict[str, Any] = {}

    def new_files(self, source: SourceConfig) -> list[InputFile]:
        return self.committer.files.of(source, may_be_absent=not self.committer.refreshes)

    def execute(self, prepare: Callable[[], tuple[Plan, RunOptions]]) -> Result:
        """`prepare` makes the plan, for the files that `new_files` gives. It is called again if one of them changes."""
        while True:
            try:
                return replace(self._execute(*prepare()), files_skipped=self.committer.files.skipped)
            except ResourceError as error:
                if error.code != "E432" or not self.committer.files.put_off_changing():
                    raise
                self.committer.messages.rewind()

    def _execute(self, plan: Plan, options: RunOptions) -> Result:
        committer, home = self.committer, self.committer.home
        if self.interval and plan.why_no_checkpoints:
            raise ConfigError("E443", f"this run cannot have checkpoints: {plan.why_no_checkpoints}")
        plan.warnings = [*plan.warnings, *committer.report.warnings]
        waiting = {name: options.files[name] for name, source in plan.sources.items() if source.config.incremental}
        if not (any(waiting.values()) or committer.refreshes):
            return self._add(RunStatistics.of_nothing(plan, self.started))
        self._values = self._values or run_values(plan, options, mark_of(home.pipeline))
        options = replace(options, values=self._values, messages=committer.messages, started=self.started)
        if plan.counters and plan.counters.address == home.address:
            options.draw = Counters(committer.ledger.connection, home.schema).draw
        if home.address and isinstance(database := committer.ledger.connection, Database):
            options.databases = {home.address.resolved(options.base): database}
        total = sum(file.size for files in waiting.values() for file in files) + self._done[0]
        size, seconds = 0, 0.0
        while True:
            taken = first_files(waiting, self.interval.next_size(size, seconds)) if self.interval else waiting
            waiting = {name: files[len(taken[name]) :] for name, files in waiting.items()}
            start, is_last = time.monotonic(), not any(waiting.values())
            on_progress = options.on_progress and partial(self._report_progress, options.on_progress, total, is_last)
            result = self._checkpoint(plan, replace(options, files={**options.files, **taken}, on_progress=on_progress))
            size, seconds, so_far = result.bytes_read, time.monotonic() - start, self._add(result)
            if is_last:
                return so_far
            _log.info("checkpoint: %s files are committed, whatever happens to this run", f"{so_far.files:,}")

    def _checkpoint(self, plan: Plan, options: RunOptions) -> Result:
        with running(plan, options) as run:
            self.committer.check(run)
            for _ in run.steps():
                pass
            if run.statistics.exceeded_threshold():
                return run.publish()  # This writes the dead letters alone, and raises.
            try:
                return self.committer.commit(run)
            except BaseException:
                run.resources.close()
                self.patience.check_cancelled, self.patience.is_endless = bool, False
                self.committer.recover()
                raise

    def _add(self, result: Result) -> Result:
        self._result = added(self._result, result) if self._result else result
        return self._result

    @property
    def _done(self) -> tuple[int, int]:
        """The bytes and records of the checkpoints so far."""
        return (self._result.bytes_read, self._result.records_read) if self._result else (0, 0)

    def _report_progress(self, report: Callable[[Progress], None], total: int, is_last: bool, now: Progress) -> None:
        """To the caller, all the checkpoints are one run."""
        (size, records), phase = self._done, now.phase if is_last else "running"
        report(
            Progress(phase, size + now.bytes_read, max(total, now.bytes_total), records + now.records_read, now.seconds)
        )
