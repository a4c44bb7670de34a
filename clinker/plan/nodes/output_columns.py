"""Which fields an output writes: `include_unmapped`, `exclude` and `mapping`."""

import re

from clinker.config.model import MergeNode, OutputNode
from clinker.cxl import runtime
from clinker.cxl.emitter import Code, expression
from clinker.cxl.program import Program
from clinker.cxl.statements import Assign
from clinker.diagnostics import Diagnostic, did_you_mean
from clinker.formats.registry import writer_class
from clinker.formats.writing import Layout
from clinker.plan.logical import LogicalPlan, RowSteps, Stream
from clinker.plan.scopes import CORRELATION_KEY, fields_of, open_field
from clinker.values import Type


def choose_columns(
    graph: LogicalPlan, node: OutputNode, stream: Stream, program: Program
) -> tuple[dict[str, Code], Code | None, Layout]:
    """The output's columns, the code for its extras, and the layout that says so."""
    config, module = node.config, graph.module
    mapping = _mapping(graph, node, stream)
    in_folders = set(map(str, config.partition_by or ()))
    columns = {new: _mapped(graph, node, stream, program, old) for new, old in mapping.items() if new not in in_folders}
    left_out = {*map(str, config.exclude), *mapping.values(), *in_folders}
    others = {name: column for name, column in stream.columns.items() if name not in left_out}
    extras, emitted = stream.extras, None
    if not config.include_unmapped and config.mapping is not None:
        others, extras = {}, None
    elif not config.include_unmapped and stream.emitted:
        others = {name: column for name, column in others.items() if name in stream.emitted}
        extras = None
    elif not config.include_unmapped and stream.open is None:
        extras = None
    elif not config.include_unmapped and extras and not stream.all_named:
        named = Code(module.bind("named", graph.projections[stream.sources[0]].named), Type.ARRAY)
        extras = module.call(runtime.only, Type.MAP, extras, named, fallible=False)
    for name in columns.keys() & others.keys():
        message = f"{node.label}: `mapping` gives `{name}`, and a column of that name would also pass through"
        graph.report.add("E364", message, name, "`exclude` the column, or set `include_unmapped: false`")

    if extras and stream.open is not None:
        # Fields keep the input's order, so the emitted ones go among them.
        extras, emitted, others = fields_of(graph, _rounded(graph, node, others), extras), list(others), {}
    columns = _rounded(graph, node, {**columns, **others})
    if config.include_correlation_keys:
        columns |= {name: code for name, code in stream.variables.items() if name.startswith(CORRELATION_KEY)}
    if extras:
        extras = _without(graph, node, stream, program, extras, left_out, set(columns))
    layout = Layout([(str(name), column.type) for name, column in columns.items()], extras is not None)
    layout.items = {str(name): column.items for name, column in columns.items() if Type.ARRAY in column.type}
    layout.descriptions = {str(name): graph.descriptions.get(column.text, "") for name, column in columns.items()}
    layout.digits = {str(name): graph.digits[code.text] for name, code in columns.items() if code.text in graph.digits}
    layout.emitted, layout.excluded = emitted, sorted({*left_out, *columns})
    return columns, extras, layout


def rewritten_columns(graph: LogicalPlan, columns: dict[str, Code]) -> set[str]:
    """The columns that hold anything but the sources' own field of that name."""
    merged: dict[str, set[str]] = {}

    def fields(variable: str) -> set[str]:
        return merged.get(variable) or {graph.field_of.get(variable, "")}

    merges = {node.name for node in graph.config.nodes if isinstance(node, MergeNode)}
    for op in graph.ops if merges else ():
        # A Merge copies each input's variable to one that they share.
        for copy in op.work.statements if op.node in merges and isinstance(op.work, RowSteps) else ():
            assert isinstance(copy, Assign)
            merged.setdefault(copy.target, set()).update(*map(fields, copy.value.reads))
    return {str(name) for name, column in columns.items() if fields(column.text) != {name}}


def _mapping(graph: LogicalPlan, node: OutputNode, stream: Stream) -> dict[str, str]:
    config = node.config
    if config.mapping is None:
        return {}
    if not config.mapping or isinstance(config.mapping, dict):
        hint = "write `mapping: [id, {total: amount}]`"
        graph.report.add("E364", f"{node.label}: `mapping` takes a list that is not empty", config.at("mapping"), hint)
        return {}
    mapping: dict[str, str] = {}
    for item in config.mapping:
        for name, source in item.items() if isinstance(item, dict) else [(item, item)]:
            if name in mapping:
                graph.report.add("E364", f"{node.label}: `mapping` gives `{name}` twice", name)
            if source in config.exclude:
                graph.report.add("E364", f"{node.label}: `mapping` reads `{source}`, which is excluded", source)
            mapping[name] = source
    return mapping


def _mapped(graph: LogicalPlan, node: OutputNode, stream: Stream, program: Program, name: str) -> Code:
    module, extras = graph.module, stream.extras
    if name in stream.columns:
        return stream.columns[name]
    if stream.open is not None:
        return open_field(graph, stream, name)
    if extras is None or not re.fullmatch(stream.extra_names, name):
        hint = did_you_mean(name, stream.columns)
        graph.report.add("E365", f"{node.label}: `mapping` reads the unknown column `{name}`", name, hint)
        return module.literal(None)
    message = f"{node.label}: no record had the field `{name}`, so it was always empty"
    graph.expected_fields[str(name)] = Diagnostic("W365", message, did_you_mean(name, stream.columns))
    key = module.literal(name).text
    program.when(expression(f"({key} in ({extras.text} or ()))", extras), expression(f"task.unseen.discard({key})"))
    return module.derive(f"({extras.text}.get({key}) if {extras.text} else None)", Type.ANY, [extras])


def _without(
    graph: LogicalPlan,
    node: OutputNode,
    stream: Stream,
    program: Program,
    extras: Code,
    left_out: set[str],
    columns: set[str],
) -> Code:
    """Drop the extras that are left out, and those that a column of the same name displaces."""
    module = graph.module
    possible = {str(name) for name in left_out | columns if re.fullmatch(stream.extra_names, name)}
    if not possible:
        return extras
    extras = program.assign("extras", extras)
    names = Code(module.bind("left_out", frozenset(possible)), Type.ARRAY)
    if displacing := possible - left_out - set(stream.emitted or ()):
        count = f"displaced:{node.name}"
        graph.notices[count] = Diagnostic("W366", f"{node.label}: a column displaced an undeclared field of its name")
        clash = f"{extras.text} and not {module.bind('columns', frozenset(displacing))}.isdisjoint({extras.text})"
        program.when(expression(f"({clash})", extras), program.counting(count))
    text = f"({module.use(runtime.without)}({extras.text}, {names.text}) if {extras.text} else None)"
    return module.derive(text, Type.MAP | Type.NULL, [extras])


def _rounded(graph: LogicalPlan, node: OutputNode, columns: dict[str, Code]) -> dict[str, Code]:
    """Give decimals the `scale` of the output's schema."""
    module, columns = graph.module, dict(columns)
    for declared in node.config.schema if writer_class(node.config.type).rounds_to_scale else ():
        value = columns.get(declared.name)
        if value and declared.scale is not None and Type.DECIMAL in declared.kinds and Type.DECIMAL in value.type:
            scale = module.literal(declared.scale)
            columns[declared.name] = module.call(runtime.to_scale, value.type, value, scale, fallible=False)
    return columns
