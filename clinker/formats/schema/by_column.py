"""Converting a whole column of texts to its declared type, as `coercion.py` does one value at a time.

Most files write each value just as an output would. One pattern, or one look at the distinct values, shows that. The
column then stays text, and is parsed only if something computes with it.
"""

import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from operator import itemgetter
from typing import Any

from clinker.columns import Column as Values
from clinker.columns import Text, TextRows, Verbatim
from clinker.formats.schema import coercion
from clinker.formats.settings import Column, ReadSettings
from clinker.values import Type, cell_text

# On either side of the point. Together they are within every limit on digits.
_MOST_DIGITS = 18
_MOST_DAYS_KEPT = 50_000


class ColumnConverter:
    def __init__(self, column: Column, settings: ReadSettings) -> None:
        self.convert, self.keeps_text = coercion.converter(column, settings), coercion.keeps_text(column, settings)
        self.kind = Type.ARRAY if column.multiple else column.kinds.present
        self._is_plain = _plain_numbers(column, settings)
        self._plain_days: set[str] = set()

    def __call__(self, rows: Values, slot: int) -> Values:
        """From one cell of each row, which is None if the file lacks it. Raises `RecordError` if any is wrong."""
        if isinstance(rows, TextRows):
            return Verbatim(rows, slot) if self.keeps_text else self._converted(rows.cells(slot, ""), rows, slot)
        return self.of_texts(list(map(itemgetter(slot), rows)))

    def of_texts(self, texts: list[Any]) -> Values:
        if None in texts:
            return list(map(self.convert, texts))
        return texts if self.keeps_text else self._converted(texts, texts, None)

    def _converted(self, texts: list[str], source: Values, slot: int | None) -> Values:
        if self._is_plain:
            joined = "\n".join([*texts, ""])
            if self._is_plain(joined) and joined.count("\n") == len(texts):
                return Text(source, slot, int if self.kind == Type.INT else Decimal)
        elif self.kind == Type.DATE and self._are_plain_days(texts):
            return Text(source, slot, date.fromisoformat)
        return list(map(self.convert, texts))

    def _are_plain_days(self, texts: list[str]) -> bool:
        if self._plain_days.issuperset(texts):
            return True
        if len(self._plain_days) > _MOST_DAYS_KEPT:
            self._plain_days.clear()
        for text in set(texts) - self._plain_days:
            if text != cell_text(self.convert(text)):
                return False
            self._plain_days.add(text)
        return True


def _plain_numbers(column: Column, settings: ReadSettings) -> Callable[[str], Any] | None:
    """A test of some texts, each followed by a line feed: whether each is a number as an output writes it."""
    kind, scale = column.kinds.present, column.scale
    has_rules = column.multiple or column.enum is not None or not coercion.has_plain_point(settings)
    if (
        kind not in (Type.INT, Type.DECIMAL)
        or has_rules
        or any(map(re.compile("[0-9]").search, coercion.null_texts(column, settings)))
    ):
        return None
    digits = min((column.precision or 2 * _MOST_DIGITS) - (scale or 0), _MOST_DIGITS)
    if digits < 1 or (column.precision and scale is None):
        return None
    fraction = (
        ""
        if kind == Type.INT or scale == 0
        else rf"\.[0-9]{{{scale}}}"
        if scale
        else rf"(?:\.[0-9]{{1,{_MOST_DIGITS}}}+)?+"
    )
    # Zero is written without a minus.
    number = rf"(?:-(?=[0.]*+[1-9]))?+(?:[1-9][0-9]{{0,{digits - 1}}}+|0){fraction}"
    may_be_empty = column.kinds.nullable and column.default is None and not column.required
    return re.compile(rf"(?:(?:{number}){'?+' * may_be_empty}\n)*+").fullmatch
