"""The records of a JSON stream: the items of one array, or objects that follow one another."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from clinker.diagnostics import DataError
from clinker.formats.json.events import ARRAY, OBJECT, RUN, Event, Events
from clinker.formats.json.templates import RecordDecoder
from clinker.formats.nested.columns import Batch
from clinker.formats.nested.limits import record_too_large


class StreamedRecords:
    """Its methods give batches of values. They read the file to its end, so that damage anywhere is an error."""

    def __init__(self, events: Events, decoder: RecordDecoder) -> None:
        self.events, self.decoder = events, decoder
        self.room = 0

    def in_sequence(self) -> Iterator[Batch]:
        return self._batches(self.events.stream)

    def in_array(self, path: Sequence[str]) -> Iterator[Batch]:
        yield from self._follow(next(self.events.stream), path, 0)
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
                    batch = []
                    continue
                self.room = events.options.max_record_bytes
                batch.append(events.value(event, self._charge))
                if events.blocks_read != block:
                    yield batch
                    batch, block = [], events.blocks_read
        except DataError:
            yield batch  # One of these may fail too, and it comes first.
            raise
        yield batch

    def _charge(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise record_too_large(self.events.source, self.events.where(), self.events.options)

    def _error(self, message: str, hint: str = "") -> DataError:
        return self.events.source.error(self.events.where(), message, hint)
