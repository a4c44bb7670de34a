"""One output file while it is built, under a name that nobody reads."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from msgspec import Struct

# Syncing or removing a file waits for the disk's journal, which takes many at once as fast as one.
_DISK_THREADS = 16
_FILES_BETWEEN_CHECKS = 256


class Destination(Struct, frozen=True):
    """Where the files of one output go."""

    # As the pipeline gives it. All its files lie in or below this.
    folder: str
    if_exists: str = "overwrite"
    suffix_width: int = 0
    storage_options: dict[str, Any] = {}


class Room(Struct):
    """A stretch of a staged file that another process is to fill. `StagedFile.write` says where it is."""

    size: int
    path: str = ""
    offset: int = 0

    def __len__(self) -> int:
        return self.size

    def fill(self, data: bytes) -> None:
        with open(self.path, "r+b") as file:
            file.seek(self.offset)
            file.write(data)


class StagedFile:
    """A file under construction. It holds a descriptor only between a `write` and `rest`."""

    def __init__(self, name: str, destination: Destination, path: Path) -> None:
        self.name, self.destination, self.path = name, destination, path
        self.size = 0
        self.is_prepared = False
        self._file: BinaryIO | None = path.open("xb")

    def write(self, data: bytes | Room) -> None:
        if isinstance(data, Room):
            data.path, data.offset = str(self.path), self.size
        else:
            self._file = self._file or self.path.open("r+b")
            self._file.seek(self.size)  # Past any room.
            self._file.write(data)
        self.size += len(data)

    def rest(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def read(self, start: int, end: int) -> bytes:
        self.rest()
        with self.path.open("rb") as file:
            file.seek(start)
            return file.read(end - start)

    def resize(self, size: int) -> None:
        self.rest()
        os.truncate(self.path, size)
        self.size = size

    def sync(self) -> None:
        self.rest()
        with self.path.open("rb") as file:
            os.fsync(file.fileno())

    def remove(self) -> None:
        with suppress(OSError):
            self.rest()
        with suppress(OSError):
            self.path.unlink()


def for_each(action: Callable[[StagedFile], None], files: list[StagedFile], check: Callable[[], object] = bool) -> None:
    # Once the interpreter has begun to exit, it starts no more threads.
    if len(files) <= _DISK_THREADS or not threading.main_thread().is_alive():
        for file in files:
            action(file)
            check()
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_DISK_THREADS) as threads:
        for start in range(0, len(files), _FILES_BETWEEN_CHECKS):
            list(threads.map(action, files[start : start + _FILES_BETWEEN_CHECKS]))
            check()
