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
from clinker.plan import specs
from clinker.plan.physical import Vertex


def _lazy(module: str, name: str) -> Callable[..., Any]:
    """A factory whose module is imported only if a plan needs it."""
    return lambda *arguments: getattr(import_module(f"{__package__}.{module}"), name)(*arguments)


# Each factory takes the task, the spec and the downstream operator. These operators take and give whole batches.
BATCH_OPERATORS: dict[type[specs.Spec], Callable[[TaskContext, Any, BatchOperator], BatchOperator]] = {
    specs.Read: lambda _task, _spec, downstream: downstream,
    specs.ReportFindings: _lazy("findings", "FindingReporter"),
    specs.Chain: Fused,
    specs.Convert: Converter,
    specs.Materialise: lambda task, spec, _: BatchSender(task, spec.channel, is_build=spec.is_build),
    specs.Scan: Scanner,
    specs.DealGroups: _lazy("spread_groups", "GroupDealer"),
    specs.MergeGroups: _lazy("spread_groups", "GroupMerger"),
    specs.FinishGroups: _lazy("spread_groups", "GroupFinisher"),
    specs.ComputeWindows: _lazy("windows", "WindowComputer"),
    specs.AddWindows: _lazy("windows", "WindowAdder"),
    specs.SampleKeys: _lazy("spread_sort", "Sampler"),
    specs.ChooseRanges: _lazy("spread_sort", "RangeChooser"),
    specs.DealRanges: _lazy("spread_sort", "RangeDealer"),
    specs.SortRange: _lazy("spread_sort", "RangeSorter"),
    specs.DealBuild: _lazy("prefetch", "BuildDealer"),
    specs.AskKeys: _lazy("prefetch", "KeyAsker"),
    specs.AnswerKeys: _lazy("prefetch", "KeyAnswerer"),
    specs.ListKeys: _lazy("regroup", "KeyLister"),
    specs.RankKeys: _lazy("regroup", "KeyRanker"),
    specs.DealRanks: _lazy("regroup", "RankDealer"),
    specs.GatherRanks: _lazy("regroup", "RankGatherer"),
    specs.AskNumbers: _lazy("numbers", "NumberAsker"),
    specs.GiveNumbers: _lazy("numbers", "NumberGiver"),
    specs.KeepFirsts: _lazy("spread_groups", "FirstKeeper"),
    specs.CollectHeaders: _lazy("concat", "HeaderCollector"),
    specs.KeepLasts: _lazy("last_rows", "LastKeeper"),
    specs.MergeHeaders: _lazy("concat", "HeaderJoiner"),
    specs.Encode: _lazy("encode", "encoder_for"),
    specs.WriteDeadLetters: _lazy("dead_letters", "DeadLetterWriter"),
}
# These work on the rows of one envelope at a time.
ROW_OPERATORS: dict[
    type[specs.Spec], Callable[[TaskContext, Any, BatchBuilder], RowOperator | ColumnOperator | Aligner]
] = {
    specs.Merge: _lazy("merge", "Merger"),
    specs.Aggregate: _lazy("aggregate", "Aggregator"),
    specs.DocumentJoin: _lazy("document_join", "DocumentJoiner"),
    specs.ReplaceSection: _lazy("header_port", "SectionReplacer"),
    specs.Synthesize: _lazy("synthesize", "Synthesizer"),
    specs.ReplaceEnvelope: _lazy("concat", "Concatenator"),
    specs.Render: _lazy("render", "Renderer"),
    specs.Sort: _lazy("sort", "SortOperator"),
}


def build_operators(task: TaskContext) -> list[BatchOperator]:
    """Build a stage from its last operator to its first. Returns those that have no input, in order."""
    vertices = task.stage.vertices
    consumers: list[list[BatchOperator]] = [[] for _ in vertices]
    roots: list[BatchOperator] = []
    task.encoders, task.after_file = [], []
    for vertex, below in zip(reversed(vertices), reversed(consumers), strict=True):
        if isinstance(vertex.spec, specs.Validate):
            continue
        input_for = _build(task, vertex, below[0] if len(below) == 1 else Tee(below))
        for port, upstream in enumerate(vertex.inputs):
            if upstream is not None:
                consumers[upstream].insert(0, input_for(port))
        if not vertex.inputs:
            roots.insert(0, input_for(0))
    return roots


def _build(task: TaskContext, vertex: Vertex, downstream: BatchOperator) -> Callable[[int], BatchOperator]:
    """Build a vertex's operator. Returns a function from an input's port number to the operator that receives it."""
    spec = vertex.spec
    if type(spec) in BATCH_OPERATORS:
        operator = BATCH_OPERATORS[type(spec)](task, spec, downstream)
        if isinstance(spec, specs.Encode):
            task.encoders.append(operator := Guarded(task, vertex.node, operator))
        return lambda _: operator
    out = BatchBuilder(downstream)
    built = ROW_OPERATORS[type(spec)](task, spec, out)
    return lambda port: Guarded(
        task, vertex.node, ByEnvelope(built.port(port) if isinstance(built, Aligner) else built, out)
    )
