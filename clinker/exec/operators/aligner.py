"""The base of operators with several inputs that carry the same documents, as when branches of a source rejoin.

Nodes drop rows but never documents, so the nth document on each input is the same one. Each input's events wait in a
spillable queue until all the inputs have closed that document.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from clinker.documents import DOCUMENT, Envelope, Row, RowOperator
from clinker.exec.context import TaskContext
from clinker.exec.memory.buffers import CLOSE, OPEN, PUSH, DocumentQueue, Event


class Share(NamedTuple):
    """One input's events for one document, from its opening to its closing. The consumer must read them all."""

    events: Iterator[Event]
    has_inner_envelopes: bool


class Aligner(ABC):
    def __init__(self, task: TaskContext, downstream: RowOperator) -> None:
        self.task, self.downstream = task, downstream
        self.ports: dict[int, _Port] = {}
        # It stays set if a document fails. The inputs' queues are then out of step.
        self._is_busy = False

    def port(self, number: int) -> RowOperator:
        """Make the operator that receives one input. It is not called for an input with no documents of this origin."""
        self.ports[number] = _Port(self)
        self.ports = dict(sorted(self.ports.items()))
        return self.ports[number]

    @abstractmethod
    def document(self, shares: dict[int, Share]) -> None:
        """Process one document, given each input's events for it by port number."""

    def on_close(self) -> None:
        if all(port.closed for port in self.ports.values()) and not self._is_busy:
            self._is_busy, ports = True, self.ports.items()
            self.document({number: Share(port.queue.take_document(), port.closed.popleft()) for number, port in ports})
            self._is_busy = False

    def on_finish(self) -> None:
        if all(port.is_finished for port in self.ports.values()):
            self.downstream.finish()


class _Port:
    def __init__(self, aligner: Aligner) -> None:
        self.aligner = aligner
        self.queue = aligner.task.own(DocumentQueue(aligner.task.arbitrator))
        # For each complete document in the queue, whether it has inner envelopes.
        self.closed: deque[bool] = deque()
        self.is_nested = self.is_finished = False

    def open(self, envelope: Envelope) -> None:
        self.is_nested = envelope.kind != DOCUMENT
        self.queue.add(OPEN, envelope, [])

    def push(self, envelope: Envelope, rows: list[Row]) -> None:
        self.queue.add(PUSH, envelope, rows)

    def close(self, envelope: Envelope) -> None:
        self.queue.add(CLOSE, envelope, [])
        if envelope.kind == DOCUMENT:
            self.closed.append(self.is_nested)
            self.aligner.on_close()

    def finish(self) -> None:
        self.is_finished = True
        self.aligner.on_finish()
