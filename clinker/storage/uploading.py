"""Outputs in an object store. An object is sent without being committed, so nobody sees it until all are there."""

import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from clinker.storage.remote import connected

# S3 takes at most 10,000 parts, of at least 5 MiB.
_LEAST_PART_BYTES, _MOST_PARTS = 8 << 20, 9000


class Upload:
    """Unless it is committed, its owner must `discard` it: a store keeps, and charges for, the parts sent."""

    def __init__(self, url: str, options: Mapping[str, Any], exclusive: bool) -> None:
        self.url, self.options, self.exclusive = url, options, exclusive
        self._pending: Any = None

    def send(self, staged: Path) -> None:
        size = staged.stat().st_size
        with connected(self.url, self.options, "write") as (files, path), staged.open("rb") as file:
            if "s3" not in files.protocol:  # There, this would make the bucket.
                files.makedirs(path.rpartition("/")[0], exist_ok=True)
            # S3 can itself refuse a name that another run has just taken. With others, only our earlier look does.
            mode = "xb" if self.exclusive and "s3" in files.protocol else "wb"
            part = max(_LEAST_PART_BYTES, size // _MOST_PARTS)
            self._pending = files.open(path, mode, block_size=part, autocommit=False)
            shutil.copyfileobj(file, self._pending, part)
            self._pending.close()

    def commit(self) -> bool:
        """False if it is exclusive, and the name has been taken."""
        with connected(self.url, self.options, "write") as (files, path):
            try:
                self._pending.commit()
            except OSError:
                if self.exclusive and files.exists(path):
                    return False
                raise
            self._pending = None
        return True

    def discard(self) -> None:
        pending, self._pending = self._pending, None
        if pending is not None:
            with suppress(Exception):  # The error that brought us here is the one to report.
                pending.discard()
            with suppress(AttributeError):
                pending.closed = True  # Or collecting it would send the rest.


def exists(url: str, options: Mapping[str, Any]) -> bool:
    with connected(url, options, "look up") as (files, path):
        return bool(files.exists(path))


def remove(folder: str, options: Mapping[str, Any], is_doomed: Callable[[str], object], depth: int | None) -> None:
    """Remove the objects below a folder whose URLs `is_doomed` picks."""
    with connected(folder, options, "tidy") as (files, root):
        root = root.rstrip("/")
        for path in files.find(root, maxdepth=depth):
            if path != root and is_doomed(folder.rstrip("/") + path[len(root) :]):
                files.rm_file(path)
