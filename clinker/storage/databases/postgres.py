"""PostgreSQL. A run keeps one connection, so that if it loses its lock it also loses the means to commit."""

import os
import re
import socket
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from clinker.diagnostics import ClinkerError, ConfigError, DataError, ResourceError, shown
from clinker.storage.databases.base import Address, Database, Existing, Lookup, Row, TableName, quoted
from clinker.storage.locks import Patience, state_in_use
from clinker.values import Type

_CHUNK_BYTES = 1 << 18
# The server needs a moment to notice that a killed run has gone.
_SECONDS_TO_LOCK = 2
# These find out a dead network on our side, and a dead run on the server's. The URL may give others.
_DEFAULTS = {"connect_timeout": 30, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 6}
_SERVER_SETTINGS = {
    "client_connection_check_interval": "500",
    "tcp_keepalives_idle": "30",
    "tcp_keepalives_interval": "10",
    "tcp_keepalives_count": "6",
    "standard_conforming_strings": "on",
}
# Not `to_regclass`: inside a transaction, its cache can miss a table that another run has just committed.
_COLUMNS = """SELECT obj_description(attrelid, 'pg_class'), attname, format_type(atttypid, atttypmod),
col_description(attrelid, attnum) FROM pg_attribute
JOIN pg_class ON pg_class.oid = attrelid JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE nspname = $1::name AND relname = $2::name AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
_SCHEMA = "SELECT 1 FROM pg_namespace WHERE nspname = $1"
_HOLDER = """SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32 | objid::bigint) = $1"""


class PostgresDatabase(Database):
    type_names = {
        Type.BOOL: "boolean",
        Type.INT: "bigint",
        Type.FLOAT: "double precision",
        Type.DECIMAL: "numeric",
        Type.STRING: "text",
        Type.DATE: "date",
        Type.DATE_TIME: "timestamp without time zone",
    }

    def __init__(self, address: Address, base: Path, patience: Patience) -> None:
        super().__init__(address, base, patience)
        self._keys = _connection_keys(address)
        host, port, name = (str(self._keys.get(key) or "") for key in ("host", "port", "dbname"))
        self.label = f"postgresql://{host}{':' * bool(port)}{port}/{name}"
        self._connection: Any = None
        self._default_schema = ""

    @property
    def connection(self) -> Any:
        """It is never made twice, since a second one would not hold the first one's lock or transaction."""
        if self._connection is None:
            own = {"application_name": f"clinker, process {os.getpid()} on {socket.gethostname()}", **_DEFAULTS}
            keys: dict[str, Any] = own | self._keys | {"client_encoding": "UTF8"}
            self._connection = psycopg.connect(autocommit=True, cursor_factory=psycopg.RawCursor, **keys)
            for setting in _SERVER_SETTINGS.items():
                with suppress(psycopg.ProgrammingError, psycopg.DataError):  # Not every server has all of them.
                    self._connection.execute("SELECT set_config($1, $2, false)", setting)
            self._default_schema = self._connection.execute("SELECT current_schema()").fetchone()[0] or "public"
        return self._connection

    def query(self, sql: str, *parameters: object) -> list[Row]:
        with self.coded_errors():
            plain = [str(each) if isinstance(each, str) else each for each in parameters]
            cursor = self.connection.execute(sql, plain or None, prepare=False)
            rows: list[Row] = cursor.fetchall() if cursor.description else []
        return rows

    def _schema_of(self, table: TableName) -> str:
        if self._connection is None:
            self.query("SELECT")
        return table.schema or self._default_schema

    def sql_name(self, table: TableName) -> str:
        """With its schema, since a bare name might find a table further along the search path."""
        return super().sql_name(TableName(self._schema_of(table), table.name))

    def create_schema(self, schema: str) -> None:
        # `IF NOT EXISTS` needs the right to create a schema, even if it is there.
        if schema and not self.query(_SCHEMA, schema):
            self.lock_name(quoted(schema))
            if not self.query(_SCHEMA, schema):
                self.query(f"CREATE SCHEMA {quoted(schema)}")

    def describe(self, table: TableName) -> Existing | None:
        found = self.query(_COLUMNS, self._schema_of(table), table.name)
        columns = {name: (kind, note or "") for _, name, kind, note in found}
        return Existing(found[0][0] or "", columns) if found else None

    def copy(self, table: str, columns: Sequence[str], file: Path, *, numbered: str = "") -> None:
        if numbered:
            self.query(f"ALTER TABLE {table} ALTER {quoted(numbered)} ADD GENERATED ALWAYS AS IDENTITY (CACHE 10000)")
        statement = f"COPY {table} ({', '.join(map(quoted, columns))}) FROM STDIN (FORMAT csv)"
        with self.coded_errors(), self.connection.cursor().copy(statement) as copy, file.open("rb") as rows:
            while chunk := rows.read(_CHUNK_BYTES):
                self.patience.check_cancelled()
                copy.write(chunk)
                self._drain()
        if numbered:
            self.query(f"ANALYZE {table}")

    def _drain(self) -> None:
        """Wait until the server has taken what was written. libpq would otherwise buffer the whole file."""
        import select

        connection = self.connection.pgconn
        while connection.flush():
            readable, _, _ = select.select([connection.socket], [connection.socket], [], 0.1)
            if readable:
                connection.consume_input()
            self.patience.check_cancelled()

    def insert(self, table: str, rows: Iterable[Row]) -> None:
        with self.coded_errors(), self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def lookup(self, select: str, key: str, *parameters: object) -> Lookup:
        sql = f"{select} AND {key} = ANY (string_to_array(${len(parameters) + 1}, ','))"
        return lambda keys: self.query(sql, *parameters, ",".join(keys))

    def lock_name(self, name: str) -> None:
        self.query("SELECT pg_advisory_xact_lock($1)", _lock_number(f"CREATE {name}"))

    def lock_table(self, table: str) -> None:
        self.query(f"LOCK TABLE {table} IN SHARE ROW EXCLUSIVE MODE")

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        number = _lock_number(name)

        def take() -> None:
            if not self.query("SELECT pg_try_advisory_lock($1)", number)[0][0]:
                raise state_in_use(next((name for (name,) in self.query(_HOLDER, number)), "") or "unknown")

        self.patience.wait_for(take, _SECONDS_TO_LOCK)
        try:
            yield
        finally:
            with suppress(ClinkerError):
                self.query("SELECT pg_advisory_unlock($1)", number)

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()

    @contextmanager
    def coded_errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            reason = error.diag.message_primary or str(error).partition("\n")[0]
            if isinstance(error, psycopg.DataError | psycopg.IntegrityError):
                raise DataError("E452", f"{self.label} refused a value: {shown(reason, whole=True)}") from None
            if isinstance(error, psycopg.ProgrammingError) or (error.sqlstate or "").startswith(("0A", "2B", "25006")):
                raise ConfigError("E450", f"{self.label}: {shown(reason, whole=True)}") from None
            hint = "check the server, the URL and the password; it is safe to run again"
            raise ResourceError("E454", f"{self.label}: {reason}", hint) from None


def _lock_number(name: str) -> int:
    return int.from_bytes(blake2b(name.encode(errors="replace"), digest_size=8).digest()) >> 1


def _connection_keys(address: Address) -> dict[str, Any]:
    """libpq's own complaint about a URL would quote it, password and all."""
    url = os.environ.get(address.variable) if address.variable else address.where
    owner = f"the variable {address.variable}" if address.variable else "`url`"
    if not url:
        raise ConfigError("E450", f"{owner} is not set", "give it a URL such as postgresql://user@host/database")
    with suppress(psycopg.Error, ValueError):
        # With `@` or `/` in a password, libpq would take part of that for the host or the database, which are shown.
        if not re.match(r"[\w+]+://(?:[^/@]*@|[^/@]*:[^/@]*/)[^?]*@|[\w+]+://[^/@]*:[^/@]*\?[^=]*@", url):
            return conninfo_to_dict(re.sub(r"^(postgres(?:ql)?)\+\w+://", r"\1://", url))
    hint = "write postgresql://user@host:port/database, with any `@`, `/`, `?` or `%` in a password percent-encoded"
    raise ConfigError("E450", f"{owner} is not a PostgreSQL URL", hint)
