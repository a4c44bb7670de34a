"""Worker processes on this machine.

Each has a queue of its own, a duplex pipe that it shares only with the coordinator: a worker that is killed while it
writes to a queue that all share would hang the others. The coordinator writes only to a worker that is waiting to
read, so the two never block on each other.
"""

import math
import pickle
import select
import signal
import time
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from multiprocess.connection import Pipe

from clinker.exec.pools.base import Assignment
from clinker.exec.pools.child import serve
from clinker.exec.pools.queues import Queue
from clinker.exec.pools.spawning import WorkerProcess
from clinker.exec.tasks import Block, Job, Partition

# About what it costs the coordinator to receive a byte of output and write it.
_SECONDS_PER_BYTE = 2e-9
# A request does not wait at all if it could wait only this long: older tasks rarely end so soon, and waking up costs
# time.
_SHORTEST_WAIT = 0.005


@dataclass
class _Request:
    """A worker's request for room in a staged file, which can be granted only once its task is the oldest.

    It may wait until `deadline`. Waiting idles one worker, but sending the bytes occupies the coordinator, which delays
    all the others. The deadline is where those two costs are equal.
    """

    channel: int
    partition: Partition
    fragments: list[tuple[Any, int]]
    deadline: float = 0


@dataclass(eq=False)
class _Child:
    process: WorkerProcess
    queue: Queue
    assignment: Assignment | None = None
    # It has not yet asked for the job, so it may not be reading.
    is_starting: bool = True
    request: _Request | None = None


class ProcessPool:
    works_meanwhile = True

    def __init__(self, job: Job, size: int) -> None:
        self.job, self.size = pickle.dumps(job), size
        self.children: list[_Child] = []
        self._queues = select.poll()

    def has_room(self) -> bool:
        return sum(child.assignment is not None for child in self.children) < self.size

    def submit(self, assignment: Assignment) -> None:
        while len(self.children) < self.size:  # All at once, since the next task may wait for this one's forecast.
            self._start()
        child = min((child for child in self.children if child.assignment is None), key=attrgetter("is_starting"))
        child.assignment = assignment
        if not child.is_starting:
            self._send(child, assignment.task)

    def _start(self) -> None:
        ours, theirs = Pipe()
        child = _Child(WorkerProcess(target=serve, args=(theirs,), name="clinker-worker"), Queue(ours))
        self.children.append(child)
        self._queues.register(child.queue, select.POLLIN)
        # Close our copy of the child's end, or we would never see end-of-file when the child dies.
        with theirs:
            child.process.start()

    @staticmethod
    def _send(child: _Child, message: Any, data: bytes = b"") -> None:
        with suppress(OSError):  # It is dead, and `wait` will find that out.
            child.queue.send(message, data)

    def wait(self, seconds: float) -> None:
        for child in self.children:
            seconds = min(seconds, self._grant_room(child))
        ready = dict(self._queues.poll(seconds * 1000))
        for child in [child for child in self.children if child.queue.fileno() in ready]:
            try:
                (name, *arguments), data = child.queue.receive()
            except (EOFError, OSError):
                self._on_death(child)
            else:
                self._answer(child, name, arguments, data)

    def _answer(self, child: _Child, name: str, arguments: list[Any], data: bytes) -> None:
        assignment = child.assignment
        if name == "ready":
            child.is_starting = False
            self._send(child, assignment and assignment.task, self.job)
            return
        assert assignment
        if name == "send":
            channel, partition, note = arguments
            assignment.send(Block(channel, partition, data, note))
        elif name == "fetch":
            block = assignment.fetch(*arguments)
            self._send(child, block and (block.partition, block.note), block.data if block else b"")
        elif name == "draw":
            self._send(child, assignment.draw(*arguments))
        elif name == "reserve":
            request = child.request = _Request(*arguments)
            longest_wait = sum(size for _, size in request.fragments) * _SECONDS_PER_BYTE * (self.size - 1)
            request.deadline = time.monotonic() + longest_wait if longest_wait > _SHORTEST_WAIT else 0
            self._grant_room(child)
        else:
            child.assignment = None if name == "done" else assignment
            getattr(assignment, name)(*arguments)

    def _grant_room(self, child: _Child) -> float:
        """Answer a child's request for room, unless its task may soon be the oldest.

        Returns how many seconds the request can still wait, or infinity if none is pending.
        """
        request, assignment = child.request, child.assignment
        if not (request and assignment):
            return math.inf
        left = request.deadline - time.monotonic()
        if left > 0 and 0 < assignment.tasks_before(request.channel, request.partition) < self.size:
            return left
        child.request = None
        self._send(child, assignment.reserve(request.channel, request.partition, request.fragments))
        return math.inf

    def _on_death(self, child: _Child) -> None:
        code = self._end(child)
        if child.assignment:
            child.assignment.died(
                f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with code {code}"
            )

    def _end(self, child: _Child) -> int:
        """Kill and reap a worker, and return its exit code. It owns nothing that would need an orderly shutdown."""
        code = 0
        if child.process.pid is not None:
            child.process.kill()
            child.process.join()
            code = child.process.exitcode
            with suppress(ValueError):  # Somebody else has reaped it.
                child.process.close()
        self._queues.unregister(child.queue)
        child.queue.close()
        self.children.remove(child)
        return code or 0

    def close(self) -> None:
        for child in self.children:
            if child.process.pid is not None:
                child.process.kill()
        while self.children:
            self._end(self.children[-1])
