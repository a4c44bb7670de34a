"""The pre-scan of a JSON stream, which builds the document with everything left out but the section fields read."""

from collections.abc import Mapping, Sequence
from typing import Any

from clinker.formats.json.events import ARRAY, OBJECT, RUN, Event, Events
from clinker.formats.json.pointers import INDEX, Pointer, SomeItems, part
from clinker.formats.nested.limits import index_too_large, weight


class _Wanted(dict[str, "_Wanted"]):
    """The keys that matter in a value."""

    # If set, the value is a field of this section, and all of it is kept.
    section: str | None = None


class PreScan:
    def __init__(self, events: Events, pointers: Mapping[str, Pointer], fields: Mapping[str, Sequence[str]]) -> None:
        self.events, self.room, self.wanted = events, int(events.options.max_index_bytes), _Wanted()
        for name, pointer in pointers.items():
            node = self.wanted
            for step in pointer:
                node = node.setdefault(step, _Wanted())
            for field in fields[name]:
                node.setdefault(field, _Wanted()).section = name

    def document(self) -> Any:
        """The parts of the file's first value that are wanted."""
        return self._keep(next(self.events.stream), self.wanted)

    def _keep(self, event: Event, wanted: _Wanted) -> Any:
        if section := wanted.section:
            return self.events.value(event, lambda size: self._charge(size, section))
        if event[0] == OBJECT:
            entries = {}
            for key, first in self.events.members():
                if key in wanted:
                    entries[key] = self._keep(first, wanted[key])
                else:
                    self.events.skip(first)
            return entries
        return self._keep_items(wanted) if event[0] == ARRAY else event[1]

    def _keep_items(self, wanted: _Wanted) -> SomeItems:
        items, index = SomeItems(), 0
        for event in self.events.items():
            if event[0] == RUN:
                for key in filter(INDEX.fullmatch, wanted):
                    if index <= int(key) < index + len(event[1]):
                        items[key] = self._pick(event[1][int(key) - index], wanted[key])
            elif (key := str(index)) in wanted:
                items[key] = self._keep(event, wanted[key])
            else:
                self.events.skip(event)
            index += len(event[1]) if event[0] == RUN else 1
        return items

    def _pick(self, value: Any, wanted: _Wanted) -> Any:
        """Charge for the wanted parts of a value that is already built."""
        if wanted.section:
            self._charge(weight(value), wanted.section)
        elif value is not None:
            for key, inner in wanted.items():
                self._pick(part(value, key), inner)
        return value

    def _charge(self, size: int, section: str) -> None:
        self.room -= size
        if self.room < 0:
            raise index_too_large(self.events.source, self.events.where(), self.events.options, section)
