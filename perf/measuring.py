"""Running a command, and watching what it and its children use."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

MIB = 2**20
CLINKER = [sys.executable, "-m", "clinker"]


@dataclass
class Usage:
    seconds: float = 0
    # Of the whole tree of processes.
    cpu_seconds: float = 0
    # Peak resident sizes in MiB: of all processes together, and of the largest.
    together: float = 0
    largest: float = 0


def watch(command: list[str], cwd: Path, exit_code: int = 0) -> Usage:
    usage, before, start = Usage(), psutil.Process().cpu_times(), time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(command, cwd=cwd, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                sizes = [member.memory_info().rss / MIB for member in (process, *process.children())]
                usage.together, usage.largest = max(usage.together, sum(sizes)), max(usage.largest, *sizes)
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(0.1)
        if process.returncode != exit_code:
            log.seek(0)
            sys.exit(f"{' '.join(command)} exited {process.returncode}: {log.read()[-600:]}")
    after = psutil.Process().cpu_times()
    usage.seconds = time.perf_counter() - start
    usage.cpu_seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return usage
