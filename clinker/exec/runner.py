"""One run: find the inputs, run the stages, publish. Its `with` block owns everything that it starts."""

import logging
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec import structs

from clinker.config.run_settings import Memory
from clinker.diagnostics import ClinkerError, Report
from clinker.exec import shards
from clinker.exec.coordinator import Coordinator
from clinker.exec.exchange.store import BlockStore
from clinker.exec.memory.arbitrator import (
    LEAST_LIMIT,
    LEAST_WORKER_SHARE,
    MIB,
    Allowance,
    Arbitrator,
    divide_memory,
    forced_hold,
)
from clinker.exec.memory.machine import usable_cpus
from clinker.exec.operators.dead_letters import dead_letter_path
from clinker.exec.options import RunOptions, run_values
from clinker.exec.outputs.collectors import Collector, DeadLetterCollector
from clinker.exec.outputs.datasets import collector_for
from clinker.exec.outputs.delivery import Delivery
from clinker.exec.outputs.tables import TableCollector
from clinker.exec.pools.base import Pool
from clinker.exec.results import Result
from clinker.exec.run_statistics import CallbackError, RunStatistics, stop_if
from clinker.exec.tasks import InputSplit, Job
from clinker.exec.worker import as_clinker_error
from clinker.formats.reading import Access
from clinker.plan.paths import file_values
from clinker.plan.physical import COPIES, DEAD_LETTER_FILES, Output, Plan
from clinker.plan.variables import resolve_vars
from clinker.storage.compression import split_extension
from clinker.storage.databases import database_at
from clinker.storage.databases.loading import TableLoad
from clinker.storage.finding import FileMatcher, find_files, would_match
from clinker.storage.globs import has_magic
from clinker.storage.locks import Patience
from clinker.storage.manifests import DeadLetterFile
from clinker.storage.opening import InputFile
from clinker.storage.publishing import Publisher, read_back_error
from clinker.storage.staging import Destination, StagedFile
from clinker.storage.state.counters import Draw, Drawn

if TYPE_CHECKING:
    from clinker.exec.duplicates import MessageLog
    from clinker.exec.pools.dask_cluster import Cluster

# Below this much input, the command works in its own process, since starting workers would take longer than reading it.
_WORTH_WORKERS = 6 * MIB
# The most that the coordinator keeps in memory. Its blocks are cheap to spill, being bytes that the system will cache.
_MOST_STORED = 96 * MIB

# A placeholder for a path token, which becomes a wildcard when the path is turned into a pattern.
_ANY = "\uffff"

_log = logging.getLogger("clinker")


@dataclass
class Staged:
    """The finished files of a run: by output, and then its dead letters and the copies beside them."""

    outputs: dict[str, list[StagedFile]]
    letters: list[StagedFile]
    copies: list[StagedFile]


def stand_in(source: str) -> InputFile:
    """The one input of a source that reads no files."""
    return InputFile(f"<source:{source}>", "", 0)


def execute(plan: Plan, options: RunOptions) -> Result:
    with running(plan, options) as run:
        run.check_tables()
        for _ in run.steps():
            pass
        return run.publish()


@contextmanager
def running(plan: Plan, options: RunOptions) -> Iterator["Run"]:
    """Set up a run and clean up after it."""
    with coded_errors(redact=plan.errors.redact), ExitStack() as resources:
        yield Run(plan, options, resources)


@contextmanager
def coded_errors(*, redact: bool) -> Iterator[None]:
    """Turn I/O and memory errors into `ClinkerError`s."""
    try:
        yield
    except BrokenPipeError:
        raise
    except CallbackError as carrier:
        raise carrier.__cause__ or carrier from None
    except (ClinkerError, OSError, MemoryError) as failure:
        error = as_clinker_error(failure)
        raise (error.of([each.redacted() for each in error.diagnostics]) if redact else error) from None


class Run:
    def __init__(self, plan: Plan, options: RunOptions, resources: ExitStack) -> None:
        self.plan, self.options, self.resources = plan, options, resources
        self.vars = resolve_vars(plan.vars, options.vars)
        self.pipeline = options.values or run_values(plan, options)
        report = Report()
        self.files = {name: self._find(name, report) for name in plan.sources}
        self.cluster = self._connect()
        self.shards, allowance = self._divide(report)

        self.statistics = RunStatistics(plan, self.arbitrator, options.on_progress, options.is_cancelled)
        self.statistics.started = options.started or self.statistics.started
        self.statistics.warn([*plan.warnings, *report.warnings])
        found = [file for name, files in self.files.items() if plan.sources[name].reader.reads_files for file in files]
        self.statistics.files, self.statistics.bytes_total = len(found), sum(file.size for file in found)
        searching = (name for name, source in plan.sources.items() if _searches(source.config))
        globbed = (file.location for name in searching for file in self.files[name])
        inputs = {*plan.config_files, *(file.location for file in found)}
        unlisted = (source.config.path for source in plan.sources.values() if not source.reader.reads_files)
        inputs.update(os.path.realpath(options.base / path) for path in unlisted if path)
        self.publisher = resources.enter_context(
            Publisher(options.base, inputs, allowance.spill_dir, globbed, self.statistics.pulse)
        )
        self.plan = plan = _with_free_dead_letter_paths(plan, self.publisher, self.pipeline) if plan.state else plan
        access = Access(options.base, options.wait, allowance.share, allowance.spill_dir)
        self.job = Job(plan, self.vars, self.pipeline, allowance, _log.getEffectiveLevel(), access, self.partitions)
        self.messages = options.messages or self._message_log()
        self.tables = self._tables(allowance.spill_dir)
        self.store = BlockStore(self.arbitrator, plan.channels)
        resources.callback(self.store.close)
        self.collectors = self._collectors()

    def _find(self, name: str, report: Report) -> list[InputFile]:
        source = self.plan.sources[name]
        if name in self.options.files:
            return self.options.files[name]
        if not source.reader.reads_files:
            return [stand_in(name)]
        return find_files(source.config, self.options.base, f"source '{name}'", report)

    def _message_log(self) -> "MessageLog | None":
        if all(source.config.duplicates == "keep" for source in self.plan.sources.values()):
            return None
        from clinker.exec.duplicates import MessageLog

        return self.resources.enter_context(closing(MessageLog()))

    def _tables(self, scratch: str | None) -> dict[str, TableLoad]:
        """The database outputs, by name."""
        options, databases, tables = self.options, dict(self.options.databases), {}
        for name, output in self.plan.outputs.items():
            if target := output.writer.table:
                if (address := target.address.resolved(options.base)) not in databases:
                    patience = Patience(self.statistics.pulse, options.wait)
                    databases[address] = database_at(target.address, options.base, patience)
                    self.resources.callback(databases[address].close)
                databases[address].memory, databases[address].scratch = self.memory_limit, scratch
                tables[name] = TableLoad(databases[address], target, replaces=target.mode == "replace")
        return tables

    def check_tables(self) -> None:
        """Refuse, before any work, a database that cannot be reached or a column whose type has changed."""
        for database in dict.fromkeys(table.database for table in self.tables.values()):
            with database.reading():
                for table in (table for table in self.tables.values() if table.database is database):
                    table.check()

    def _connect(self) -> "Cluster | None":
        if self.options.scheduler is None:
            return None
        from clinker.exec.pools.dask_cluster import connect

        return self.resources.enter_context(connect(self.options.scheduler, self.options.is_cancelled))

    def _divide(self, report: Report) -> tuple[dict[str, list[list[InputSplit]]], Allowance]:
        """Divide the input into shards, and the memory among processes."""
        plan, options = self.plan, self.options
        asked = options.workers or plan.threads or (len(self.cluster.workers()) if self.cluster else usable_cpus())
        total = sum(shards.weight(file) for files in self.files.values() for file in files)
        size = shards.shard_bytes(total, asked, bool(self.cluster))
        check = partial(stop_if, options.is_cancelled)
        divided = {
            name: list(shards.make_shards(plan.sources[name], files, size, asked, check))
            for name, files in self.files.items()
        }
        count = sum(map(len, divided.values()))
        is_small = asked == 1 or count == 1 or total < _WORTH_WORKERS
        self.works_here = options.may_work_here and is_small and not (shards.forced_shard_bytes() or self.cluster)
        largest = max(
            (split for each in divided.values() for shard in each for split in shard),
            key=lambda split: split.size,
            default=None,
        )
        if asked > 1 and largest and largest.size > max(total // 2, 64 * MIB):
            _log.info("%s cannot be divided, so it streams through one worker", largest.file.name)

        limit, self.workers, warnings = divide_memory(
            options.memory_limit or _written_limit(plan.memory, report),
            1 if self.works_here else min(asked, count),
            bool(self.cluster),
        )
        report.warnings += warnings
        spill_dir, self.memory_limit = options.spill_folder(plan.memory.spill_dir), limit
        share = max(limit // (self.workers + 1), LEAST_WORKER_SHARE)
        own = limit if self.works_here else limit - share * self.workers
        most_held = forced_hold() if self.works_here or forced_hold() is not None else min(_MOST_STORED, own // 3)
        cap = plan.memory.spill_cap
        self.arbitrator = Arbitrator(Allowance(own, spill_dir, cap, most_held), above_start=not self.works_here)
        allowance = Allowance(own if self.works_here else share, spill_dir, cap, forced_hold())
        self.partitions = shards.partitions(total, size, self.workers, allowance.budget())
        return divided, allowance

    def _collectors(self) -> dict[int, Collector]:
        plan, options, pipeline = self.plan, self.options, self.pipeline
        if options.record_collectors:
            return {
                output.channel: options.record_collectors(name, self.arbitrator)
                for name, output in plan.outputs.items()
            } | self._dead_letter_collectors()
        self.tokens = tokens = {key: pipeline[key] for key in ("execution_id", "batch_id")}
        tokens |= {"timestamp": _timestamp(pipeline), "pipeline_hash": plan.digest(self.vars)}
        for name, source in plan.sources.items():
            tokens[f"source_name:{name}"] = file_values(source.config.path or "", 0)["source_file"]
        collectors = {
            output.channel: collector_for(output, self.publisher, tokens, options.force, self.arbitrator)
            for output in plan.outputs.values()
            if not output.writer.table
        }
        fixed_paths = [collector.fixed_path for collector in collectors.values() if collector.fixed_path]
        self.publisher.check_together([*fixed_paths, *self._dead_letter_paths()])
        for output in plan.outputs.values():
            self._refuse_read_back(output, tokens)
        tables = {
            plan.outputs[name].channel: TableCollector(self.path_like(plan.outputs[name]), table, self.publisher)
            for name, table in self.tables.items()
        }
        return {**collectors, **tables, **self._dead_letter_collectors()}

    def path_like(self, output: Output) -> str:
        """A path such as one of the output's files may have."""
        return output.path.render({**self.tokens, **file_values("input", 1)}, part=1)

    def _refuse_read_back(self, output: Output, tokens: dict[str, str]) -> None:
        """Refuse to run if a source would read files that this output wrote in an earlier run.

        This covers paths with `{batch_id}` or `{pipeline_hash}`, which have no form by which the publisher could know
        them.
        """
        if output.path.tokens.isdisjoint({"batch_id", "pipeline_hash"}):
            return
        own = self.path_like(output)
        varying = dict.fromkeys(("batch_id", "pipeline_hash", "timestamp", "execution_id", *file_values("", 1)), _ANY)
        like = self.publisher.identity(output.path.render({**tokens, **varying}, part=1))
        is_like = re.compile("[^/]+".join(map(re.escape, like.split(_ANY)))).fullmatch
        for name, source in self.plan.sources.items():
            if would_match(source.config, self.options.base, own) and any(
                is_like(file.location) for file in self.files[name]
            ):
                raise read_back_error(own)

    def _dead_letter_paths(self) -> list[str]:
        return (
            sorted({dead_letter_path(self.plan, name) for name in ("", *self.plan.sources)})
            if self.plan.keeps_going
            else []
        )

    def _dead_letter_collectors(self) -> dict[int, Collector]:
        paths = self._dead_letter_paths()
        for path in paths:
            self.publisher.check(path, Destination(posixpath.dirname(path)))
        folders = sorted(map(posixpath.dirname, paths), key=len, reverse=True)
        return {channel: DeadLetterCollector(self.publisher, folders) for channel in (DEAD_LETTER_FILES, COPIES)}

    def _pool(self) -> Pool:
        if self.cluster:
            from clinker.exec.pools.dask import DaskPool

            return DaskPool(self.job, self.workers, self.cluster)
        if self.works_here:
            from clinker.exec.pools.inline import InlinePool

            return InlinePool(self.job, self.arbitrator)
        from clinker.exec.pools.processes import ProcessPool

        return ProcessPool(self.job, self.workers)

    def _draw(self, draws: list[Draw]) -> list[Drawn]:
        from clinker.exec.numbering import draw_stored, refuse_restart

        assert self.plan.counters
        refuse_restart(self.plan.counters, self.options)
        draw = self.options.draw or partial(draw_stored, self.plan.counters, self.options, self.statistics.pulse)
        return draw(draws)

    def steps(self) -> Iterator[None]:
        delivery = Delivery(self.plan, self.collectors, self.store)
        coordinator = Coordinator(
            self.job, self.shards, self.store, delivery, self.statistics, self.messages, self._draw
        )
        self.statistics.pulse()
        self._announce("before_transform")
        pool = self._pool()
        self.resources.callback(pool.close)
        for _ in coordinator.steps(pool):
            self.statistics.pulse()
            yield
        pool.close()
        if self.messages:
            self.statistics.counts["duplicates"] = sum(
                read.duplicates.total() for read in self.messages.new_files.values()
            )
            self.statistics.warn(self.messages.warnings())
        self.statistics.close()
        self._announce("after_transform")

    def _announce(self, when: str) -> None:
        for event in (event for event in self.plan.events if event.when == when):
            _log.log(event.level, "%s", event.text)

    def publish(self) -> Result:
        if exceeded := self.statistics.exceeded_threshold():
            self.commit(self.finish(with_outputs=False))
            raise exceeded
        return self.commit(self.finish())

    def finish(self, *, with_outputs: bool = True) -> Staged:
        collectors, outputs = self.collectors, self.plan.outputs.items() if with_outputs else ()
        files = {name: collectors[output.channel].finish() for name, output in outputs}
        return Staged(files, collectors[DEAD_LETTER_FILES].finish(), collectors[COPIES].finish())

    def commit(self, staged: Staged) -> Result:
        outputs = {name: self.plan.outputs[name] for name in staged.outputs}
        # What an earlier run of an incremental output wrote is to stay, so it needs no manifest.
        files = [
            file
            for name, own in staged.outputs.items()
            for file in own
            if file.is_output or not outputs[name].is_incremental
        ]
        self.publisher.prepare([*staged.copies, *staged.letters, *files])
        replacing = (self.collectors[output.channel] for output in outputs.values() if not output.is_incremental)
        manifests = [manifest for collector in replacing for manifest in collector.manifests()]
        manifests += [DeadLetterFile(path, Destination(posixpath.dirname(path))) for path in self._dead_letter_paths()]
        self.statistics.pulse("publishing")
        self.statistics.warn(self.publisher.commit(manifests))
        written = [file.name for file in files if file.is_output]
        return self.statistics.result(written, [file.name for file in staged.letters], self.workers)


def _written_limit(memory: Memory, report: Report) -> int | None:
    """With `backpressure: spill`, a tiny limit asks for spilling, and not for a refusal."""
    if memory.limit and memory.limit < LEAST_LIMIT and memory.backpressure == "spill":
        report.add("W312", f"the memory limit was raised to {LEAST_LIMIT // MIB} MiB, the least for one worker")
        return LEAST_LIMIT
    return memory.limit


def _with_free_dead_letter_paths(plan: Plan, publisher: Publisher, values: Mapping[str, Any]) -> Plan:
    """The dead letters of earlier runs are to stay, so a path that is taken gets the time."""

    def free(path: str | None) -> str | None:
        if path and plan.keeps_going and publisher.exists(path, destination := Destination(posixpath.dirname(path))):
            stem, extension = split_extension(path)
            return publisher.free_name(f"{stem}-{_timestamp(values)}{extension}", destination)
        return path

    dlq = plan.errors.dlq
    per_source = {name: own.but(path=free(own.path)) for name, own in dlq.per_source.items()}
    return structs.replace(plan, errors=plan.errors.but(dlq=dlq.but(path=free(dlq.path), per_source=per_source)))


def _timestamp(values: Mapping[str, Any]) -> str:
    return f"{values['start_time']:%Y-%m-%dT%H-%M-%SZ}"


def _searches(matcher: FileMatcher) -> bool:
    return matcher.regex is not None or any(map(has_magic, matcher.patterns))
