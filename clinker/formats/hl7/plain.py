"""Reading a run of small, tidy messages that all open and end alike, which is what most files are.

The cost for each message is what counts there, so a window is cut at every gap and MSH, and checked as a whole.
Whatever is unusual ends the run, and is left to `Scan`, which alone raises errors.
"""

from collections.abc import Iterable
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from clinker.documents import DOCUMENT, Level, Place
from clinker.formats.edi.dialect import Positions
from clinker.formats.edi.envelopes import EnvelopeError
from clinker.formats.hl7.dialect import Hl7Dialect
from clinker.formats.hl7.lines import BOM, GAP, USUAL_OPENING
from clinker.formats.hl7.notation import CHARACTER_SET, CONTROL_ID, MESSAGE_TYPE

if TYPE_CHECKING:
    from clinker.formats.hl7.scan import Scan

_GROWTH = 4
_CHARACTER_SET = slice(CHARACTER_SET, CHARACTER_SET + 1)
_USUAL_OPENING = USUAL_OPENING.encode()


class PlainRun:
    """The messages that follow one which `Scan` has read, for as long as they have its dialect and MSH-18."""

    def __init__(self, scan: "Scan", model: Level, dialect: Hl7Dialect) -> None:
        assert model.header and model.place.end
        self.scan, self.dialect, self.character_set = scan, dialect, model.header[_CHARACTER_SET]
        self.offset, self.size = model.place.end, model.place.end - model.place.offset
        self.opening = f"MSH{dialect.separator}{dialect.characters}{dialect.separator}"
        # A message that ends with a sound gap has its last segment whole, and any frame of it closed.
        self.gap = scan.lines.sound_gap_before(self.offset)

    def read(self) -> int:
        """Returns where the run ends. That may be at once, so its windows start small."""
        opening, start = self.opening.encode(self.dialect.encoding), None
        while self.gap and self.offset != start:
            start, self.size = self.offset, min(_GROWTH * self.size, self.scan.lines.window_bytes)
            window = self.scan.stream.peek(start, self.size)
            if window.startswith(opening):
                messages = window[len(opening) :].split(self.gap + opening)[:-1]
                self._push(self._while_plain(messages), len(self.gap + opening))
        return self.offset

    def _while_plain(self, messages: list[bytes]) -> Iterable[bytes]:
        plain: Iterable[bytes] = messages
        watch, together = partial(self.scan.utf8_watch, self.dialect), b"".join(messages)
        if _may_hide_a_header(together):
            plain = takewhile(lambda message: not _may_hide_a_header(message), plain)
        if watch().may_be_utf8 and not together.isascii():
            plain = takewhile(lambda message: message.isascii() or not watch().see(message).is_mislabelled, plain)
        return plain

    def _push(self, messages: Iterable[bytes], framing: int) -> None:
        """Each is what stands between its opening and its gap, which together take `framing` bytes."""
        scan, dialect, source, character_set = self.scan, self.dialect, self.scan.source, self.character_set
        encoding, separator, escape, wire = dialect.encoding, dialect.separator, dialect.notation.escape, dialect.wire
        is_wanted, wanted, most, opening = dialect.is_wanted, dialect.wanted, dialect.most_splits, "\r" + self.opening
        splits_plainly, wants_header = dialect.splits_plainly, dialect.wants("MSH")
        open_level, push, close_level = scan.receiver.open, scan.push, scan.receiver.close
        ordinal, records, around, read_sections = scan.ordinal, scan.records, scan.around, scan.section_readers["MSH"]
        offset, stop, origin, name, number = self.offset, scan.stop, source.source, source.name, source.number
        for message in messages:
            if stop is not None and offset >= stop:
                break
            try:
                text = message.rstrip(GAP).decode(encoding)
                if "\n" in text:
                    text = text.replace("\r\n", "\r").replace("\n", "\r")
                segments = (run := opening + text).split("\r")
                rows: Any = [segment.split(separator, most) for segment in segments[2:] if is_wanted[segment[:4]]]
                header = values = segments[1].split(separator)
                if len(header) <= CONTROL_ID or header[_CHARACTER_SET] != character_set:
                    break
                if not splits_plainly or escape in text:
                    rows, values = dialect.rows(run) if push else [], dialect.notation.decode_segment(header)
                elif wants_header:
                    rows.insert(0, header)
            except KeyError as unknown:
                dialect.learn(unknown.args[0])
                break
            except (UnicodeDecodeError, EnvelopeError):
                break
            count, end = len(segments) - 1, offset + len(message) + framing
            place = Place(origin, name, number, offset, ordinal, records, source.start, count, end)
            constants = values[CONTROL_ID] or None, values[MESSAGE_TYPE] or None
            sections = read_sections(values, "") if read_sections else {}
            open_level(level := Level(DOCUMENT, place, sections, around, constants, header, wire))
            if push and rows:
                positions: Any = Positions(wanted, "\r", run, 0) if wanted else range(1, count + 1)
                push(level, rows, positions)
            close_level(level)
            offset, ordinal, records = end, ordinal + 1, records + count
        self.offset, scan.ordinal, scan.records = offset, ordinal, records


def _may_hide_a_header(data: bytes) -> bool:
    """Looking for one byte is fifty times as fast as looking for several, so that comes first."""
    is_framed = b"\x0b" in data or b"\x1c" in data
    return is_framed or (BOM[:1] in data and BOM in data) or (b"\\" in data and _USUAL_OPENING in data)
