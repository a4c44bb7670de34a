"""The main loop of a worker process."""

import os
import pickle
import threading
from contextlib import suppress
from typing import Any, cast

from multiprocess import parent_process

from clinker.exec.pools.queues import Queue
from clinker.exec.tasks import Block, Partition, Status
from clinker.exec.worker import Worker, as_clinker_error, tune_process
from clinker.formats.bookmarks import Bookmark
from clinker.storage.staging import Room
from clinker.storage.state.counters import Draw, Drawn

# A smaller fragment is sent at once, since reserving room for it would cost a round trip.
_LEAST_HELD = 64 * 1024
# The most output that a task buffers. It is more than a shard usually gives.
_MOST_HELD = 16 * 1024 * 1024


class _PipeLink:
    """A worker process's `Link`. Each message is the name of one of `Assignment`'s methods, and its arguments.

    Copying output is most of the coordinator's work. So a task buffers its fragments. If it is the oldest task when it
    ends, or soon after, it reserves room in the staged file and writes them there itself.
    """

    def __init__(self, queue: Queue, worker: Worker) -> None:
        self.queue = queue
        outputs = [output for output in worker.job.plan.outputs.values() if output.writer.rewindable]
        self.held: dict[int, list[Block]] = {output.channel: [] for output in outputs if output.is_one_file}
        self.size, self.most = 0, min(_MOST_HELD, worker.arbitrator.budget // 4)

    def tell(self, *message: Any) -> None:
        self.queue.send(message)

    def ask(self, *message: Any) -> Any:
        self.queue.send(message)
        return self.queue.receive()[0]

    def send(self, block: Block) -> None:
        held = self.held.get(block.channel)
        if held is None or not (held or len(block.data) >= _LEAST_HELD):
            return self._pass_on(block)
        held.append(block)
        self.size += len(block.data)
        return self.flush() if self.size >= self.most else None

    def _pass_on(self, block: Block) -> None:
        self.queue.send(("send", block.channel, block.partition, block.note), block.data)

    def flush(self) -> None:
        """Write the buffered fragments to the staged file if room is granted, and otherwise send them."""
        for channel, blocks in self._take_held().items():
            sizes = [(block.note, len(block.data)) for block in blocks]
            rooms: list[Room] | None = self.ask("reserve", channel, blocks[0].partition, sizes) if blocks else None
            for index, block in enumerate(blocks):
                if rooms:
                    rooms[index].fill(block.data)
                else:
                    self._pass_on(block)

    def _take_held(self) -> dict[int, list[Block]]:
        held, self.held, self.size = self.held, {channel: [] for channel in self.held}, 0
        return held

    def fetch(self, channel: int, partition: Partition | None, index: int) -> Block | None:
        self.tell("fetch", channel, partition, index)
        found, data = self.queue.receive()
        return Block(channel, found[0], data, found[1]) if found else None

    def restart(self) -> None:
        self._take_held()
        self.tell("restart")

    def forecast(self, end: Bookmark) -> None:
        self.tell("forecast", end)

    def draw(self, draws: list[Draw]) -> list[Drawn]:
        return cast(list[Drawn], self.ask("draw", draws))

    def report(self, status: Status) -> None:
        self.tell("report", status)

    def log(self, level: int, message: str) -> None:
        self.tell("log", level, message)


def _exit_with_parent() -> None:
    parent_process().join()
    os._exit(1)


def serve(pipe: Any) -> None:
    """The process's entry point: receive the job, then run tasks until the coordinator goes away."""
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    queue = Queue(pipe)
    with suppress(EOFError, ConnectionError):  # The coordinator has gone.
        queue.send(("ready",))
        task, job = queue.receive()
        worker = Worker(pickle.loads(job))
        link = _PipeLink(queue, worker)
        tune_process()
        task = task or queue.receive()[0]
        while True:
            outcome = worker.run(task, link)
            try:
                link.flush()
            except OSError as error:
                outcome.error = outcome.error or as_clinker_error(error)
            task = link.ask("done", outcome)
