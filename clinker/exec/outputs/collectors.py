"""The coordinator's end of an output: fragments arrive in order, and are appended to staged files."""

import copy
import gzip
import zlib
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import Any, Protocol, cast

from msgspec import Struct, structs

from clinker.diagnostics import DataError, shown
from clinker.documents import Envelope
from clinker.formats.writing import Assembler
from clinker.plan.paths import file_values, key_values
from clinker.plan.physical import Output
from clinker.storage.manifests import Manifest, PartList
from clinker.storage.publishing import Publisher
from clinker.storage.staging import Destination, Room, StagedFile

# Which of an output's files a fragment belongs to: source, file number, file name, document ordinal and `split` part.
# For a path by value, the number is the document's rank, and the name is its keys as `key_values` takes them.
Target = tuple[str, int, str, int, int]
ONE_FILE: Target = ("", 0, "", 0, 0)

Rewind = Callable[[], None]


def gzip_member(data: bytes) -> bytes:
    """Compress a fragment. Concatenated gzip members are a valid gzip file, so workers can compress in parallel."""
    return zlib.compress(data, 6, wbits=31) if data else data


class Collector(Protocol):
    """Receives one output's blocks, in order."""

    # Below `concat`: the joined document, whose header and footer are written around all the fragments.
    around: Envelope | None

    def add(self, note: Any, data: bytes) -> None: ...

    def mark(self) -> Rewind | None:
        """Take a checkpoint. Returns a function that undoes every later `add`, or None if that is not possible."""

    def finish(self) -> list[StagedFile]:
        """End the output, and return its files."""

    def manifests(self) -> list[Manifest]:
        """After `finish`: the lists of what an earlier run wrote here, by which its stale files are removed."""


def destination_of(output: Output, force: bool) -> Destination:
    config = output.config
    if_exists = "overwrite" if force and config.if_exists == "error" else str(config.if_exists)
    return Destination(output.path.folder, if_exists, config.unique_suffix_width, config.storage_options)


def written_twice(output: Output, name: str, targets: tuple[Target, Target]) -> DataError:
    if output.path.by_value:
        keys = " and ".join(shown(target[2].replace("\0", ", ")) for target in targets)
        return DataError("E322", f"output '{output.config.name}': the keys {keys} give the same path")
    inputs = " and ".join(dict.fromkeys(target[2] for target in targets))
    message = f"output '{output.config.name}': {name} would be written twice, from {inputs}"
    return DataError("E322", message, "tell them apart with `{source_path}` or `{document}`")


class OutputFile(Struct):
    """One file of an output, as a `writing.File` for its assembler."""

    staged: StagedFile
    compressed: bool

    def write(self, data: bytes) -> None:
        self.staged.write(gzip_member(data) if self.compressed else data)

    def append(self, fragment: bytes) -> None:
        self.staged.write(fragment)


class _File(OutputFile):
    target: Target
    assembler: Assembler
    # Each fragment's start, end and note. They are kept only if the file may have to be rewritten with more columns.
    fragments: list[tuple[int, int, Any]] | None
    note: Any = None

    def append(self, fragment: bytes) -> None:
        if self.fragments is not None:
            self.fragments.append((self.staged.size, self.staged.size + len(fragment), self.note))
        self.staged.write(fragment)

    def add(self, note: Any, data: bytes) -> None:
        self.note = note
        self.assembler.add(self, data, note)


class FileCollector:
    def __init__(
        self, output: Output, publisher: Publisher, tokens: Mapping[str, str], force: bool, check: Callable[[], object]
    ) -> None:
        self.output, self.publisher, self.tokens, self.check_cancelled = output, publisher, tokens, check
        self.destination = destination_of(output, force)
        self.around: Envelope | None = None
        self.current: _File | None = None
        self.finished: dict[str, tuple[Target, StagedFile]] = {}
        # Per-document files that stayed empty because an EDI writer skipped the document. They are not published.
        self.left_out: set[StagedFile] = set()
        self._part_lists: list[Manifest] = []
        # The path of its first file, if that does not depend on the input.
        self.fixed_path = None if output.path.varies else self._path(self._only_target())
        if self.fixed_path:
            publisher.check(self.fixed_path, self.destination)

    def _only_target(self) -> Target:
        return (*ONE_FILE[:4], 1) if self.output.config.split else ONE_FILE

    def _path(self, target: Target) -> str:
        own = key_values(target[2]) if self.output.path.by_value else file_values(target[2], target[3])
        return self.output.path.render({**self.tokens, **own}, target[4])

    def add(self, note: Any, data: bytes) -> None:
        """Append a fragment. `note` is `[target, the encoder's note]`, or just `[target]` to start a file."""
        target: Target = tuple(note[0])
        if self.current is None or self.current.target != target:
            self._close()
            self.current = self._open(target)
        if len(note) > 1:
            self.current.add(note[1], data)

    def reserve(self, note: Any, size: int) -> Room:
        """Reserve a byte range for a fragment that the worker will write itself.

        The `Room` goes through `add` in place of the bytes. That works since a rewindable assembler never reads them.
        """
        room = Room(size)
        self.add(note, cast(bytes, room))
        return room

    def _open(self, target: Target) -> _File:
        name, writer, split = self._path(target), self.output.writer, self.output.config.split
        if name in self.finished:
            raise written_twice(self.output, name, (self.finished[name][0], target))
        staged, compressed = self.publisher.create(name, self.destination), self.output.path.compressed
        repeated = bool(split and not split.repeat_header and target[4] > 1)
        assembler = writer.record_assembler(self.around, repeated=repeated)
        return _File(staged, compressed, target, assembler, [] if assembler.may_rewrite else None)

    def _close(self) -> None:
        if self.current:
            file, self.current = self._rewritten(self.current), None
            file.assembler.finish(file)
            if self.output.path.per_document and not (file.staged.size or self.output.writer.writes_records):
                self.left_out.add(file.staged)
            elif file.compressed and not file.staged.size:
                file.staged.write(zlib.compress(b"", wbits=31))
            file.staged.rest()
            self.finished[file.staged.name] = file.target, file.staged

    def _rewritten(self, file: _File) -> _File:
        """If later records brought new columns, write the file again with all the columns. Otherwise return it."""
        if not file.assembler.must_rewrite:
            return file

        def fragments() -> Iterator[tuple[bytes, Any]]:
            for start, end, note in file.fragments or ():
                self.check_cancelled()
                data = file.staged.read(start, end)
                yield gzip.decompress(data) if file.compressed else data, note

        wider = self._open(file.target)
        file.assembler.rewrite(fragments(), wider.assembler, wider)
        file.staged.rest()
        return wider

    def mark(self) -> Rewind | None:
        if not self.output.writer.rewindable:
            return None
        count, file = len(self.finished), self.current
        size, fragments = (file.staged.size, len(file.fragments or ())) if file else (0, 0)
        saved = file and structs.replace(file, assembler=copy.copy(file.assembler))

        def rewind() -> None:
            since = [self.finished.popitem()[1][1] for _ in range(len(self.finished) - count)]
            for staged in (*since, *([self.current.staged] if self.current else [])):
                if not saved or staged is not saved.staged:
                    staged.remove()
            self.current = saved
            if saved:
                saved.staged.resize(size)
                del (saved.fragments or [])[fragments:]

        return rewind

    def finish(self) -> list[StagedFile]:
        if not (self.current or self.finished or self.output.path.varies):
            self.current = self._open(self._only_target())
        self._close()
        files = [staged for _, staged in self.finished.values() if staged not in self.left_out]
        return [*files, *self._list_parts()]

    def manifests(self) -> list[Manifest]:
        return self._part_lists

    def _list_parts(self) -> Iterator[StagedFile]:
        """Record the `split` parts, so that a later run with fewer can remove the rest."""
        is_unique_to_run = self.output.path.tokens & {"timestamp", "execution_id"}
        if not self.output.config.split or self.destination.if_exists != "overwrite" or is_unique_to_run:
            return
        for whole, group in groupby(self.finished.values(), key=lambda each: each[0][:4]):
            source, number, name, ordinal = whole
            parts = [staged for _, staged in group]
            unnumbered, following = (self._path((source, number, name, ordinal, at)) for at in (0, len(parts) + 1))
            listing = PartList(unnumbered, self.destination, following)
            self._part_lists.append(listing)
            if len(parts) > 1:  # A lone part needs no list, since every run overwrites the first part.
                yield listing.fill(self.publisher.create(listing.name, self.destination), parts)


class DeadLetterCollector:
    """Dead-letter files and the copies beside them. A block's note is the path that its bytes are added to.

    An empty block starts its file anew.
    """

    around: Envelope | None = None

    def __init__(self, publisher: Publisher, folders: list[str]) -> None:
        self.publisher, self.folders = publisher, folders
        self.files: dict[str, StagedFile] = {}
        self.last: StagedFile | None = None

    def add(self, note: Any, data: bytes) -> None:
        if self.last is None or self.last.name != note or not data:
            if self.last:
                self.last.rest()
            if note in self.files:  # The same file was listed, and rejected, twice.
                self.files[note].remove()
            folder = next((folder for folder in self.folders if note.startswith(folder)), "")
            self.last = self.files[note] = self.publisher.create(note, Destination(folder))
        self.last.write(data)

    def mark(self) -> Rewind | None:
        return None

    def finish(self) -> list[StagedFile]:
        return list(self.files.values())

    def manifests(self) -> list[Manifest]:
        return []
