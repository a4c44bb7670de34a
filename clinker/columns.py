"""The columns of a batch.

A column is a sequence of values. Besides plain lists there are lazy columns, which hold their values in the form that
they arrived in, and work them out only if something iterates them. Writers look at that form, and so can format a
shared value once, or copy checked text without parsing it. No column is ever changed.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat
from operator import is_, itemgetter
from typing import Any, NamedTuple, cast

Column = Sequence[Any]


class Delimiters(NamedTuple):
    separator: str
    terminator: str
    # A line is split no further than this, so later cells must not be asked for.
    most_splits: int = -1


# Characters that data hardly ever holds.
_UNUSED = Delimiters("\x00", "\x01")
_ALL_BYTES = bytes(range(256))


def gather(values: Column, picks: Sequence[int]) -> Column:
    """The values at some indexes."""
    values = values.values if isinstance(values, Lazy) else values
    if len(values) == 1:
        return [values[0]] * len(picks)
    if type(picks) is range:
        return values[picks.start : picks.stop]
    if type(picks) is Runs:
        return list(chain.from_iterable(map(repeat, values, picks.sizes)))
    return itemgetter(*picks)(values) if len(picks) > 1 else [values[pick] for pick in picks]


def deal(values: Iterable[Any], keys: Iterable[Hashable], groups: defaultdict[Any, list[Any]]) -> None:
    """Append each value to the group of its key, with no Python step for each."""
    deque(map(list.append, map(groups.__getitem__, keys), values), maxlen=0)


def lines_after(terminator: str, text: str) -> list[str]:
    """The lines of a text that has a terminator before each."""
    lines = text.split(terminator)
    del lines[0]  # A slice would touch every line twice more.
    return lines


def columns_of(rows: Iterable[Sequence[Any]]) -> list[Column]:
    return list(zip(*rows, strict=True))


def all_but(indexes: list[int], size: int) -> Sequence[int]:
    """The other indexes of a column."""
    return sorted(set(range(size)).difference(indexes)) if indexes else range(size)


class Lazy(Sequence[Any]):
    """A column that calls `compute` when its values are first needed."""

    def __init__(self, size: int, compute: Callable[[], Iterable[Any]]) -> None:
        self.size, self._compute = size, compute

    def compute(self) -> Column:
        return list(self._compute())

    @cached_property
    def values(self) -> Column:
        return self.compute()

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    def __getitem__(self, index: Any) -> Any:
        return self.values[index]


class Runs(Lazy):
    """Picks that take each value in turn, a number of times."""

    def __init__(self, sizes: list[int]) -> None:
        self.sizes, self.size = sizes, sum(sizes)

    def compute(self) -> Column:
        return gather(range(len(self.sizes)), self)


class Shared(Lazy):
    """Row `i` has the value `source[picks[i]]`, as in a dictionary-encoded array.

    It holds a `$doc` field once for each envelope, a parent's cell once for all its children, and what a filter kept.
    Neighbouring columns with the very same `picks` are formatted together.
    """

    def __init__(self, source: Column, picks: Sequence[int]) -> None:
        self.source, self.picks, self.size = source, picks, len(picks)

    def compute(self) -> Column:
        return gather(self.source, self.picks)


def constant(value: Any, size: int) -> Shared:
    return Shared([value], Runs([size]))


def is_constant(column: Column) -> bool:
    """Whether all of a column's values are plainly the same. It may say no although they are."""
    if isinstance(column, Lazy):
        return type(column) is Shared and len(column.source) == 1
    return bool(column) and column[0] is column[-1] and all(map(is_, column, repeat(column[0])))


class TextRows(Lazy):
    """Rows of texts, such as segments. "" is null, and so is every cell past the end of a short row."""

    # Whether all rows are known to have the same number of cells.
    is_even = False

    def __init__(self, rows: Column) -> None:
        self._rows, self.size = rows, len(rows)
        # What writers have made of its cells, for other outputs to reuse.
        self.formatted: dict[Hashable, list[Any]] = {}

    def compute(self) -> Column:
        return self._rows.values if isinstance(self._rows, Lazy) else self._rows

    def have_width(self, width: int) -> None:
        """Say that every row has this many cells, which saves counting them."""
        self.width, self.separators, self.is_even = width, Shared([width - 1], Runs([self.size])), True

    @cached_property
    def separators(self) -> Column:
        """For each row, one less than its number of cells."""
        return [len(row) - 1 for row in self.values]

    @cached_property
    def width(self) -> int:
        return int(max(set(self.separators))) + 1

    def joined(self, start: int, stop: int) -> tuple[str, Delimiters] | None:
        """Some neighbouring cells of all the rows as one delimited text. None if a cell holds its separator."""
        separator, terminator, _ = _UNUSED
        text = terminator.join(["", *map(separator.join, map(itemgetter(slice(start, stop)), self.values))])
        joins = [max(0, min(width, stop) - start - 1) for width in range(1, self.width + 1)]
        return (text, _UNUSED) if text.count(separator) == sum(gather(joins, self.separators)) else None

    def cells(self, slot: int, null: str | None) -> list[Any]:
        rows = self.values
        try:
            if null == "":
                return list(map(itemgetter(slot), rows))
            return [row[slot] or null for row in rows]
        except IndexError:
            if slot >= self.width:
                return [null] * self.size
            return [row[slot] or null if len(row) > slot else null for row in rows]


class FlatRows(TextRows):
    """Rows of one width, with their cells end to end in one list. No row costs a list, and a column is a slice."""

    def __init__(self, all_cells: list[str], width: int) -> None:
        self.all_cells, self.size, self.formatted = all_cells, len(all_cells) // width, {}
        self.have_width(width)

    def compute(self) -> Column:
        return list(zip(*[iter(self.all_cells)] * self.width, strict=True))

    def cells(self, slot: int, null: str | None) -> list[Any]:
        return _with_nulls(self.all_cells[slot :: self.width], null) if slot < self.width else [null] * self.size


def _with_nulls(cells: list[str], null: str | None) -> list[Any]:
    return cells if null == "" or all(cells) else [cell or null for cell in cells]


class DelimitedRows(TextRows):
    """Rows that are still delimited text with no escapes: lines, or one text with a terminator before each."""

    _taken_from: "tuple[DelimitedRows, Sequence[int]] | None" = None

    def __init__(self, rows: Column | str, delimiters: Delimiters, size: int | None = None) -> None:
        self.delimiters, self.size, self.formatted = delimiters, len(rows) if size is None else size, {}
        self.is_one_text = isinstance(rows, str)
        vars(self)["text" if self.is_one_text else "lines"] = rows

    @property
    def is_split(self) -> bool:
        return "values" in vars(self)

    @cached_property
    def lines(self) -> Column:
        return lines_after(self.delimiters.terminator, self.text)

    @cached_property
    def text(self) -> str:
        return self.delimiters.terminator.join(["", *self.lines])

    def compute(self) -> Column:
        separator, _, most = self.delimiters
        return [line.split(separator, most) for line in self.lines]

    def __iter__(self) -> Iterator[Any]:
        """Rows that are looked at only once are not kept, which lets Python reuse their memory."""
        if self.is_split:
            return iter(self.values)
        separator, _, most = self.delimiters
        return map(str.split, self.lines, repeat(separator), *[repeat(most)] * (most >= 0))

    @cached_property
    def _all_cells(self) -> list[str]:
        separator, terminator, _ = self.delimiters
        return self.text[1:].replace(terminator, separator).split(separator)

    def taken(self, indexes: Sequence[int]) -> "DelimitedRows":
        """Some rows. Their cells come from these if those are split already, and their lines only if asked for."""
        rows = self.alike(Lazy(len(indexes), lambda: gather(self.lines, indexes)))
        if "_all_cells" in vars(self) or self._taken_from:
            rows._taken_from = self, indexes
        return rows

    def cells(self, slot: int, null: str | None) -> list[Any]:
        if self._taken_from:
            return list(gather(self._taken_from[0].cells(slot, null), self._taken_from[1]))
        # One split of the whole text makes no list for each row. It is wrong only if a cell holds the terminator.
        if self.is_even and (slot or self.is_one_text) and len(self._all_cells) == self.size * self.width:
            return _with_nulls(self._all_cells[slot :: self.width], null)
        if slot or self.is_split:
            return super().cells(slot, null)
        separator = self.delimiters.separator  # A loop's key is often all that is wanted of its many cells.
        return [line.partition(separator)[0] or null for line in self.lines]

    def __getitem__(self, index: Any) -> Any:
        if type(index) is slice:
            return self.alike(self.lines[index])
        return self.values[index]

    def alike(self, rows: Column | str, size: int | None = None) -> "DelimitedRows":
        """Other rows of the same form."""
        other = DelimitedRows(rows, self.delimiters, size)
        if self.is_even:
            other.have_width(self.width)
        return other

    @cached_property
    def separators(self) -> Column:
        separator, terminator, _ = self.delimiters
        if not (separator + terminator).isascii():
            return list(map(str.count, self.lines, repeat(separator)))
        # Deleting all other bytes at once is twice as fast as counting in each line.
        others = _ALL_BYTES.translate(None, (separator + terminator).encode())
        return list(
            map(len, self.text[1:].encode(errors="surrogatepass").translate(None, others).split(terminator.encode()))
        )

    def joined(self, start: int, stop: int) -> tuple[str, Delimiters] | None:
        return (self.text, self.delimiters) if not start and stop >= self.width else super().joined(start, stop)


class Text(Lazy):
    """Values held as the text that a CSV cell would show, with "" for null. It is checked, so `parse` cannot fail.

    The texts are `source` itself or, given a `slot`, that cell of each of its rows. Strings have no `parse`.
    """

    def __init__(self, source: Column, slot: int | None = None, parse: Callable[[str], Any] | None = None) -> None:
        self.source, self.slot, self.parse, self.size = source, slot, parse, len(source)

    def texts(self, null: str | None = "") -> Column:
        if isinstance(self.source, TextRows) and self.slot is not None:
            return self.source.cells(self.slot, null)
        return self.source if null == "" else [text or null for text in self.source]

    def compute(self) -> Column:
        if (parse := self.parse) is None:
            return self.texts(None)
        texts = self.texts()
        return list(map(parse, texts)) if all(texts) else [parse(text) if text else None for text in texts]


class Verbatim(Text):
    """Strings among which "" is the empty string, as in a CSV file, and not null."""

    def compute(self) -> Column:
        return self.texts()


def whole_rows(columns: list[Column]) -> dict[int, DelimitedRows]:
    """By their `id`: the rows of which these columns show most cells, and which are best kept as one text."""
    shown = [column.source for column in columns if isinstance(column, Text) and column.slot is not None]
    counts = Counter(map(id, shown))
    return {
        key: rows
        for key, rows in dict(zip(map(id, shown), shown, strict=True)).items()
        if type(rows) is DelimitedRows
        and rows.is_even
        and 2 * counts[key] > rows.width
        and rows.text.count(rows.delimiters.terminator) == rows.size
    }


class Taker:
    """Takes the same rows from any number of columns. What the columns shared before, they still share."""

    def __init__(self, indexes: Sequence[int]) -> None:
        self.indexes = indexes
        # By the `id` of a column, which is kept too so that the `id` stays its own.
        self._taken: dict[int, tuple[Column, Column]] = {}

    def take(self, column: Column) -> Column:
        if id(column) not in self._taken:
            self._taken[id(column)] = column, self._take(column)
        return self._taken[id(column)][1]

    def _take(self, column: Column) -> Column:
        match column:
            case Shared() if len(column.source) == 1:
                return constant(column.source[0], len(self.indexes))
            case Shared():
                return Shared(column.source, self.take(column.picks))
            case Text():
                return type(column)(self.take(column.source), column.slot, column.parse)
            case DelimitedRows() if column.is_even:
                return column.taken(self.indexes)
            case DelimitedRows():
                return column.alike(self.take(column.lines))
            case TextRows():
                return TextRows(Shared(column.values, self.indexes))
        return Shared(column, self.indexes)


def concatenate(parts: list[Any]) -> Column:
    """One column from several, which stays delimited if they all are, and alike."""
    first = parts[0]
    if len(parts) == 1:
        column: Column = first
        return column
    if all(type(part) is DelimitedRows and part.delimiters == first.delimiters for part in parts):
        rows = (
            "".join(part.text for part in parts) if first.is_one_text else concatenate([part.lines for part in parts])
        )
        if all(part.is_even and part.width == first.width for part in parts):
            return cast(Column, first.alike(rows, sum(map(len, parts))))
        return DelimitedRows(rows, first.delimiters, sum(map(len, parts)))
    values: list[Any] = []
    if all(type(part) is FlatRows and part.width == first.width for part in parts):
        for part in parts:
            values += part.all_cells
        return FlatRows(values, first.width)
    for part in parts:
        values += part.values if type(part) is DelimitedRows else part
    return values
