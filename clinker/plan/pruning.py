"""Passes that leave out work: operations, steps, fields and segments that no output depends on.

Only what cannot fail is left out, so the errors and dead letters are the same as without these passes.
"""

import re

from clinker.formats.reading import BODY, Table
from clinker.plan.graph import Graph, Loop, Op
from clinker.plan.model import Aggregate, Encode, Merge, Read, Settle
from clinker.plan.nodes.source import EXTRAS, WIRE


def drop_unread(graph: Graph) -> None:
    """Drop the ports and nodes that lead to no output."""
    frames = {output.frame_channel for output in graph.outputs.values()}
    wanted = {
        op for op in graph.ops if isinstance(op.work, Encode) or (isinstance(op.work, Settle) and op.channel in frames)
    }
    for op in reversed(graph.ops):
        if op in wanted:
            wanted.update(op.inputs, op.needs)
    graph.ops = [op for op in graph.ops if op in wanted]
    feeding = set(graph.outputs)
    for node in reversed(graph.config.nodes):
        if node.name in feeding:
            feeding.update(reference.partition(".")[0] for reference in node.references)
        else:
            graph.report.add("W004", f"{node.label} leads to no output, so it does not run", node.name)
            del graph.nodes[node.name]
            graph.sources.pop(node.name, None)


def remove_merge_exchanges(graph: Graph) -> None:
    """Run what follows a Merge on each input's own shards. Frames are ordered by origin anyway.

    A source that condemns whole units needs this: a failure must be found by the task that can leave the unit out.
    """
    for op in graph.ops:
        condemns = any(name in graph.sources and graph.sources[name].granularity != "record" for name in op.origins)
        if isinstance(op.work, Merge) and (graph.optimise or condemns):
            op.exchanged = False


def prune_variables(graph: Graph) -> None:
    """Work out, from the outputs up, the variables that each operation must give, and drop the steps that give none."""
    for op in reversed(graph.ops):
        if isinstance(op.work, Aggregate):
            op.work.carried = len(op.carried)
        for index, upstream in enumerate(op.inputs):
            needed = _prune_loop(graph, op.work, op.live) if isinstance(op.work, Loop) else op.layout_in(index)
            upstream.live.update(name for name in needed if name not in graph.module.per_batch)


def _prune_loop(graph: Graph, loop: Loop, live_after: set[str]) -> set[str]:
    live = set(live_after)
    if loop.fanout:
        live = live.difference(loop.fanout.variables) | {loop.fanout.rows}
    if loop.site.stage == "source" and any(step.fallible for step in loop.steps):
        live |= loop.record_reads  # Its dead letters show the raw fields, which it defines itself.
    # A loop map's column is only evaluated, and so can only fail, if it is read. That is no optimisation.
    prunes = graph.optimise or (loop.site.stage == "source" and graph.sources[loop.site.node].config.loops)
    kept = []
    for step in reversed(loop.steps):
        if step.fallible or not step.pure or not live.isdisjoint(step.defines) or not prunes:
            kept.append(step)
            live = live.difference(step.defines) | step.reads
    loop.steps = kept[::-1]
    if any(step.fallible for step in kept):
        live |= {loop.position} | loop.record_reads.difference(name for step in kept for name in step.defines)
    return live


def push_down(graph: Graph) -> None:
    """Tell each reader which tables, fields, sections and tags are read."""
    consumers = graph.consumers()
    for op in graph.ops:
        if not isinstance(op.work, Read):
            continue
        (binding,), (source, holds) = consumers[op], graph.bindings[op]
        assert isinstance(binding.work, Loop)
        needs, reader = graph.needs[source], graph.sources[source].reader
        if op.work.section_fields is not None:
            needs.sections.setdefault(op.work.port, set()).update(op.work.section_fields)
            continue
        fields = {holds[name] for step in binding.work.steps for name in step.defines if name in holds}
        needs.extras |= EXTRAS in fields
        needs.wire |= WIRE in fields
        needs.tables[op.work.port] = fields - {EXTRAS, WIRE}
        tag = next((name for name, field in holds.items() if field == reader.tables[op.work.port].tag), None)
        if tag and graph.optimise and op.work.port == BODY:
            needs.tags = _tags_admitted(binding, {tag}, consumers)
            needs.last_slot = _last_slot(reader.tables[BODY], fields)
    for name, planned in graph.sources.items():
        planned.reader.prepare(graph.needs[name])


def _last_slot(table: Table, needed: set[str]) -> int | None:
    fields = [field for field in table.fields if field.name in needed]
    codes = " ".join(field.code for field in fields if not field.per_level)
    if len(fields) < len(needed) or re.search(r"\brow\b(?!\[[0-9]+\])", codes.replace("len(row)", "")):
        return None
    return max(map(int, re.findall(r"row\[([0-9]+)\]", codes)), default=0)


def keep_text(graph: Graph) -> None:
    """Where a value is parsed only to be written as text again, check the text and leave it as it is."""
    consumers = graph.consumers()
    for op in graph.ops:
        if not (graph.optimise and isinstance(op.work, Encode)):
            continue
        writer, loops, upstream = graph.outputs[op.work.output].writer, [], op.inputs[0]
        while isinstance(upstream.work, Loop) and len(consumers[upstream]) == 1 and not upstream.work.fanout:
            loops.append(upstream.work)
            upstream = upstream.inputs[0]
        steps, slots = [step for loop in loops for step in loop.steps], op.takes[0]
        for step in steps if writer.takes_text and not writer.layout.run else ():
            name = step.defines[0] if step.line_for_text else ""
            is_one_column = name in slots[: len(writer.layout.columns)] and slots.count(name) == 1
            if is_one_column and all(name not in other.reads for other in steps):
                step.line = step.line_for_text
                writer.layout.as_text.add(slots.index(name))


def _tags_admitted(op: Op, names: set[str], consumers: dict[Op, list[Op]]) -> frozenset[str] | None:
    """The tags that can get anywhere from here, if every path starts by filtering on a variable of `names`."""
    if isinstance(op.work, Loop):
        names = set(names)
        if admitted := next((tags for name, tags in op.work.admits.items() if name in names), None):
            return admitted
        for step in op.work.steps:
            if admitted := next((tags for name, tags in step.admits.items() if name in names), None):
                return admitted
            if step.fallible or not step.pure:
                return None
            if step.line.partition(" = ")[2] in names:
                names.update(step.defines)
        if op.work.passed:
            return None
    elif not isinstance(op.work, Merge):
        return None
    below = [_tags_admitted(consumer, names, consumers) for consumer in consumers[op]]
    return None if None in below else frozenset().union(*filter(None, below))
