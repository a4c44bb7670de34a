"""Loading one output into its table: creating or widening the table, and then replacing, appending or merging."""

import re
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from clinker.diagnostics import ConfigError, DataError
from clinker.storage.databases.base import Address, Database, Existing, TableColumn, TableName, quoted
from clinker.values import Type

# What the comment of a table that clinker created starts with.
OWN_TABLE = "Loaded by clinker"
_STAGE, _PLACE = quoted("_clinker_stage"), "_clinker_place"
# The SQL types that hold each kind of value, though perhaps not all of its values.
_FAMILIES = {
    Type.BOOL: "boolean",
    Type.INT: "u?(tiny|small|big|huge)int|u?integer",
    Type.FLOAT: "double( precision)?|real|float",
    Type.DECIMAL: "decimal|numeric",
    Type.STRING: "text|varchar|character varying",
    Type.DATE: "date",
    Type.DATE_TIME: "timestamp( without time zone|_[mn]?s)?",
}


class TableTarget(Struct):
    """A database output, as the plan has it."""

    address: Address
    name: TableName
    columns: list[TableColumn]
    mode: str
    key: list[str]
    # Whether its sources have no new files to tell their columns, so that `columns` must not change the table.
    awaits_columns: bool = False


class TableLoad(Struct):
    """The same in one run."""

    database: Database
    target: TableTarget
    # Whether the rows that the table has now are to go.
    replaces: bool

    @property
    def label(self) -> str:
        return f"{self.target.name} in {self.database.label}"

    @property
    def shown(self) -> str:
        """As `Result.outputs` has it."""
        return f"{self.database.label}#{self.target.name}"

    def check(self) -> None:
        """Refuse a table that has a column of another type."""
        if not self.target.awaits_columns:
            self._kept(self.database.describe(self.target.name))

    def load(self, file: Path | None) -> None:
        """Inside a transaction. `file` has the rows, if there are any."""
        database, target = self.database, self.target
        if file is None and target.awaits_columns:
            return None
        table, types = database.sql_name(target.name), self._prepare_table()
        if file is None:
            return None
        names = [column.name for column in target.columns]
        narrower = [column for column in target.columns if types[column.name] != database.type_of(column)]
        if target.mode != "merge" and not narrower:
            return database.copy(table, names, file)
        database.query(f"CREATE TEMP TABLE {_STAGE} ({self._definitions()}, {_PLACE} bigint NOT NULL)")
        database.copy(_STAGE, names, file, numbered=_PLACE)
        for column in narrower:
            self._check_fit(column, types[column.name])
        listed = ", ".join(map(quoted, names))
        if target.mode == "merge":
            self._merge(table, listed)
        else:
            database.query(f"INSERT INTO {table} ({listed}) SELECT {listed} FROM {_STAGE} ORDER BY {_PLACE}")
        database.query(f"DROP TABLE {_STAGE}")
        return None

    def _definitions(self) -> str:
        return ", ".join(f"{quoted(column.name)} {self.database.type_of(column)}" for column in self.target.columns)

    def _kept(self, existing: Existing | None) -> dict[str, tuple[str, str]] | None:
        """The table's columns by their folded names. None if it must be made anew."""
        if existing is None:
            return None
        folded = self.database.folded
        columns = {folded(name): each for name, each in existing.columns.items()}
        may_remake = self.replaces and existing.comment.startswith(OWN_TABLE)
        for column in self.target.columns:
            wanted = self.database.type_of(column)
            found, _ = columns.get(folded(column.name), (wanted, ""))
            if may_remake and found != wanted:
                return None
            if not re.fullmatch(
                f"({_FAMILIES[column.kind]})" + r"\[\]" * column.is_list, re.sub(r"\(.*\)", "", found.lower())
            ):
                message = f"the column `{column.name}` of {self.label} is {found}, but the pipeline now gives {wanted}"
                hint = "convert it in the pipeline, alter the column, or make the table anew with `--full-refresh`"
                raise ConfigError("E451", message, hint)
        is_wider = columns.keys() - {folded(column.name) for column in self.target.columns}
        return None if may_remake and is_wider else columns

    def _prepare_table(self) -> dict[str, str]:
        """Returns the type that each of our columns has in it."""
        database, table = self.database, self.database.sql_name(self.target.name)
        existing = None if database.may_create(self.target.name) else database.describe(self.target.name)
        columns, changes = self._kept(existing), list[str]()
        if columns is None:
            changes += [f"DROP TABLE {table}"] * bool(existing)
            changes += f"CREATE TABLE {table} ({self._definitions()})", f"COMMENT ON TABLE {table} IS '{OWN_TABLE}'"
        types = {}
        for column in self.target.columns:
            name, wanted = quoted(column.name), database.type_of(column)
            types[column.name], comment = (columns or {}).get(database.folded(column.name), (wanted, None))
            if columns is not None and comment is None:
                changes.append(f"ALTER TABLE {table} ADD COLUMN {name} {wanted}")
            # Only a table's owner may comment on it, so leave a column that is there as it is.
            if column.description and comment is None:
                changes.append(f"COMMENT ON COLUMN {table}.{name} IS {database.literal(column.description)}")
        changes += [f"TRUNCATE {table}"] * (self.replaces and columns is not None)
        if changes:
            database.query("; ".join(changes))
        return types

    def _check_fit(self, column: TableColumn, narrower: str) -> None:
        """Both databases would round or cut a value silently, so see whether each comes back as it was."""
        name = quoted(column.name)
        again = f"CAST(CAST({name} AS {narrower}) AS {self.database.type_of(column)})"
        with suppress(DataError):
            if not self.database.query(f"SELECT 1 FROM {_STAGE} WHERE {again} IS DISTINCT FROM {name} LIMIT 1"):
                return
        message = f"the column `{column.name}` of {self.label} is {narrower}, which cannot hold one of the values"
        raise DataError("E452", message, "widen the column, or round the values in a transform")

    def _merge(self, table: str, listed: str) -> None:
        """Update, and do not delete, so that a row keeps the columns that the pipeline does not write."""
        database, target = self.database, self.target
        keys = list(map(quoted, target.key))
        last = (
            f"SELECT * FROM {_STAGE} WHERE {_PLACE} IN (SELECT max({_PLACE}) FROM {_STAGE} GROUP BY {', '.join(keys)})"
        )
        same = " AND ".join(f"old_row.{key} = new_row.{key}" for key in keys)
        database.lock_table(table)
        if others := [quoted(column.name) for column in target.columns if column.name not in target.key]:
            changes = ", ".join(f"{name} = new_row.{name}" for name in others)
            database.query(f"UPDATE {table} AS old_row SET {changes} FROM ({last}) AS new_row WHERE {same}")
        is_new = f"NOT EXISTS (SELECT 1 FROM {table} AS old_row WHERE {same})"
        database.query(
            f"INSERT INTO {table} ({listed}) SELECT {listed} FROM ({last}) AS new_row WHERE {is_new} ORDER BY {_PLACE}"
        )
