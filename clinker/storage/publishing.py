"""All or nothing: outputs are built under hidden names, and appear by rename once the whole run has succeeded.

An output to a URL is built in the scratch folder. All of those are uploaded before the first is committed.
"""

import errno
import fcntl
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, nullcontext, suppress
from itertools import count
from pathlib import Path
from typing import Self

from clinker.diagnostics import ConfigError
from clinker.storage import remote, uploading
from clinker.storage.staged import Destination, StagedFile, for_each

STANDARD_OUTPUT = "-"
STAGING_FOLDER = re.compile(r"\.clinker-[0-9a-f]{16}")
# What `{timestamp}`, `{execution_id}` and the default `{batch_id}` put in a path.
_RUN_VALUE = re.compile(r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\dZ|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_STREAMS = (stat.S_IFIFO, stat.S_IFCHR, stat.S_IFSOCK)


class Staging:
    """Owns the hidden folders of one run, and removes them however it ends."""

    def __init__(self, base: Path, inputs: Collection[str], scratch: str | None, globbed: Iterable[str] = ()) -> None:
        self.base, self.scratch = base, scratch
        # Never removed as stale, whatever they are called.
        self.inputs = inputs
        # The inputs that a pattern found. None may be what an earlier run wrote under a name of its own.
        self._globbed = {_RUN_VALUE.sub("\0", location) for location in globbed}
        self._folders: dict[Path, Path] = {}
        self._files: dict[StagedFile, None] = {}
        self._uploads: dict[StagedFile, uploading.Upload] = {}
        self._numbers = count()
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._exits:
            for_each(StagedFile.remove, list(self._files))

    def locate(self, name: str) -> Path:
        return Path(os.path.realpath(self.base / name))

    def check(self, name: str, destination: Destination) -> None:
        """Refuse a path that must not, or cannot, be written."""
        if name == STANDARD_OUTPUT:
            return
        is_url, shown = remote.is_url(name), remote.public_name(name)
        if is_url:
            remote.check_url(name, destination.storage_options)
        identity = self._identity(name)
        if destination.if_exists == "overwrite" and identity in self.inputs:
            raise ConfigError("E434", f"the output {shown} is also an input", "write to another path")
        if _RUN_VALUE.sub("\0", identity) in self._globbed:
            message = f"a source's pattern matches an earlier run's output, named like {shown}"
            raise ConfigError("E434", message, "write to another folder, or `exclude` the outputs")
        if name.endswith("/") or (not is_url and self.locate(name).is_dir()):
            raise ConfigError("E433", f"the output {shown} is a folder", "name a file")
        if destination.if_exists == "error" and self._is_taken(name, destination):
            raise _exists(name)

    def create(self, name: str, destination: Destination) -> StagedFile:
        self.check(name, destination)
        if self._is_stream(name) or remote.is_url(name):
            near = Path(self.scratch or tempfile.gettempdir())
        else:
            near = self.locate(name).parent
            home = self.locate(destination.folder)
            near = home if near.is_relative_to(home) else near
            # A rename cannot cross file systems, and a failed run should leave no new folder behind.
            near = next(folder for folder in (near, *near.parents) if folder.exists())
        file = StagedFile(name, destination, self._folder_in(near) / str(next(self._numbers)))
        self._files[file] = None
        return file

    def discard(self, file: StagedFile) -> None:
        file.remove()
        del self._files[file]

    def prepare(self, files: list[StagedFile], check: Callable[[], object] = bool) -> None:
        """Do the slow part of publishing, which changes no output yet. `check` may raise to stop it."""
        files = [file for file in files if not file.is_prepared]
        for_each(StagedFile.sync, [file for file in files if self._is_regular(file.name)], check)
        for file in files:
            if remote.is_url(file.name):
                check()
                self._uploads[file] = self._upload(file)
            file.is_prepared = True

    def publish(self, files: list[StagedFile]) -> list[str]:
        """Put files in place, and return their final names."""
        # Whatever can fail comes before the first rename.
        self.prepare(files)
        regular = [file for file in files if self._is_regular(file.name)]
        for file in files:
            if self._is_stream(file.name):
                # A reader that has had enough ends the run only if that costs no other output.
                with suppress(BrokenPipeError) if len(files) > 1 else nullcontext():
                    self._pour(file)
        folders = {self.locate(file.name).parent for file in regular}
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
        for file in filter(self._uploads.__contains__, files):
            upload = self._uploads.pop(file)
            while not upload.commit():
                upload = self._upload(file, taken=upload.url)
            file.name = remote.public_name(upload.url)
        for file in regular:
            self._rename(file)
            del self._files[file]
        for folder in folders:
            with suppress(OSError), ExitStack() as exits:  # Some file systems cannot sync a folder.
                exits.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                os.fsync(descriptor)
        return [file.name for file in files]

    def remove_stale(self, folder: str, is_stale: Callable[[str], object], destination: Destination) -> None:
        """Remove the files directly in a folder whose names an earlier run made."""
        if remote.is_url(folder):

            def is_doomed(url: str) -> object:
                return is_stale(url.rpartition("/")[2]) and url not in self.inputs

            uploading.remove(folder, destination.storage_options, is_doomed, depth=1)
            return
        with suppress(FileNotFoundError):
            for path in self.locate(folder).iterdir():
                if is_stale(path.name) and path.is_file() and str(path) not in self.inputs:
                    path.unlink(missing_ok=True)

    def clear(self, folder: str, keep: Collection[str]) -> None:
        """Remove a folder of ours and all below it, except the files named."""
        kept = set(map(self._identity, keep))
        if remote.is_url(folder):
            uploading.remove(
                folder, {}, lambda url: remote.public_name(url) not in kept and url not in self.inputs, None
            )
            return
        for parent, _, names in os.walk(self.locate(folder), topdown=False):
            for name in names:
                if (path := os.path.join(parent, name)) not in kept and path not in self.inputs:
                    Path(path).unlink(missing_ok=True)
            with suppress(OSError):
                os.rmdir(parent)

    def _identity(self, name: str) -> str:
        """What `InputFile.location` would be."""
        return name if remote.is_url(name) else str(self.locate(name))

    def _is_taken(self, name: str, destination: Destination) -> bool:
        return (
            uploading.exists(name, destination.storage_options) if remote.is_url(name) else self.locate(name).exists()
        )

    def _upload(self, file: StagedFile, taken: str = "") -> uploading.Upload:
        destination = file.destination
        exclusive = destination.if_exists != "overwrite"
        free = (name for name in _names_for(file) if name != taken and not self._is_taken(name, destination))
        upload = uploading.Upload(next(free) if exclusive else file.name, destination.storage_options, exclusive)
        self._exits.callback(upload.discard)
        file.rest()
        upload.send(file.path)
        return upload

    def _is_regular(self, name: str) -> bool:
        return not (remote.is_url(name) or self._is_stream(name))

    def _is_stream(self, name: str) -> bool:
        """Standard output, a pipe or a device is written to, and never replaced."""
        with suppress(OSError):
            return name == STANDARD_OUTPUT or stat.S_IFMT((self.base / name).stat().st_mode) in _STREAMS
        return False

    def _pour(self, file: StagedFile) -> None:
        file.rest()
        with file.path.open("rb") as staged, ExitStack() as exits:
            if file.name != STANDARD_OUTPUT:
                shutil.copyfileobj(staged, exits.enter_context((self.base / file.name).open("wb")))
                return
            sys.stdout.flush()
            if hasattr(sys.stdout, "buffer"):
                shutil.copyfileobj(staged, sys.stdout.buffer)
            else:  # A notebook's.
                sys.stdout.writelines(line.decode(errors="replace") for line in staged)
            sys.stdout.flush()

    def _rename(self, file: StagedFile) -> None:
        if file.destination.if_exists == "overwrite":
            os.replace(file.path, self.locate(file.name))
        else:
            file.name = next(name for name in _names_for(file) if _claim(file.path, self.locate(name)))

    def _folder_in(self, parent: Path) -> Path:
        """A hidden folder that stays locked while this process lives, so that others can tell it from a dead run's."""
        if parent not in self._folders:
            _remove_abandoned(parent)
        while parent not in self._folders:
            folder = parent / f".clinker-{os.urandom(8).hex()}"
            self._exits.callback(shutil.rmtree, folder, ignore_errors=True)
            folder.mkdir(mode=0o700)
            with suppress(FileNotFoundError):
                self._exits.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                with suppress(OSError):  # Where there are no locks, nobody can take it for abandoned either.
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
            if folder.exists():  # Another run may have removed it before we held the lock.
                self._folders[parent] = folder
        return self._folders[parent]


def split_extension(name: str) -> tuple[str, str]:
    """`out.csv.gz` is `out` and `.csv.gz`."""
    stem, extension = os.path.splitext(name.removesuffix(".gz"))
    return stem, extension + ".gz" * name.endswith(".gz")


def _names_for(file: StagedFile) -> Iterator[str]:
    """The names to try, in turn, for a file that must not replace another."""
    yield file.name
    if file.destination.if_exists == "error":
        raise _exists(file.name)
    stem, extension = split_extension(file.name)
    for number in count(1):
        yield f"{stem}-{number:0{file.destination.suffix_width}d}{extension}"


def _exists(name: str) -> ConfigError:
    message = f"the output {remote.public_name(name)} exists, and `if_exists` is `error`"
    return ConfigError("E433", message, "`--force` overwrites it")


def _claim(staged: Path, path: Path) -> bool:
    """Move a file to a path only if nothing is there, even when another run wants the same path."""
    try:
        os.link(staged, path)
    except OSError as error:
        if error.errno == errno.EEXIST or path.exists():
            return False
        os.replace(staged, path)  # This file system has no hard links.
    return True


def _remove_abandoned(parent: Path) -> None:
    for name in filter(STAGING_FOLDER.fullmatch, os.listdir(parent)):
        with suppress(OSError), ExitStack() as exits:
            exits.callback(os.close, descriptor := os.open(parent / name, os.O_RDONLY | os.O_NOFOLLOW))
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(parent / name)
