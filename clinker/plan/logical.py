"""The logical plan: the graph of operations that nodes are lowered to, and that the passes rewrite.

Every value is a uniquely named variable, and a pipeline's column is a label for one. So a batch has no layout until
the graph is cut into stages: its columns are then the variables that something downstream still reads.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from clinker.config.model import CompositionCall, PipelineConfig
from clinker.cxl.emitter import Code, Module
from clinker.cxl.program import Fanout, Program
from clinker.cxl.statements import ForEach, Statement, can_fail, has_filter, reads
from clinker.cxl.syntax import Node, System
from clinker.diagnostics import Diagnostic, Report
from clinker.formats.reading import MakeReader, Projection, Reader, SectionShape
from clinker.formats.settings import Column
from clinker.formats.writing import Writer
from clinker.plan.physical import Output, RunEvent, Site, Source
from clinker.plan.specs import JoinTable, Materialise, Scan, Spec
from clinker.values import Type


@dataclass
class RowSteps:
    """The statements that one node runs on each row. Consecutive `RowSteps` are fused into one loop."""

    statements: list[Statement]
    site: Site
    # What a dead letter shows of a row that fails here, and the row's position.
    record: Code
    position: Code
    fanout: Fanout | None = None
    # The names of two counts: the rows that get through the statements, and those that the fan-out then gives.
    passed: str | None = None
    fanned: str | None = None
    tables: list[JoinTable] = field(default_factory=list)
    # For each equality join whose build side is materialised: the loop over its matches, and that operation.
    probes: list[tuple[ForEach, "Op"]] = field(default_factory=list)
    # As `Code.admits`: a row is dropped unless each of these variables holds one of the strings listed for it.
    admits: dict[str, frozenset[str]] = field(default_factory=dict)
    # If these steps only convert a source's fields, and its reader can do that by column: the field of each variable.
    converted: dict[str, str] = field(default_factory=dict)

    @property
    def may_drop(self) -> bool:
        return can_fail(self.statements) or has_filter(self.statements) or self.fanout is not None


@dataclass(eq=False)
class Op:
    """One operation in the graph: an operator or row-wise work, with the name of the node that it came from."""

    node: str
    work: Spec | RowSteps
    inputs: list["Op"]
    origins: list[str]
    # The variables that lead the batches of each input, and those that lead the batches that it gives.
    takes: list[list[str]] = field(default_factory=list)
    gives: list[str] = field(default_factory=list)
    # The indexes of the inputs whose other live variables pass through it unread, after `takes` and `gives`.
    carries: tuple[int, ...] = ()
    # Operations whose channels must be complete before this one runs.
    waits_for: list["Op"] = field(default_factory=list)
    # The channel that it writes, if its results go to one and not to another operation.
    channel: int | None = None
    # Whether to put it in a later stage than its inputs, even if it waits for nothing.
    exchanged: bool = False
    # Why it starts a stage, if it does.
    reason: str = ""
    # The variables that are read downstream.
    live: set[str] = field(default_factory=set)
    # Whether its results depend on an incremental source.
    is_incremental: bool = False

    @property
    def carried(self) -> list[str]:
        return sorted(self.live.difference(self.gives)) if self.carries else []

    @property
    def reads(self) -> set[str]:
        """The variables that it works on, apart from those that it carries or that a dead letter shows."""
        return reads(self.work.statements) if isinstance(self.work, RowSteps) else set[str]().union(*self.takes)

    def layout_in(self, index: int) -> list[str]:
        """The variables that are the columns of one input's batches."""
        return self.takes[index] + (self.carried if index in self.carries else [])


Consumers = dict[Op, list[Op]]


@dataclass(frozen=True)
class Documents:
    """What is known of the documents that one source, or one roll-up, contributes to a stream."""

    source: str | None
    sections: dict[str, SectionShape] = field(default_factory=dict)
    # The code for a `$doc` path that `sections` lacks; None if it just reads as null.
    unknown: str | None = None
    # The sections that an Envelope made, which the source need not read, and those in its `Frame`.
    made: frozenset[str] = frozenset()
    header: tuple[str, ...] = ()
    footer: tuple[str, ...] = ()
    # False where `header` was wired, since some documents may have got no record.
    all_have_header: bool = False
    # For each section that came through a `concat`: the `used` set of each such node's `CollectHeaders`, which `use`
    # adds to.
    joins: dict[str, list[set[str]]] = field(default_factory=dict)
    # For each section in `made`, the fields that expressions have read since it was made.
    reads: dict[str, set[str]] = field(default_factory=dict)
    # The keys by which `strategy: group` made the documents, which hold their values as `constants`.
    keys: dict[str, Type] = field(default_factory=dict)
    # The label of the node that mixed their rows into one document, and the sections that only the rows still have.
    mixed_by: str = ""
    unframed: frozenset[str] = frozenset()

    def use(self, section: str, *fields_read: str) -> None:
        """Note that a section is needed. A `concat` above warns if it has to drop it."""
        self.reads.get(section, set()).update(fields_read)
        for used in self.joins.get(section, ()):
            used.add(str(section))

    @property
    def declared(self) -> list[str]:
        return [name for name, shape in self.sections.items() if shape.declared]


@dataclass(frozen=True)
class Stream:
    """What the planner knows of a node's output."""

    op: Op
    columns: dict[str, Code]
    position: Code
    documents: list[Documents]
    # The name of the count of its rows.
    count: str
    # The sources whose files its rows come from.
    sources: tuple[str, ...] = ()
    # These five are as in `reading.Table`.
    extras: Code | None = None
    extra_names: str = ""
    open: Type | None = None
    all_named: bool = False
    wire: Code | None = None
    has_sets: bool = False
    # While it is `open`: the sources without a schema whose fields are its extras.
    open_sources: tuple[str, ...] = ()
    # The columns that the transform just upstream emitted.
    emitted: list[str] | None = None
    # If its rows come from the port of a source's section: that section.
    port: str | None = None
    # Set downstream of a `concat`, where one document spans all shards: the `MergeHeaders` operation, and the stream
    # before the `concat`.
    concat: "tuple[Op, Stream | None] | None" = None
    # For each composition that it is inside, by the call's name: the columns that the nodes there may use.
    exposed: dict[str, frozenset[str]] = field(default_factory=dict)
    # What its rows carry besides columns: by `DeclaredVariable.key`, or by a name such as `$meta.synthetic`.
    variables: dict[str, Code] = field(default_factory=dict)
    # The sources of which each row stands for one correlation group.
    correlated: frozenset[str] = frozenset()

    def but(self, **changes: Any) -> "Stream":
        return replace(self, **changes)


@dataclass
class FoundColumns:
    """What a survey found of the sources without a schema that feed outputs with fixed columns."""

    # The sources that were looked at, and the schemas that those which need one are given.
    sources: set[str] = field(default_factory=set)
    schemas: dict[str, list[Column]] = field(default_factory=dict)
    # The incremental ones with no new file that has columns. They give no rows.
    idle: set[str] = field(default_factory=set)


class LogicalPlan:
    def __init__(self, config: PipelineConfig, report: Report, *, optimise: bool) -> None:
        self.config, self.report, self.optimise = config, report, optimise
        self.keeps_going = False
        self.module = Module()
        # Set while a node from a composition is lowered.
        self.call: CompositionCall | None = None
        # Set if the pipeline declares variables. Gives a stream's value of one, or None if there is none of that name.
        self.variable: Callable[[Stream, System], Code | None] | None = None
        self.start_writing: Callable[[Program, list[Node]], None] | None = None
        # For each node: the transforms whose variables it reads.
        self.writers: dict[str, set[str]] = {}
        # As in `Plan`.
        self.events: list[RunEvent] = []
        # In topological order.
        self.ops: list[Op] = []
        self.sources: dict[str, Source] = {}
        # By source. One is made before its source is lowered, if the names of its tables are needed.
        self.readers: dict[str, Reader] = {}
        self.projections: dict[str, Projection] = {}
        self.outputs: dict[str, Output] = {}
        self.channels: dict[int, list[str]] = {}
        # As in `Plan`.
        self.partitioned: set[str] = set()
        self.mirrors: dict[str, list[str]] = {}
        # The origins whose rows are not in the order of the input.
        self.reordered: set[str] = set()
        self.nodes: dict[str, list[str]] = {}
        self.counted: set[str] = set()
        self.expected_fields: dict[str, Diagnostic] = {}
        self.limits: dict[str, tuple[int, Diagnostic]] = {}
        self.notices: dict[str, Diagnostic] = {}
        # The functions of an envelope to generate, by name: their statements, and the expression that they return.
        self.formulas: dict[str, tuple[RowSteps, Code]] = {}
        # The further parameters of those that have any.
        self.parameters: dict[str, tuple[str, ...]] = {}
        # For each `Read`: the field that each variable holds, whether it is one of its columns or bound just below it.
        self.fields: dict[Op, dict[str, str]] = {}
        # The same for all of them at once.
        self.field_of: dict[str, str] = {}
        # What the sources say of the fields that those variables hold.
        self.descriptions: dict[str, str] = {}
        # Likewise, the precision and scale of the decimals among the `found` columns.
        self.digits: dict[str, tuple[int, int]] = {}
        self.found = FoundColumns()
        # For each output that needs some sources' columns found: those sources, and the fields that it deals with.
        self.awaited: list[tuple[tuple[str, ...], set[str]]] = []
        # If set, these replace the formats' own writers and readers.
        self.writer: type[Writer] | None = None
        self.reader: MakeReader | None = None
        self.tables = 0
        # The variables that hold the text of acknowledgements.
        self.replies: set[str] = set()
        self.draws_numbers = False

    def add(self, node: str, work: Spec | RowSteps, inputs: list[Op], **more: Any) -> Op:
        more.setdefault("origins", list(dict.fromkeys(origin for op in inputs for origin in op.origins)))
        more.setdefault("is_incremental", any(op.is_incremental for op in (*inputs, *more.get("waits_for", ()))))
        self.ops.append(Op(str(node), work, inputs, **more))
        return self.ops[-1]

    def passing(self, node: str, work: Spec, op: Op, takes: list[str], **more: Any) -> Op:
        """Add an operator whose output rows have the same variables as its input rows."""
        return self.add(node, work, [op], takes=[takes], gives=takes, carries=(0,), **more)

    def new_channel(self, origins: list[str]) -> int:
        self.channels[len(self.channels)] = origins
        return len(self.channels) - 1

    def new_origin(self, node: str) -> list[str]:
        return [f"{node}#{len(self.ops)}"]

    def after_exchange(self, node: str, work: Spec, sender: Op, reason: str, *, is_spread: bool, **more: Any) -> Op:
        """Add an operator that reads what another sends: in one task, or in one for each partition."""
        origins = self.new_origin(node)
        self.partitioned.update(origins * is_spread)
        return self.add(node, work, [], origins=origins, waits_for=[sender], reason=reason, **more)

    def materialise(self, node: str, op: Op, variables: list[str]) -> Op:
        channel = self.new_channel(op.origins)
        return self.add(node, Materialise(channel), [op], takes=[variables], channel=channel)

    def gather(self, node: str, op: Op, reason: str, *, joins: bool = False) -> Op:
        """Add an exchange that brings all the shards of a stream to one task."""
        scan = Scan(self.new_channel(op.origins), gathers=True, joins=joins)
        return self.passing(node, scan, op, [], origins=self.new_origin(node), reason=reason)

    def is_idle(self, stream: Stream) -> bool:
        return self.found.idle.issuperset(stream.sources)

    def count(self, name: str) -> str:
        """Have tasks keep the count of this name. Returns the name."""
        self.counted.add(name)
        return name

    def consumers(self) -> Consumers:
        found: Consumers = {op: [] for op in self.ops}
        for op in self.ops:
            for upstream in op.inputs:
                found[upstream].append(op)
        return found
