"""The side of the Dask pool that lives in a Dask worker, for as long as one run lasts.

Only the coordinator can start a call, since it may be somewhere that workers cannot reach. So a task leaves its
messages in a mailbox that the coordinator polls. It blocks when that is full, which bounds its memory.
"""

import asyncio
import io
import pickle
import threading
import weakref
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from typing import Any, cast

from msgspec import structs

from clinker.diagnostics import ClinkerError
from clinker.exec.memory.arbitrator import MIB, Arbitrator
from clinker.exec.tasks import Block, Job, Partition, Status
from clinker.exec.worker import Worker
from clinker.formats.bookmarks import Bookmark
from clinker.storage.opening import InputFile, ignore_reads, open_input
from clinker.storage.state.counters import Draw, Drawn

# A call's overhead in the coordinator is about that of transferring a megabyte, so each call carries several.
BATCH_BYTES = 4 * MIB
# The longest that a poll waits for an urgent message, before it returns with only progress and log lines.
_SECONDS_BETWEEN_BATCHES = 0.5


class Agent:
    """A Dask actor. Dask drops it when the run ends or the coordinator vanishes, and that stops its task."""

    def __init__(self, memory_limit: int | None) -> None:
        self._mailbox = _Mailbox()
        self._next_sequence = 0
        weakref.finalize(self, self._mailbox.close)
        threading.Thread(target=_serve, args=(self._mailbox, memory_limit), name="clinker-agent", daemon=True).start()

    async def exchange(self, sequence: int, reply: bytes | None) -> bytes:
        """Deliver the coordinator's reply, if there is one, and return the agent's next batch of messages."""
        # Dask may repeat a call, or make the actor anew on a restarted worker. Either would lose blocks.
        if sequence != self._next_sequence:
            raise ConnectionError("a batch went missing")
        self._next_sequence += 1
        return await asyncio.to_thread(self._mailbox.exchange, reply)


def messages_in(batch: bytes) -> Iterator[tuple[Any, ...]]:
    """Unpickle a batch. Each message is a name, usually of one of `Assignment`'s methods, and its arguments."""
    stream = io.BytesIO(batch)
    while stream.tell() < len(batch):
        yield pickle.load(stream)


class _AgentStopped(BaseException):
    """Ends the task's thread when the mailbox closes. It is no `Exception`, so `Worker.run` does not catch it."""


class _Mailbox:
    """Passes messages between the task's thread and the actor. `tell` queues one, and `ask` also waits for a reply."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._messages = io.BytesIO()
        self._reply: bytes | None = None
        self._is_urgent = self._is_closed = False

    def tell(self, *message: Any, is_urgent: bool = False) -> None:
        with self._changed:
            pickle.dump(message, self._messages)
            if is_urgent or self._is_closed or self._messages.tell() >= BATCH_BYTES:
                self._flush()

    def ask(self, *message: Any) -> Any:
        with self._changed:
            pickle.dump(message, self._messages)
            self._flush()
            return self.receive()

    def receive(self) -> Any:
        with self._changed:
            self._changed.wait_for(lambda: self._reply or self._is_closed)
            reply, self._reply = self._reply, None
        if reply is None:
            raise _AgentStopped
        return pickle.loads(reply)

    def _flush(self) -> None:
        self._is_urgent = True
        self._changed.notify_all()
        self._changed.wait_for(lambda: not self._is_urgent or self._is_closed)
        if self._is_closed:
            raise _AgentStopped

    def exchange(self, reply: bytes | None) -> bytes:
        with self._changed:
            self._reply = reply or self._reply
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._is_urgent, _SECONDS_BETWEEN_BATCHES)
            batch, self._messages, self._is_urgent = self._messages.getvalue(), io.BytesIO(), False
            self._changed.notify_all()
            return batch

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()


class _MailLink:
    """One task's `Link`. Blocks are fetched a batch at a time."""

    def __init__(self, mailbox: _Mailbox) -> None:
        self.mailbox = mailbox
        self._ahead: dict[tuple[int, Partition | None, int], deque[Block | None]] = {}

    def send(self, block: Block) -> None:
        self.mailbox.tell("send", block)

    def fetch(self, channel: int, partition: Partition | None, index: int) -> Block | None:
        blocks = self._ahead.pop((channel, partition, index), None) or deque(
            self.mailbox.ask("fetch", channel, partition, index)
        )
        if len(blocks) > 1:
            self._ahead[channel, partition, index + 1] = blocks
        return blocks.popleft()

    def restart(self) -> None:
        self._ahead.clear()
        self.mailbox.tell("restart")

    def forecast(self, end: Bookmark) -> None:
        self.mailbox.tell("forecast", end, is_urgent=True)

    def draw(self, draws: list[Draw]) -> list[Drawn]:
        return cast(list[Drawn], self.mailbox.ask("draw", draws))

    def report(self, status: Status) -> None:
        self.mailbox.tell("report", status)

    def log(self, level: int, message: str) -> None:
        self.mailbox.tell("log", level, message)


def _serve(mailbox: _Mailbox, memory_limit: int | None) -> None:
    with suppress(_AgentStopped):
        try:
            with closing(_worker(mailbox.receive(), memory_limit)) as worker:
                _run_tasks(worker, mailbox)
        except Exception as error:  # Most likely, a package that the plan needs is not installed here.
            mailbox.ask("failed", f"{type(error).__name__}: {error}")


def _worker(job: Job, memory_limit: int | None) -> Worker:
    allowance = job.allowance
    if memory_limit:  # Dask pauses and then kills a worker that nears its own limit.
        allowance = structs.replace(allowance, share=min(allowance.share, memory_limit // 2))
    return Worker(job, Arbitrator(allowance, above_start=True))


def _run_tasks(worker: Worker, mailbox: _Mailbox) -> None:
    task = mailbox.ask("ready")
    while True:
        outcome = worker.run(task, _MailLink(mailbox))
        if outcome.error and (fault := first_unreadable(split.file for split in task.splits)):
            mailbox.tell("unreadable", *fault)
        task = mailbox.ask("done", outcome)


def first_unreadable(files: Iterable[InputFile]) -> tuple[InputFile, ClinkerError] | None:
    """The first of these files that this process cannot read, or that has changed since it was found."""
    for file in files:
        try:
            if file.location:
                with open_input(file, ignore_reads, as_stored=True) as stream:
                    stream.read(1)
        except ClinkerError as error:
            return file, error
    return None
