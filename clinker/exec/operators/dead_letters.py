"""The last stage of a run that has dead letters: it puts them in source order, and writes their files."""

import re
from collections.abc import Iterator
from datetime import UTC
from hashlib import blake2b
from operator import itemgetter

from clinker.batch import BatchOperator
from clinker.documents import Location, Row
from clinker.exec.context import TaskContext
from clinker.exec.exchange import codec
from clinker.exec.failures import CORRELATED
from clinker.exec.memory.sorter import Sorter, batched
from clinker.exec.operators.base import Root
from clinker.plan.physical import DEAD_LETTER_FILES, DEAD_LETTERS, Plan
from clinker.plan.specs import WriteDeadLetters
from clinker.values import escape_formula

# Indexes into a row from `Failure.dead_letter`: the length of its sort key (the location comes next), the cause, and
# the error's category within that.
_ORDER, _CAUSE, _CATEGORY = 5, slice(7, 12), 9
_COLUMNS = ("id", "timestamp", "source_file", "source_name", "source_row", "triggering_field", "triggering_value")
_REASON = ("error_category", "error_detail")
_MORE_COLUMNS = ("stage", "route", "trigger", "document", "offset", "copy")
_MOST_CELLS = 1 << 19  # In one batch of letters.
_NEEDS_QUOTES = re.compile('[,"\r\n]')


def dead_letter_path(plan: Plan, source: str) -> str:
    own = plan.errors.dlq.per_source.get(source)
    return str((own and own.path) or plan.errors.dlq.path)


def _cell(text: str) -> str:
    """Quote a CSV cell. Formulas are always escaped, since people open these files in spreadsheets."""
    text = escape_formula(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


class DeadLetterWriter(Root):
    def __init__(self, task: TaskContext, _: WriteDeadLetters, _downstream: BatchOperator) -> None:
        self.task = task
        self.has_reason = task.plan.errors.dlq.include_reason
        self.timestamp = task.job.pipeline["start_time"].replace(tzinfo=UTC).isoformat()
        self.last: Row = ()
        self.repeats = 0

    def finish(self) -> None:
        task = self.task
        sorters: dict[str, Sorter] = {}
        fields: dict[str, list[str]] = {}
        others: dict[str, set[str]] = {}
        for block in task.blocks(DEAD_LETTERS, None):
            by_path: dict[str, list[Row]] = {}
            for letter in self._with_joined_rows(codec.unpack_rows(block.data)):
                path = dead_letter_path(task.plan, letter[_ORDER].source)
                by_path.setdefault(path, []).append(letter)
                # If all of a file's records have the same fields, those keep their order. Otherwise its columns are the
                # sorted union.
                if (own := list(letter[-1])) and own != fields.setdefault(path, own):
                    others.setdefault(path, set()).update(own)
            for path, letters in by_path.items():
                if path not in sorters:
                    sorters[path] = task.own(Sorter(task.arbitrator, itemgetter(*range(_ORDER))))
                sorters[path].add(letters)
        names = [f"_cxl_dlq_{name}" for name in (*_COLUMNS, *_REASON * self.has_reason, *_MORE_COLUMNS)]
        for path, sorter in sorted(sorters.items()):
            own = sorted(others[path].union(fields[path])) if path in others else fields.get(path, [])
            column_numbers = {name: number for number, name in enumerate(own)}
            self._send(path, [",".join(map(_cell, [*names, *own])) + "\n"])
            for batch in batched(sorter.drain(), min(2048, _MOST_CELLS // (len(own) + 1) + 1)):
                self._send(path, [self._csv_line(letter, column_numbers) for letter in batch])

    def _with_joined_rows(self, letters: list[Row]) -> Iterator[Row]:
        """Follow each dead letter with one for each row that a Combine had joined to its record.

        Each row yielded ends with whether it is the one that failed (the `trigger` column), and its record.
        """
        for letter in letters:
            order, cause, (copy, record, joined_rows) = letter[:_ORDER], letter[_CAUSE], letter[_CAUSE.stop :]
            yield *letter[: _CAUSE.stop], copy, letter[_CATEGORY] != CORRELATED, record
            for location, position, other in joined_rows:
                self.task.counts[f"cause:{letter[_CATEGORY]}"] += 1
                yield *order, Location(*location), position, *cause, "", False, other

    def _send(self, path: str, lines: list[str]) -> None:
        self.task.send(DEAD_LETTER_FILES, "".join(lines).encode(errors="backslashreplace"), path)

    def _csv_line(self, letter: Row, column_numbers: dict[str, int]) -> str:
        location, position, field, value, category, detail, stage, copy, is_trigger, record = letter[_ORDER:]
        self.repeats = self.repeats + 1 if letter[:_ORDER] == self.last else 0
        self.last = letter[:_ORDER]
        # A row may be joined to many failed records, and needs a different id each time.
        failed_at = () if is_trigger else self.last
        where = ascii((location.source, location.file, location.offset, position, stage, self.repeats, *failed_at))
        digest = blake2b(where.encode(), digest_size=16).hexdigest()
        identity = f"{digest[:8]}-{digest[8:12]}-{digest[12:16]}-{digest[16:20]}-{digest[20:]}"
        before = self.task.task.documents_before.get((location.source, location.file_number, location.range_start), 0)
        document = (str(before + location.ordinal), str(location.offset)) if location.file else ("", "")
        cells = [identity, self.timestamp, location.file, location.source, str(position or ""), field, value]
        cells += [*(category, detail) * self.has_reason, stage, "", "true" if is_trigger else "false", *document, copy]
        own = [""] * len(column_numbers)
        for name, text in record.items():
            own[column_numbers[name]] = text and _cell(text)
        return ",".join([*map(_cell, cells), *own]) + "\n"
