"""Aggregates: a loop that computes keys and arguments, the operator, and a loop for the CXL around the calls."""

from dataclasses import replace
from typing import Any

from msgspec import structs

from clinker.config.model import AggregateNode, CombineNode, EnvelopeNode, MergeNode, NodeConfig
from clinker.cxl import accumulators, operators, runtime, syntax
from clinker.cxl.emitter import Code, variable
from clinker.cxl.program import Program, is_plain_key
from clinker.cxl.syntax import CxlError
from clinker.formats.bookmarks import Whole
from clinker.plan.logical import Documents, LogicalPlan, Stream
from clinker.plan.physical import Aggregate, Fold
from clinker.plan.scopes import RowScope, loop_for, program_for
from clinker.values import NOTHING, Type

_ARGUMENT_TYPES = {
    "sum": Type.NUMBER,
    "avg": Type.NUMBER,
    "weighted_avg": Type.NUMBER,
    "min": Type.SCALAR,
    "max": Type.SCALAR,
}
_RESULT_TYPES = {"rows": Type.INT, "count": Type.INT, "count_distinct": Type.INT, "collect": Type.ARRAY}


class Folds:
    """The aggregate calls of a node: it compiles their arguments into a program over the input rows."""

    def __init__(self, program: Program, first_slot: int) -> None:
        self.program, self.module, self.first_slot = program, program.module, first_slot
        self.arguments: list[str] = []
        self.folds: list[Fold] = []
        self.results: list[Code] = []

    def call(self, call: syntax.Call, field: str) -> list[Code]:
        """The result of a call; for an average, the two results whose quotient it is."""
        nodes = [node for node in call.arguments if not (call.name == "count" and isinstance(node, syntax.Wildcard))]
        if call.name == "count" and not nodes:
            return [self._fold("rows", None, field, call)]
        wanted = 2 if call.name == "weighted_avg" else 1
        if len(nodes) != wanted:
            raise CxlError("E200", f"`{call.name}` takes {'two arguments' if wanted == 2 else 'one argument'}", call)
        kinds, compile_node = _ARGUMENT_TYPES.get(call.name, Type.ANY), self.program.expressions.compile
        values = [operators.narrow(self.module, compile_node(node), kinds, f"`{call.name}`", node) for node in nodes]
        if call.name == "avg":
            value = self._variable(values[0], field, call)
            return [self._fold("sum", value, field, call), self._fold("count", value, field, call)]
        if call.name == "weighted_avg":
            value, weight = (self._variable(part, field, call) for part in operators.beside_decimals(values))
            product = self._variable(operators.binary(self.module, "*", value, weight, call), field, call)
            weight = self.module.unless_null("{1}", weight.type, [product, weight])
            return [self._fold("sum", product, field, call), self._fold("sum", weight, field, call)]
        if call.name == "count_distinct":
            values = [self.program.key(values[0], field, call)]
        return [self._fold(call.name, values[0], field, call)]

    def _variable(self, value: Code, field: str, at: syntax.Node) -> Code:
        return value if self.module.is_row_variable(value) else self.program.assign("argument", value, field, at)

    def _fold(self, name: str, value: Code | None, field: str, at: syntax.Node) -> Code:
        slot = None
        if value:
            value = self._variable(value, field, at)
            if value.text not in self.arguments:
                self.arguments.append(value.text)
            slot = self.first_slot + self.arguments.index(value.text)
        given = value.type if value else NOTHING
        kinds = _RESULT_TYPES.get(name, given | Type.NULL)
        self.folds.append(Fold(name, slot, str(field)))
        self.results.append(variable(self.module.fresh(name), kinds, given if name == "collect" else Type.ANY))
        return self.results[-1]


def quotient_type(total: Type, divisor: Type) -> Type:
    kinds = (total | divisor) & Type.DECIMAL
    inexact = Type.INT | Type.FLOAT
    return kinds | (Type.FLOAT if total & inexact and divisor & inexact else NOTHING) | Type.NULL


class _GroupScope(RowScope):
    """The scope around the aggregate calls: group keys, and whatever is known of the group as a whole."""

    def __init__(self, graph: LogicalPlan, stream: Stream, folds: Folds, rows: RowScope) -> None:
        super().__init__(graph, stream)
        self.folds, self.rows = folds, rows
        self.field = ""

    def unknown(self, name: syntax.Name, hint: str) -> CxlError:
        if name.name in self.folds.program.expressions.locals or self.rows.column(name, None):
            message = f"`{name.name}` is neither in `group_by` nor inside an aggregate call"
            return CxlError("E200", message, name, f"group by it, or write `any({name.name})`")
        return super().unknown(name, hint)

    def aggregate(self, call: syntax.Call) -> Code:
        result, *divisor = self.folds.call(call, self.field)
        if not divisor:
            return result
        return self.module.call(accumulators.quotient, quotient_type(result.type, divisor[0].type), result, *divisor)


def lower_aggregate(graph: LogicalPlan, node: AggregateNode, inputs: list[Stream]) -> dict[str, Stream]:
    (stream,), config, name = inputs, node.config, str(node.name)
    rows = RowScope(graph, stream)
    row_program = program_for(graph, node, stream, rows)
    statements = row_program.parse(config.cxl)
    if statements is None:
        return {}
    if not config.group_by and not any(isinstance(each, syntax.Emit | syntax.EmitEach) for each in statements):
        graph.report.add("E005", f"{node.label} has no columns", config.at(), "give it `group_by`, or an `emit`")
    folds = Folds(row_program, len(set(config.group_by)))
    keys = {str(key): variable(graph.module.fresh(key), Type.ANY) for key in config.group_by}
    grouped = _grouped(graph, node, stream, keys)
    scope = _GroupScope(graph, grouped, folds, rows)
    group_program = program_for(graph, node, grouped, scope)

    # Every filter comes before any key or argument is computed, wherever it stands.
    for statement in statements:
        if isinstance(statement, syntax.Distinct | syntax.EmitEach):
            with row_program.reporting(config.cxl):
                raise CxlError(
                    "E210", "this statement cannot stand in an aggregate", statement, "put it in a transform"
                )
    locals_at = _run_row_statements(row_program, config.cxl, statements)
    row_program.expressions.locals = {}
    given_keys = _bind_keys(graph, node, row_program, group_program, keys)
    for statement, names in zip(statements, locals_at, strict=True):
        if isinstance(statement, syntax.Let):
            _let_for_groups(group_program, statement)
        elif isinstance(statement, syntax.Emit):
            scope.field, row_program.expressions.locals = statement.name, names
            with row_program.reporting(config.cxl):
                group_program.run(config.cxl, [statement])

    loop = loop_for(graph, node, stream, row_program)
    if any(isinstance(statement, syntax.FilterStatement) for statement in statements):
        loop.passed = graph.count(f"passed:{name}")
    op = graph.add(name, loop, [stream.op])
    takes, gives = given_keys + folds.arguments, given_keys + [result.text for result in folds.results]
    unit: Any = "document" if config.scope == "level" and not stream.has_sets else str(config.scope)
    unit = "concatenated" if stream.concat and unit == "document" else unit
    spec = Aggregate(name, list(keys), len(folds.arguments), folds.folds, unit)
    sources = [graph.sources[origin] for origin in op.origins if origin in graph.sources]
    # A failure in a file's roll-up must reject that file, which only the task that reads it can do.
    rolls_up_in_reader = spec.scope == "file" and any(source.granularity != "record" for source in sources)
    if rolls_up_in_reader:
        for source in sources:
            source.keep_whole(Whole.FILES, f"an error in the roll-up of '{name}' rejects its file")
    elif spec.scope in ("concatenated", "file", "run"):
        op = graph.add(name, structs.replace(spec, gives_states=True), [op], takes=[takes], gives=gives, carries=(0,))
        op = graph.gather(
            name, op, f"'{name}' merges the partial groups of all shards", joins=spec.scope == "concatenated"
        )
        spec, takes = structs.replace(spec, takes_states=True, width=len(folds.folds)), gives
    op = graph.add(name, spec, [op], takes=[takes], gives=gives, carries=(0,))
    loop = loop_for(graph, node, grouped, group_program)
    loop.site, loop.passed = structs.replace(loop.site, takes_input=False), graph.count(grouped.count)
    op = graph.add(name, loop, [op])
    if rolls_up_in_reader and _meets_its_sources(graph.config.nodes, name, stream.sources):
        op = graph.gather(name, op, f"the documents of '{name}' must be told apart from those of its sources")
    return {"": grouped.but(op=op, columns={**keys, **group_program.emitted})}


def _meets_its_sources(nodes: list[NodeConfig], roll_up: str, sources: tuple[str, ...]) -> bool:
    """Whether a later Merge, Combine or Envelope takes both a roll-up's documents and those it was made from."""
    below, beside = {roll_up}, set(sources)
    for node in nodes:  # They are in order by now.
        if isinstance(node, AggregateNode) and (node.name == roll_up or node.config.scope == "run"):
            continue
        inputs = {reference.partition(".")[0] for reference in node.references}
        if inputs & below and inputs & beside and _pairs_documents(node):
            return True
        for reached in (below, beside):
            if inputs & reached:
                reached.add(node.name)
    return False


def _pairs_documents(node: NodeConfig) -> bool:
    return (
        isinstance(node, MergeNode)
        or (isinstance(node, CombineNode) and node.config.scope == "document")
        or (isinstance(node, EnvelopeNode) and node.header is not None)
    )


def _run_row_statements(row_program: Program, text: str, statements: list[syntax.Node]) -> list[dict[str, Code]]:
    """Compile the statements that act on input rows. Returns the locals that each statement can see."""
    locals_at = []
    for statement in statements:
        locals_at.append(dict(row_program.expressions.locals))
        if not isinstance(statement, syntax.Emit | syntax.Distinct | syntax.EmitEach):
            row_program.run(text, [statement])
    return locals_at


def _let_for_groups(group_program: Program, let: syntax.Let) -> None:
    """A local that depends only on the keys, and on what is known of the whole group, can stand around calls too."""
    try:
        group_program.expressions.locals[let.name] = group_program.expressions.compile(let.value)
    except CxlError:
        group_program.expressions.locals.pop(let.name, None)


def _bind_keys(
    graph: LogicalPlan, node: AggregateNode, row_program: Program, group_program: Program, keys: dict[str, Code]
) -> list[str]:
    """Compute each key before grouping, and its column after. Returns the variables that the operator groups by."""
    variables = []
    for name, written in zip(keys, dict.fromkeys(node.config.group_by), strict=True):
        try:
            value = row_program.expressions.compile(syntax.Name(0, len(name), name))
        except CxlError as error:
            graph.report.add("E200", f"{node.label}: `group_by` names the {error.message}", written, error.hint)
            continue
        key = row_program.key(value, name)
        variables.append(key.text)
        plain = is_plain_key(value.type)
        keys[name] = (
            key
            if plain
            else group_program.assign(name, graph.module.call(runtime.key_value, key.type, key, fallible=False))
        )
    return variables


def _grouped(graph: LogicalPlan, node: AggregateNode, stream: Stream, keys: dict[str, Code]) -> Stream:
    scope = node.config.scope
    in_sets = scope == "level" and stream.has_sets
    position = stream.position.but(type=Type.INT | Type.NULL)
    documents = stream.documents
    if scope in ("file", "run"):
        documents = [Documents(None, each.sections, each.unknown) for each in documents]
    elif not in_sets:
        documents = [outer_envelopes(graph, each) for each in documents]
    return Stream(
        stream.op, keys, position, documents, f"out:{node.name}", stream.sources, has_sets=in_sets, port=stream.port
    )


def outer_envelopes(graph: LogicalPlan, documents: Documents) -> Documents:
    """Leave out the sections of groups and sets, which a whole document's roll-up stands outside of."""
    inner = graph.sources[documents.source].reader.inner_sections() if documents.source else set()
    sections = {
        name: shape for name, shape in documents.sections.items() if name not in inner or name in documents.made
    }
    return replace(documents, sections=sections)
