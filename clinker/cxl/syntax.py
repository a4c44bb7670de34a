"""The syntax tree. Every node has the span of the program text that it came from."""

from typing import Any

from msgspec import Struct

from clinker.diagnostics import Span

SOURCE_MEMBERS = ("file", "path", "name", "row", "batch", "ingestion_timestamp", "count", "event_time")
# A window function is a `Call` whose name starts with this.
WINDOW = "$window."


class Node(Struct):
    start: int
    end: int


class Literal(Node):
    value: Any
    # A float's digits as written, for when it stands beside a decimal.
    digits: str = ""


class Name(Node):
    name: str


class Wildcard(Node):
    """`_` as a pattern, or `*` in `count(*)`."""


class Now(Node):
    pass


class System(Node):
    """`$doc.section.field`, `$vars.name` and the like."""

    namespace: str
    path: list[str]

    @property
    def key(self) -> str:
        """Its name among the emitted columns, once it is written. No column that CXL can name has a backtick."""
        return f"`{self.namespace}.{'.'.join(self.path)}"


class Member(Node):
    """`.name` without parentheses."""

    receiver: Node
    name: str


class MethodCall(Node):
    receiver: Node
    name: str
    arguments: list[Node]


class Call(Node):
    name: str
    arguments: list[Node]


class Use(Node):
    """`use shared.money`. The parser resolves its alias."""

    identity: str


class Imported(Node):
    """A module's constant, or a call of its function."""

    use: Use
    name: str
    arguments: list[Node] | None


class Definition(Node):
    """A module's `fn`, or without parameters its `let`. Its span is that of its name."""

    name: str
    parameters: list[str] | None
    body: Node


class Closure(Node):
    body: Node


class Index(Node):
    receiver: Node
    key: Node


class Unary(Node):
    operator: str
    operand: Node


class Operation(Node):
    """Operands joined by operators of one precedence. Kept flat, so that a long sum is not a deep tree."""

    operators: list[str]
    operands: list[Node]


class Choice(Node):
    """`match`, or a chain of `if` and `else if`. Without a subject, each arm's pattern is a condition."""

    subject: Node | None
    arms: list[tuple[Node, Node]]


class ArrayOf(Node):
    items: list[Node]


class MapOf(Node):
    entries: list[tuple[Node, Node]]


class Comprehension(Node):
    item: Node
    variable: Name
    source: Node
    condition: Node | None


class Let(Node):
    name: str
    value: Node


class Emit(Node):
    name: str
    value: Node


class SetVariable(Node):
    """`emit $record.name = ...` and the like."""

    variable: System
    value: Node


class EmitEach(Node):
    variable: str
    source: Node
    outer: bool
    body: list[Node]


class FilterStatement(Node):
    condition: Node


class Distinct(Node):
    by: Name | None


class Trace(Node):
    level: str
    guard: Node | None
    message: Node


class CxlError(Exception):
    """A compile error, with the span of the program that caused it, or with a `span` in a module's file."""

    def __init__(self, code: str, message: str, at: Node, hint: str = "", span: Span | None = None) -> None:
        super().__init__(message)
        self.code, self.message, self.at, self.hint, self.span = code, message, at, hint, span
