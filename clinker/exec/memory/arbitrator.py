"""Keeps one process within its share of the memory limit, by telling the largest holder to spill."""

import os
import sys
import time
from typing import Any, Protocol

import psutil
from msgspec import Struct

from clinker.diagnostics import ConfigError, Diagnostic, ResourceError
from clinker.exec.memory.machine import usable_memory

MIB = 1 << 20
DEFAULT_SHARE = 256 * MIB
# An idle interpreter with our imports takes about 30 MiB, and a batch in flight some more.
LEAST_WORKER_SHARE = 52 * MIB
LEAST_COORDINATOR_SHARE = 12 * MIB
LEAST_LIMIT = LEAST_COORDINATOR_SHARE + LEAST_WORKER_SHARE
# The fraction of its share at which a process's resident size forces a spill.
PRESSURE = 0.8
# A private switch for tests: hold at most this many bytes, so that tiny inputs spill.
HOLD_VARIABLE = "CLINKER_HOLD_BYTES"

_SECONDS_BETWEEN_LOOKS = 0.05
_IDLE_BYTES = 36 * MIB


class Allowance(Struct, frozen=True):
    """One process's limits: its share of the memory, and where and how much it may spill. All sizes are in bytes."""

    share: int
    spill_dir: str | None
    spill_cap: int | None
    # An upper bound on `Arbitrator.budget`.
    most_held: int | None = None

    def budget(self, resident: int = _IDLE_BYTES) -> int:
        """Sizes are estimates, and freed memory is reused imperfectly, so holders get only part of what is left."""
        budget = max(2 * MIB, (int(self.share * PRESSURE) - resident) * 2 // 3)
        return budget if self.most_held is None else min(budget, self.most_held)


def divide_memory(limit: int | None, workers: int, on_cluster: bool = False) -> tuple[int, int, list[Diagnostic]]:
    """Returns the run's memory limit, how many workers fit in it, and a warning if that is fewer than asked for."""
    if limit is None:
        limit = DEFAULT_SHARE * (workers + 1)
        limit = limit if on_cluster else min(limit, usable_memory() // 2)
    affordable = (limit - LEAST_COORDINATOR_SHARE) // LEAST_WORKER_SHARE
    if affordable < 1:
        least = LEAST_LIMIT // MIB
        raise ConfigError(
            "E312", f"a memory limit of {limit:,} bytes is too small for one worker", f"allow at least {least}M"
        )
    if affordable >= workers:
        return limit, workers, []
    message = f"a memory limit of {limit // MIB} MiB feeds only {affordable} of {workers} workers"
    return limit, affordable, [Diagnostic("W312", message, "raise `--memory-limit`")]


def forced_hold() -> int | None:
    text = os.environ.get(HOLD_VARIABLE, "")
    return int(text) if text.isdigit() else None


class Holder(Protocol):
    """An object that holds data and can spill it to disk.

    It reports growth with `Arbitrator.charge`. That may call `spill` at once, so it must be in a state to spill.
    """

    @property
    def held(self) -> int:
        """The bytes that `spill` would free."""

    def spill(self) -> None: ...


class Arbitrator:
    """Tracks the holders' estimated sizes and the process's resident size, and spills when either is too large."""

    def __init__(self, allowance: Allowance, *, above_start: bool = False) -> None:
        """With `above_start`, memory that the process already uses belongs to the caller, and does not count."""
        self.allowance = allowance
        self.name = os.urandom(8).hex()
        self._process = psutil.Process()
        resident = self._process.memory_info().rss
        self._baseline = resident if above_start else 0
        self._trigger = self._baseline + int(allowance.share * PRESSURE)
        self.budget = allowance.budget(resident - self._baseline)
        self.holders: dict[Holder, None] = {}
        self.peak = resident - self._baseline
        self.spilled = self.on_disk = 0
        self._charged = 0
        self._next_look = 0.0
        self._is_spilling = False

    def charge(self, size: int) -> None:
        """Note that a holder has grown. The total is checked only after growth of a sixteenth of the budget."""
        self._charged += size
        if self._charged * 16 >= self.budget and not self._is_spilling:
            self._charged = 0
            self._spill_down_to(self.budget)
            self.look()

    def look(self, *, now: bool = False) -> None:
        """Measure the resident size, and spill if it is too high. This catches what the estimates miss.

        Resident size rarely falls after a spill, so the threshold is then raised to just above it.
        """
        if now or time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
            resident = self._process.memory_info().rss
            self.peak = max(self.peak, resident - self._baseline)
            if resident > self._trigger and not self._is_spilling:
                self._trigger = resident + self.allowance.share // 32
                self._spill_down_to(self.budget // 4)

    def _spill_down_to(self, down_to: int) -> None:
        self._is_spilling = True
        try:
            for _ in range(2 * len(self.holders)):  # One holder may spill into another.
                if sum(holder.held for holder in self.holders) <= down_to:
                    break
                max(self.holders, key=lambda holder: holder.held).spill()
        finally:
            self._is_spilling = False

    def wrote(self, size: int) -> None:
        self.spilled += size
        self.on_disk += size
        self.check_cap(0)

    def check_cap(self, elsewhere: int) -> None:
        """Enforce `spill_cap`. `elsewhere` is what the run's other processes have on disk."""
        cap = self.allowance.spill_cap
        if cap is not None and self.on_disk + elsewhere > cap:
            hint = "raise `memory.spill_cap` or `memory.limit`"
            raise ResourceError("E320", f"the run needs more than its `spill_cap` of {cap:,} bytes", hint)


def size_of(value: Any) -> int:
    """Estimate the memory that a row or value takes, with all that it holds. Long lists are sampled."""
    if type(value) is dict:
        return sys.getsizeof(value) + sum(map(size_of, value.values()))
    if type(value) in (list, tuple):
        sample = value if len(value) <= 64 else value[:: len(value) // 16]
        return sys.getsizeof(value) + sum(map(size_of, sample)) * len(value) // max(1, len(sample))
    return 0 if value is None else sys.getsizeof(value) + 8


def size_of_rows(rows: list[Any]) -> int:
    """Estimate the memory that rows take, from the middle one."""
    return (size_of(rows[len(rows) // 2]) + 16) * len(rows) if rows else 0
