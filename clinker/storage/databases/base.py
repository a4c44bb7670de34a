"""The contract for databases. Names enter SQL only through `quoted`, and values as parameters or in bulk."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from clinker.diagnostics import ClinkerError
from clinker.storage.locks import Patience
from clinker.values import Type

Row = tuple[Any, ...]
# From some keys, the rows that start with one of them.
Lookup = Callable[[list[str]], Iterable[Row]]


class Address(Struct, frozen=True):
    """Where a database is, as the pipeline gives it: a path or a URL, or the environment variable that has the URL."""

    kind: str
    where: str = ""
    variable: str = ""

    def __repr__(self) -> str:
        return f"Address({self.kind!r})"  # The URL may hold a password.

    def resolved(self, base: Path) -> "Address":
        """Equal for two names of one file."""
        return Address(self.kind, os.path.realpath(base / self.where)) if self.kind == "duckdb" else self


class TableName(Struct, frozen=True):
    # "" for the connection's default.
    schema: str
    name: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name


class TableColumn(Struct):
    name: str
    # One kind, which for a list is that of its items.
    kind: Type
    is_list: bool = False
    # A decimal's precision and scale. None if it may have any.
    digits: tuple[int, int] | None = None
    description: str = ""


class Existing(Struct):
    """A table as the database has it. Each column has its type and its comment."""

    comment: str
    columns: dict[str, tuple[str, str]]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class SqlConnection(ABC):
    """All that a ledger needs. Each method raises only `ClinkerError`s."""

    # Whether an index makes it cheap to look up a few rows.
    uses_indexes: ClassVar[bool] = True
    # How messages name it. It holds no password.
    label: str
    # How many `begin` calls still await their `commit`.
    _depth = 0

    @abstractmethod
    def query(self, sql: str, *parameters: object) -> list[Row]:
        """Run a statement, whose parameters are `$1`, `$2` and so on."""

    @abstractmethod
    def insert(self, table: str, rows: Iterable[Row]) -> None:
        """Add rows of texts and whole numbers, in bulk. `table` is SQL."""

    @abstractmethod
    def lookup(self, select: str, key: str, *parameters: object) -> Lookup:
        """`select` gives a hexadecimal `key` of one length and a number, and ends in a `WHERE` clause."""

    @abstractmethod
    def has(self, table: TableName) -> bool: ...

    @abstractmethod
    def close(self) -> None: ...

    def locked(self, name: str) -> AbstractContextManager[None]:
        """Keep out every other run that gives the same name. Raises `BusyError`."""
        raise NotImplementedError

    def sql_name(self, table: TableName) -> str:
        return ".".join(map(quoted, filter(None, (table.schema, table.name))))

    def create_schema(self, schema: str) -> None:  # noqa: B027
        """Unless it is there, or is the default."""

    def may_create(self, table: TableName) -> bool:
        """Whether a table is missing. If so, it has a schema, and no other run creates it during this transaction."""
        if self.has(table):
            return False
        self.create_schema(table.schema)
        self.lock_name(self.sql_name(table))
        return not self.has(table)

    def lock_name(self, name: str) -> None:  # noqa: B027
        """Wait for any other transaction that has locked this name, and keep it until ours ends."""

    def lock_table(self, table: str) -> None:  # noqa: B027
        """Keep other writers out of a table until the transaction ends."""

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Outside a transaction, every query must stand in this block."""
        yield

    def begin(self) -> None:
        """Transactions nest: only the outermost `commit` takes effect. So a ledger can commit with a run's rows."""
        if not self._depth:
            self._start()
        self._depth += 1

    def commit(self) -> None:
        if self._depth == 1:
            self._end("COMMIT")
        self._depth -= 1

    def rollback(self) -> None:
        """Undo the outermost transaction, if there is one. It never fails: a lost connection has the same effect."""
        depth, self._depth = self._depth, 0
        try:
            if depth:
                self._end("ROLLBACK")
        except ClinkerError:
            self.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            self.begin()
            yield
            self.commit()
        except BaseException:
            self.rollback()
            raise

    def _start(self) -> None:
        self.query("BEGIN")

    def _end(self, statement: str) -> None:
        self.query(statement)


class Database(SqlConnection):
    """One that takes a pipeline's tables."""

    # The SQL type of each kind of value, as the catalog writes it.
    type_names: ClassVar[dict[Type, str]]
    # Gives the form of a name by which the database compares it.
    folded: Callable[[str], str] = str

    def __init__(self, address: Address, base: Path, patience: Patience) -> None:
        self.address, self.base, self.patience = address, base, patience
        # What an embedded database may use: bytes of memory, and a folder for what does not fit.
        self.memory: int | None = None
        self.scratch: str | None = None

    @abstractmethod
    def describe(self, table: TableName) -> Existing | None: ...

    @abstractmethod
    def copy(self, table: str, columns: Sequence[str], file: Path, *, numbered: str = "") -> None:
        """Load a file that the format's writer made. The column `numbered` gets each row's place in it."""

    def has(self, table: TableName) -> bool:
        return self.describe(table) is not None

    def type_of(self, column: TableColumn) -> str:
        digits = "({},{})".format(*column.digits) if column.digits and column.kind == Type.DECIMAL else ""
        return self.type_names[column.kind] + digits + "[]" * column.is_list

    def literal(self, text: str) -> str:
        """For statements that take no parameters."""
        return "'" + text.replace("\0", "").replace("'", "''") + "'"
