"""Builds a stage's operators from their specs."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from clinker.batch import BatchBuilder, BatchOperator, ColumnOperator
from clinker.documents import RowOperator
from clinker.exec.context import TaskContext
from clinker.exec.exchange.operators import BatchSender, Scanner
from clinker.exec.operators.aligner import Aligner
from clinker.exec.operators.base import ByEnvelope, Converter, Fused, Guarded, Tee
from clinker.plan import physical as model


def _lazy(module: str, name: str) -> Callable[..., Any]:
    """A factory whose module is imported only if a plan needs it."""
    return lambda *arguments: getattr(import_module(f"{__package__}.{module}"), name)(*arguments)


# Each factory takes the task, the spec and the downstream operator. These operators take and give whole batches.
BATCH_OPERATORS: dict[type[model.Spec], Callable[[TaskContext, Any, BatchOperator], BatchOperator]] = {
    model.Read: lambda _task, _spec, downstream: downstream,
    model.ReportFindings: _lazy("findings", "FindingReporter"),
    model.Chain: Fused,
    model.Convert: Converter,
    model.Materialise: lambda task, spec, _: BatchSender(task, spec.channel, is_build=spec.is_build),
    model.Scan: Scanner,
    model.DealGroups: _lazy("spread_groups", "GroupDealer"),
    model.MergeGroups: _lazy("spread_groups", "GroupMerger"),
    model.FinishGroups: _lazy("spread_groups", "GroupFinisher"),
    model.SampleKeys: _lazy("spread_sort", "Sampler"),
    model.ChooseRanges: _lazy("spread_sort", "RangeChooser"),
    model.DealRanges: _lazy("spread_sort", "RangeDealer"),
    model.SortRange: _lazy("spread_sort", "RangeSorter"),
    model.DealBuild: _lazy("prefetch", "BuildDealer"),
    model.AskKeys: _lazy("prefetch", "KeyAsker"),
    model.AnswerKeys: _lazy("prefetch", "KeyAnswerer"),
    model.ListKeys: _lazy("regroup", "KeyLister"),
    model.RankKeys: _lazy("regroup", "KeyRanker"),
    model.DealRanks: _lazy("regroup", "RankDealer"),
    model.GatherRanks: _lazy("regroup", "RankGatherer"),
    model.AskNumbers: _lazy("numbers", "NumberAsker"),
    model.GiveNumbers: _lazy("numbers", "NumberGiver"),
    model.KeepFirsts: _lazy("spread_groups", "FirstKeeper"),
    model.CollectHeaders: _lazy("concat", "HeaderCollector"),
    model.KeepLasts: _lazy("last_rows", "LastKeeper"),
    model.MergeHeaders: _lazy("concat", "HeaderJoiner"),
    model.Encode: _lazy("encode", "encoder_for"),
    model.WriteDeadLetters: _lazy("dead_letters", "DeadLetterWriter"),
}
# These work on the rows of one envelope at a time.
ROW_OPERATORS: dict[
    type[model.Spec], Callable[[TaskContext, Any, BatchBuilder], RowOperator | ColumnOperator | Aligner]
] = {
    model.Merge: _lazy("merge", "Merger"),
    model.Aggregate: _lazy("aggregate", "Aggregator"),
    model.DocumentJoin: _lazy("document_join", "DocumentJoiner"),
    model.ReplaceSection: _lazy("header_port", "SectionReplacer"),
    model.Synthesize: _lazy("synthesize", "Synthesizer"),
    model.ReplaceEnvelope: _lazy("concat", "Concatenator"),
    model.Render: _lazy("render", "Renderer"),
    model.Sort: _lazy("sort", "SortOperator"),
}


def build_operators(task: TaskContext) -> list[BatchOperator]:
    """Build a stage from its last operator to its first. Returns those that have no input, in order."""
    vertices = task.stage.vertices
    consumers: list[list[BatchOperator]] = [[] for _ in vertices]
    roots: list[BatchOperator] = []
    task.encoders, task.after_file = [], []
    for vertex, below in zip(reversed(vertices), reversed(consumers), strict=True):
        if isinstance(vertex.spec, model.Validate):
            continue
        input_for = _build(task, vertex, below[0] if len(below) == 1 else Tee(below))
        for port, upstream in enumerate(vertex.inputs):
            if upstream is not None:
                consumers[upstream].insert(0, input_for(port))
        if not vertex.inputs:
            roots.insert(0, input_for(0))
    return roots


def _build(task: TaskContext, vertex: model.Vertex, downstream: BatchOperator) -> Callable[[int], BatchOperator]:
    """Build a vertex's operator. Returns a function from an input's port number to the operator that receives it."""
    spec = vertex.spec
    if type(spec) in BATCH_OPERATORS:
        operator = BATCH_OPERATORS[type(spec)](task, spec, downstream)
        if isinstance(spec, model.Encode):
            task.encoders.append(operator := Guarded(task, vertex.node, operator))
        return lambda _: operator
    out = BatchBuilder(downstream)
    built = ROW_OPERATORS[type(spec)](task, spec, out)
    return lambda port: Guarded(
        task, vertex.node, ByEnvelope(built.port(port) if isinstance(built, Aligner) else built, out)
    )
