"""The records of a streamed JSON file.

`StreamedRecords` reads the items of one array, or objects that follow one another. `line_records` reads NDJSON, where a
bad line is rejected without failing the file.
"""

import codecs
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from clinker.diagnostics import DataError
from clinker.formats.decoding.text import Utf8File
from clinker.formats.flat.lines import malformed
from clinker.formats.flat.parts import FilePart
from clinker.formats.nested.columns import Batch, Columns
from clinker.formats.nested.json.decoding import decode, fault_of, not_an_object
from clinker.formats.nested.json.events import ARRAY, LARGE_VALUE, OBJECT, RUN, Event, Events
from clinker.formats.nested.json.templates import RecordDecoder
from clinker.formats.nested.limits import NestedOptions, record_too_large
from clinker.formats.nested.reader import BadRecord

# How far to look for the end of the first two lines.
_HEAD_BYTES = 1 << 20
_FIRST_LINES = re.compile(rb"\s*+([^\r\n]*+)\s*+([^\r\n]*+)")


class StreamedRecords:
    def __init__(self, events: Events, decoder: RecordDecoder, path: Sequence[str] | None) -> None:
        """`path` leads to the array. With None, the records follow one another."""
        self.events, self.decoder, self.path = events, decoder, path
        # The number of records so far, and the weight of the latest.
        self.count = self.weight = 0

    def batches(self) -> Iterator[Batch]:
        """This reads the file to its end, so that damage anywhere is an error."""
        if self.path is None:
            yield from self._batches(self.events.stream)
            return
        yield from self._follow(next(self.events.stream), self.path, 0)
        if next(self.events.stream, None):
            raise self._error("more text follows the end of the document", "a file holds one document")

    def _follow(self, event: Event, path: Sequence[str], step: int) -> Iterator[Batch]:
        here = f"`{'.'.join(path[:step])}`" if step else "the document"
        if step == len(path):
            if event[0] != ARRAY:
                raise self._error(f"{here} is not an array", "`record_path` must lead to the array of records")
            yield from self._batches(self.events.items(self.decoder.array))
            return
        if event[0] != OBJECT:
            raise self._error(f"{here} is not an object, so it has no `{path[step]}`", "check `record_path`")
        is_found = False
        for key, first in self.events.members():
            if key != path[step]:
                self.events.skip(first)
            elif is_found:
                raise self._error(f"{here} has the key `{key}` twice, and `record_path` goes through it")
            else:
                is_found = True
                yield from self._follow(first, path, step + 1)
        if not is_found:
            raise self._error(f"{here} has no key `{path[step]}`", "check `record_path`")

    def _batches(self, firsts: Iterable[Event]) -> Iterator[Batch]:
        """A batch ends with its block, which bounds its size."""
        events, block = self.events, self.events.blocks_read
        batch: list[Any] = []
        try:
            for event in firsts:
                if event[0] == RUN:
                    yield from (batch, event[1])
                    batch, self.count = [], self.count + len(event[1])
                    continue
                self.count, self.weight = self.count + 1, 0
                batch.append(events.value(event, self._charge))
                if events.blocks_read != block:
                    yield batch
                    batch, block = [], events.blocks_read
        except DataError:
            yield batch  # An earlier record may fail too, and its error must come first.
            raise
        yield batch

    def _charge(self, size: int) -> None:
        self.weight += size
        if self._is_oversize() or (self.weight > LARGE_VALUE and self.count == self._first_oversize):
            raise record_too_large(self.events.source, self.events.where(), self.events.options)

    def _is_oversize(self) -> bool:
        return self.weight > self.events.options.max_record_bytes

    @cached_property
    def _first_oversize(self) -> int | None:
        """The number of the first record that is past the limit."""
        if self.events.is_dry_run:
            return None
        dry_run = StreamedRecords(self.events.dry_run(), self.decoder, self.path)
        with suppress(DataError):  # The real pass reports any other error when it gets there.
            deque(dry_run.batches(), maxlen=0)
        return dry_run.count if dry_run._is_oversize() else None

    def _error(self, message: str, hint: str = "") -> DataError:
        return self.events.source.error(self.events.where(), message, hint)


def has_lines(file: Utf8File) -> bool:
    """Whether a file has an object on each line, as opposed to objects that span lines."""
    head = first = second = b""
    for chunk in file.chunks():
        head += chunk
        lines = _FIRST_LINES.match(head)
        assert lines
        first, second = lines.groups()
        if lines.end() < len(head) or len(head) > _HEAD_BYTES:
            break
    # A first line that is damaged must not hide that the others are whole.
    return _is_object(first) or (_is_object(second) and not first.rstrip().endswith((b"[", b",", b":")))


def _is_object(line: bytes) -> bool:
    try:
        return type(decode(line)) is dict
    except ValueError:
        return False


def line_records(file: Utf8File, options: NestedOptions, decoder: RecordDecoder, part: FilePart) -> Iterator[Batch]:
    for number, lines in _lines(file, options, part):
        try:
            records = decoder.lines(list(filter(bytes.strip, lines)))
        except ValueError:
            records = [None]
        if not (isinstance(records, Columns) or set(map(type, records)) <= {dict}):
            # Files that were joined end to end keep their byte order marks.
            texts = enumerate((line.removeprefix(codecs.BOM_UTF8) for line in lines), number)
            records = [_record(text, f"line {at}") for at, text in texts if text.strip()]
        yield records


def _record(line: bytes, where: str) -> Any:
    try:
        record = decode(line)
    except ValueError as error:
        problem = malformed(f"{where}: {fault_of(error)[0]}")
    else:
        if type(record) is dict:
            return record
        problem = not_an_object(record, where)
    return BadRecord(problem, {"line": line.decode(errors="replace").rstrip("\r\n")})


def _lines(file: Utf8File, options: NestedOptions, part: FilePart) -> Iterator[tuple[int, list[bytes]]]:
    """Batches of lines, each with the number of its first."""
    number, held, size, limit = part.first_line, [b""], 0, options.max_record_bytes

    def line_after(data: bytes) -> int | None:
        return number if data.endswith(b"\n") else None

    for chunk in file.chunks(partial(part.chunks, line_after=line_after)):
        held.append(chunk)
        size += len(chunk)
        if size > limit or b"\n" in chunk or b"\r" in chunk:
            lines = b"".join(held).splitlines(keepends=True)
            if size > limit and max(map(len, lines)) > limit:
                index = next(index for index, line in enumerate(lines) if len(line) > limit)
                yield number, lines[:index]
                raise record_too_large(file.source, f"line {number + index}", options)
            # A CR at the very end may be half of a CRLF.
            held = [b"" if lines[-1].endswith(b"\n") else lines.pop()]
            yield number, lines
            number, size = number + len(lines), len(held[0])
    yield number, [b"".join(held)]
