"""Culls: a window gives each row its group's aggregates, and a filter for each port acts on them."""

from functools import partial

from clinker.config.model import CullNode
from clinker.config.references import ports_read
from clinker.cxl import operators, syntax
from clinker.cxl.emitter import Code
from clinker.cxl.syntax import CxlError
from clinker.plan.logical import LogicalPlan, Stream
from clinker.plan.nodes.regrouping import in_groups
from clinker.plan.nodes.windows import Window
from clinker.plan.scopes import RowScope, loop_for, program_for
from clinker.values import Type


class _CullScope(RowScope):
    def __init__(self, window: Window, keys: list[str]) -> None:
        super().__init__(window.graph, window.stream)
        self.folds, self.keys = window.folds, keys

    def column(self, name: syntax.Name, emitted: Code | None) -> Code | None:
        if (found := super().column(name, emitted)) and name.name not in self.keys:
            message = f"`{name.name}` is neither in `partition_by` nor inside an aggregate call"
            raise CxlError("E200", message, name, f"a rule judges a whole group: write `max({name.name})`, say")
        return found

    def system(self, variable: syntax.System) -> Code:
        if variable.namespace in ("doc", "source", "record", "meta"):
            raise CxlError("E200", "this can differ within a group, so it must be inside an aggregate call", variable)
        return super().system(variable)

    def aggregate(self, call: syntax.Call) -> Code:
        return self.folds.value(call, "")


def lower_cull(graph: LogicalPlan, node: CullNode, inputs: list[Stream]) -> dict[str, Stream]:
    (stream,), config, module = inputs, node.config, graph.module
    if config.removed_to == node.name.rpartition("/")[2]:
        graph.report.add("E005", f"{node.label}: `removed_to` is the node's own name", config.at("removed_to"))
    window = Window(graph, node, stream).by(config.partition_by, config.order_by)
    program, verdicts = program_for(graph, node, stream, _CullScope(window, config.partition_by)), []
    for rule in config.rules:
        window.program.follow(rule.drop_group_when)
        condition = partial(program.expressions.condition, what="`drop_group_when`")
        verdicts.append(program.evaluate(rule.drop_group_when, "", condition))
    is_removed = program.assign("is_removed", operators.logical(module, "or", [*verdicts, module.literal(False)]))
    is_kept = module.derive(f"(not {is_removed.text})", Type.BOOL, [is_removed])

    ports = {"": is_kept, str(config.removed_to): is_removed}
    read = ports_read(graph.config.nodes, node.name) & ports.keys()
    loop = loop_for(graph, node, stream, program)
    if len(read) == 1:
        program.keep_if(ports[read.pop()])
        loop.passed = graph.count(f"passed:{node.name}")
    judged = stream.but(op=graph.add(node.name, loop, [window.computed().op]))
    grouped, streams = in_groups(graph, node, judged, window.keys, window.values, window.orders), {}
    for port, condition_met in ports.items():
        choosing = program_for(graph, node, grouped)
        choosing.keep_if(condition_met)
        loop = loop_for(graph, node, grouped, choosing)
        loop.passed = graph.count(f"out:{node.name}.{port}")
        streams[port] = grouped.but(op=graph.add(node.name, loop, [grouped.op]), count=loop.passed)
    return streams
