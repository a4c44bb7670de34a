"""A task's forecast of where its range will stop, which lets the next task start."""

from contextlib import suppress

from msgspec import structs

from clinker.diagnostics import DataError
from clinker.exec.tasks import InputSplit
from clinker.formats.bookmarks import Bookmark, Whole
from clinker.formats.reading import Input, Rehearsal
from clinker.plan.physical import Source


def forecast(source: Source, split: InputSplit, part: Input) -> Bookmark | None:
    """A scout's guess or, where counting bytes will not do, the result of reading the range for no rows."""
    whole, reader = source.whole if split.divides else Whole.DOCUMENTS, source.reader
    with suppress(DataError):  # Reading will meet it too.
        guess = reader.scout(part, whole) if whole < Whole.DOCUMENTS or reader.document_start else None
        if guess is None or guess.offset <= part.start:
            return None
        if not (split.rehearses or (source.numbers_records and not guess.document)):
            return guess
        rehearsal = Rehearsal()
        end = reader.message_reader.read(structs.replace(part, stop=guess.offset, forecast=guess), rehearsal)
        return numbered(source, part, end, rehearsal.records)
    return None


def numbered(source: Source, part: Input, end: Bookmark | None, records: int) -> Bookmark | None:
    """Give a bookmark between documents its `records_before`, from the `records` of those that ended in a range."""
    if end is None or end.document or not source.numbers_records:
        return end
    start = part.resumed and (part.resumed.document or part.resumed)
    return structs.replace(end, records_before=records + (start.records_before if start else 0))
