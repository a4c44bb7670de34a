"""A composition's input port: it checks the caller's columns, and hides from the body those that it does not list."""

from clinker.config.model import MergeNode, NodeConfig, PortNode
from clinker.cxl import operators, runtime, syntax
from clinker.cxl.emitter import Code, expression
from clinker.cxl.program import Program
from clinker.cxl.statements import Evaluate
from clinker.diagnostics import did_you_mean
from clinker.formats.settings import Column
from clinker.plan.logical import LogicalPlan, Stream
from clinker.plan.scopes import RowScope, add_loop, program_for
from clinker.values import Type


def lower_port(graph: LogicalPlan, node: PortNode, inputs: list[Stream]) -> dict[str, Stream]:
    (stream,), call = inputs, graph.config.calls[node.name]
    graph.call = call.caller  # The columns are looked for as the caller sees them.
    scope, program, errors = RowScope(graph, stream), program_for(graph, node, stream), len(graph.report.errors)
    label = f"composition '{call.name}'"
    for column in node.columns or ():
        with program.reporting(column.name):
            at = syntax.Name(0, len(column.name), column.name)
            wanted = Type.ARRAY if column.multiple else column.kinds.present
            if (value := scope.column(at, None)) is None:
                message = f"{label} needs the column `{column.name}`, which `{node.input}` lacks"
                graph.report.add("E102", message, column.name, did_you_mean(column.name, stream.columns))
            elif value.type.present and not value.type & wanted:
                message = (
                    f"{label} needs `{column.name}` to be {wanted}, but in `{node.input}` it is {value.type.present}"
                )
                graph.report.add("E102", message, column.name, operators.conversion_hint(value.type, wanted))
            else:
                _check_values(program, column, value, wanted, at)
    if len(graph.report.errors) > errors:
        return {}
    exposed = {name: names for name, names in stream.exposed.items() if name != call.name}
    if node.columns is not None:
        exposed[call.name] = frozenset(column.name for column in node.columns)
    op = add_loop(graph, node, stream, program)
    return {"": stream.but(op=op, count=f"out:{node.name}", exposed=exposed)}


def _check_values(program: Program, column: Column, value: Code, wanted: Type, at: syntax.Node) -> None:
    """Check in each record what the column's type leaves open."""
    module, what = program.module, f"the input `{column.name}`"
    if (checked := operators.narrow(module, value, wanted, what, at)) is not value:
        program.add(Evaluate(checked, field=str(column.name)), at)
    if value.type.nullable and not column.kinds.nullable:
        refuse = program.call(runtime.wrong_type, module.literal(None), module.literal(f"{what} is not `nullable`"))
        program.when(expression(f"({value.text} is None)", value), refuse, column.name, at)


def with_exposed(graph: LogicalPlan, node: NodeConfig, inputs: list[Stream], stream: Stream) -> Stream:
    """Let the rest of a composition's body use the columns that one of its nodes has made."""
    if isinstance(node, PortNode):
        return stream
    made = {
        name
        for name, code in stream.columns.items()
        if not isinstance(node, MergeNode) and all(each.columns.get(name) is not code for each in inputs)
    }
    exposed, call = dict[str, frozenset[str]](), graph.config.calls.get(node.name)
    while call:
        if seen := [
            each.exposed.get(call.name, each.columns.keys()) for each in inputs if _any_hides(inputs, call.name)
        ]:
            exposed[call.name] = frozenset(made.union(*seen))
        call = call.caller
    own = graph.config.calls[node.name].name
    if node.type == "transform" and own in inputs[0].exposed:
        for name in sorted(made.intersection(stream.emitted or (), inputs[0].columns) - inputs[0].exposed[own]):
            message = f"{node.label} replaces the caller's column `{name}`, which the composition does not list"
            graph.report.add("W101", message, node.name, "rename one of them, or list it in the input's `schema`")
    return stream.but(exposed=exposed)


def _any_hides(inputs: list[Stream], call: str) -> bool:
    return any(call in each.exposed for each in inputs)
