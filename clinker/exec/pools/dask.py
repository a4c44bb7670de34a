"""A pool that runs tasks on the workers of a Dask cluster.

Each worker gets an actor (`Agent`), which is sent the job once, keeps its join tables, and runs one task at a time.
Ordinary Dask tasks are not used: they take their input and return their result whole, and a document can be larger than
memory.
"""

import pickle
import time
from collections import Counter
from concurrent import futures
from dataclasses import dataclass
from itertools import count
from typing import Any

from clinker.diagnostics import ClinkerError, ResourceError
from clinker.exec.pools.base import Assignment
from clinker.exec.pools.dask_agent import BATCH_BYTES, first_unreadable, messages_in
from clinker.exec.pools.dask_cluster import Cluster, RemoteAgent
from clinker.exec.tasks import Block, Job, Partition
from clinker.storage.opening import InputFile

_SECONDS_BETWEEN_REFRESHES = 0.5
_SECONDS_TO_STOP = 2
_MOST_FAILED_STARTS = 3


@dataclass(eq=False)
class _AgentState:
    agent: RemoteAgent
    # The call that will bring its next batch of messages. Without one, it is waiting for a task.
    call: futures.Future[bytes] | None
    assignment: Assignment | None = None


class DaskPool:
    works_meanwhile = True

    def __init__(self, job: Job, size: int, cluster: Cluster) -> None:
        self.job, self.size, self.cluster = pickle.dumps(job), size, cluster
        self.agents: dict[str, _AgentState] = {}
        self.failed_starts = Counter[str]()
        self._next_refresh = 0.0

    def has_room(self) -> bool:
        return any(state.call is None for state in self.agents.values())

    def submit(self, assignment: Assignment) -> None:
        state = next(state for state in self.agents.values() if state.call is None)
        state.assignment = assignment
        self._call(state, pickle.dumps(assignment.task))

    def _call(self, state: _AgentState, reply: bytes | None) -> None:
        state.call = self.cluster.start(state.agent.exchange(reply))

    def wait(self, seconds: float) -> None:
        if time.monotonic() >= self._next_refresh:
            self._refresh_workers()
            self._next_refresh = time.monotonic() + _SECONDS_BETWEEN_REFRESHES
        calls = {state.call: state for state in self.agents.values() if state.call}
        if not calls:
            time.sleep(seconds)
        for call in futures.wait(calls, seconds, futures.FIRST_COMPLETED).done:
            try:
                batch = call.result()
            except ClinkerError:
                raise
            except Exception as error:  # Dask reports a lost worker in many ways.
                self._on_lost(calls[call], error)
            else:
                self._answer(calls[call], batch)

    def _refresh_workers(self) -> None:
        """Drop the agents of workers that have left the cluster, and start agents on others, up to `size`."""
        addresses = dict.fromkeys(self.cluster.workers())
        for address, state in list(self.agents.items()):
            if address not in addresses or state.agent.is_lost:
                self._on_lost(state, "it left the cluster")
        for address in [address for address in addresses if address not in self.agents][: self.size - len(self.agents)]:
            agent = RemoteAgent(self.cluster, address)
            self.agents[address] = _AgentState(agent, self.cluster.start(agent.start(self.job)))

    def _answer(self, state: _AgentState, batch: bytes) -> None:
        reply = None
        for name, *arguments in messages_in(batch):
            if name == "failed":
                raise state.agent.setup_error(*arguments)
            if name == "unreadable":
                _check_worker_access(state.agent.address, *arguments)
            elif name == "fetch":
                assert state.assignment
                reply = pickle.dumps(_blocks_from(state.assignment, *arguments))
            elif name == "draw":
                assert state.assignment
                reply = pickle.dumps(state.assignment.draw(*arguments))
            elif name != "ready":
                getattr(state.assignment, name)(*arguments)
            if name in ("ready", "done"):
                state.call = state.assignment = None
                return
        self._call(state, reply)

    def _on_lost(self, state: _AgentState, why: object) -> None:
        address = state.agent.address
        self._stop_agent(state)
        if state.assignment:
            state.assignment.died(f"was lost from the Dask cluster ({address})")
        elif state.call:
            self.failed_starts[address] += 1
            if self.failed_starts[address] >= _MOST_FAILED_STARTS:
                raise ResourceError("E435", f"cannot reach the Dask worker {address}: {why}")

    def _stop_agent(self, state: _AgentState) -> futures.Future[Any]:
        del self.agents[state.agent.address]
        if state.call:
            state.call.cancel()
        return self.cluster.start(state.agent.stop())

    def close(self) -> None:
        futures.wait([self._stop_agent(state) for state in list(self.agents.values())], _SECONDS_TO_STOP)


def _blocks_from(assignment: Assignment, channel: int, partition: Partition | None, first: int) -> list[Block | None]:
    """Fetch about `BATCH_BYTES` of blocks for one reply. The list ends with None if there are no more."""
    blocks: list[Block | None] = []
    size = 0
    for index in count(first):
        blocks.append(block := assignment.fetch(channel, partition, index))
        if block is None or (size := size + len(block.data)) >= BATCH_BYTES:
            break
    return blocks


def _check_worker_access(address: str, file: InputFile, error: ClinkerError) -> None:
    """A worker could not read a file. If the coordinator can, raise an error that blames the worker's setup.

    If it cannot either, the file itself has changed, and the task's own error says so.
    """
    if not first_unreadable([file]):
        why = "it is missing or different there" if error.code == "E432" else error.diagnostics[0].message
        hint = "keep inputs in an object store, or on a file system that every worker mounts at the same path"
        raise ResourceError("E435", f"the Dask worker {address} cannot read {file.name}: {why}", hint)
