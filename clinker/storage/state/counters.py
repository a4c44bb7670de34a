"""Counters, which give control numbers. `docs/nightly.md` has the format.

A number is stored as it is drawn, before anything that holds it can be published. So a run that fails leaves a gap,
and never a repeat. All the pipelines that keep their state in one place share its counters.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from clinker.diagnostics import ConfigError
from clinker.storage.databases.base import SqlConnection, TableName

VERSION = 1
# The widest that an ISA13 can be.
LARGEST = 999_999_999

_TABLES = {
    "counters": "version bigint, name text, key text, last bigint",
    "draws": "token text, number bigint, drawn text",
}


class Draw(NamedTuple):
    """A request for some numbers in a row."""

    name: str
    key: str
    # Hexadecimal. A draw whose token is known gets the same numbers again. "" for one that is not to be remembered.
    token: str = ""
    size: int = 1
    start: int = 1
    wrap: int = LARGEST


class Drawn(NamedTuple):
    number: int
    # When it was first drawn, in UTC.
    time: datetime


DrawNumbers = Callable[[list[Draw]], list[Drawn]]


class Counters:
    """The caller holds the state's lock."""

    def __init__(self, connection: SqlConnection, schema: str) -> None:
        self.connection, self.schema = connection, schema

    def _name(self, table: str) -> TableName:
        return TableName(self.schema, f"_clinker_{table}")

    def _table(self, table: str) -> str:
        return self.connection.sql_name(self._name(table))

    @property
    def exist(self) -> bool:
        return self.connection.has(self._name("counters"))

    def draw(self, draws: list[Draw]) -> list[Drawn]:
        connection, now = self.connection, datetime.now(UTC).replace(microsecond=0)
        with connection.transaction():
            self._create()
            connection.lock_table(self._table("counters"))
            lasts, known = self._lasts(), self._known([draw.token for draw in draws if draw.token])
            before, results, new = dict(lasts), [], []
            for draw in draws:
                if (drawn := known.get(draw.token)) is None:
                    first = max(lasts.get(draw[:2], -1) + 1, draw.start)
                    drawn = Drawn(draw.start if first + draw.size - 1 > draw.wrap else first, now)
                    lasts[draw[:2]] = drawn.number + draw.size - 1
                    if draw.token:
                        known[draw.token] = drawn
                        new.append((draw.token, drawn.number, now.isoformat()))
                results.append(drawn)
            if lasts != before:
                connection.query(f"DELETE FROM {self._table('counters')}")
                connection.insert(self._table("counters"), ((VERSION, *key, last) for key, last in lasts.items()))
            connection.insert(self._table("draws"), new)
        return results

    def _create(self) -> None:
        connection = self.connection
        if connection.may_create(self._name("draws")):
            for table, columns in _TABLES.items():
                connection.query(f"CREATE TABLE IF NOT EXISTS {self._table(table)} ({columns})")
            if connection.uses_indexes:
                connection.query(f"CREATE INDEX IF NOT EXISTS _clinker_tokens ON {self._table('draws')} (token)")

    def _lasts(self) -> dict[tuple[str, str], int]:
        rows = self.connection.query(f"SELECT version, name, key, last FROM {self._table('counters')}")
        if any(version != VERSION for version, *_ in rows):
            message = f"the counters in {self.connection.label} are not of version {VERSION}, which this clinker reads"
            raise ConfigError("E441", message, "upgrade clinker")
        return {(name, key): last for _, name, key, last in rows}

    def _known(self, tokens: list[str]) -> dict[str, Drawn]:
        listed = ", ".join(f"'{bytes.fromhex(token).hex()}'" for token in tokens)
        select = f"SELECT token, number, drawn FROM {self._table('draws')} WHERE token IN ({listed})"
        rows = self.connection.query(select) if tokens else []
        return {token: Drawn(number, datetime.fromisoformat(time)) for token, number, time in rows}
