"""Dispatches tasks to a pool, and accepts their results in one fixed order.

That order (stage, then shard) is what makes outputs, counts and the first error the same for any number of workers.
"""

import logging
import pickle
from collections import Counter, deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

from clinker.diagnostics import DataError, ResourceError, plain
from clinker.exec.exchange.store import BlockStore, StoredBlock
from clinker.exec.failures import comes_last
from clinker.exec.outputs.collectors import FileCollector, Rewind
from clinker.exec.outputs.delivery import Delivery
from clinker.exec.outputs.tables import TableCollector
from clinker.exec.passes import Passes
from clinker.exec.pools.base import Pool
from clinker.exec.ranges import RangeChain, undivided
from clinker.exec.run_statistics import RunStatistics
from clinker.exec.schedule import as_large_table, list_tasks
from clinker.exec.tasks import Block, InputSplit, Job, LargeTable, Outcome, Partition, Status, Task
from clinker.formats.bookmarks import Bookmark
from clinker.plan.physical import DEAD_LETTERS, Stage
from clinker.storage.staging import Room
from clinker.storage.state.counters import Draw, Drawn, DrawNumbers

if TYPE_CHECKING:
    from clinker.exec.duplicates import MessageLog

MOST_DEATHS = 3
# Backpressure: no later task is dispatched while this many bytes of results are waiting for the oldest one to end.
_MOST_BYTES_AHEAD = 1 << 30
_SECONDS_BETWEEN_STEPS = 0.1

# The collectors into whose files a worker can write itself.
_WITH_ROOM = FileCollector, TableCollector

_log = logging.getLogger("clinker")


class Coordinator:
    def __init__(
        self,
        job: Job,
        shards: dict[str, list[list[InputSplit]]],
        store: BlockStore,
        delivery: Delivery,
        statistics: RunStatistics,
        messages: "MessageLog | None",
        draw: DrawNumbers,
    ) -> None:
        self.messages, self.draw = messages, draw
        self.job, self.plan, self.store, self.delivery, self.statistics = job, job.plan, store, delivery, statistics
        self.tasks = list_tasks(job, shards)
        # By number, the tables whose size is known.
        self.tables: dict[int, LargeTable | None] = {}
        # The error that will stop the run, unless a later task of its stage has an earlier one.
        self.failed: Outcome | None = None
        # By the stage and shard of a task that may run again, for each of its draws: a hash, and the packed numbers.
        self.drawn: dict[tuple[int, int], dict[int, tuple[int, bytes]]] = {}
        self.pending = deque(self.tasks)
        self.attempts: dict[int, TaskAttempt] = {}
        self.deaths = Counter[int]()
        # The oldest task that has not been accepted, and the first that is known to have failed.
        self.head = self._last_deciding = 0
        self.first_failed = len(self.tasks)
        self.stages_done: set[int] = set()
        self.bytes_ahead = 0
        self.chain = RangeChain(self.tasks)
        # The documents so far of the file whose ranges are being accepted.
        self.documents = 0
        self.documents_before: dict[tuple[str, int, int], int] = {}
        # The shards that end inside a set.
        self.cut_in_sets: set[Partition] = set()
        self.passes = Passes(self.plan, self.tasks, store, statistics) if self.plan.rejects_groups else None

    def steps(self, pool: Pool) -> Iterator[None]:
        """Run every task. It yields several times a second, and whenever a task ends, so that the caller can act."""
        while self.head < len(self.tasks):
            self._dispatch(pool)
            pool.wait(_SECONDS_BETWEEN_STEPS if self._is_running(self._deciding()) else 0)
            if pool.works_meanwhile:
                self._dispatch(pool)
            while self._accept_or_redo():
                pass
            if attempt := self.attempts.get(self.head):
                attempt.stream()
            yield

    def _dispatch(self, pool: Pool) -> None:
        while self.pending and pool.has_room():
            task = self.pending[0]
            stage = self.plan.stages[task.stage]
            is_held_back = self.bytes_ahead > _MOST_BYTES_AHEAD or task.number > self.first_failed
            if not stage.after <= self.stages_done or not self.chain.is_known(task):
                return
            if is_held_back and task.number > self._deciding():
                return
            self.pending.popleft()
            task = self.chain.started(task)
            task.is_oldest = task.number == self.head
            if DEAD_LETTERS in stage.reads:
                task.documents_before = self.documents_before
            if (table := stage.prefetches) and table.number not in self.tables:
                self.tables[table.number] = as_large_table(self.job, self.store, table)
            task.large_tables = {number: large for number, large in self.tables.items() if large}
            attempt = self.attempts[task.number] = TaskAttempt(self, task)
            if self._is_needless(stage):
                attempt.done(Outcome())
            elif task.range and self.chain.is_empty(task):
                attempt.done(Outcome(end=task.range.resumed))
            else:
                pool.submit(attempt)

    def _is_needless(self, stage: Stage) -> bool:
        if stage.prefetches:
            return self.tables[stage.prefetches.number] is None
        return DEAD_LETTERS in stage.reads and not self.store.has(DEAD_LETTERS)

    def _is_running(self, number: int) -> bool:
        return number not in self.attempts or self.attempts[number].outcome is None

    def _deciding(self) -> int:
        """The task on whose result the oldest waits: itself, or the last to share a unit that may be rejected."""
        number = max(self.head, self._last_deciding)
        while (attempt := self.attempts.get(number)) and attempt.outcome and attempt.leaves_unit_open:
            self.chain.stops_at(attempt.task, attempt.outcome.end)
            number += 1
        self._last_deciding = number
        return number

    def _redo_stale(self) -> None:
        if self.chain.may_have_stale:
            self.chain.may_have_stale = False
            for attempt in [each for each in self.attempts.values() if each.outcome and self.chain.is_stale(each.task)]:
                self.redo(attempt, self.tasks[attempt.task.number])

    def redo(self, attempt: "TaskAttempt", task: Task) -> None:
        """Discard an attempt's results, and queue its task again."""
        self._last_deciding = min(self._last_deciding, task.number)
        attempt.restart()
        del self.attempts[task.number]
        self.pending.insert(sum(other.number < task.number for other in self.pending), task)
        self._note_failures()

    def _note_failures(self) -> None:
        failed = (number for number, attempt in self.attempts.items() if attempt.outcome and attempt.outcome.error)
        self.first_failed = min(failed, default=len(self.tasks))

    def _accept_or_redo(self) -> bool:
        """Deal with the oldest task, if its fate is known. Returns whether it was accepted. Raises its error."""
        self._redo_stale()
        attempt, last = self.attempts.get(self.head), self.attempts.get(self._deciding())
        if not (attempt and (outcome := attempt.outcome) and last and last.outcome):
            return False
        if again := self._replacement(attempt.task, outcome, last):
            self.redo(attempt, again)
            return False
        self._raise_first_error(attempt, outcome)
        self.chain.stops_at(attempt.task, outcome.end)
        if split := attempt.task.range:
            self._note_range(split, attempt.task, outcome)
        self._accept(attempt, outcome)
        return True

    def _raise_first_error(self, attempt: "TaskAttempt", outcome: Outcome) -> None:
        """Raise it once no later task of the stage can have an earlier one.

        An error that belongs to no row comes at its document's end, and a loop's row comes after its children's.
        """
        if outcome.error:
            self.statistics.warn(outcome.warnings * (not self.failed))
            if not self.failed or (outcome.error_order or ()) < (self.failed.error_order or ()):
                self.failed = outcome
        if self.failed and self.failed.error:
            attempt.restart()
            task, order = attempt.task, self.failed.error_order
            is_in_set = order and (self.plan.stages[task.stage].origin, task.shard) in self.cut_in_sets
            if not ((comes_last(order) or is_in_set) and self._stage_goes_on(task)):
                raise self.failed.error

    def _stage_goes_on(self, task: Task) -> bool:
        return task.number + 1 < len(self.tasks) and self.tasks[task.number + 1].stage == task.stage

    def _replacement(self, task: Task, outcome: Outcome, deciding: "TaskAttempt") -> Task | None:
        """The task to run in the oldest's place, if its results will not do."""
        if outcome.is_early:
            return task
        if deciding.needs_whole_unit:
            self.chain.forget_after(task)
            return undivided(task, deciding.task.splits[0])
        if self.messages and outcome.contents:
            return self.messages.review(self.plan.sources[self.plan.stages[task.stage].origin], task, outcome)
        return None

    def _note_range(self, split: InputSplit, task: Task, outcome: Outcome) -> None:
        """Note how many documents precede a range, so that dead letters can number documents within their file."""
        self.documents, origin = self.documents if split.start else 0, self.plan.stages[task.stage].origin
        if outcome.end and outcome.end.in_set:
            self.cut_in_sets.add((origin, task.shard))
        if split.resumed and not split.resumed.document:
            self.documents_before[origin, split.number, split.resumed.offset] = self.documents
        self.documents += outcome.counts["documents"]

    def _accept(self, attempt: "TaskAttempt", outcome: Outcome) -> None:
        """Make the oldest task's results final, and free the channels that no later stage reads."""
        task, blocks = self.tasks[self.head], attempt.take_blocks()
        if self.passes:
            self.passes.accept(task, outcome, blocks)
        for stored in () if self.passes else blocks:
            if self.delivery.takes_now(stored.channel, stored.partition[0]):
                self.delivery.deliver(self.store.take(stored))
            else:
                self.store.keep(stored)
        self.statistics.accept(task, outcome)
        del self.attempts[self.head]
        if not self.passes:
            self.drawn.pop((task.stage, task.shard), None)
        self.head += 1
        if self.first_failed < self.head:
            self._note_failures()
        if not self._stage_goes_on(task):
            self.stages_done.add(task.stage)
            if not self.passes:
                self._end_stage(task.stage)
            elif self.head == len(self.tasks) - 1:  # Only the dead letters are left.
                self._end_pass(self.passes)

    def _end_stage(self, number: int) -> None:
        self.delivery.stage_done(number)
        still_read = {channel for stage in self.plan.stages[number + 1 :] for channel in stage.reads}
        for channel in self.plan.stages[number].reads.keys() - still_read:
            self.store.release(channel)

    def _end_pass(self, passes: Passes) -> None:
        if passes.needs_another:
            self.tasks[self.head :] = again = passes.start_another(self.head)
            self.pending, self.tables, self.first_failed = deque(again), {}, len(self.tasks)
            self.stages_done -= {task.stage for task in again}
        else:
            self.passes, self.delivery.is_held = None, False
            for stage in self.plan.stages[:-1]:
                self._end_stage(stage.number)


class TaskAttempt:
    """One run of a task. It implements `Assignment`, through which a pool passes on what the worker sends."""

    def __init__(self, coordinator: Coordinator, task: Task) -> None:
        self.coordinator, self.task = coordinator, task
        self.outcome: Outcome | None = None
        self._stored: list[StoredBlock] = []
        self._rewinds: dict[int, Rewind | None] = {}
        self._is_caught_up = False
        self._draws = 0

    def send(self, block: Block) -> None:
        self.stream()
        if self._can_stream(block.channel, block.partition):
            self.coordinator.delivery.deliver(block)
        else:
            self._stored.append(self.coordinator.store.add(block))
            self.coordinator.bytes_ahead += len(block.data)

    def reserve(self, channel: int, partition: Partition, fragments: list[tuple[Any, int]]) -> list[Room] | None:
        self.stream()
        collector = self.coordinator.delivery.collectors[channel]
        is_next = all(stored.channel != channel for stored in self._stored)
        if isinstance(collector, _WITH_ROOM) and is_next and self._can_stream(channel, partition):
            return [collector.reserve(note, size) for note, size in fragments]
        return None

    def tasks_before(self, channel: int, partition: Partition) -> int:
        delivery = self.coordinator.delivery
        has_room = isinstance(delivery.collectors[channel], _WITH_ROOM) and delivery.takes_now(channel, partition[0])
        return self.task.number - self.coordinator.head if has_room and not self._stored else 0

    def _can_stream(self, channel: int, partition: Partition) -> bool:
        """Whether blocks can go straight to the output, without being stored first.

        Only the oldest task's can. The first call for a channel takes a checkpoint, to rewind to if the task is redone.
        """
        coordinator = self.coordinator
        if self.task.number != coordinator.head or not coordinator.delivery.takes_now(channel, partition[0]):
            return False
        if coordinator.failed or coordinator.chain.is_stale(self.task):
            return False
        if channel not in self._rewinds:
            self._rewinds[channel] = coordinator.delivery.collectors[channel].mark()
        return self._rewinds[channel] is not None

    def stream(self) -> None:
        """Once this task is the oldest, deliver the blocks that it had to store before then."""
        if self.task.number == self.coordinator.head and not self._is_caught_up:
            self._is_caught_up = True
            for stored in self.take_blocks():
                self.send(self.coordinator.store.take(stored))

    def take_blocks(self) -> list[StoredBlock]:
        blocks, self._stored = self._stored, []
        self.coordinator.bytes_ahead -= sum(stored.size for stored in blocks)
        return blocks

    def fetch(self, channel: int, partition: Partition | None, index: int) -> Block | None:
        return self.coordinator.store.block(channel, partition, index)

    def restart(self) -> None:
        for stored in self.take_blocks():
            self.coordinator.store.discard(stored)
        for rewind in filter(None, self._rewinds.values()):
            rewind()
        self._rewinds = {}

    def draw(self, draws: list[Draw]) -> list[Drawn]:
        """A task that is redone gets the same numbers again."""
        if (passes := self.coordinator.passes) and passes.needs_another:  # So none of these will be written.
            return [Drawn(each.start, self.coordinator.job.pipeline["start_time"]) for each in draws]
        earlier = self.coordinator.drawn.setdefault((self.task.stage, self.task.shard), {})
        self._draws += 1
        if earlier.get(self._draws, (None,))[0] != (digest := hash(tuple(draws))):
            earlier[self._draws] = digest, pickle.dumps(self.coordinator.draw(draws))
        return cast(list[Drawn], pickle.loads(earlier[self._draws][1]))

    def forecast(self, end: Bookmark) -> None:
        self.coordinator.chain.stops_at(self.task, end)

    @property
    def leaves_unit_open(self) -> bool:
        """Whether it ended well, but inside something that a later task may find to be bad."""
        outcome, split, chain = self.outcome, self.task.range, self.coordinator.chain
        if not (outcome and split) or outcome.error or outcome.spoils_others or chain.is_stale(self.task):
            return False
        return split.leaves_unit_open(outcome.end) and chain.follows(self.task.number + 1)

    @property
    def needs_whole_unit(self) -> bool:
        """Whether it rejected something that other tasks share, or failed in a file that they may yet reject."""
        outcome, split = self.outcome, self.task.range
        if not (outcome and split and split.divides):
            return False
        return outcome.spoils_others or (split.unit == "file" and isinstance(outcome.error, DataError))

    def report(self, status: Status) -> None:
        self.coordinator.statistics.report(self.task, status)

    def log(self, level: int, message: str) -> None:
        _log.log(level, "%s", plain(message, self.coordinator.plan.errors.redact))

    def done(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.report(outcome.status)
        chain = self.coordinator.chain
        chain.may_have_stale |= chain.is_stale(self.task)
        if not (outcome.error or outcome.is_early or outcome.spoils_others):
            chain.stops_at(self.task, outcome.end)
        if outcome.error:
            self.coordinator.first_failed = min(self.coordinator.first_failed, self.task.number)

    def died(self, how: str) -> None:
        """Queue the task again after its worker was lost. Raises `ResourceError` once it has lost `MOST_DEATHS`."""
        coordinator, task = self.coordinator, self.task
        coordinator.deaths[task.number] += 1
        if coordinator.deaths[task.number] < MOST_DEATHS:
            _log.info("a worker %s; its shard will be redone", how)
            return coordinator.redo(self, task)
        stage = coordinator.plan.stages[task.stage]
        same_shard = (other for other in coordinator.tasks if other.shard == task.shard)
        splits = [
            split
            for other in same_shard
            if coordinator.plan.stages[other.stage].origin == stage.origin
            for split in other.splits
        ]
        files = ", ".join(split.file.name for split in splits[:20]) + ", ..." * (len(splits) > 20)
        message = f"{MOST_DEATHS} workers died on {files or f'the stage where {stage.reason}'}; the last {how}"
        raise ResourceError("E431", message, "if the system killed them for memory, set a lower `--memory-limit`")
