"""The failure of a record, document or file: how it is ordered, reported and dead-lettered."""

from typing import Any

from msgspec import Struct, structs

from clinker.batch import SpanError
from clinker.cxl.runtime import FATAL
from clinker.diagnostics import DataError, Diagnostic, RecordError, plain
from clinker.documents import SET, Envelope, Location, Row
from clinker.plan.joined_records import JoinedRecord
from clinker.plan.physical import Plan, Site
from clinker.values import Type, cell_text, json_text, kind_of

STRUCTURAL = "structural_validation"
# The category of a row that has no fault of its own.
CORRELATED = "correlated"
# The position of a failure that belongs to no one row, so that it sorts after all its document's rows.
_AFTER_ALL_RECORDS = 1 << 62


class Failure(Struct):
    location: Location
    position: int | None
    site: Site
    error: RecordError
    record: dict[str, Any] = {}
    # Whether its row stands in a set. A document's roll-up, a section's row and a TA1 have positions, but no set.
    is_in_set: bool = False

    @classmethod
    def of_row(
        cls, envelope: Envelope, position: int | None, site: Site, error: RecordError, record: dict[str, Any]
    ) -> "Failure":
        return cls(envelope.location, position, site, error, record, envelope.kind == SET)

    @classmethod
    def of_file(cls, location: Location, error: DataError) -> "Failure":
        """A structural failure: the input itself is malformed."""
        found = error.diagnostics[0]
        fault = RecordError(found.message, code=found.code, category=STRUCTURAL, hint=found.help)
        return cls(location, None, Site(location.source, f"source '{location.source}'", STRUCTURAL), fault)

    @classmethod
    def of_span(cls, stop: SpanError, node: str) -> "Failure":
        """A fatal failure from an operator's `SpanError`."""
        failure = cls.of_file(stop.envelope.location, stop.error)
        failure.error.category = FATAL
        if stop.position and failure.error.code == "E420":
            failure.error.message += f", in {_record(failure.location, stop.position)}"
        return structs.replace(failure, position=stop.position, site=Site(node, "", STRUCTURAL))

    @property
    def is_fatal(self) -> bool:
        return self.error.category == FATAL

    def order(self, ranks: dict[str, int]) -> tuple[int, ...]:
        """A sort key that puts failures in input order. `ranks` has each node's position in the pipeline."""
        location, position = self.location, _AFTER_ALL_RECORDS if self.position is None else self.position
        return (
            ranks.get(location.source, len(ranks)),
            location.file_number,
            location.offset,
            position,
            ranks[self.site.node],
        )

    @property
    def field(self) -> str:
        return self.error.field or self.site.field

    def diagnostic(self) -> Diagnostic:
        location, error = self.location, self.error
        if self.site.stage == STRUCTURAL:
            return Diagnostic(error.code, error.message, error.hint)
        where = [location.file, self.position and _record(location, self.position)]
        at = ", ".join(str(part) for part in where if part)
        column = f", column `{self.field}`" if self.field else ""
        message = f"{at}{': ' * bool(at)}{self.site.label}{column}: {error.message}"
        return Diagnostic(error.code, message, error.hint, self.site.span)

    def dead_letter(self, plan: Plan, ranks: dict[str, int], copy: str = "") -> Row:
        """The failure as a row for the `DEAD_LETTERS` channel, which `DeadLetterWriter` sorts and formats.

        It holds the sort key, location, position, cause, the copy's path, the record, and the rows that a Combine had
        joined to the record.
        """
        location, error, redact = self.location, self.error, plan.errors.redact
        field = f"field '{self.field}': " if self.field else ""
        detail = plain(f"[{error.code}] {field}{error.message}", redact)
        value = "" if redact else _text(error.value)
        cause = self.field, value, error.category, detail, self.site.stage
        matches = self.record.matches if isinstance(self.record, JoinedRecord) else ()
        joined_rows = [(structs.astuple(each.location), each.position, _cells(plan, each.record)) for each in matches]
        return (*self.order(ranks), location, self.position, *cause, copy, _cells(plan, self.record), joined_rows)


def _record(location: Location, position: int) -> str:
    return f"record {position}" + f" of the document at byte {location.offset}" * (location.offset > 3)


def comes_last(order: tuple[int, ...] | None) -> bool:
    """Whether a `Failure.order` is that of a failure without a row."""
    return order is not None and order[3] == _AFTER_ALL_RECORDS


def _cells(plan: Plan, record: dict[str, Any]) -> dict[str, str]:
    fields = record.items() if plan.errors.dlq.include_source_row else ()
    # A dead-letter file may be corrected and read again. Drop its old `_cxl_dlq_` columns, since new ones are added.
    return {name: _text(item) for name, item in fields if not name.startswith("_cxl_dlq_")}


def _text(value: Any) -> str:
    return json_text(value) if kind_of(value) in Type.ARRAY | Type.MAP else cell_text(value)
