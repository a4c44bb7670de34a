"""Passes that leave out work: operations, exchanges and statements that no output depends on.

Only what cannot fail is left out, so the errors and dead letters are the same as without these passes.
"""

from clinker.cxl.statements import ForEach, Statement, can_fail, reads, writes
from clinker.plan.logical import LogicalPlan, RowSteps
from clinker.plan.specs import Aggregate, Encode, GatherRanks, Merge, MergeHeaders, Read, SortRange


def drop_unread(graph: LogicalPlan) -> None:
    """Drop the ports and nodes that lead to no output."""
    frame_channels = {output.frame_channel for output in graph.outputs.values()}
    wanted = {
        op
        for op in graph.ops
        if isinstance(op.work, Encode) or (isinstance(op.work, MergeHeaders) and op.channel in frame_channels)
    }
    for op in reversed(graph.ops):
        if op in wanted:
            wanted.update(op.inputs, op.waits_for)
    graph.ops = [op for op in graph.ops if op in wanted]
    feeding = set(graph.outputs)
    for node in reversed(graph.config.nodes):
        if node.name in feeding:
            feeding.update(reference.partition(".")[0] for reference in node.references)
            feeding.update(graph.writers.get(node.name, ()))
        else:
            graph.report.add("W004", f"{node.label} leads to no output, so it does not run", node.name)
            del graph.nodes[node.name]
            graph.sources.pop(node.name, None)


def remove_merge_exchanges(graph: LogicalPlan) -> None:
    """Run what follows a Merge on each input's own shards. Their results are put in order by origin anyway.

    A source that rejects whole documents or files needs this: only the task that reads one can leave it out.
    """
    for op in graph.ops:
        rejects = any(name in graph.sources and graph.sources[name].granularity != "record" for name in op.origins)
        if isinstance(op.work, Merge) and (graph.optimise or rejects):
            op.exchanged = False


def prune_variables(graph: LogicalPlan) -> None:
    """Liveness analysis: from the outputs back, find the variables that are read after each operation.

    Statements and source columns that only set other variables are dropped.
    """
    for op in reversed(graph.ops):
        if isinstance(op.work, Aggregate):
            op.work.carried = len(op.carried)
        elif isinstance(op.work, Read):
            op.gives = [name for name in op.gives if name in op.live]
            op.work.columns = [graph.fields[op][name] for name in op.gives]
        elif isinstance(op.work, SortRange | GatherRanks):
            op.waits_for[0].live = op.live
        for index, upstream in enumerate(op.inputs):
            needed = _prune_steps(graph, op.work, op.live) if isinstance(op.work, RowSteps) else op.layout_in(index)
            upstream.live.update(name for name in needed if not graph.module.is_hoisted(name))


def _prune_steps(graph: LogicalPlan, steps: RowSteps, live_after: set[str]) -> set[str]:
    """Drop the dead statements of some steps. Returns the variables that the steps need from upstream."""
    live = set(live_after)
    if steps.fanout:
        live = live.difference(steps.fanout.variables) | {steps.fanout.rows}
    if can_fail(steps.statements):
        live |= steps.position.reads | steps.record.reads
    if graph.optimise:
        _prune(steps.statements, live)
        for search, build in steps.probes:
            _prune_fields(search, build.takes[0], live)
    return (live | reads(steps.statements)) - writes(steps.statements)


def _prune_fields(search: ForEach, row: list[str], live: set[str]) -> None:
    """Leave out of a build side's rows the fields that are not read, such as those that only gave its keys."""
    keys = len(row) - len(search.variables)
    row[keys:] = [field for field, name in zip(row[keys:], search.variables, strict=True) if name in live]
    search.variables = [name for name in search.variables if name in live]


def _prune(statements: list[Statement], live: set[str]) -> None:
    """Drop each pure statement whose variable is not read, and add to `live` what the others read."""
    for statement in reversed(statements[:]):
        if statement.is_pure and live.isdisjoint(statement.targets):
            statements.remove(statement)
            continue
        for block in reversed(statement.blocks):
            _prune(block, live)
        live |= statement.expression.reads if statement.expression else set()
