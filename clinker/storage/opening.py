"""Opening an input file, in whichever process reads it.

Every read of stored bytes is followed by a look at the file's size and version, and its bytes are handed on only if
those are still what discovery saw. So nothing that a reader gets can come from a later state of the file.
"""

import io
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

from msgspec import Struct

from clinker.diagnostics import DataError, ResourceError
from clinker.storage import archives, remote
from clinker.storage.archives import Member
from clinker.storage.compression import HEAD_BYTES, compression_by_name, compression_of, unpacked
from clinker.storage.ranges import DamageError, ReadAt, as_stream, from_stream, metered, window
from clinker.storage.remote import Facts

_FIRST_FETCH_BYTES = 1 << 16

OnRead = Callable[[int], None]


class InputFile(Struct, gc=False):
    """A file that was found. It is plain data, and travels to a worker."""

    # `$source.file`.
    name: str
    # A real path or a URL: of the archive, for a member of one.
    location: str
    # As stored, which is what progress is measured in.
    size: int
    # Of what is at `location`, when it was found.
    facts: Facts | None = None
    member: Member | None = None
    storage_options: dict[str, Any] | None = None
    # Why an archive could not be listed. Reading it fails with this.
    fault: str = ""

    def __repr__(self) -> str:
        return f"InputFile({self.name!r})"  # The rest may hold credentials.

    @property
    def seems_compressed(self) -> bool:
        """A guess that costs no I/O."""
        is_deflated = self.member is not None and self.member.full_size > self.size
        return is_deflated or compression_by_name(self.name) is not None

    @property
    def can_seek(self) -> bool:
        """Whether it is cheap to start reading in the middle. This opens the file, since a name may hide a gzip."""
        if self.member or self.fault or self.seems_compressed:
            return False
        with open_input(self, ignore_reads, as_stored=True) as file:
            head = file.read(HEAD_BYTES)
        return compression_of(self.name, head) is None and not head.startswith(archives.ZIP_MAGIC)


def ignore_reads(size: int) -> None:
    """An `on_read` for those who measure no progress."""


def open_input(file: InputFile, on_read: OnRead, *, as_stored: bool = False) -> BinaryIO:
    """The file's bytes, unpacked unless `as_stored`. `on_read` hears of each read, in stored bytes, and may raise.

    A member is always taken out of its archive. Damage is a `DataError`, and a changed file a `ResourceError`.
    """
    with ExitStack() as exits, _naming_damage(file):
        if fault := (file.member.fault if file.member else "" if as_stored else file.fault):
            raise DamageError(fault)
        stored = _RemoteFile(file) if remote.is_url(file.location) else _LocalFile(file)
        exits.callback(stored.close)
        if file.member:
            stream = as_stream(_named(file, _member(file, file.member, stored, on_read)), stored.close)
        else:
            stream = as_stream(metered(stored.read_at, on_read), stored.close, file.size)
        stream = stream if as_stored else _decompressed(file, stream)
        exits.pop_all()
        return stream


def list_archive(file: InputFile) -> list[tuple[str, InputFile]]:
    """An archive's members, each with its name inside. A damaged or empty archive gives just itself, without one."""

    def entry(name: str, size: int, member: Member | None, fault: str = "") -> InputFile:
        return InputFile(name, file.location, size, file.facts, member, file.storage_options, fault)

    try:
        with open_input(file, ignore_reads, as_stored=True) as stream:
            members = _members(file.name, stream) if file.size else []
    except DamageError as error:
        return [("", entry(file.name, file.size, None, str(error)))]
    named = [(name, entry(f"{file.name}/{name}", member.size, member)) for name, member in members]
    return named or [("", entry(file.name, 0, Member(0, 0)))]


def _members(name: str, stream: BinaryIO) -> list[tuple[str, Member]]:
    if name.lower().endswith(".zip"):
        return archives.list_zip(stream)
    stored = from_stream(stream)
    method = compression_of("", stored(0, HEAD_BYTES))
    with as_stream(unpacked(method, stored) if method else stored, stream.close) as content:
        return archives.list_tar(content, method)


def _member(file: InputFile, member: Member, stored: "_StoredFile", on_read: OnRead) -> ReadAt:
    archive: ReadAt = stored.read_at
    if member.crc is not None:
        start = archives.zip_data_start(archive, member)
        stored.end = start + member.size
        return archives.unzipped(metered(window(archive, start, member.size), on_read), member)
    if member.method:
        stored.verify()  # The member may come wholly from the cache.
        # Passing over other members is no progress, but `on_read` still gets its chance to stop it.
        archive = metered(archive, lambda _: on_read(0))
        archive = archives.decompressed_tar(archive, member.method, (file.location, stored.identity))
    else:
        stored.end = member.offset + member.size
    return metered(window(archive, member.offset, member.size), on_read)


def _decompressed(file: InputFile, stream: io.BufferedReader) -> io.BufferedReader:
    head = stream.peek(HEAD_BYTES)
    if head.startswith(archives.ZIP_MAGIC) or (file.member and head and archives.is_archive(file.name)):
        hint = "unpack the outer archive first" if file.member else "give it a name that ends in `.zip`"
        raise DataError("E400", f"{file.name}: this is an archive, and cannot be read as one file", hint)
    method = compression_of(file.name, head)
    return as_stream(_named(file, unpacked(method, from_stream(stream))), stream.close) if method else stream


@contextmanager
def _naming_damage(file: InputFile) -> Iterator[None]:
    try:
        yield
    except DamageError as error:
        raise DataError("E400", f"{file.name}: {error}") from None


def _named(file: InputFile, read_at: ReadAt) -> ReadAt:
    def read(offset: int, size: int) -> bytes:
        with _naming_damage(file):
            return read_at(offset, size)

    return read


class _StoredFile(ABC):
    def __init__(self, file: InputFile) -> None:
        self.file = file
        self.size = file.facts.size if file.facts else file.size
        self.version = file.facts.version if file.facts else None
        self.identity = self.size, self.version, file.facts and file.facts.created
        # Where reading ahead stops.
        self.end = self.size

    @abstractmethod
    def read_at(self, offset: int, size: int) -> bytes: ...

    @abstractmethod
    def verify(self) -> None:
        """Raise E432 unless the file is still as it was found."""

    @abstractmethod
    def close(self) -> None: ...

    def compare(self, size: int, version: int | str | None) -> None:
        if size != self.size or self.version not in (None, version):
            raise self.gone("changed")

    def gone(self, how: str) -> ResourceError:
        hint = "run again once it is complete; have senders write under another name, and then rename"
        return ResourceError("E432", f"{self.file.name} {how} during the run", hint)


class _LocalFile(_StoredFile):
    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        try:
            self._opened = io.FileIO(file.location)
        except OSError as error:
            raise self._failed(error) from None

    def read_at(self, offset: int, size: int) -> bytes:
        data, size = b"", min(size, self.size - offset)
        try:
            while len(data) < size and (more := os.pread(self._opened.fileno(), size - len(data), offset + len(data))):
                data += more
        except OSError as error:
            raise self._failed(error) from None
        self.verify()
        return data

    def verify(self) -> None:
        try:
            status = os.stat(self.file.location)
        except OSError as error:
            raise self._failed(error) from None
        self.compare(status.st_size, status.st_mtime_ns)

    def _failed(self, error: OSError) -> ResourceError:
        if isinstance(error, FileNotFoundError | NotADirectoryError | IsADirectoryError):
            return self.gone("vanished")
        return ResourceError("E430", f"cannot read {self.file.name}: {error.strerror}")

    def close(self) -> None:
        self._opened.close()


class _RemoteFile(_StoredFile):
    """Fetches little at first, which may be only a look at the head, and reads ahead once reading goes on."""

    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        self._options = file.storage_options or {}
        self._start, self._held = 0, b""

    def read_at(self, offset: int, size: int) -> bytes:
        end = min(offset + size, self.size)
        data = self._held[offset - self._start : end - self._start] if offset >= self._start else b""
        if (start := offset + len(data)) < end:
            continues = self._held and 0 <= start - self._start - len(self._held) < _FIRST_FETCH_BYTES
            ahead = remote.FETCH_BYTES if continues else _FIRST_FETCH_BYTES
            self._start, self._held = start, self._fetch(start, max(end, min(start + ahead, self.end)))
            data += self._held[: end - start]
        return data

    def _fetch(self, start: int, end: int) -> bytes:
        try:
            data = remote.fetch(self.file.location, self._options, start, end)
        finally:  # If the file has changed, that is the better account of a failure too.
            self.verify()
        if len(data) == self.size:  # A web server may ignore the range.
            return data[start:end]
        if len(data) != end - start:
            raise ResourceError("E430", f"cannot read {self.file.name}: the store sent the wrong number of bytes")
        return data

    def verify(self) -> None:
        facts = remote.facts_of(self.file.location, self._options)
        if facts is None:
            raise self.gone("vanished")
        self.compare(facts.size, facts.version)

    def close(self) -> None:
        self._held = b""
