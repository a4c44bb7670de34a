"""Aggregates: a loop that computes keys and arguments, the operator, and a loop for the CXL around the calls."""

from dataclasses import replace
from typing import Any

from msgspec import structs

from clinker.config.model import AggregateNode, CombineNode, EnvelopeNode, MergeNode, NodeConfig
from clinker.cxl import runtime, syntax
from clinker.cxl.emitter import Code, variable
from clinker.cxl.program import Program, is_plain_key
from clinker.cxl.syntax import CxlError
from clinker.formats.bookmarks import Whole
from clinker.plan.logical import Documents, LogicalPlan, Op, Stream
from clinker.plan.nodes.folds import Folds
from clinker.plan.nodes.regrouping import in_groups
from clinker.plan.scopes import RowScope, loop_for, program_for
from clinker.plan.specs import Aggregate, Order
from clinker.values import Type


class _GroupScope(RowScope):
    """The scope around the aggregate calls: group keys, and whatever is known of the group as a whole."""

    def __init__(self, graph: LogicalPlan, stream: Stream, folds: Folds, rows: RowScope, bounds: list[Code]) -> None:
        super().__init__(graph, stream)
        self.folds, self.rows = folds, rows
        self.field = ""
        self.bounds = dict(zip(("$window.start", "$window.end"), bounds, strict=False))

    def function(self, call: syntax.Call) -> Code | None:
        return None if call.arguments else self.bounds.get(call.name)

    def unknown(self, name: syntax.Name, hint: str) -> CxlError:
        if name.name in self.folds.program.expressions.locals or self.rows.column(name, None):
            message = f"`{name.name}` is neither in `group_by` nor inside an aggregate call"
            return CxlError("E200", message, name, f"group by it, or write `any({name.name})`")
        return super().unknown(name, hint)

    def aggregate(self, call: syntax.Call) -> Code:
        return self.folds.value(call, self.field)


def lower_aggregate(graph: LogicalPlan, node: AggregateNode, inputs: list[Stream]) -> dict[str, Stream]:
    (stream,), config = inputs, node.config
    if config.scope == "file" and (mixer := next((each.mixed_by for each in stream.documents if each.mixed_by), "")):
        message = f"{node.label} cannot roll up each file, since {mixer} has mixed their records"
        graph.report.add("E005", message, config.at("scope"), "emit `$source.file` above it, and group by that column")
    if not config.time_window:
        if config.allowed_lateness:
            graph.report.add(
                "E005", f"{node.label}: `allowed_lateness` needs `time_window`", config.at("allowed_lateness")
            )
        return _lower_groups(graph, node, stream, [])
    from clinker.plan.nodes.time_windows import is_sound

    if not is_sound(graph, node, config.time_window, stream):
        return {}
    config.scope, bounds = "run", [variable(graph.module.fresh(name), Type.DATE_TIME) for name in ("start", "end")]
    return {
        port: in_groups(graph, node, groups, [], bounds[:1], [Order(Type.DATE_TIME, False, False)])
        for port, groups in _lower_groups(graph, node, stream, bounds).items()
    }


def _lower_groups(graph: LogicalPlan, node: AggregateNode, stream: Stream, bounds: list[Code]) -> dict[str, Stream]:
    """`bounds` are the start and end of each row's time window, which are keys but no columns."""
    config, name = node.config, str(node.name)
    rows = RowScope(graph, stream)
    row_program = program_for(graph, node, stream, rows)
    statements = row_program.parse(config.cxl)
    if statements is None:
        return {}
    if not config.group_by and not any(isinstance(each, syntax.Emit | syntax.EmitEach) for each in statements):
        graph.report.add("E005", f"{node.label} has no columns", config.at(), "give it `group_by`, or an `emit`")
    folds = Folds(row_program, len(set(config.group_by)) + len(bounds))
    keys = {str(key): variable(graph.module.fresh(key), Type.ANY) for key in config.group_by}
    grouped = _grouped(graph, node, stream, keys)
    scope = _GroupScope(graph, grouped, folds, rows, bounds)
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
    if any(isinstance(statement, syntax.FilterStatement) for statement in statements) and not bounds:
        loop.passed = graph.count(f"passed:{name}")
    op = graph.add(name, loop, [stream.op])
    if config.time_window:
        from clinker.plan.nodes.time_windows import in_time_windows

        op = in_time_windows(graph, node, config.time_window, stream.but(op=op), given_keys, bounds)
        given_keys = given_keys + bounds
    if config.scope == "run" and graph.optimise:
        op = _sort_for(graph, node, stream.but(op=op), given_keys, folds)
    takes = [key.text for key in given_keys] + folds.arguments
    gives = [each.text for each in (*given_keys, *folds.results)]
    unit: Any = "document" if config.scope == "level" and not stream.has_sets else str(config.scope)
    unit = "concatenated" if stream.concat and unit == "document" else unit
    spec = Aggregate(name, [*keys, *scope.bounds], len(folds.arguments), folds.folds, unit)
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


def _sort_for(graph: LogicalPlan, node: AggregateNode, stream: Stream, keys: list[Code], folds: Folds) -> Op:
    """Have a window do the work of each fold whose state is all its values. It can spill within one group."""
    for fold in (fold for fold in folds.folds if fold.name in ("count_distinct", "percentile")):
        from clinker.plan.nodes.windows import Window

        assert fold.slot is not None
        value, window = variable(folds.arguments[fold.slot - folds.first_slot], Type.ANY), Window(graph, node, stream)
        if fold.name == "count_distinct":
            fold.name, result = "count", window.over([*keys, value]).folds.add("only_first", value)
        else:
            result = window.over(keys, value).folds.add("sorted_percentile", value, parameter=fold.parameter)
            fold.name = "any"
        fold.slot, stream = folds.slot_of(result.text), window.computed()
    return stream.op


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
) -> list[Code]:
    """Compute each key before grouping, and its column after. Returns the variables that the operator groups by."""
    variables = []
    for name, written in zip(keys, dict.fromkeys(node.config.group_by), strict=True):
        try:
            value = row_program.expressions.compile(syntax.Name(0, len(name), name))
        except CxlError as error:
            graph.report.add("E200", f"{node.label}: `group_by` names the {error.message}", written, error.hint)
            continue
        key = row_program.key(value, name)
        variables.append(key)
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
