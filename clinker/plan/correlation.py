"""Correlation keys: a gate below a source, which sets aside each group in which an earlier pass met a failure.

A failure knows only its row's place. One loop looks each row's place up among those that failed, and gives a table of
their keys. The gate looks each row's key up in that. `exec/passes.py` runs the passes.
"""

from dataclasses import replace

from clinker.config.model import AggregateNode, MergeNode, NodeConfig, SourceNode
from clinker.config.references import ports_read
from clinker.cxl import runtime
from clinker.cxl.emitter import ENVELOPE, Code, expression
from clinker.diagnostics import did_you_mean
from clinker.plan.logical import LogicalPlan, Op, RowSteps, Stream
from clinker.plan.physical import Correlation
from clinker.plan.scopes import CORRELATION_KEY, add_loop, loop_for, program_for
from clinker.plan.specs import JoinTable, Materialise
from clinker.values import Type

Streams = dict[str, Stream]
_ENVELOPE = Code(ENVELOPE, Type.ANY, frozenset({ENVELOPE}))


def with_gates(graph: LogicalPlan, node: SourceNode, tables: Streams) -> Streams:
    """For every source of a pipeline that has a correlation key. None is read again in a later pass."""
    config = node.config
    if config.dlq_granularity != "record":
        message = f"{node.label}: this `dlq_granularity` cannot be used in a pipeline that has a `correlation_key`"
        graph.report.add("E344", message, config.at("dlq_granularity"), "reject by group or by document, not both")
    keys = {port: own for port, stream in tables.items() if (own := _key_columns(graph, node, stream))}
    if config.correlation_key and not keys:
        known = [column for stream in tables.values() for column in stream.columns]
        lacking = next((column for column in config.correlation_columns if column not in known), "")
        message = f"{node.label}: " + (f"the column `{lacking}` is unknown" if lacking else "no table has all its key")
        graph.report.add("E153", message, config.at("correlation_key"), did_you_mean(lacking, known))
    tables = {port: each.but(variables=each.variables | keys.get(port, {})) for port, each in tables.items()}
    if not graph.keeps_going:
        return tables
    read = ports_read(graph.config.nodes, node.name)
    gated = _gated(graph, node, {port: tables[port] for port in keys if port in read})
    return {port: gated.get(port) or each.but(op=_later(graph, node, each)) for port, each in tables.items()}


def _key_columns(graph: LogicalPlan, node: SourceNode, stream: Stream) -> dict[str, Code]:
    """None unless the table has them all. A source without a schema gives them in the loop that binds its fields."""
    program, found = program_for(graph, node, stream), {}
    for name in node.config.correlation_columns:
        if not (column := program.input_column(name)):
            return {}
        found[CORRELATION_KEY + name] = column if column.is_variable else program.assign(name, column)
    assert isinstance(stream.op.work, RowSteps)
    stream.op.work.statements += program.statements
    return found


def _later(graph: LogicalPlan, node: SourceNode, stream: Stream, steps: RowSteps | None = None) -> Op:
    reason = f"'{node.name}' is read once, and what follows is redone if a correlation group fails"
    return graph.add(node.name, steps or loop_for(graph, node, stream), [stream.op], exchanged=True, reason=reason)


def _gated(graph: LogicalPlan, node: SourceNode, tables: Streams) -> Streams:
    if not tables:
        return {}
    name, module = str(node.name), graph.module
    graph.tables += 2
    failed = JoinTable(graph.tables - 1, name, 3, [], graph.new_channel([]), may_prefetch=False)
    spoiled = JoinTable(graph.tables, name, 1, [], graph.new_channel([name]), is_unique=True, may_prefetch=False)
    graph.sources[name].correlation = Correlation(failed, spoiled, {(name, True)})
    parts, stores = {}, []
    for port, stream in tables.items():
        columns = [code for key, code in stream.variables.items() if key.startswith(CORRELATION_KEY)]
        rest = _split_off(stream.op, {column.text for column in columns})
        program = program_for(graph, node, stream)
        as_text = module.call(runtime.correlation_key, Type.STRING | Type.NULL, *columns, fallible=False)
        key = program.assign("group", as_text)
        keyed = stream.but(op=add_loop(graph, node, stream, program))
        stores.append(_keys_that_failed(graph, node, keyed, key, failed, spoiled))
        parts[port] = keyed, key, rest
    gated = {}
    for port, (stream, key, rest) in parts.items():
        find, program = module.of_task("find", f"task.tables[{spoiled.number}].find"), program_for(graph, node, stream)
        place = f"{ENVELOPE}, {stream.position.text}"
        sets_aside = f"task.set_aside({place}, {key.text}, {rest.record.text}, {rest.passed is None})"
        text = f"(({key.text} is not None and {find.text}({key.text}) is None) or not {sets_aside})"
        program.keep_if(expression(text, key, find, stream.position, rest.record, _ENVELOPE))
        gate = replace(rest, statements=[*program.statements, *rest.statements], tables=[failed, spoiled])
        reason = f"the groups of '{name}' that have a failure are set aside"
        op = graph.add(name, gate, [stream.op], waits_for=stores, reason=reason)
        gated[port] = stream.but(op=op, correlated=frozenset({name}))
    return gated


def _split_off(binding: Op, keys: set[str]) -> RowSteps:
    """Take from a source's loop what can fail, apart from converting the key. That goes after the gate."""
    steps = binding.work
    assert isinstance(steps, RowSteps)
    later = [each for each in steps.statements if each.can_fail and keys.isdisjoint(each.targets)]
    rest = replace(steps, statements=later, converted={})
    steps.statements, steps.passed, steps.converted = [each for each in steps.statements if each not in later], None, {}
    return rest


def _keys_that_failed(
    graph: LogicalPlan, node: SourceNode, stream: Stream, key: Code, failed: JoinTable, spoiled: JoinTable
) -> Op:
    assert spoiled.channel is not None
    module, program = graph.module, program_for(graph, node, stream)
    find = module.of_task("find", f"task.tables[{failed.number}].find")
    file, offset = (module.of_envelope(at, f"envelope.location.{at}", Type.INT) for at in ("file_number", "offset"))
    text = f"any({find.text}(({file.text}, {offset.text}, {stream.position.text})) or ())"
    program.keep_if(expression(text, find, file, offset, stream.position))
    steps = loop_for(graph, node, stream, program)
    steps.tables, steps.passed = [failed], graph.count(f"spoiling:{node.name}")
    op = _later(graph, node, stream, steps)
    return graph.add(node.name, Materialise(spoiled.channel), [op], takes=[[key.text]], channel=spoiled.channel)


def follow_groups(graph: LogicalPlan, node: NodeConfig, inputs: list[Stream], streams: Streams) -> Streams:
    """Note whose groups a failure in a node spoils, and whose groups its own rows stand for."""
    given = frozenset[str]().union(*(each.correlated for each in inputs))
    kept = given
    if isinstance(node, MergeNode):
        kept -= {name for each in inputs for name in each.sources if name not in each.correlated}
        streams = {port: each.but(correlated=kept) for port, each in streams.items()}
    elif isinstance(node, AggregateNode):
        grouped = {CORRELATION_KEY + name for name in node.config.group_by}
        keys = {key: code for key, code in inputs[0].variables.items() if key.startswith(CORRELATION_KEY)}
        # Only then is each group of the Aggregate within one correlation group.
        if keys.keys() <= grouped:
            streams = {port: each.but(correlated=kept, variables=keys) for port, each in streams.items()}
        else:
            kept = frozenset()
    for name in given:
        if correlation := graph.sources[name].correlation:
            correlation.sites |= {(str(node.name), True), (str(node.name), name not in kept)}
    return streams
