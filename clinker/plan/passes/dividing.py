"""A pass that finds how finely each source's files may be divided among tasks, from what is done with their rows."""

from collections.abc import Iterator

from clinker.formats.bookmarks import Whole
from clinker.plan import specs
from clinker.plan.logical import Consumers, LogicalPlan, Op, RowSteps

# These do the same with a document's rows whether it comes whole or in parts.
_ROW_BY_ROW = (
    RowSteps,
    specs.Read,
    specs.Materialise,
    specs.DealGroups,
    specs.KeepFirsts,
    specs.AddWindows,
    specs.KeepLasts,
    specs.SampleKeys,
    specs.DealRanges,
    specs.ListKeys,
    specs.DealRanks,
)


def limit_cuts(graph: LogicalPlan) -> None:
    consumers = graph.consumers()
    for name, source in graph.sources.items():
        source.keep_whole(*source.reader.kept_whole())
        reads = [op for op in graph.ops if isinstance(op.work, specs.Read) and op.node == name]
        # Messages are compared by a pass of their own, which must see each one whole.
        has_messages = bool(source.identifier and source.reader.document_start)
        if has_messages:
            source.keep_whole(Whole.SETS, "each is hashed, to be known again")
        if has_messages and any(isinstance(op.work, specs.Read) and op.work.section_fields is not None for op in reads):
            source.keep_whole(Whole.DOCUMENTS, "a section's row is skipped if all its document's sets are duplicates")
        for op in downstream(reads, consumers):
            if isinstance(spec := op.work, specs.Aggregate) and spec.scope == "document":
                if has_messages or source.granularity != "record":
                    source.keep_whole(Whole.DOCUMENTS, f"'{op.node}' rolls up what is left of one that may be skipped")
                elif spec.parts_channel is None:
                    spec.parts_channel = op.channel = graph.new_channel(op.origins)
            else:
                source.keep_whole(*need_of(graph, op))
        if source.whole == Whole.SETS and not source.reader.has_sets:
            source.whole = Whole.DOCUMENTS
        if source.whole >= Whole.DOCUMENTS and not source.reader.document_start:
            source.whole = Whole.FILES


def downstream(starts: list[Op], consumers: Consumers) -> Iterator[Op]:
    """The operations that get the documents of some others, those included, in order."""
    reached = set(starts)
    for op in consumers:
        if op in reached:
            yield op
            if not (isinstance(op.work, specs.Aggregate) and op.work.scope in ("file", "run")):
                reached.update(consumers[op])


def need_of(graph: LogicalPlan, op: Op) -> tuple[Whole, str]:
    """What an operation must see whole, and why."""
    match spec := op.work:
        case specs.Aggregate(scope="level"):
            return Whole.SETS, f"'{op.node}' rolls up each"
        case specs.Aggregate(scope="file" | "run") | specs.Sort(unit="file" | "run") | specs.Scan(joins=False):
            return Whole.RECORDS, ""
        case specs.Merge() if len(op.origins) == sum(len(each.origins) for each in op.inputs):
            return Whole.RECORDS, ""  # No document arrives on two inputs.
        case specs.Encode() if not graph.outputs[spec.output].writer.framed:
            return Whole.RECORDS, ""
        case specs.Encode():
            return Whole.DOCUMENTS, f"'{op.node}' writes a header and a trailer around each"
    if isinstance(spec, _ROW_BY_ROW):
        return Whole.RECORDS, ""
    return Whole.DOCUMENTS, f"'{op.node}' works on a document at a time"
