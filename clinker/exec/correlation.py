"""A task's part in rejecting correlation groups: it notes the rows that fail, for the next pass to find."""

import pickle
from typing import Any

from msgspec import structs

from clinker.batch import Batch
from clinker.config.node_settings import SourceConfig
from clinker.cxl.runtime import correlation_key
from clinker.diagnostics import RecordError, shown
from clinker.documents import DOCUMENT, NOWHERE, Envelope, Row
from clinker.exec.exchange import codec
from clinker.exec.failures import CORRELATED, Failure
from clinker.formats.schema.coercion import converter
from clinker.plan.physical import Plan, Site, Source


def note_of(plan: Plan, failure: Failure, *, is_reading: bool) -> tuple[int, Row] | None:
    """If a failure spoils a group: the channel of the table that is to say so, and its row there."""
    location, source = failure.location, plan.sources.get(failure.location.source)
    if not (source and (correlation := source.correlation)):
        return None
    assert correlation.spoiled.channel is not None and correlation.failed.channel is not None
    if is_reading:  # This row will never reach the gate, but its fields may show its key.
        key = correlation_key(
            *(_key_part(source.config, name, failure.record) for name in source.config.correlation_columns)
        )
        return (correlation.spoiled.channel, (key,)) if key else None
    if failure.position is None or (failure.site.node, failure.site.takes_input) not in correlation.sites:
        return None
    packed = pickle.dumps(structs.replace(failure, site=structs.replace(failure.site, span=None)))
    return correlation.failed.channel, (location.file_number, location.offset, failure.position, packed)


def _key_part(config: SourceConfig, name: str, record: dict[str, Any]) -> Any:
    """The value that the gate would have seen: in the other rows of its group, `007` has become the int 7."""
    columns = config.schema if isinstance(config.schema, list) else []
    if not (column := next((each for each in columns if each.name == name), None)):
        return record.get(name)
    raw = record.get(column.field)
    try:
        return converter(column, config)(raw) if type(raw) is str else raw
    except RecordError:
        return None


def packed_notes(rows: list[Row]) -> bytes:
    return codec.pack_batch(Batch.of_rows(Envelope(DOCUMENT, NOWHERE), rows))


def own_failures(source: Source, tables: dict[int, Any], envelope: Envelope, position: int) -> list[Failure]:
    assert source.correlation
    found = tables[source.correlation.failed.number].find(
        (envelope.location.file_number, envelope.location.offset, position)
    )
    return [pickle.loads(packed) for (packed,) in found or ()]


def collateral(source: Source, envelope: Envelope, position: int, record: dict[str, Any]) -> Failure:
    """The failure of a row that has no fault of its own."""
    name, columns = str(source.config.name), source.config.correlation_columns
    key = ", ".join(f"`{column}` {shown(record.get(column))}" for column in columns)
    error = RecordError(f"another record with {key} failed", code="E416", category=CORRELATED)
    return Failure.of_row(envelope, position, Site(name, source.config.label, CORRELATED), error, record)
