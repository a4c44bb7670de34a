"""The main loop of a worker process."""

import os
import pickle
import threading
from contextlib import suppress
from typing import Any

from multiprocess import parent_process

from clinker.exec.pools.queues import Queue
from clinker.exec.tasks import Frame, Part, Status
from clinker.exec.worker import Worker, tune_process


class _PipeLink:
    """Each message is the name of one of `Assignment`'s methods, and its arguments."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue

    def tell(self, *message: Any) -> None:
        self.queue.send(message)

    def hear(self) -> Any:
        return self.queue.receive()[0]

    def send(self, frame: Frame) -> None:
        self.queue.send(("send", frame.channel, frame.part, frame.note), frame.data)

    def fetch(self, channel: int, part: Part | None, index: int) -> Frame | None:
        self.tell("fetch", channel, part, index)
        frame: Frame | None = self.hear()
        return frame

    def restart(self) -> None:
        self.tell("restart")

    def report(self, status: Status) -> None:
        self.tell("report", status)

    def log(self, level: int, message: str) -> None:
        self.tell("log", level, message)


def _exit_with_parent() -> None:
    parent_process().join()
    os._exit(1)


def serve(pipe: Any) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    link = _PipeLink(Queue(pipe))
    with suppress(EOFError, ConnectionError):  # The coordinator has gone.
        link.tell("ready")
        task, job = link.queue.receive()
        worker = Worker(pickle.loads(job))
        tune_process()
        while True:
            link.tell("done", worker.run(task, link))
            task = link.hear()
