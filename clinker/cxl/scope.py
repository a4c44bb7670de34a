"""The names that a CXL program can use. The planner implements this for each kind of node."""

from collections.abc import Iterable
from typing import Protocol

from clinker.cxl import syntax
from clinker.cxl.emitter import Code

STATISTICS = ("count_distinct", "median", "percentile", "stddev", "first", "last", "min_by", "max_by")
AGGREGATES = ("count", "sum", "avg", "min", "max", "any", "collect", "weighted_avg", *STATISTICS)


class Scope(Protocol):
    """Each method may raise `CxlError`."""

    def column(self, name: syntax.Name, emitted: Code | None) -> Code | None:
        """An input column or `row_index`; otherwise `emitted`, the value that an earlier `emit` gave that name."""

    def qualified(self, path: list[str], at: syntax.Node) -> Code | None:
        """`a.b` as one column: of the Combine input `a`, or with a dot in its name."""

    def names(self) -> Iterable[str]:
        """The columns, for suggestions."""

    def whole_record(self) -> list[Code]:
        """What a bare `distinct` compares."""

    def unknown(self, name: syntax.Name, hint: str) -> syntax.CxlError: ...

    def system(self, variable: syntax.System) -> Code: ...

    def function(self, call: syntax.Call) -> Code | None:
        """A call that only some nodes know, such as a header's `next`."""

    def aggregate(self, call: syntax.Call) -> Code: ...
