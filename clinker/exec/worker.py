"""Runs tasks. Every kind of pool uses the same `Worker`."""

import atexit
import gc
import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from clinker.cxl import runtime
from clinker.diagnostics import ClinkerError, DataError, ResourceError, shown
from clinker.exec.context import TaskContext
from clinker.exec.exchange import codec
from clinker.exec.memory.arbitrator import Arbitrator
from clinker.exec.operators.registry import build_operators
from clinker.exec.rejecting import Rejected, RejectingInput, Unit
from clinker.exec.task_input import AskingInput, TaskInput
from clinker.exec.tasks import Job, Link, Outcome, Task, TooEarlyError
from clinker.plan.physical import GENERATED_FILE
from clinker.plan.specs import JoinTable

if TYPE_CHECKING:
    from clinker.exec.memory.join_tables import HashTable

_LARGE_BLOCK = 4 << 20


class Worker:
    def __init__(self, job: Job, arbitrator: Arbitrator | None = None) -> None:
        self.job = job
        self.arbitrator = arbitrator or Arbitrator(job.allowance)
        self.functions: dict[str, Any] = {"VARS": job.vars, "PIPELINE": job.pipeline, **job.plan.objects}
        exec(compile(job.plan.code, GENERATED_FILE, "exec"), self.functions)
        # Kept from task to task, so that a build side is fetched once.
        self.tables: dict[int, HashTable] = {}
        self.pass_number = 0

    def run(self, task: Task, link: Link) -> Outcome:
        """Run a task, and rerun it for as long as it finds new sets, documents or files to reject.

        Errors are returned in the outcome. Only an interrupt, or an error of the link itself, is raised.
        """
        if task.pass_number != self.pass_number:
            self.pass_number = task.pass_number
            self.close()
        rejected: dict[Unit, Rejected] = {}
        # A stage that only asks for a join's keys traces nothing, since the real run goes through the same rows.
        level = logging.CRITICAL + 1 if self.job.plan.stages[task.stage].prefetches else self.job.log_level
        while True:
            # Free the last attempt's operators and reader. They form reference cycles, which keep large input buffers
            # alive.
            gc.collect(1)
            context = TaskContext(self.job, task, link, self.arbitrator, self.functions)
            try:
                with context.resources, _logging_to(link, level):
                    found = self._attempt(context, rejected)
                    if not found:
                        context.conclude()
            except TooEarlyError:
                context.outcome.is_early, found = True, {}
            except Exception as error:
                context.outcome.error, found = _first_cause(context, error), {}
            if not found:
                self.arbitrator.look(now=True)
                context.outcome.status = context.status()
                return context.outcome
            rejected |= found
            link.restart()

    def _attempt(self, context: TaskContext, rejected: dict[Unit, Rejected]) -> dict[Unit, Rejected]:
        """Run the task once. Returns the newly rejected units; if there are any, its blocks must be discarded."""
        stage = context.stage
        self._load_tables(context)
        if not stage.reads_source:
            for root in build_operators(context):
                root.finish()
            return {}
        if stage.prefetches:
            AskingInput(context).run()
            context.outcome = Outcome(end=context.outcome.end)
            return {}
        if context.plan.sources[stage.origin].granularity == "record":
            TaskInput(context).run()
            return {}
        task_input = RejectingInput(context, rejected)
        task_input.run()
        context.outcome.spoils_others |= task_input.spoils_others
        return {} if context.outcome.spoils_others else task_input.found

    def _load_tables(self, context: TaskContext) -> None:
        stage = context.stage
        for number in self.tables.keys() - {spec.number for spec in stage.tables}:
            self.tables.pop(number).close()
        for spec in stage.tables:
            # A source that cannot be read twice asks for no keys, though another that drives the same join may.
            if spec.number in context.task.large_tables and spec.number in stage.answers:
                from clinker.exec.operators.prefetch import Answers

                whole = partial(self._table, context, spec)
                context.tables[spec.number] = Answers(context, spec, stage.answers[spec.number], whole)
            else:
                context.tables[spec.number] = self._table(context, spec)

    def _table(self, context: TaskContext, spec: JoinTable) -> "HashTable":
        from clinker.exec.memory.join_tables import HashTable

        if spec.number not in self.tables:
            assert spec.channel is not None
            with ExitStack() as on_failure:
                on_failure.callback((table := HashTable(self.arbitrator, spec)).close)
                for block in context.blocks(spec.channel, None):
                    for batch in codec.unpack_batches(block.data):
                        table.add(batch.size, batch.columns)
                table.seal()
                on_failure.pop_all()
            self.tables[spec.number] = table
        return self.tables[spec.number]

    def close(self) -> None:
        while self.tables:
            self.tables.popitem()[1].close()


def _first_cause(context: TaskContext, error: Exception) -> ClinkerError:
    """The error to report for a task that raised `error`: an earlier row's failure, if there is one."""
    if isinstance(error, DataError):
        try:
            # Rows that encoders still buffer, and a failure already noted, come before `error` in the input.
            for encoder in context.encoders:
                encoder.finish()
            context.stop_if_failed()
        except DataError as earlier:
            return earlier
    return as_clinker_error(error)


def as_clinker_error(error: Exception) -> ClinkerError:
    if isinstance(error, ClinkerError):
        return error
    if isinstance(error, OSError):
        return ResourceError("E430", f"{error.filename or 'I/O failed'}: {error.strerror or error}")
    if isinstance(error, MemoryError):
        return ResourceError("E310", "the machine ran out of memory", "lower `--workers`, or set `--memory-limit`")
    logging.getLogger("clinker").debug("internal error:\n%s", "".join(traceback.format_tb(error.__traceback__)))
    last = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{last.filename.rpartition('clinker/')[2]}:{last.lineno}"
    message = f"internal error at {where}: {type(error).__name__}: {shown(error, whole=True)}"
    return ClinkerError("E499", message, "this is a bug in clinker; please report it")


@contextmanager
def _logging_to(link: Link, level: int) -> Iterator[None]:
    """Send the output of CXL's `trace`, in this thread, to the coordinator."""
    token = runtime.trace_to.set((level, link.log))
    try:
        yield
    finally:
        runtime.trace_to.reset(token)


def tune_process() -> None:
    """Tune the interpreter for speed. The settings are global, so call it only in a process that clinker owns."""
    # Rows never form cycles, so the collector need hardly ever look at them.
    gc.freeze()
    gc.set_threshold(200_000, 100, 1000)
    atexit.register(gc.freeze)  # Nor need it look at everything again as the process ends.
    # Freeing one large allocation raises glibc's mmap threshold. Read buffers then reuse heap memory, and need no new
    # pages.
    bytes(_LARGE_BLOCK)
    # Lift Python's limit on an integer's digits, past which ijson crashes the process. The readers have their own
    # limit.
    sys.set_int_max_str_digits(0)
