"""The entries that the generated code has added (see `layout.py`), and the columns of a batch that they give."""

from itertools import accumulate, chain, compress, pairwise
from typing import Any, cast

from clinker.columns import Column, DelimitedRows, Delimiters, Lazy, Runs, Shared, Text, TextRows, gather
from clinker.formats.edi.loops.conversions import FROM_TEXT
from clinker.formats.edi.loops.layout import PARENTS, EntryLayout, Owner, Owners
from clinker.formats.edi.loops.runtime import CELL_SEPARATOR, STAND_IN, position_at, restored
from clinker.formats.reading import POSITIONS, ColumnMaker, Receiver

# The topic under which the columns that have had a value are tallied.
SEEN = "columns with a value"
# The terminator is any character that data hardly ever holds.
_DELIMITERS = Delimiters(CELL_SEPARATOR, "\x01")


class EntryStore(ColumnMaker):
    """The lists that the generated code adds to. They keep their identity, since that code holds them."""

    def __init__(self, layout: EntryLayout, receiver: Receiver) -> None:
        self.layout, self.receiver = layout, receiver
        # Few rows stay in the processor's cache, but each table has many columns to make for every batch.
        self.batch_rows = min(1000 + 500 * len(layout.fields), 6000)
        self.entries: list[list[Any]] = [[] for _ in layout.owners]
        self.rows: list[list[int]] = [[] for _ in layout.fields]
        self._by_owner = dict(zip(layout.owners, self.entries, strict=True))
        # Whether each of `layout.columns` has had a value.
        self.seen = [False] * len(layout.columns)
        # Entries by column, for the batch in hand. All its tables get the very same, to be formatted once.
        self._columns: dict[tuple[Owner, ...], list[Column]] = {}

    def _columns_of(self, *owners: Owner) -> list[Column]:
        """The entries of owners with like cells, end to end: those cells, their parents' numbers, and their marks."""
        if owners not in self._columns:
            size = self.layout.entry_sizes[owners[0]]
            texts = self.layout.owners[owners[0]][: 3 - size or None]
            entries: list[Any] = []
            for owner in owners:
                entries += 0, 0, CELL_SEPARATOR * (len(texts) - 1), *[None] * (size - 3)
                entries += self._by_owner[owner]
            parents, marks, lines, *lists = (entries[at::size] for at in range(size))
            rows: TextRows = (delimited := DelimitedRows(lines, _DELIMITERS))
            if STAND_IN in delimited.text:
                rows = TextRows([list(map(restored, row)) for row in delimited])
            rows.have_width(max(len(texts), 1))
            cells = [Text(rows, slot, FROM_TEXT.get(cell.kind)) for slot, cell in enumerate(texts)]
            self._columns[owners] = [*cells, *lists, parents, marks]
        return self._columns[owners]

    def columns(self, table: str, rows: Column, positions: Column) -> dict[str, Column]:
        if table not in self.layout.routes:
            return super().columns(table, rows, positions)
        routes, columns = self.layout.routes[table], dict[str, Column]()
        step = len(routes)
        used = tuple(sorted(set(map(step.__rmod__, rows)))) if step > 1 else (0,)
        if len(used) == 1:
            # Unless some were rejected, the rows are a stretch of the entries.
            stretch = range(rows[0] // step, rows[-1] // step + 1)
            own = stretch if len(stretch) == len(rows) else [row // step for row in rows]
            by_route = [self._numbers(routes[used[0]].owner, own)]
        else:
            by_route = [self._numbers(routes[at].owner, range(self._count(routes[at].owner))) for at in used]
        for owners, fields in self.layout.slots(table, used).items():
            if not any(owners):
                columns |= dict.fromkeys(fields, Shared([None], Runs([len(rows)])))
                continue
            if len(used) == 1:
                picks = by_route[0][cast(Owner, owners[0])]
            else:
                picks = gather(self._picks_by_row(owners, dict(zip(used, by_route, strict=True)), step), rows)
            sources = self._sources(owners, list(fields.values()))
            columns |= {name: Shared(source, picks) for name, source in zip(fields, sources, strict=True)}
        marks = columns[POSITIONS]
        return columns | {POSITIONS: Lazy(len(rows), lambda: map(position_at, marks))}

    def record(self, table: str, row: int) -> dict[str, Any]:
        """One row's fields, for its dead letter. All but lists are still text."""
        layout, cells = self.layout, dict[Owner | None, list[Any]]()
        number, route = divmod(row, len(layout.routes[table]))
        for owner in layout.ancestry(layout.routes[table][route].owner):
            size = layout.entry_sizes[owner]
            number, _, line, *lists = self._by_owner[owner][(number - 1) * size : number * size]
            cells[owner] = [
                *map(restored, line.split(CELL_SEPARATOR)[: len(layout.owners[owner]) - len(lists)]),
                *lists,
            ]
        slots = layout.slots(table, (route,)).items()
        found = {name: (owner, slot) for (owner,), fields in slots for name, (slot,) in fields.items() if owner}
        return {name: cells[found[name][0]][found[name][1]] if name in found else None for name in layout.fields[table]}

    def _count(self, owner: Owner) -> int:
        """With the entry of nulls."""
        return len(self._by_owner[owner]) // self.layout.entry_sizes[owner] + 1

    def _numbers(self, route: Owner, own: Column) -> dict[Owner, Column]:
        """From the numbers of some entries, those of their parents' entries, and so on."""
        numbers = {route: own}
        for child, parent in pairwise(self.layout.ancestry(route)):
            numbers[parent] = Shared(self._columns_of(child)[PARENTS], numbers[child])
        return numbers

    def _sources(self, owners: Owners, fields: list[tuple[int, ...]]) -> list[Column]:
        """For each field, given by its slot on each route: its cells in all the entries of each owner in turn."""
        routes = {owner: index for index, owner in enumerate(owners) if owner}
        if len(routes) == 1 or len(set(map(self.layout.shapes.__getitem__, routes))) == 1:
            columns, index = self._columns_of(*routes), next(iter(routes.values()))
            return [columns[slots[index]] for slots in fields]
        return [_end_to_end([self._columns_of(owner)[slots[at]] for owner, at in routes.items()]) for slots in fields]

    def _picks_by_row(self, owners: Owners, by_route: dict[int, dict[Owner, Column]], step: int) -> list[int]:
        """For every row that a table with several routes could have: where its cell is in `_sources`."""
        distinct = list(filter(None, dict.fromkeys(owners)))
        offsets = dict(zip(distinct, accumulate(map(self._count, distinct), initial=0), strict=False))
        picks = [0] * (step * max(len(next(iter(numbers.values()))) for numbers in by_route.values()))
        for owner, (index, numbers) in zip(owners, by_route.items(), strict=True):
            own = list(map(offsets[owner].__add__, numbers[owner])) if owner else []
            picks[index : len(own) * step : step] = own
        return picks

    def end_batch(self) -> None:
        """Keep only each list's last entry, whose loop may still be open."""
        self._columns = {}
        if watched := self.layout.watched:
            seen = compress(self.layout.columns, self.seen)
            self.receiver.tally(SEEN, [watched[column] for column in seen if column in watched])
        for owner, entries in self._by_owner.items():
            if entries:
                del entries[: -self.layout.entry_sizes[owner]]
                entries[0] = min(entries[0], 1)


def _end_to_end(parts: list[Column]) -> Column:
    if isinstance(first := parts[0], Text):
        return Text([text for part in parts for text in cast(Text, part).texts()], None, first.parse)
    return list(chain(*parts))
