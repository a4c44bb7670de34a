"""The ledger: which files and messages a pipeline has committed, and what it wrote. `docs/nightly.md` has the format.

It is a few tables, in the pipeline's database or else in an SQLite file. Several pipelines can share them.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, get_type_hints

from clinker.diagnostics import ConfigError
from clinker.storage.databases.base import Lookup, SqlConnection, TableName

VERSION = 1

# The statuses of a file. A part of a `PARTIAL` one was rejected, so it is read again if it changes.
READ, PARTIAL, FORGOTTEN = "read", "partial", "forgotten"
# Those of an output's file: about to be published, published, and to be removed.
PENDING, COMMITTED, OBSOLETE = "pending", "committed", "obsolete"
# Those of a table: whether all its rows are this pipeline's.
OWNED, SHARED = "owned", "shared"


class RunEntry(NamedTuple):
    """One commit. A run with checkpoints has several."""

    run: int
    execution_id: str
    finished: str
    files: int
    duplicates: int
    records_written: int
    dead_letters: int


class FileEntry(NamedTuple):
    id: int
    # The source's name, or "" for all the sources that choose their files by content.
    source: str
    path: str
    # Its size and times when it had this hash. "" if those cannot be trusted.
    stamp: str
    hash: str
    status: str
    run: int
    duplicates: int = 0
    # The file that first had the first of those.
    duplicate_of: str = ""
    # If the file grows and then lacks this message, the message was cut short when it was loaded.
    last_message: str = ""


class MessageEntry(NamedTuple):
    identity: str
    file: int


class OutputEntry(NamedTuple):
    output: str
    # A table's schema, or the glob that lists the output's files.
    place: str
    name: str
    status: str
    has_rows: int = 0

    @property
    def node(self) -> str:
        """An output of every table is named NODE.TABLE."""
        return self.output.partition(".")[0]


_TABLES: dict[type[Any], str] = {RunEntry: "runs", FileEntry: "files", MessageEntry: "messages", OutputEntry: "outputs"}


class Ledger:
    """`look` at it and read it inside `connection.reading`, and change it inside `changing`."""

    def __init__(self, connection: SqlConnection, schema: str, pipeline: str) -> None:
        self.connection, self.schema, self.pipeline = connection, schema, pipeline
        self.exists = False

    def _name(self, table: str) -> TableName:
        return TableName(self.schema, f"_clinker_{table}")

    def _table(self, kind: type[Any]) -> str:
        return self.connection.sql_name(self._name(_TABLES[kind]))

    def look(self) -> None:
        """Find out whether it exists. Raises `ConfigError` if it does, but cannot be used."""
        missing = [table for table in ("state", *_TABLES.values()) if not self.connection.has(self._name(table))]
        if len(missing) <= len(_TABLES):  # Another pipeline may have committed them all while we looked.
            missing = [table for table in missing if not self.connection.has(self._name(table))]
        if "state" not in missing:
            found = self.connection.query(f"SELECT version FROM {self.connection.sql_name(self._name('state'))}")
            if found != [(VERSION,)]:
                message = f"the state in {self.connection.label} is not of version {VERSION}, which this clinker reads"
                raise ConfigError("E441", message, "upgrade clinker")
        if 0 < len(missing) <= len(_TABLES):
            message = f"the state in {self.connection.label} lacks its table {self._name(missing[0])}"
            raise ConfigError(
                "E442", message, "restore it, or drop the other `_clinker_` tables and use `--full-refresh`"
            )
        self.exists = not missing

    @contextmanager
    def changing(self) -> Iterator[None]:
        """A transaction."""
        with self.connection.transaction():
            if not self.exists:
                self.connection.may_create(self._name("state"))
                self.look()  # Another pipeline may have made it since.
            if not self.exists:
                self._create()
            yield
        self.exists = True

    def _create(self) -> None:
        connection, state = self.connection, self.connection.sql_name(self._name("state"))
        connection.query(f"CREATE TABLE {state} (version bigint)")
        connection.query(f"INSERT INTO {state} VALUES ({VERSION})")
        for kind in _TABLES:
            columns = [f"{name} {'text' if of is str else 'bigint'}" for name, of in get_type_hints(kind).items()]
            # If a lock ever failed, the second of two runs would still be unable to commit.
            key = ["PRIMARY KEY (pipeline, run)"] * (kind is RunEntry)
            connection.query(f"CREATE TABLE {self._table(kind)} ({', '.join(['pipeline text', *columns, *key])})")
        if connection.uses_indexes:
            connection.query(f"CREATE INDEX _clinker_identities ON {self._table(MessageEntry)} (identity)")

    def rows(self, kind: type[Any], *, of_others: bool = False) -> list[tuple[Any, ...]]:
        """As plain tuples, which are quicker to make. Those `of_others` end with their pipeline's name."""
        if not self.exists:
            return []
        names = ", ".join([*kind._fields, *["pipeline"] * of_others])
        test = "<>" if of_others else "="
        return self.connection.query(f"SELECT {names} FROM {self._table(kind)} WHERE pipeline {test} $1", self.pipeline)

    def messages(self) -> Lookup:
        """Finds a `MessageEntry` by its identity. It can be used outside `reading`."""
        select = f"SELECT identity, file FROM {self._table(MessageEntry)} WHERE pipeline = $1"
        return self.connection.lookup(select, "identity", self.pipeline)

    def add(self, kind: type[Any], entries: Iterable[tuple[Any, ...]]) -> None:
        self.connection.insert(self._table(kind), ((self.pipeline, *entry) for entry in entries))

    def put_files(self, entries: Sequence[FileEntry], last_id: int) -> None:
        """Those with an id up to `last_id` take the place of an earlier entry."""
        if known := ", ".join(str(entry.id) for entry in entries if entry.id <= last_id):
            self._delete(FileEntry, f"id IN ({known})")
        self.add(FileEntry, entries)

    def put_outputs(self, old: Iterable[OutputEntry], new: Iterable[OutputEntry]) -> None:
        """Change the entries from `old` to `new`. Those that are `COMMITTED` are many, and mostly stay."""
        kept, wanted = {entry for entry in old if entry.status == COMMITTED}, set(new)
        keeps_all = kept <= wanted
        self._delete(OutputEntry, f"status <> '{COMMITTED}'" if keeps_all else "true")
        self.add(OutputEntry, sorted(wanted - kept if keeps_all else wanted))

    def forget_input(self) -> None:
        self._delete(FileEntry, "true")
        self._delete(MessageEntry, "true")

    def _delete(self, kind: type[Any], condition: str) -> None:
        self.connection.query(f"DELETE FROM {self._table(kind)} WHERE pipeline = $1 AND {condition}", self.pipeline)
