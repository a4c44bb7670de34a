"""Compiles the CXL of one node to typed statements."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from msgspec import Struct

from clinker.cxl import operators, runtime, syntax
from clinker.cxl.emitter import Code, Module, expression, tuple_of, variable
from clinker.cxl.expressions import Expressions
from clinker.cxl.parser import parse_expression, parse_program
from clinker.cxl.scope import Scope
from clinker.cxl.statements import Assign, Evaluate, Filter, ForEach, Statement, When
from clinker.cxl.syntax import CxlError, Node
from clinker.diagnostics import Report, span_of
from clinker.values import Type

S = TypeVar("S", bound=Statement)

# The decimal form of a `let` is computed again wherever it is wanted, so a chain of them must not keep doubling.
_LONGEST_REPEATED = 1000


class Fanout(Struct):
    """The statements collected any number of rows in the list `rows`. What follows runs for each of those."""

    rows: str
    variables: list[str]


class Cut(Struct):
    """A `distinct`: the statements before and after it run in different stages."""

    statements_before: int
    keys: list[Code]


class Program:
    """The statements of one node, and the columns that they emit. Faults go to the report, so all are found."""

    def __init__(self, module: Module, scope: Scope, report: Report, label: str) -> None:
        self.module, self.report, self.label = module, report, label
        self.expressions = Expressions(module, scope)
        self.statements: list[Statement] = []
        # Where new statements go: `statements` itself, or the body of a loop.
        self.block = self.statements
        self.cuts: list[Cut] = []
        self.fanout: Fanout | None = None
        # Set where declared variables can be written. It checks one, and gives the value as that variable's type.
        self.fit_variable: Callable[[syntax.SetVariable, Code], Code] | None = None
        self._text = ""
        # Stands for an expression that did not compile. It fits anywhere, so one fault is reported once.
        self._faulty = module.literal(None).assumed(Type.ANY)
        self._max_expansion = 0
        # The body of each innermost `emit each`, and what had been emitted by its end.
        self._block_ends: list[tuple[list[Statement], dict[str, Code]]] = []

    @property
    def emitted(self) -> dict[str, Code]:
        return self.expressions.emitted

    def follow(self, text: str) -> None:
        """Take the syntax nodes that come next as being from this text."""
        self._text = text

    def input_column(self, name: str) -> Code | None:
        """The column that a key of the pipeline names, if the rows have it."""
        return self.expressions.scope.column(syntax.Name(0, len(name), name), None)

    @contextmanager
    def reporting(self, text: str) -> Iterator[None]:
        """Take the syntax nodes met inside as being from this text, and report a fault in them."""
        self._text = text
        try:
            yield
        except CxlError as error:
            at = error.span or span_of(text, error.at.start, error.at.end)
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

    def add(self, statement: S, at: Node | None = None) -> S:
        if at and statement.can_fail:
            statement.span = span_of(self._text, at.start, at.end)
        self.block.append(statement)
        return statement

    def assign(self, hint: str, code: Code, field: str = "", at: Node | None = None) -> Code:
        name = self.add(Assign(self.module.fresh(hint), code, field=str(field)), at).target
        return variable(name, code.type, code.items)

    def new_list(self, hint: str) -> Code:
        return self.assign(hint, expression("[]", kinds=Type.ARRAY))

    def keep_if(self, condition: Code, at: Node | None = None) -> None:
        self.add(Filter(condition), at)

    def when(self, condition: Code, effect: Code, field: str = "", at: Node | None = None) -> When:
        """Add a statement that evaluates `effect` if the condition holds."""
        return self.add(When(condition, [Evaluate(effect)], field=str(field)), at)

    def call(self, function: Callable[..., object], *arguments: Code, fallible: bool = True) -> Code:
        """A call that is made for its effect, such as failing the row."""
        text = f"{self.module.use(function)}({', '.join(argument.text for argument in arguments)})"
        return expression(text, *arguments, fallible=fallible)

    def counting(self, name: str) -> Code:
        """The effect of adding one to a count of the task."""
        return expression(f"task.count({self.module.literal(name).text})")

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
        self.fanout = Fanout(self.new_list("fanned").text, [])
        self.run(text, statements)
        return self._gather_blocks(self.fanout)

    def _statement(self, node: Node) -> None:
        expressions = self.expressions
        match node:
            case syntax.Let() | syntax.Emit():
                self._define(node)
            case syntax.FilterStatement():
                self.keep_if(expressions.condition(node.condition, "`filter`"), node)
            case syntax.Trace():
                guard = expressions.condition(node.guard, "`trace if`") if node.guard else self.module.literal(True)
                message = expressions.compile(node.message)
                level = self.module.literal(node.level)
                self.when(guard, self.call(runtime.trace, level, message, fallible=False), at=node)
            case syntax.SetVariable():
                self._set_variable(node)
            case syntax.Use():
                assert self.module.rules
                self.module.rules().load(node)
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

    def _set_variable(self, node: syntax.SetVariable) -> None:
        key, value = node.variable.key, self._faulty
        try:
            if self.fit_variable is None:
                hint = "a transform lists it under `declares`, and then can"
                raise CxlError("E391", f"`${key[1:]}` cannot be written here", node.variable, hint)
            value = self.fit_variable(node, self.expressions.compile(node.value))
        finally:
            self.emitted[key] = self.assign(key, value, f"${key[1:]}", node)

    def _distinct(self, node: syntax.Distinct) -> None:
        if self.block is not self.statements:
            raise CxlError("E210", "`distinct` cannot stand inside a block", node, "put it in the next transform")
        values = [self.expressions.compile(node.by)] if node.by else self.expressions.scope.whole_record()
        keys = [self.key(value, at=node) for value in values]
        self.cuts.append(Cut(len(self.statements), keys))

    def _emit_each(self, node: syntax.EmitEach) -> None:
        if self.fanout is None:
            raise CxlError("E210", "`emit each` can only stand in a transform", node, "put it in one downstream")
        expressions = self.expressions
        source = self._faulty
        with self.reporting(self._text):  # The block has its own faults to find, and its columns to give.
            given = expressions.compile(node.source)
            source = operators.narrow(self.module, given, Type.ARRAY, "`emit each`", node.source)
        element = variable(self.module.fresh(node.variable), source.items | Type.NULL if node.outer else source.items)
        items = expression(f"({source.text} or {'[None]' if node.outer else '()'})", source)
        loop = self.add(ForEach([element.text], items, unpacks=False), node)
        outer_locals, outer_emitted = expressions.locals, self.emitted
        expressions.locals, expressions.emitted = {**outer_locals, node.variable: element}, dict(outer_emitted)
        outer_block, self.block = self.block, loop.body
        self.run(self._text, node.body)
        if not any(isinstance(statement, syntax.EmitEach) for statement in node.body):
            rows, limit = variable(self.fanout.rows, Type.ARRAY), self._max_expansion
            refuse = self.call(runtime.too_many_records, self.module.literal(limit))
            self.when(expression(f"(len({rows.text}) >= {limit})", rows), refuse, at=node)
            self._block_ends.append((self.block, self.emitted))
        self.block = outer_block
        expressions.locals, expressions.emitted = outer_locals, outer_emitted

    def _gather_blocks(self, fanout: Fanout) -> None:
        """Now that all emitted columns are known, make each block give every one of them."""
        names = list({name: None for _, emitted in [*self._block_ends, (None, self.emitted)] for name in emitted})
        rows = []
        for block, emitted in self._block_ends:
            row = [emitted.get(name) or self._input_value(name) for name in names]
            block.append(Evaluate(appending(variable(fanout.rows, Type.ARRAY), tuple_of(row))))
            rows.append(row)
        self.expressions.emitted = {
            name: variable(self.module.fresh(name), operators.union([row[index] for row in rows]) or Type.ANY)
            for index, name in enumerate(names)
        }
        fanout.variables = [value.text for value in self.emitted.values()]

    def _input_value(self, name: str) -> Code:
        null = self.module.literal(None)
        return self.expressions.scope.column(syntax.Name(0, 0, name), null) or null


def appending(items: Code, item: Code) -> Code:
    return expression(f"{items.text}.append({item.text})", items, item)


def is_plain_key(kinds: Type) -> bool:
    """Whether Python groups values of this type as CXL does."""
    return not kinds & (Type.FLOAT | Type.ARRAY | Type.MAP) and not (Type.BOOL in kinds and kinds & Type.NUMBER)
