"""A pass that moves the work on a run's one document to many tasks, unless something below needs it whole."""

from clinker.formats.bookmarks import Whole
from clinker.plan.logical import LogicalPlan, Op
from clinker.plan.passes.dividing import downstream, need_of
from clinker.plan.specs import Aggregate, DealGroups, Encode, FinishGroups, GatherRanks, MergeGroups


def spread_documents(graph: LogicalPlan) -> None:
    consumers = graph.consumers()
    for op in graph.ops if graph.optimise else ():
        is_regrouping = isinstance(op.work, GatherRanks)
        below = downstream(consumers[op], consumers)
        if (is_regrouping or _can_spread(op)) and all(_takes_parts(graph, each) for each in below):
            if is_regrouping:
                graph.partitioned.update(op.origins)
            else:
                _spread(graph, op)


def _can_spread(op: Op) -> bool:
    """A shard holds many of its groups at once. With `collect`, those of the first shard may hold the whole input."""
    if not (isinstance(spec := op.work, Aggregate) and spec.scope == "run" and spec.takes_states and spec.keys):
        return False
    return all(fold.name not in ("collect", "count_distinct", "percentile") for fold in spec.folds)


def _takes_parts(graph: LogicalPlan, op: Op) -> bool:
    if isinstance(op.work, Encode) and graph.outputs[op.work.output].path.varies:
        return False
    return need_of(graph, op)[0] == Whole.RECORDS and not (isinstance(op.work, Aggregate) and op.work.scope == "file")


def _spread(graph: LogicalPlan, final: Op) -> None:
    """The partial aggregate, the gathering and the final aggregate each become a step of the exchange."""
    (gather,) = final.inputs
    (partial,) = gather.inputs
    assert isinstance(partial.work, Aggregate) and isinstance(final.work, Aggregate)
    partial.channel = graph.new_channel(partial.origins)
    partial.work = dealt = DealGroups(len(partial.work.keys), partial.channel, partial.work)
    graph.mirrors[final.origins[0]] = partial.origins

    gather.origins = [f"{final.origins[0]} partitions"]
    graph.partitioned.update(gather.origins)
    gather.channel = graph.new_channel(gather.origins)
    gather.work, gather.inputs, gather.waits_for = MergeGroups(dealt, gather.channel), [], [partial]

    final.work, final.inputs, final.waits_for = FinishGroups(final.work, gather.channel), [], [gather]
    final.reason = f"the groups of '{final.node}' go back to the shards of their first rows"
