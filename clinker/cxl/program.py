"""Compiles statements to steps: lines of Python that run for each row."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from msgspec import Struct

from clinker.cxl import operators, runtime, syntax
from clinker.cxl.emitter import Code, Module, reads_of, tuple_text, variable
from clinker.cxl.expressions import Expressions
from clinker.cxl.parser import parse_expression, parse_program
from clinker.cxl.scope import Scope
from clinker.cxl.syntax import CxlError, Node
from clinker.diagnostics import Report, Span, span_of
from clinker.values import Type

# The decimal form of a `let` is computed again wherever it is wanted, so a chain of them must not keep doubling.
_LONGEST_REPEATED = 1000


class Step(Struct):
    """One line of a row loop, in which `continue` drops the row."""

    line: str
    reads: frozenset[str] = frozenset()
    defines: tuple[str, ...] = ()
    fallible: bool = False
    # The step only assigns, so it can go if it cannot fail and nothing reads what it defines.
    pure: bool = False
    indent: int = 0
    # The line to use in its place if only the value's text is wanted.
    line_for_text: str = ""
    # Whom to blame if it fails.
    field: str = ""
    span: Span | None = None
    # A filter that drops every row unless each of these variables holds one of its strings.
    admits: Mapping[str, frozenset[str]] = {}
    # And it drops no others.
    only_admits: bool = False

    @property
    def can_wait(self) -> bool:
        """Whether it can be put off until its variable is needed."""
        return self.pure and not self.fallible and not self.indent


class Fanout(Struct):
    """The steps gathered any number of rows in a list; what follows runs for each of them."""

    rows: str
    variables: list[str]


class Cut(Struct):
    """A `distinct`: the steps before and after it run in different stages."""

    steps_before: int
    keys: list[Code]


class Program:
    """The steps of one node, and the columns that they emit. Faults go to the report, so all are found."""

    def __init__(self, module: Module, scope: Scope, report: Report, label: str) -> None:
        self.module, self.report, self.label = module, report, label
        self.expressions = Expressions(module, scope)
        self.steps: list[Step] = []
        self.cuts: list[Cut] = []
        self.fanout: Fanout | None = None
        self.indent = 0
        self._text = ""
        # Stands for an expression that did not compile. It fits anywhere, so one fault is reported once.
        self._faulty = module.literal(None).assumed(Type.ANY)
        self._max_expansion = 0
        # The step that ends each innermost `emit each` block, and what had been emitted by then.
        self._block_ends: list[tuple[Step, dict[str, Code]]] = []

    @property
    def emitted(self) -> dict[str, Code]:
        return self.expressions.emitted

    @contextmanager
    def reporting(self, text: str) -> Iterator[None]:
        """Take the syntax nodes met inside as being from this text, and report a fault in them."""
        self._text = text
        try:
            yield
        except CxlError as error:
            at = span_of(text, error.at.start, error.at.end)
            self.report.add(error.code, f"{self.label}: {error.message}", at, error.hint)

    def parse(self, text: str) -> list[Node] | None:
        with self.reporting(text):
            return parse_program(text)
        return None

    def evaluate(self, text: str, field: str, compile_tree: Callable[[Node], Code] | None = None) -> Code:
        """Compute one expression into a variable."""
        with self.reporting(text):
            tree = parse_expression(text)
            return self.assign(field, (compile_tree or self.expressions.compile)(tree), field, tree)
        return self.assign(field, self._faulty)

    def add(self, line: str, *parts: Code, field: str = "", at: Node | None = None, fallible: bool = False) -> Step:
        step = Step(line, reads_of(parts), fallible=fallible or any(part.fallible for part in parts))
        step.indent, step.field = self.indent, str(field)
        if at and step.fallible:
            step.span = span_of(self._text, at.start, at.end)
        self.steps.append(step)
        return step

    def assign(self, hint: str, code: Code, field: str = "", at: Node | None = None) -> Code:
        name = self.module.fresh(hint)
        step = self.add(f"{name} = {code.text}", code, field=field, at=at)
        step.defines, step.pure = (name,), True
        step.line_for_text = code.as_text and f"{name} = {code.as_text}"
        return variable(name, code.type, code.items)

    def keep_if(self, condition: Code, at: Node | None = None) -> None:
        step = self.add(f"if not {condition.text}: continue", condition, at=at)
        step.admits, step.only_admits = condition.admits, condition.only_admits

    def key(self, value: Code, field: str = "", at: Node | None = None) -> Code:
        """A variable that groups rows by a value."""
        if is_plain_key(value.type):
            return self.assign("key", value, field, at)
        return self.assign("key", self.module.call(runtime.group_key, value.type, value), field, at)

    def run(self, text: str, statements: list[Node]) -> None:
        for statement in statements:
            with self.reporting(text):
                self._statement(statement)

    def run_fanning(self, text: str, statements: list[Node], max_expansion: int) -> None:
        """As `run`, where `emit each` is allowed."""
        if not any(isinstance(statement, syntax.EmitEach) for statement in statements):
            return self.run(text, statements)
        self._max_expansion = max_expansion
        self.fanout = Fanout(self.module.fresh("fanned"), [])
        self.add(f"{self.fanout.rows} = []").defines = (self.fanout.rows,)
        self.steps[-1].pure = True
        self.run(text, statements)
        return self._gather_blocks(self.fanout)

    def _statement(self, node: Node) -> None:
        expressions = self.expressions
        match node:
            case syntax.Let() | syntax.Emit():
                self._define(node)
            case syntax.Filter():
                self.keep_if(expressions.condition(node.condition, "`filter`"), node)
            case syntax.Trace():
                guard = expressions.condition(node.guard, "`trace if`") if node.guard else self.module.literal(True)
                message = expressions.compile(node.message)
                call = f"{self.module.use(runtime.trace)}({node.level!r}, {message.text})"
                self.add(f"if {guard.text}: {call}", guard, message, at=node)
            case syntax.Distinct():
                self._distinct(node)
            case syntax.EmitEach():
                self._emit_each(node)
            case _:
                self.assign("unused", expressions.compile(node), at=node)

    def _define(self, node: syntax.Let | syntax.Emit) -> None:
        value = self._faulty
        try:
            value = self.expressions.compile(node.value)
        finally:  # Bound even if faulty, so that its readers report nothing more.
            if isinstance(node, syntax.Emit) and self.module.is_row_variable(value):
                self.emitted[node.name] = variable(value.text, value.type, value.items)
            elif isinstance(node, syntax.Emit):
                self.emitted[node.name] = self.assign(node.name, value, node.name, node)
            elif value.is_atom:
                self.expressions.locals[node.name] = value
            else:
                exact = value.exact if value.exact and len(value.exact.text) <= _LONGEST_REPEATED else None
                self.expressions.locals[node.name] = self.assign(node.name, value, at=node).but(exact=exact)

    def _distinct(self, node: syntax.Distinct) -> None:
        if self.indent:
            raise CxlError("E210", "`distinct` cannot stand inside a block", node, "put it in the next transform")
        values = [self.expressions.compile(node.by)] if node.by else self.expressions.scope.whole_record()
        keys = [self.key(value, at=node) for value in values]
        self.cuts.append(Cut(len(self.steps), keys))

    def _emit_each(self, node: syntax.EmitEach) -> None:
        if self.fanout is None:
            raise CxlError("E210", "`emit each` can only stand in a transform", node, "put it in one downstream")
        expressions = self.expressions
        source = self._faulty
        with self.reporting(self._text):  # The block has its own faults to find, and its columns to give.
            given = expressions.compile(node.source)
            source = operators.narrow(self.module, given, Type.ARRAY, "`emit each`", node.source)
        element = variable(self.module.fresh(node.variable), source.items | Type.NULL if node.outer else source.items)
        loop = self.add(f"for {element.text} in {source.text} or {'[None]' if node.outer else '()'}:", source, at=node)
        loop.defines = (element.text,)
        outer_locals, outer_emitted = expressions.locals, self.emitted
        expressions.locals, expressions.emitted = {**outer_locals, node.variable: element}, dict(outer_emitted)
        self.indent += 1
        self.run(self._text, node.body)
        if not any(isinstance(statement, syntax.EmitEach) for statement in node.body):
            rows, limit = variable(self.fanout.rows, Type.ARRAY), self._max_expansion
            refuse = f"{self.module.use(runtime.too_many_records)}({limit})"
            self.add(f"if len({rows.text}) >= {limit}: {refuse}", rows, at=node, fallible=True)
            self._block_ends.append((self.add(""), self.emitted))
        self.indent -= 1
        expressions.locals, expressions.emitted = outer_locals, outer_emitted

    def _gather_blocks(self, fanout: Fanout) -> None:
        """Now that all emitted columns are known, make each block give every one of them."""
        names = list({name: None for _, emitted in [*self._block_ends, (None, self.emitted)] for name in emitted})
        rows = []
        for step, emitted in self._block_ends:
            row = [emitted.get(name) or self._input_value(name) for name in names]
            step.line = f"{fanout.rows}.append({tuple_text(value.text for value in row)})"
            step.reads = reads_of(row) | {fanout.rows}
            rows.append(row)
        self.expressions.emitted = {
            name: variable(self.module.fresh(name), operators.union([row[index] for row in rows]) or Type.ANY)
            for index, name in enumerate(names)
        }
        fanout.variables = [value.text for value in self.emitted.values()]

    def _input_value(self, name: str) -> Code:
        null = self.module.literal(None)
        return self.expressions.scope.column(syntax.Name(0, 0, name), null) or null


def is_plain_key(kinds: Type) -> bool:
    """Whether Python groups values of this type as CXL does."""
    return not kinds & (Type.FLOAT | Type.ARRAY | Type.MAP) and not (Type.BOOL in kinds and kinds & Type.NUMBER)
