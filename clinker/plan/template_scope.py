"""What the CXL of a template can name. Each `for each` is a level, whose aggregates cover its own rows."""

from dataclasses import dataclass, field

from clinker.config.model import OutputNode
from clinker.cxl import operators, syntax
from clinker.cxl.emitter import RUN, Code, variable
from clinker.cxl.expressions import Expressions
from clinker.cxl.parser import parse_expression
from clinker.cxl.program import Program
from clinker.cxl.scope import Scope
from clinker.cxl.statements import Statement
from clinker.cxl.syntax import CxlError
from clinker.formats.templates.model import Expression
from clinker.formats.templates.spelling import refuse_lost_terms
from clinker.plan.logical import LogicalPlan, Stream
from clinker.plan.nodes.aggregate import outer_envelopes
from clinker.plan.nodes.folds import Folds
from clinker.plan.scopes import RowScope, program_for
from clinker.plan.specs import ROW_POSITION
from clinker.values import Type


def parsed(expression: Expression) -> syntax.Node:
    """Its positions are those in its whole line."""
    return parse_expression(" " * expression.start + expression.line[expression.start : expression.end])


class _TemplateExpressions(Expressions):
    """A null term makes a sum null. Here that would drop a total's segment, or a row from a total, so it is refused."""

    _has_fallback = False

    def _operation(self, node: syntax.Operation) -> Code:
        if node.operators[0] == "??":
            outer, self._has_fallback = self._has_fallback, True
            try:
                tried = list(map(self.compile, node.operands[:-1]))
            finally:
                self._has_fallback = outer
            return operators.coalesce(self.module, [*tried, self.compile(node.operands[-1])])
        if node.operators[0] not in ("+", "-") or self._has_fallback:
            return super()._operation(node)
        total, *others = terms = list(map(self.compile, node.operands))
        for sign, other in zip(node.operators, others, strict=True):
            total = operators.binary(self.module, sign, total, other, node)
        varying = [term for term in terms if term.varies != RUN]
        if len(varying) < 2 or not total.type.nullable:
            return total
        return operators.coalesce(self.module, [total, self.module.call(refuse_lost_terms, Type.NULL, *varying)])


def template_program(graph: LogicalPlan, node: OutputNode, scope: Scope) -> Program:
    program = Program(graph.module, scope, graph.report, node.label)
    program.expressions = _TemplateExpressions(graph.module, scope)
    return program


class RowSlots:
    """The values that a template reads of each row. A program works them out before the rows reach it."""

    def __init__(self, graph: LogicalPlan, node: OutputNode, stream: Stream) -> None:
        self.module, self.program = graph.module, program_for(graph, node, stream)
        self.variables: list[str] = []
        # By the text of an expression, its variable; and by slot, what messages call it.
        self._known: dict[str, Code] = {}
        self.names: dict[int, str] = {}
        self.hold(stream.position, "row_index")

    def hold(self, value: Code, name: str) -> tuple[Code, int]:
        """A variable with this value, and its slot."""
        if value.text not in self._known:
            self._known[value.text] = value if self.module.is_row_variable(value) else self.program.assign(name, value)
        held = self._known[value.text]
        self._known[held.text] = held
        if held.text not in self.variables:
            self.variables.append(held.text)
        slot = ROW_POSITION + self.variables.index(held.text)
        self.names.setdefault(slot, name)
        return held.but(type=value.type, items=value.items), slot


class SlotScope(RowScope):
    """Notes the slots that it reads."""

    def __init__(self, graph: LogicalPlan, stream: Stream, slots: RowSlots) -> None:
        super().__init__(graph, stream)
        self.slots, self.reads = slots, dict[int, str]()

    def read(self, value: Code, name: str) -> Code:
        held, slot = self.slots.hold(value, name)
        self.reads[slot] = held.text
        return held

    def column(self, name: syntax.Name, emitted: Code | None) -> Code | None:
        value = super().column(name, emitted)
        return value and self.read(value, name.name)

    def system(self, variable: syntax.System) -> Code:
        """Only a whole document's sections are the same in all its rows."""
        value, name = super().system(variable), variable.path[0]
        is_outer = variable.namespace == "doc" and all(
            name in outer_envelopes(self.graph, each).sections or name not in each.sections
            for each in self.stream.documents
        )
        return (
            value
            if value.varies == RUN or is_outer
            else self.read(value, ".".join([f"${variable.namespace}", *variable.path]))
        )


@dataclass(eq=False)
class Level:
    """A `for each`, or the whole document. The strings are the names of variables in the generated function."""

    outer: "Level | None"
    rows: str
    body: list[Statement]
    is_row: bool = False
    is_message: bool = False
    # By the text of each of its keys, that key's value.
    keys: dict[str, Code] = field(default_factory=dict)
    key_slots: list[int] = field(default_factory=list)
    # The slots that tell its groups apart.
    grouping: list[int] = field(default_factory=list)
    inner: list["Level"] = field(default_factory=list)
    # For a message or the document: the statements that start each `serial` in it.
    restarting: list[Statement] = field(default_factory=list)
    # Those of `number`, `serial` and `parent` that it needs.
    counters: dict[str, str] = field(default_factory=dict)

    def outwards(self) -> list["Level"]:
        return [self, *(self.outer.outwards() if self.outer else ())]

    @property
    def is_in_message(self) -> bool:
        return any(level.is_message for level in self.outwards())


class LevelScope(SlotScope):
    def __init__(
        self, graph: LogicalPlan, node: OutputNode, stream: Stream, slots: RowSlots, level: Level, lines: Code | None
    ) -> None:
        super().__init__(graph, stream, slots)
        self.level, self.lines = level, lines
        self.arguments = SlotScope(graph, stream, slots)
        self.folds = Folds(template_program(graph, node, self.arguments), 0)
        # The line and the hole in hand.
        self.line = self.field = ""

    def aggregate(self, call: syntax.Call) -> Code:
        self.folds.program.follow(self.line)
        return self.folds.value(call, self.field)

    def counter(self, name: str) -> Code:
        if name not in self.level.counters:
            self.level.counters[name] = self.module.fresh(name)
        return variable(self.level.counters[name], Type.INT)

    def function(self, call: syntax.Call) -> Code | None:
        if call.name == "next":
            raise CxlError(
                "E203", "`next` cannot stand in a template", call, "put it in an Envelope's `header`, and read `$doc`"
            )
        if call.name not in ("number", "serial", "lines"):
            return super().function(call)
        if call.arguments or (call.name != "lines" and self.level.outer is None):
            raise CxlError("E200", f"`{call.name}()` takes no arguments, and counts within a `for each`", call)
        if call.name != "lines":
            return self.counter(call.name)
        if self.lines is None:
            raise CxlError(
                "E200", "this format has no lines for `lines()` to count", call, "use `count()` or `serial()`"
            )
        return self.lines
