"""Builds a stage's operators from their specs."""

from collections.abc import Callable
from typing import Any

from clinker.batch import BatchBuilder, BatchOperator, ColumnOperator
from clinker.documents import RowOperator
from clinker.exec.context import TaskContext
from clinker.exec.exchange.operators import BatchSender, Scanner
from clinker.exec.operators.aggregate import Aggregator
from clinker.exec.operators.aligner import Aligner
from clinker.exec.operators.base import ByEnvelope, Converter, Fused, Guarded, Tee
from clinker.exec.operators.concat import Concatenator, HeaderCollector, HeaderJoiner
from clinker.exec.operators.dead_letters import DeadLetterWriter
from clinker.exec.operators.document_join import DocumentJoiner
from clinker.exec.operators.encode import encoder_for
from clinker.exec.operators.header_port import SectionReplacer
from clinker.exec.operators.merge import Merger
from clinker.exec.operators.prefetch import BuildDealer, KeyAnswerer, KeyAsker
from clinker.exec.operators.sort import SortOperator
from clinker.exec.operators.spread_groups import FirstKeeper, GroupDealer, GroupFinisher, GroupMerger
from clinker.exec.operators.spread_sort import RangeChooser, RangeDealer, RangeSorter, Sampler
from clinker.exec.operators.synthesize import Synthesizer
from clinker.plan import physical as model

# Each factory takes the task, the spec and the downstream operator. These operators take and give whole batches.
BATCH_OPERATORS: dict[type[model.Spec], Callable[[TaskContext, Any, BatchOperator], BatchOperator]] = {
    model.Read: lambda _task, _spec, downstream: downstream,
    model.Chain: Fused,
    model.Convert: Converter,
    model.Materialise: lambda task, spec, _: BatchSender(task, spec.channel, is_build=spec.is_build),
    model.Scan: Scanner,
    model.DealGroups: GroupDealer,
    model.MergeGroups: GroupMerger,
    model.FinishGroups: GroupFinisher,
    model.SampleKeys: Sampler,
    model.ChooseRanges: RangeChooser,
    model.DealRanges: RangeDealer,
    model.SortRange: RangeSorter,
    model.DealBuild: BuildDealer,
    model.AskKeys: KeyAsker,
    model.AnswerKeys: KeyAnswerer,
    model.KeepFirsts: FirstKeeper,
    model.MergeHeaders: HeaderJoiner,
    model.Encode: encoder_for,
    model.WriteDeadLetters: DeadLetterWriter,
}
# These work on the rows of one envelope at a time.
ROW_OPERATORS: dict[
    type[model.Spec], Callable[[TaskContext, Any, BatchBuilder], RowOperator | ColumnOperator | Aligner]
] = {
    model.Merge: Merger,
    model.Aggregate: Aggregator,
    model.DocumentJoin: DocumentJoiner,
    model.ReplaceSection: SectionReplacer,
    model.Synthesize: Synthesizer,
    model.CollectHeaders: HeaderCollector,
    model.ReplaceEnvelope: Concatenator,
    model.Sort: SortOperator,
}


def build_operators(task: TaskContext) -> list[BatchOperator]:
    """Build a stage from its last operator to its first. Returns those that have no input, in order."""
    vertices = task.stage.vertices
    consumers: list[list[BatchOperator]] = [[] for _ in vertices]
    roots: list[BatchOperator] = []
    task.encoders, task.after_file = [], []
    for vertex, below in zip(reversed(vertices), reversed(consumers), strict=True):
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
