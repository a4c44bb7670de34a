"""Merges: each input's columns are given the same variables, and the streams then need only be put in order."""

from clinker.config.model import MergeNode
from clinker.cxl import operators
from clinker.cxl.emitter import Code, variable
from clinker.cxl.statements import Assign
from clinker.plan.logical import LogicalPlan, Stream
from clinker.plan.scopes import add_loop, fields_of, program_for
from clinker.plan.specs import Merge
from clinker.values import NOTHING, Type


def lower_merge(graph: LogicalPlan, node: MergeNode, inputs: list[Stream]) -> dict[str, Stream]:
    module, inputs = graph.module, _without_idle_columns(graph, inputs)
    names = [name for name in inputs[0].columns if all(name in stream.columns for stream in inputs)]
    is_open = any(stream.open is not None for stream in inputs)
    _check_columns(graph, node, inputs, names, is_open)
    programs = [program_for(graph, node, stream) for stream in inputs]

    def shared(hint: str, values: list[Code | None]) -> Code:
        given = [value or module.literal(None) for value in values]
        merged = variable(module.fresh(hint), operators.union(given))
        if all(value.text in graph.replies for value in given):
            graph.replies.add(merged.text)
        for program, value in zip(programs, given, strict=True):
            program.add(Assign(merged.text, value))
        return merged

    columns = {name: shared(name, [stream.columns[name] for stream in inputs]) for name in names}
    position = shared("position", [stream.position for stream in inputs])
    extras, open_type = [stream.extras for stream in inputs], NOTHING
    if is_open:
        extras = [_other_fields(graph, stream, names) for stream in inputs]
        for stream in inputs:
            own = [column for name, column in stream.columns.items() if name not in names]
            open_type |= operators.union(own) | (stream.open or (Type.ANY if stream.extras else NOTHING))
    variables = dict.fromkeys(key for stream in inputs for key in stream.variables)
    wires = [stream.wire for stream in inputs]
    merged = Stream(
        inputs[0].op,
        columns,
        position,
        [documents for stream in inputs for documents in stream.documents],
        f"out:{node.name}",
        tuple(dict.fromkeys(source for stream in inputs for source in stream.sources)),
        extras=shared("extras", extras) if any(extras) else None,
        extra_names="|".join(dict.fromkeys(f"(?:{stream.extra_names})" for stream in inputs)),
        open=open_type if is_open else None,
        all_named=all(stream.all_named or stream.open is None for stream in inputs),
        wire=shared("wire", wires) if any(wires) else None,
        has_sets=any(stream.has_sets for stream in inputs),
        open_sources=tuple(name for stream in inputs if stream.open is not None for name in stream.open_sources),
        variables={key: shared(key, [stream.variables.get(key) for stream in inputs]) for key in variables},
        port=inputs[0].port if len({stream.port for stream in inputs}) == 1 else None,
    )
    ops = [add_loop(graph, node, stream, program) for stream, program in zip(inputs, programs, strict=True)]
    interleave = node.config.mode == "interleave"
    takes = [position.text] if interleave else []
    op = graph.add(
        node.name,
        Merge(interleave),
        ops,
        takes=[takes] * len(ops),
        gives=takes,
        carries=tuple(range(len(ops))),
        exchanged=True,
        reason=f"'{node.name}' merges its inputs",
    )
    return {"": merged.but(op=op)}


def _without_idle_columns(graph: LogicalPlan, inputs: list[Stream]) -> list[Stream]:
    """An idle source has no rows and no known columns, so it is given those of another input."""
    idle = [stream.open is not None and graph.is_idle(stream) for stream in inputs]
    if all(idle) or not any(idle):
        return inputs
    nulls = dict.fromkeys(inputs[idle.index(False)].columns, graph.module.literal(None))
    return [each.but(columns=nulls, open=None) if is_idle else each for each, is_idle in zip(inputs, idle, strict=True)]


def _other_fields(graph: LogicalPlan, stream: Stream, shared: list[str]) -> Code:
    """Beside an input without a schema, whatever not all the inputs have becomes a field like its own."""
    own = {name: column for name, column in stream.columns.items() if name not in shared}
    if stream.open is not None:
        return fields_of(graph, own, stream.extras)
    # Its shared columns are listed too, to keep their places.
    fields, extras = fields_of(graph, stream.columns), stream.extras
    if extras is None:
        return fields
    return graph.module.derive(f"({fields.text} | ({extras.text} or {{}}))", Type.MAP, [fields, extras])


def _check_columns(graph: LogicalPlan, node: MergeNode, inputs: list[Stream], shared: list[str], is_open: bool) -> None:
    for reference, stream in zip(node.inputs, inputs, strict=True):
        odd = [name for name in stream.columns if name not in shared]
        if odd and not is_open:
            message = f"{node.label}: `{reference}` has the column `{odd[0]}`, which another input lacks"
            graph.report.add("E314", message, reference, "emit it on every input, or drop it with `project`")
        for name in shared:
            first, own = inputs[0].columns[name], stream.columns[name]
            if not operators.can_be_equal(first, own):
                types = f"{first.type.present} in `{node.inputs[0]}` but {own.type.present} in `{reference}`"
                graph.report.add("E314", f"{node.label}: `{name}` is {types}", reference, "convert one of them")
