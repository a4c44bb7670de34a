"""What a caller chooses for one run, and the values of `$pipeline` that follow from it."""

import os
import time
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinker.diagnostics import ConfigError
from clinker.exec.memory.arbitrator import Arbitrator
from clinker.exec.outputs.collectors import Collector
from clinker.exec.results import Progress
from clinker.plan.physical import Plan
from clinker.storage.databases.base import Address, Database
from clinker.storage.opening import InputFile
from clinker.storage.state.counters import DrawNumbers

if TYPE_CHECKING:
    from clinker.exec.duplicates import MessageLog


@dataclass
class RunOptions:
    base: Path
    workers: int | None = None
    vars: Mapping[str, object] = field(default_factory=dict)
    run_date: date | None = None
    batch_id: str | None = None
    memory_limit: int | None = None
    spill_dir: str | None = None
    force: bool = False
    is_cancelled: Callable[[], bool] = bool
    on_progress: Callable[[Progress], None] | None = None
    # Whether tasks may run in this process. Only the command sets it, since a library call must not affect its
    # caller's.
    may_work_here: bool = False
    # The address of a Dask scheduler, or a `Client`, to use in place of local workers.
    scheduler: Any = None
    # By source, the files that a survey found for it, and when that survey began by `time.monotonic`.
    files: Mapping[str, list[InputFile]] = field(default_factory=dict)
    started: float | None = None
    # If set, makes the collector for each output, by name, and no output files are written.
    record_collectors: Callable[[str, Arbitrator], Collector] | None = None
    # For an incremental pipeline, as `docs/library.md` describes them.
    full_refresh: bool = False
    checkpoint_every: int | str | None = None
    wait: bool = False
    # What the checkpoints of an incremental run share: `$pipeline`, the messages so far, counters and a database.
    values: dict[str, Any] | None = None
    messages: "MessageLog | None" = None
    draw: DrawNumbers | None = None
    databases: Mapping[Address, Database] = field(default_factory=dict)

    def spill_folder(self, configured: str | None) -> str | None:
        folder = self.spill_dir or (configured and str(self.base / configured))
        if folder and not (os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK)):
            raise ConfigError("E005", f"the spill folder {folder} does not exist, or cannot be written")
        return folder


def run_values(plan: Plan, options: RunOptions, mark: str = "") -> dict[str, Any]:
    """The values of `$pipeline`. The execution id ends in `mark`."""
    now = datetime.now(UTC).replace(tzinfo=None)
    identifiers = {"execution_id": _uuid7()[: -len(mark) or None] + mark, "batch_id": options.batch_id or _uuid7()}
    return {"name": plan.name, "start_time": now, "run_date": options.run_date or now.date(), **identifiers}


def _uuid7() -> str:
    bits = (time.time_ns() // 1_000_000) << 80 | int.from_bytes(os.urandom(10))
    return str(uuid.UUID(int=bits & ~(0xF << 76 | 0x3 << 62) | 0x7 << 76 | 0x2 << 62))
