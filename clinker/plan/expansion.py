"""Before lowering: the nodes that stand for several others are replaced by those.

A source with `auto` becomes ordinary sources, and an output of `SOURCE.*` becomes one output for each table.
"""

import re
from copy import deepcopy

from clinker.config.model import MergeNode, NodeConfig, OutputNode, SourceNode
from clinker.config.references import with_inputs
from clinker.diagnostics import Located, did_you_mean, span_of
from clinker.formats import registry
from clinker.formats.maps import AUTO, SEGMENTS
from clinker.formats.reading import Table
from clinker.formats.settings import JoinValues
from clinker.formats.validating import PORTS
from clinker.plan.auto_sources import EVERY_TABLE, MapsMet, has_auto_loops, real_sources, redirect
from clinker.plan.logical import LogicalPlan
from clinker.plan.nodes.partitioning import check_some_table_has, columns_in_table
from clinker.plan.nodes.source import reader_of
from clinker.values import Type

Nodes = dict[str, NodeConfig]

# A doubled brace is a literal one, and stays as it is.
_TABLE_TOKEN = re.compile(r"\{\{|\}\}|(\{table\})")
# Keys that name columns which every table would need to have.
_FOR_ONE_TABLE = ("mapping", "schema", "sort_order", "key", "template")


def reads_every_table(node: NodeConfig) -> bool:
    return isinstance(node, OutputNode) and node.input.partition(".")[2] == EVERY_TABLE


def expand_nodes(graph: LogicalPlan, nodes: Nodes, met: MapsMet, faulty: set[str]) -> Nodes:
    """Sources that cannot be expanded are reported, and added to `faulty`."""
    real = {
        name: real_sources(node, nodes, met) if has_auto_loops(node.config) else [node]
        for name, node in nodes.items()
        if isinstance(node, SourceNode)
    }
    expanded: list[NodeConfig] = []
    for name, node in nodes.items():
        if isinstance(node, SourceNode):
            expanded += real[name]
        elif isinstance(node, OutputNode) and reads_every_table(node) and (source := node.input[:-2]) in nodes:
            expanded += _table_outputs(graph, node, nodes[source], real.get(source, []))
        else:
            expanded.append(node)
    for name, sources in real.items():
        if isinstance(node := nodes[name], SourceNode) and node.config.type == AUTO:
            expanded = _redirected(graph, expanded, node, sources)
            faulty.add(name)
            per_source = graph.config.error_handling.dlq.per_source
            per_source |= {str(each.name): per_source[name] for each in sources if name in per_source}
    # A source whose files gave no table is left out here, so that it is not reported as leading to no output.
    read = {reference.partition(".")[0] for node in expanded for reference in node.references}
    offered = {each.name for node in filter(reads_every_table, nodes.values()) for each in _read_by(node, real)}
    return {node.name: node for node in expanded if node.name in read or node.name not in offered}


def _read_by(node: NodeConfig, real: dict[str, list[SourceNode]]) -> list[SourceNode]:
    return real.get(node.references[0].partition(".")[0], [])


def _redirected(
    graph: LogicalPlan, nodes: list[NodeConfig], auto: SourceNode, sources: list[SourceNode]
) -> list[NodeConfig]:
    owners = {table: source.name for source in sources for table in reader_of(graph, source).tables}
    merges = {f"{auto.name}.{port}": _merged_port(auto, sources, port) for port in PORTS if auto.config.validate}
    used = [merge for port, merge in merges.items() if any(port in node.references for node in nodes)]
    nodes = [*(with_inputs(node, lambda old: merges[old].name if old in merges else old) for node in nodes), *used]
    for node in nodes:
        for reference in node.references:
            name, _, port = reference.partition(".")
            if name == auto.name and port not in owners:
                fault = f"has no table `{port}`" if port else "must be read by one of its tables"
                hint = did_you_mean(reference, [f"{name}.{table}" for table in owners])
                hint = hint or f"write the format, the map and the table, as in `{name}.x12_835_claims`"
                graph.report.add("E383", f"{node.label}: {auto.label} {fault}", reference, hint)
    return [redirect(node, auto.name, lambda port: owners.get(port, auto.name)) for node in nodes]


def _merged_port(auto: SourceNode, sources: list[SourceNode], port: str) -> MergeNode:
    inputs = [f"{source.name}.{port}" for source in sources if source.config.validate]
    return MergeNode(type="merge", name=f"{auto.name}/{port}", inputs=inputs)


def _table_outputs(
    graph: LogicalPlan, node: OutputNode, written: NodeConfig, sources: list[SourceNode]
) -> list[OutputNode]:
    config, report, errors = node.config, graph.report, len(graph.report.errors)
    if not (isinstance(written, SourceNode) and written.config.loops):
        message = f"{node.label}: `{node.input}` needs a source with `loops`, and {written.label} is not one"
        report.add("E384", message, node.input, "name the node, or one of its ports")
    if config.type in registry.DATABASES:
        if not any(_TABLE_TOKEN.findall(f"{config.path} {config.schema_name} {config.table or '{table}'}")):
            message = f"{node.label} writes every table, so its `table` needs `{{table}}`"
            report.add("E384", message, config.at("table"), "leave `table` out, or write one such as `raw_{table}`")
    elif not graph.writer and not any(_TABLE_TOKEN.findall(config.path)):
        message = f"{node.label} writes every table, so its path needs `{{table}}`"
        report.add("E384", message, config.path, "write a path such as `out/{table}.csv`")
    keys = [key for key in _FOR_ONE_TABLE if getattr(config, key)]
    for key in keys + ["split"] * bool(config.split and config.split.group_key):
        message = f"{node.label}: `{key}` names columns, so it cannot apply to every table"
        report.add("E384", message, config.at(key), "give that table an output of its own")
    if len(report.errors) > errors:
        return []
    outputs = [
        _table_output(node, source, name, table)
        for source in sources
        for name, table in reader_of(graph, source).tables.items()
        if source.config.loops.writes_segments or name != source.config.loops.prefix(source.config, SEGMENTS) + SEGMENTS
    ]
    check_some_table_has(graph, node, outputs, isinstance(written, SourceNode) and has_auto_loops(written.config))
    return outputs


def _table_output(node: OutputNode, source: SourceNode, table_name: str, table: Table) -> OutputNode:
    config, name = node.config, f"{node.name}.{table_name}"

    def filled(text: str) -> str:
        return Located.at(_TABLE_TOKEN.sub(lambda found: table_name if found[1] else found[0], text), span_of(text))

    lists = [field.name for field in table.fields if Type.ARRAY in field.type]
    joins = [join for join in config.join_values if join.field in lists]
    if registry.writer_class(config.type).joins_lists:
        # The user cannot name the lists of a map that only tomorrow's files need, and none may fail a row.
        named = {join.field for join in joins}
        joins += [JoinValues(field=column, on_conflict="escape") for column in lists if column not in named]
    own = config.but(name=name, path=filled(config.path), options=deepcopy(config.options), join_values=joins)
    own.partition_by = columns_in_table(config.partition_by, table)
    if config.type in registry.DATABASES:
        own.table, own.schema_name = filled(config.table or "{table}"), filled(config.schema_name or "")
    return node.but(name=name, input=Located.at(f"{source.name}.{table_name}", span_of(node.input)), config=own)
