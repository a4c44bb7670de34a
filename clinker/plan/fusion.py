"""Turns each stage into operators, fusing every unbranched run of row-wise work into one generated function."""

from clinker.plan.codegen import CodeWriter
from clinker.plan.logical import LogicalPlan, RowSteps
from clinker.plan.physical import Stage, Vertex
from clinker.plan.specs import (
    AddWindows,
    Aggregate,
    Chain,
    ChooseRanges,
    ComputeWindows,
    Convert,
    DealRanges,
    DealRanks,
    FinishGroups,
    GatherRanks,
    GiveNumbers,
    KeepFirsts,
    Merge,
    MergeGroups,
    MergeHeaders,
    Numbering,
    RankKeys,
    Read,
    ReplaceEnvelope,
    ReportFindings,
    Scan,
    SortRange,
    Spec,
    Synthesis,
    Synthesize,
)
from clinker.plan.stages import Draft, Item

# Each fan-out nests a loop. Python allows 20 nested blocks, and a node's own statements may need half of them.
_MOST_FANOUTS = 3


def fuse_stages(graph: LogicalPlan, drafts: list[Draft], writer: CodeWriter) -> list[Stage]:
    numbers = {draft: number for number, draft in enumerate(drafts)}
    stages = []
    for draft, number in numbers.items():
        stage = Stage(number, draft.origin, {numbers[earlier] for earlier in draft.after}, draft.reason)
        stage.is_sorted = draft.origin in graph.reordered
        _Fuser(graph, draft, stage, writer).fuse()
        stages.append(stage)
    return stages


class _Fuser:
    def __init__(self, graph: LogicalPlan, draft: Draft, stage: Stage, writer: CodeWriter) -> None:
        self.graph, self.draft, self.stage, self.writer = graph, draft, stage, writer
        # For each item that has a vertex: the index of that vertex, and the variables in its batches.
        self.built: dict[Item, tuple[int, list[str]]] = {}
        # For each item that is waiting to be fused: the built item that its chain starts from, and the steps since.
        self.pending: dict[Item, tuple[Item, list[RowSteps]]] = {}

    def fuse(self) -> None:
        for item in self.draft.items:
            op, present = item.op, list(filter(None, item.inputs))
            if isinstance(op.work, RowSteps) or (isinstance(op.work, Merge) and len(present) == 1):
                self._extend(item, present[0], op.work if isinstance(op.work, RowSteps) else None)
                continue
            inputs = [
                self._vertex_for(upstream, op.layout_in(index)) if upstream else None
                for index, upstream in enumerate(item.inputs)
            ]
            self.built[item] = self._add(op.work, inputs, op.node), op.gives + op.carried
            self.stage.reads |= _channels_read(op.work)
            if op.channel is not None:
                self.stage.writes.add(op.channel)

    def _extend(self, item: Item, upstream: Item, loop: RowSteps | None) -> None:
        """Add row-wise work to the chain that ends at `upstream`. End the chain if it branches, or nests too deep."""
        start, loops = self.pending.get(upstream, (upstream, []))
        if loop:
            loops = [*loops, loop]
            self.stage.tables += loop.tables
            self.stage.reads |= {table.channel: True for table in loop.tables if table.channel is not None}
        self.pending[item] = start, loops
        is_deep = sum(bool(loop.fanout) for loop in loops) >= _MOST_FANOUTS
        by_column = loop.converted if loop and loop.converted.keys() >= item.op.live else {}
        if item.consumers > 1 or is_deep or by_column or not self.graph.optimise:
            layout = sorted(item.op.live)
            self.built[item] = self._vertex_for(item, layout), layout
            del self.pending[item]
            vertex, read = self.stage.vertices[-1], start.op.work
            if by_column and isinstance(vertex.spec, Chain) and isinstance(read, Read):
                vertex.spec = Convert(
                    vertex.spec.function, item.op.node, read.columns, [by_column[name] for name in layout]
                )

    def _vertex_for(self, item: Item, layout: list[str]) -> int:
        """The index of a vertex whose batches are an item's rows in this layout. It adds a `Chain` if one is needed."""
        start, loops = self.pending.get(item, (item, []))
        vertex, given = self.built[start]
        loops = [loop for loop in loops if loop.statements or loop.passed]
        if not loops and given == layout:
            return vertex
        nodes = list(dict.fromkeys(loop.site.node for loop in loops)) or [item.op.node]
        tables = [table.number for loop in loops for table in loop.tables]
        function = self.writer.chain(nodes, given, loops, layout, self.graph.optimise)
        return self._add(Chain(function, nodes, tables), [vertex], nodes[-1])

    def _add(self, spec: Spec, inputs: list[int | None], node: str) -> int:
        self.stage.vertices.append(Vertex(spec, inputs, node))
        return len(self.stage.vertices) - 1


def _channels_read(spec: Spec) -> dict[int, bool]:
    """The channels that an operator reads, as in `Stage.reads`."""
    match spec:
        case Scan():
            return {spec.channel: spec.gathers}
        case Aggregate(parts_channel=int(channel)):
            return {channel: False}
        case KeepFirsts() | FinishGroups() | AddWindows():
            return {spec.channel: False}
        case ReplaceEnvelope() | ReportFindings():
            return {spec.channel: True}
        case MergeGroups() | ComputeWindows():
            return {spec.dealt.channel: False}
        case ChooseRanges():
            return {spec.samples_channel: True}
        case DealRanges():
            return {spec.ranges_channel: True}
        case SortRange():
            return {spec.dealt.ranges_channel: True, spec.dealt.channel: False}
        case RankKeys():
            return {spec.listed.channel: False}
        case DealRanks():
            return {spec.ranked.channel: False}
        case GatherRanks():
            return {spec.dealt.channel: False}
        case GiveNumbers():
            return {spec.asked.channel: False}
        case Synthesize(Synthesis(numbering=Numbering(channel=int(channel)))):
            return {channel: False}
        case MergeHeaders():
            return {spec.notes.channel: True}
    return {}
