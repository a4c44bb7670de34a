"""The first pass: put the nodes in order, and lower each to operations."""

from collections.abc import Callable
from functools import partial
from graphlib import CycleError, TopologicalSorter
from importlib import import_module

from clinker.config.model import NodeConfig, OutputNode, RouteNode, SourceNode, TransformNode
from clinker.config.node_settings import OutputConfig
from clinker.diagnostics import did_you_mean
from clinker.formats.registry import DEFAULT_OUTPUT, writer_class
from clinker.plan.auto_sources import MapsMet
from clinker.plan.expansion import expand_nodes
from clinker.plan.logical import LogicalPlan, Stream
from clinker.storage.sinks.streams import STANDARD_OUTPUT

MAX_NODES = 200


def lower_nodes(graph: LogicalPlan, faulty: set[str], met: MapsMet, *, adds_output: bool) -> None:
    """Nodes that read one of the `faulty` are passed over in silence: their own faults cannot be told yet."""
    nodes = _by_name(graph)
    if (adds_output or not nodes) and not faulty and not any(isinstance(node, OutputNode) for node in nodes.values()):
        _add_default_output(graph, nodes)
    nodes = expand_nodes(graph, nodes, met, faulty)
    graph.config.nodes = _in_order(graph, nodes)
    ports: dict[str, dict[str, Stream]] = {}
    lower = _lowering(graph)
    # The outputs that `SOURCE.*` gave are named NODE.TABLE. What is wrong with one is wrong with all, and is told once.
    failed: set[str] = set()
    for node in graph.config.nodes:
        if (written := node.name.partition(".")[0]) in failed:
            continue
        errors = len(graph.report.errors)
        inputs = [_resolve(graph, node, reference, nodes, ports, faulty) for reference in node.references]
        streams = [stream for stream in inputs if stream]
        if len(streams) == len(inputs):
            graph.nodes[str(node.name)] = [stream.count for stream in streams]
            ports[node.name] = lower(node, streams)
        if len(graph.report.errors) > errors and written != node.name:
            failed.add(written)


def _lowering(graph: LogicalPlan) -> Callable[[NodeConfig, list[Stream]], dict[str, Stream]]:
    if not any(isinstance(node, TransformNode) and node.config.declares for node in graph.config.nodes):
        return partial(_lower, graph)
    from clinker.plan.declared_variables import ScopedVariables

    variables = ScopedVariables(graph)
    return lambda node, inputs: variables.lower(node, inputs, partial(_lower, graph, node))


def _is_init(node: NodeConfig) -> bool:
    return isinstance(node, TransformNode) and node.config.phase == "init"


def _lower(graph: LogicalPlan, node: NodeConfig, inputs: list[Stream]) -> dict[str, Stream]:
    graph.call = graph.config.calls.get(node.name)
    # It gives the node's streams by port, "" for its own; none at all if it reported a fault that hides its columns.
    lower = getattr(import_module(f"clinker.plan.nodes.{node.type}"), f"lower_{node.type}")
    streams: dict[str, Stream] = lower(graph, node, inputs)
    if any(stream.correlated for stream in inputs):
        from clinker.plan.correlation import follow_groups

        streams = follow_groups(graph, node, inputs, streams)
    if node.name in graph.config.calls:
        from clinker.plan.nodes.port import with_exposed

        streams = {port: with_exposed(graph, node, inputs, stream) for port, stream in streams.items()}
    return streams


def default_output(name: str, reference: str) -> OutputNode:
    options = writer_class(DEFAULT_OUTPUT).Options()
    config = OutputConfig(name=name, type=DEFAULT_OUTPUT, path=STANDARD_OUTPUT, options=options)
    return OutputNode(type="output", name=name, input=reference, config=config)


def _by_name(graph: LogicalPlan) -> dict[str, NodeConfig]:
    nodes: dict[str, NodeConfig] = {}
    for node in graph.config.nodes[:MAX_NODES]:
        if "." in node.name:
            graph.report.add("E010", f"the node name `{node.name}` holds a dot", node.name, "a dot selects a port")
        elif node.name in nodes:
            graph.report.add("E001", f"two nodes are named `{node.name}`", node.name)
        elif twin := next((name for name in nodes if name.lower() == node.name.lower()), None):
            graph.report.add("W002", f"the nodes `{twin}` and `{node.name}` differ only in case", node.name)
        nodes.setdefault(node.name, node)
    if len(graph.config.nodes) > MAX_NODES:
        graph.report.add("E005", f"a pipeline has at most {MAX_NODES} nodes", graph.config.nodes[MAX_NODES].name)
    return nodes


def _add_default_output(graph: LogicalPlan, nodes: dict[str, NodeConfig]) -> None:
    read = {reference.partition(".")[0] for node in nodes.values() for reference in node.references}
    unread = [name for name in nodes if name not in read and not _is_init(nodes[name])]
    if len(unread) == 1:
        name = "stdout" if "stdout" not in nodes else f"{unread[0]}_to_stdout"
        nodes[name] = default_output(name, unread[0])
    elif unread or not nodes:
        listed = ", ".join(f"`{name}`" for name in unread)
        message = f"there is no output, and several nodes are unread: {listed}" if nodes else "there are no nodes"
        graph.report.add("E005", message, graph.config.at(), "add `nodes`, with one of `type: output`")


def _in_order(graph: LogicalPlan, nodes: dict[str, NodeConfig]) -> list[NodeConfig]:
    """Each after its inputs, and otherwise as written. Nodes on a cycle are reported, and lose their inputs."""
    upstream = {name: [ref.partition(".")[0] for ref in node.references] for name, node in nodes.items()}
    while True:
        try:
            TopologicalSorter(upstream).prepare()
            break
        except CycleError as error:
            cycle = error.args[1]
            node = nodes[cycle[0]]
            if len(cycle) == 2:
                graph.report.add("E002", f"{node.label} reads itself", node.name)
            else:
                graph.report.add("E003", f"these nodes form a cycle: {' -> '.join(cycle)}", node.name)
            upstream[cycle[0]] = []
    ordered: dict[str, NodeConfig] = {}

    def visit(name: str) -> None:
        if name in nodes and name not in ordered:
            for other in upstream[name]:
                visit(other)
            ordered[name] = nodes[name]

    for name in sorted(nodes, key=lambda name: (not isinstance(nodes[name], SourceNode), not _is_init(nodes[name]))):
        visit(name)
    return list(ordered.values())


def _resolve(
    graph: LogicalPlan,
    reader: NodeConfig,
    reference: str,
    nodes: dict[str, NodeConfig],
    ports: dict[str, dict[str, Stream]],
    faulty: set[str],
) -> Stream | None:
    name, _, port = reference.partition(".")
    node, streams = nodes.get(name), ports.get(name)
    if node is None or isinstance(node, OutputNode):
        if name not in faulty:
            others = [other for other in nodes if other != reader.name and not isinstance(nodes[other], OutputNode)]
            what = f"the output `{name}`, which gives no rows" if node else f"the unknown node `{name}`"
            graph.report.add("E004", f"{reader.label} reads {what}", reference, did_you_mean(name, others))
        return None
    if not streams:
        return None
    if not port and isinstance(node, RouteNode) and reader.name in streams:
        port = reader.name
    if port not in streams:
        code = "E383" if isinstance(node, SourceNode) and node.config.loops else "E004"
        fault = f"has no port `{port}`" if port else "must be read by one of its ports"
        hint = did_you_mean(reference, [f"{name}.{known}" if known else name for known in streams])
        graph.report.add(code, f"{reader.label}: {node.label} {fault}", reference, hint)
    return streams.get(port)
