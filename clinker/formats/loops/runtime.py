"""What the generated code calls: everything that is too rare to be worth writing inline."""

from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from itertools import count, repeat
from typing import Any, Protocol

from clinker.diagnostics import RecordError, shown
from clinker.formats.loops.conversions import FROM_TEXT, TYPES
from clinker.formats.loops.model import Column
from clinker.formats.loops.syntax import Segment, Syntax
from clinker.values import cell_text, to_text

# The tag of a segment that follows every message, and closes its loops. No real tag holds a line break.
END = "end\n"
MOST_OPEN_LEVELS = 1000

# Where a segment is: its position, or else the positions of its batch and its index there. Where segments were
# skipped, working out positions costs as much as reading the batch, so it waits until an error or the pipeline asks.
Mark = int | tuple[Sequence[int], int]
Batch = Iterator[tuple[Mark, Segment]]
# Takes a message in batches. While it waits for one, it gives the path of the loop that is reading, or "".
Walk = Generator[str, Batch, None]
# From a message's header, a function of a `Host`, its mark, the header and the rest of its batch; None to skip it.
Choose = Callable[[Segment, Syntax], Callable[..., Walk] | None]


class StructureError(Exception):
    """A segment has no place in the map (E385)."""

    def __init__(self, mark: Mark, message: str, hint: str) -> None:
        self.mark, self.message, self.hint = mark, message, hint


class Values:
    """The general way to read a column."""

    def __init__(self, column: Column, convert: Callable[[str], Any]) -> None:
        self.column, self.convert = column, convert

    def add(self, held: Any, segment: Segment, syntax: Syntax) -> Any:
        """What the column holds after a segment that passed its tests. Raises `RecordError`."""
        column = self.column
        for text in syntax.values(segment, column.match, column.position):
            try:
                value = self.convert(text)
            except ValueError:
                if column.drops_bad:
                    continue
                hint = f"`{column.type}?` drops such values"
                raise self._error("E126", f"{shown(text)} is not {TYPES[column.type][1]}", hint, text) from None
            if column.is_list:
                held.append(value)
            elif held is None or column.pick == "last":
                held = value
            elif value != held and not column.pick:
                hint = "test a qualifier, or end the column with `first`, `last` or `list`"
                message = f"{shown(text)} differs from the earlier value {shown(to_text(held))}"
                raise self._error("E386", message, hint, text)
        return held

    def missing(self) -> RecordError:
        return self._error("E386", "the loop that starts here has no value for it", "", None)

    def _error(self, code: str, message: str, hint: str, value: str | None) -> RecordError:
        name, message = str(self.column.name), f"`{self.column.text}`: {message}"
        return RecordError(message, code=code, category="type_coercion_failure", field=name, value=value, hint=hint)


class TextValues(Values):
    """For a column that is held as text. Its values are still compared as what they are."""

    def add(self, held: Any, segment: Segment, syntax: Syntax) -> Any:
        restore = FROM_TEXT[TYPES[self.column.type][0]]
        value = super().add(held and restore(held), segment, syntax)
        return None if value is None else cell_text(value)


class Host(Protocol):
    """Where the generated code finds the message's delimiters and puts its rows. Columns go by their number."""

    syntax: Syntax
    rows: dict[str, list[tuple[Any, ...]]]
    # Whether each column has had a value.
    seen: list[bool]

    def gather(self, number: int, held: Any, fault: RecordError | None, segment: Segment, mark: Mark) -> Any:
        """The column's value after `Values.add`, and the first fault of its loop."""

    def missing(self, number: int, mark: Mark) -> RecordError: ...

    def give_up(self, table: str, fault: RecordError) -> None:
        """Take back the row just added to a table, and give it up."""

    def key(self, mark: Mark) -> str: ...


def marked(segments: Iterable[Segment], positions: Sequence[int]) -> Batch:
    if isinstance(positions, range):
        return enumerate(segments, positions.start)
    return zip(zip(repeat(positions), count()), segments, strict=False)


def position_at(mark: Mark) -> int:
    return mark if isinstance(mark, int) else mark[0][mark[1]]


def sort_rows(rows: list[tuple[Any, ...]], start: int) -> None:
    """Put the rows from `start` on in the order of their first segments."""
    rows[start:] = sorted(rows[start:], key=lambda row: position_at(row[-1]))


def parent_of(level: Segment) -> str:
    """HL02, or "" for the top loop."""
    return level[2] if len(level) > 2 and level[2] != "0" else ""


def close_levels(ids: list[str], level: Segment) -> None:
    """Forget the open levels that lie inside an HL's parent."""
    parent = parent_of(level)
    while ids and ids[-1] != parent:
        ids.pop()


def open_undeclared(ids: list[str], level: Segment, mark: Mark) -> None:
    if len(ids) >= MOST_OPEN_LEVELS:
        raise StructureError(mark, f"HL levels nest more than {MOST_OPEN_LEVELS:,} deep", "")
    ids += filter(None, level[1:2])


def look_ahead(segments: Batch, tags: Collection[str], path: str) -> Generator[str, Batch, tuple[Segment, Batch]]:
    """The next segment with one of these tags, and a batch that still has it and all before it."""
    taken = []
    while True:
        for item in segments:
            taken.append(item)
            if item[1][0] in tags:
                # Not a `chain`: one around another, for each loop of a batch, would grow slower and slower.
                return item[1], segments.again(taken) if isinstance(segments, _Replay) else _Replay(taken, segments)
        segments = yield path


class _Replay:
    """A batch with some segments put back."""

    def __init__(self, taken: list[tuple[Mark, Segment]], rest: Batch) -> None:
        self.waiting, self.rest = taken[::-1], rest

    def again(self, taken: list[tuple[Mark, Segment]]) -> "_Replay":
        self.waiting += reversed(taken)
        return self

    def __iter__(self) -> Batch:
        return self

    def __next__(self) -> tuple[Mark, Segment]:
        return self.waiting.pop() if self.waiting else next(self.rest)


def misplaced(segment: Segment, mark: Mark) -> StructureError:
    if segment[0] == "HL":
        return StructureError(mark, f"HL02 names the parent {shown(parent_of(segment))}, which is not open", "")
    hint = "if the loop around it may be absent, mark that with `?`"
    return StructureError(mark, f"{segment[0]} has no place here: no open loop has a child that starts with it", hint)


def misplaced_level(segment: Segment, mark: Mark, parent: str) -> StructureError:
    hint = "declare it there too, or mark the levels between with `?`"
    code = shown("".join(segment[3:4]))
    return StructureError(mark, f"the HL level {code} is declared, but not inside `{parent}`", hint)


def out_of_order(segment: Segment, mark: Mark, parent: str) -> StructureError:
    hint = "declare loops in the order in which they are sent"
    return StructureError(mark, f"{segment[0]} comes after a loop that is declared later in `{parent}`", hint)
