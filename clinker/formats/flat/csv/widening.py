"""Giving CSV rows that are already encoded the columns that later records brought."""

import re
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter

from clinker.formats.records.writer import FRAGMENT_BYTES

_ROW = re.compile(r'((?:[^"\r\n]++|"[^"]*+")*+)(?:\r\n?|\n)')


class Widener:
    def __init__(
        self, delimiter: str, line_end: str, fixed: int, had: tuple[str, ...], wanted: tuple[str, ...]
    ) -> None:
        """The rows have `fixed` declared columns, and then the extra ones in `had`."""
        self.delimiter, self.line_end, self.width = delimiter, line_end, fixed + len(wanted)
        if had == wanted[: len(had)]:
            padding = delimiter * (self.width - max(fixed + len(had), 1))
            self._widen: Callable[[str], str] = lambda row: padding if row == '""' else row + padding
        else:
            stood = {name: index for index, name in enumerate(had, fixed)}
            self._widen = self._rearranger([*range(fixed), *(stood.get(name, -1) for name in wanted)])

    def _rearranger(self, picks: Sequence[int]) -> Callable[[str], str]:
        mark, pick = self.delimiter, itemgetter(*picks)
        cells = re.compile(f'(?:""(?!")|((?:"[^"]*")+|[^{re.escape(mark)}]*)){re.escape(mark)}').findall
        return lambda row: mark.join(pick([*(cells(row + mark) if '"' in row else row.split(mark)), ""]))

    def pieces(self, text: str) -> Iterator[str]:
        """The wider rows, a few at a time, since together they may be thousands of times as long as `text`."""
        rows = _ROW.findall(text) if '"' in text else text.split(self.line_end)[:-1]
        step = FRAGMENT_BYTES // self.width + 1
        for start in range(0, len(rows), step):
            yield "".join([(row or '""') + self.line_end for row in map(self._widen, rows[start : start + step])])
