"""Cutting a file into records, and a record into fields.

A record is pushed whole, and generated code slices out the fields that it needs. Offsets count bytes, so a record
with a character of several bytes is an `EncodedRecord`, which slices by them.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import Any

from clinker.diagnostics import DataError, RecordError
from clinker.formats.fixed_width.layout import Slot
from clinker.formats.lines import Batch, malformed, too_long
from clinker.formats.padding import is_numeric, unpadded
from clinker.formats.text import TextFile, whole_lines

# Ctrl-Z marks the end of a DOS file.
_BLANKS = " \t\r\n\f\x1a"
OFFSETS_HINT = "if the layout counts characters and not bytes, set `options.offsets: characters`"


class EncodedRecord:
    __slots__ = ("codec", "data")

    def __init__(self, data: bytes, codec: str) -> None:
        self.data, self.codec = data, codec

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, part: slice) -> str:
        return self.data[part].decode(self.codec, "replace")


def field_code(slot: Slot) -> str:
    raw = f"row[{slot.start}:{slot.end}]"
    if not slot.column.trim:  # Give back the blanks that were stripped from the end of the line.
        raw = f"({raw} and {raw} + ' ' * ({slot.end} - len(row)))"
    return unpadded(raw, slot.column)


class Ruler:
    """Finds the records that a layout would misread."""

    def __init__(self, slots: Sequence[Slot]) -> None:
        self.slots = slots
        # A line may stop short where only blanks would follow, which is not so inside these.
        self.flush_right = [
            slot
            for slot in slots
            if slot.column.justify == "right" or (slot.column.pad == "0" and is_numeric(slot.column))
        ]
        self.safe_length = max((slot.end for slot in self.flush_right), default=0)

    def all_fit(self, records: list[Any]) -> bool:
        return set(map(type, records)) == {str} and min(map(len, records)) >= self.safe_length

    def flaw(self, record: Any) -> RecordError | None:
        if len(record) < self.safe_length:
            for slot in self.flush_right:
                if len(record) < slot.end and record[slot.start :].strip():
                    return _flaw(slot, "the line ends inside this right-justified field, so its value is cut short")
        if type(record) is EncodedRecord:
            for slot in self.slots:
                try:
                    record.data[slot.start : slot.end].decode(record.codec)
                except UnicodeError:
                    return _flaw(slot, "the field starts or ends inside a character", OFFSETS_HINT)
        return None


def _flaw(slot: Slot, message: str, hint: str = "") -> RecordError:
    error = malformed(message, hint)
    error.field = str(slot.column.name)
    return error


class RecordCutter:
    """`length` is the layout's. `warn` takes a position, a message and a hint."""

    def __init__(self, text: TextFile, length: int, options: Any, warn: Callable[[str, str, str], None]) -> None:
        self.text, self.length, self.options, self.warn = text, length, options, warn
        self.slices_bytes = options.offsets == "bytes" and _varies_in_width(text.codec)
        self.doubts_offsets = False

    def batches(self, skips: Callable[[str], object] | None) -> Iterator[Batch]:
        """The records that are neither blank nor to be skipped."""
        first = 1
        for records in self._blocks() if self.options.line_separator == "none" else self._lines():
            numbers: Sequence[int] = range(first, first + len(records))
            first += len(records)
            kept = [record[:].strip(_BLANKS) and not (skips and skips(record[:])) for record in records]
            if not all(kept):
                numbers, records = list(compress(numbers, kept)), list(compress(records, kept))
            if records:
                yield numbers, records

    def _lines(self) -> Iterator[list[Any]]:
        text, limit, count = self.text, self.options.max_record_bytes, 0

        def next_is_too_long() -> DataError:
            return too_long(text.source, count + 1, limit, "set `options.line_separator: none`")

        lines: list[str] = []
        for block in whole_lines(_with_lf(text), limit, next_is_too_long, at_cr=False):
            lines = (block.replace("\r\n", "\n") if "\r" in block else block).split("\n")[:-1]
            fitting = len(lines)
            if len(block) > limit:
                fitting = next((index for index, line in enumerate(lines) if len(line) > limit), fitting)
            yield (
                self._encoded(lines[:fitting], count) if self.slices_bytes and not block.isascii() else lines[:fitting]
            )
            count += fitting
            if fitting < len(lines):
                raise next_is_too_long()
        if count == 1 and len(lines[0]) > self.length and not len(lines[0]) % self.length:
            hint = "if its records have no line breaks, set `options.line_separator: none`"
            self.warn("line 1", "the file is one long line, of which only the first record is read", hint)

    def _encoded(self, lines: list[str], before: int) -> list[Any]:
        codec = self.text.codec
        if not self.doubts_offsets:
            doubtful = (
                n for n, line in enumerate(lines, before + 1) if len(line) == self.length and not line.isascii()
            )
            if number := next(doubtful, None):
                self.doubts_offsets = True
                self.warn(f"line {number}", "the line fits the layout in characters, but not in bytes", OFFSETS_HINT)
        return [line if line.isascii() else EncodedRecord(line.encode(codec, "replace"), codec) for line in lines]

    def _blocks(self) -> Iterator[list[Any]]:
        text, length, held, count = self.text, self.length, "", 0
        for chunk in text.chunks():
            # Latin-1 gives each byte a character of its own.
            held += chunk.encode(text.codec, "replace").decode("latin-1") if self.slices_bytes else chunk
            end = len(held) - len(held) % length
            records, held = [held[start : start + length] for start in range(0, end, length)], held[end:]
            broken = next((at for at, record in enumerate(records) if "\n" in record.rstrip(_BLANKS)), None)
            yield [self._from_bytes(record) for record in records[:broken]] if self.slices_bytes else records[:broken]
            if broken is not None:
                hint = "check the layout, and whether `options.line_separator` should be `none`"
                raise text.source.error(f"line {count + broken + 1}", "the record holds a line break", hint)
            count += len(records)
        if held.strip(_BLANKS):
            message = f"the last record is {len(held)} long, but the layout is {length}"
            raise text.source.error(f"line {count + 1}", message, "the file is truncated, or the layout is wrong")

    def _from_bytes(self, record: str) -> str | EncodedRecord:
        return record if record.isascii() else EncodedRecord(record.encode("latin-1"), self.text.codec)


def _with_lf(text: TextFile) -> Iterator[str]:
    """Old Macs end lines with CR, and mainframes with NEL. In a file that has LF, those are data."""
    end = next((end for end in "\n\r\x85" if end in text.head), "\n")
    return (chunk.replace(end, "\n") for chunk in text.chunks())


def _varies_in_width(codec: str) -> bool:
    """Whether bytes and characters count differently. In UTF-16 and UTF-32, a layout can only mean characters."""
    if codec.startswith(("utf-16", "utf-32")):
        return False
    return codec == "utf-8" or len(bytes(range(256)).decode(codec, "replace")) != 256
