"""The physical plan, which the coordinator and workers run. It is pickled, so it holds generated code as text.

An *origin* is where documents come from: a source, or the far side of an exchange. Each origin is cut into
shards. A *stage* is the work that one task does on one shard of one origin. A *channel* carries blocks from stages
to later stages or to an output; its blocks are ordered by origin, then by shard. A *slot* is an index in a row.
"""

from collections.abc import Mapping
from hashlib import blake2b
from typing import Any, Literal

from msgspec import Struct

from clinker.config.model import ErrorHandling, Memory, OutputConfig, SourceConfig, Var
from clinker.diagnostics import Diagnostic, Span
from clinker.formats.bookmarks import Whole
from clinker.formats.identity import Identifier
from clinker.formats.reading import Reader, SectionShape
from clinker.formats.validating import Validator
from clinker.formats.writing import Writer
from clinker.plan.paths import PathTemplate
from clinker.storage.databases.base import Address
from clinker.values import Type

GENERATED_FILE = "<clinker pipeline>"

# Channels that any task may write to. The plan's own are numbered from 0.
DEAD_LETTERS, COPIES, DEAD_LETTER_FILES = -1, -2, -3


class Spec(Struct):
    """What one operator does. `exec/operators/` has a class for each."""


class Read(Spec):
    """Reads one of a source's tables or, with `section_fields`, one row for each document that has that section."""

    port: str
    section_fields: list[str] | None = None
    # The columns that it gives, by the names that `reading.ColumnMaker` knows.
    columns: list[str] = []


class Validate(Spec):
    """Sends what a source's validator finds to a channel. The task's input does that, so it has no operator."""

    channel: int


class ReportFindings(Spec):
    """Gives the rows of one of the ports of `validate`."""

    source: str
    port: str
    channel: int


class Scan(Spec):
    """Reads the batches that an earlier stage materialised."""

    channel: int
    # Whether it reads all the channel's blocks, and not only those of the task's own shard.
    gathers: bool = False
    # Whether the shards hold parts of one `concat` document, which must then open and close only once.
    joins: bool = False


class Materialise(Spec):
    """Sends its batches to a channel, for a later stage to scan."""

    channel: int
    is_build: bool = False


class Chain(Spec):
    """A generated function that does the work of one or more nodes on a batch."""

    function: str
    nodes: list[str]
    # The numbers of the tables that it probes.
    tables: list[int] = []


class Convert(Spec):
    """Converts a source's rows by column. Only a batch with a wrong value goes through `function`, a `Chain`'s."""

    function: str
    source: str
    # The columns that it takes and gives, as `reading.ColumnMaker` names them.
    takes: list[str]
    gives: list[str]


class Merge(Spec):
    """Merges its inputs.

    With `interleave`, it orders rows by their position in the input, which is their first slot.
    """

    interleave: bool


class Fold(Struct):
    """An accumulator, by its name in `cxl.accumulators`, and the slot that it reads."""

    name: str
    slot: int | None
    field: str = ""
    # A number that is fixed in the pipeline, such as a percentile's.
    parameter: str = ""


class Aggregate(Spec):
    """Groups rows and aggregates them.

    An input row is the keys, then `width` accumulator arguments, or partial states if `takes_states`. An output row is
    the keys, then results, or partial states if `gives_states`. Both end with `carried` more slots, which are copied
    from each group's first row.
    """

    node: str
    keys: list[str]
    width: int
    folds: list[Fold]
    # `concatenated` is the one document that a `concat` makes, which spans all shards.
    scope: Literal["level", "document", "concatenated", "file", "run"]
    takes_states: bool = False
    gives_states: bool = False
    carried: int = 0
    # Where the parts of a divided document leave their states, for the task that reads its end.
    parts_channel: int | None = None


class DealGroups(Spec):
    """Deals rows out by their first `keys` slots: as an Aggregate's states, or as they are."""

    keys: int
    channel: int
    aggregate: Aggregate | None = None
    # If not, the rows with one key may be merged on the way.
    keeps_all: bool = False


class MergeGroups(Spec):
    """Merges one partition's rows, and sends each group to the shard of its first row."""

    dealt: DealGroups
    channel: int


class FinishGroups(Spec):
    """Gives the results of the groups that `MergeGroups` sent to this shard."""

    aggregate: Aggregate
    channel: int


class KeepFirsts(Spec):
    """Keeps the rows that `MergeGroups` found to be the first with their key."""

    channel: int


class KeepLasts(Spec):
    """Of each stretch of rows with the same first slot, keeps the last. The rest of their envelopes is dropped."""

    is_run_wide: bool


class JoinTable(Struct):
    """A build side, whose rows start with `keys` slots of equality keys."""

    number: int
    node: str
    keys: int
    # The range conditions. Each is a slot, and the comparison that must hold between it and a value of the probe.
    bounds: list[tuple[int, str]]
    channel: int | None = None
    # Whether only the first row with each key can ever be used.
    is_unique: bool = False
    may_prefetch: bool = True


class DealBuild(Spec):
    """Deals a large build side out by key."""

    table: JoinTable
    channel: int


class AskKeys(Spec):
    """Deals out the keys that the chain above it looks for. The stage's `later` tables are empty meanwhile."""

    table: JoinTable
    channel: int
    later: list[int]


class AnswerKeys(Spec):
    """Sends each shard the rows of one partition that match its keys."""

    table: JoinTable
    build_channel: int
    keys_channel: int
    channel: int


class DocumentJoin(Spec):
    """For each document, builds a hash table from each input but the first, and then passes on the first's rows."""

    tables: list[JoinTable]


class ReplaceSection(Spec):
    """Replaces a section of each document with the record from an Envelope node's `header:` input."""

    node: str
    section: str
    fields: list[str]
    # Whether that input has no schema. Its rows then end with a dict of extras, which go before `fields` in the
    # section.
    is_open: bool


class Numbering(Struct):
    """The control numbers that a header needs."""

    # The generated function from an envelope to each counter's key.
    keys: str
    # Each has a name, a start and a wrap.
    counters: list[tuple[str, int, int]]
    # Where the numbers come. None for the one document of a `concat`, whose task draws them itself.
    channel: int | None = None


class AskNumbers(Spec):
    numbering: Numbering
    channel: int


class GiveNumbers(Spec):
    asked: AskNumbers
    channel: int


class Synthesis(Struct):
    """How to compute an Envelope node's `header` and `footer`."""

    node: str
    # The generated function from an envelope to the header's sections.
    header: str | None
    # By section and field. A field's value is the result of its one fold, or for an average, the quotient of its two.
    footer: dict[str, dict[str, list[Fold]]]
    numbering: Numbering | None = None


class Synthesize(Spec):
    synthesis: Synthesis


class CollectHeaders(Spec):
    """The first step of `concat`: each task sends its documents' envelopes, and its partial footer."""

    synthesis: Synthesis
    channel: int
    # The sections of each source. The declared ones, and those that an Envelope made, must agree in the joined
    # documents.
    sections: dict[str, dict[str, SectionShape]]
    # The sections that each field of the header reads, by its own section and name.
    header_reads: dict[tuple[str, str], set[str]] = {}
    # The sections that the nodes below read or write.
    used: set[str] = set()


class MergeHeaders(Spec):
    """The second step of `concat`: one task reads what `CollectHeaders` sent, and sends the joined envelope."""

    notes: CollectHeaders
    channel: int


class ReplaceEnvelope(Spec):
    """The last step of `concat`: each task puts its rows under the joined envelope, which it reads from `channel`."""

    channel: int


class Order(Struct):
    type: Type
    descending: bool
    nulls_first: bool


class Sort(Spec):
    """Sorts rows by their leading slots, separately within each `unit`."""

    orders: list[Order]
    unit: Literal["level", "document", "file", "run"]
    # Whether each row keeps its own `Location` through the sort, which is slow.
    keeps_locations: bool = False
    # Set when it checks a source's `sort_order`: the source's name, and its `on_unsorted`.
    claim: tuple[str, str] | None = None


class ComputeWindows(Spec):
    """Sorts one partition's rows by their leading slots, and answers each with the results of some window functions."""

    node: str
    dealt: DealGroups
    orders: list[Order]
    # Each names an accumulator, or a function in `exec.operators.window_functions`.
    folds: list[Fold]
    channel: int


class AddWindows(Spec):
    """Puts what `ComputeWindows` answered before each row's slots."""

    channel: int


class SampleKeys(Spec):
    """The first step of sorting the run: sends a sample of the first `keys` slots, and passes every row on."""

    keys: int
    channel: int


class ChooseRanges(Spec):
    sort: Sort
    samples_channel: int
    channel: int


class DealRanges(Spec):
    sort: Sort
    ranges_channel: int
    channel: int


class SortRange(Spec):
    dealt: DealRanges


class ListKeys(Spec):
    """The first step of regrouping: sends the distinct values of the first `keys` slots."""

    keys: int
    channel: int


class RankKeys(Spec):
    listed: ListKeys
    channel: int


class DealRanks(Spec):
    ranked: RankKeys
    channel: int
    # Whether each row keeps the sections that it had.
    keeps_sections: bool


class GatherRanks(Spec):
    """Gives the rows of a range of keys, each key's together and sorted by their leading slots."""

    node: str
    dealt: DealRanks
    orders: list[Order]
    # If set, each key gets a document, whose constants are this many leading slots.
    values: int | None


# The first slots of a template's rows.
ROW_INDEX, ROW_LOCATION, ROW_POSITION = range(3)


class Render(Spec):
    """Fills a template with each document's rows."""

    function: str
    # The slots that tell messages apart.
    message: tuple[int, ...] = ()
    # Each `sorted by`.
    orders: list[tuple[tuple[int, ...], list[Order]]] = []
    # For dead letters: the slot of each column, and that of the extras or else 0.
    record: dict[str, int] = {}
    extras: int = 0


class Encode(Spec):
    output: str
    # Columns after the writer's own: the `split` group key or the Hive folders, and the rows' positions, by which
    # failures are ordered.
    group_slot: int | None = None
    position_slot: int | None = None


class WriteDeadLetters(Spec):
    pass


class Vertex(Struct):
    """One operator in a stage's graph."""

    spec: Spec
    # Indexes of earlier vertices of the stage. None stands for an input that has no documents of this origin.
    inputs: list[int | None]
    node: str = ""


class Stage(Struct):
    number: int
    origin: str
    # The stages that must be complete first. They all have lower numbers.
    after: set[int]
    # Why it is a stage of its own.
    reason: str
    vertices: list[Vertex] = []
    tables: list[JoinTable] = []
    # The channels that it reads, and whether it reads all of each or only its own shard's part.
    reads: dict[int, bool] = {}
    writes: set[int] = set()
    # If set, it runs only when this table is too large to send to every worker, and nothing that it counts is kept.
    prefetches: JoinTable | None = None
    # By table: the channel on which its rows then come.
    answers: dict[int, int] = {}
    # Whether its rows come in another order than the input's. The first to fail is then the one to report.
    is_sorted: bool = False

    @property
    def specs(self) -> list[Spec]:
        return [vertex.spec for vertex in self.vertices]

    @property
    def holds_documents(self) -> bool:
        """Whether an operator may hold back a document's rows until it closes."""
        return any(
            isinstance(spec, Merge | Aggregate | DocumentJoin | ReplaceSection | Synthesize | Render)
            for spec in self.specs
        )

    @property
    def reads_source(self) -> bool:
        return any(isinstance(vertex.spec, Read | Validate) for vertex in self.vertices)


class Site(Struct, frozen=True):
    """The place in the pipeline where a failure happened, as its error or dead letter reports it."""

    node: str
    label: str
    # The value of the dead letter's `_cxl_dlq_stage` column.
    stage: str
    field: str = ""
    span: Span | None = None
    # False where what fails is not one of the node's input rows, but a group made of them.
    takes_input: bool = True


class Correlation(Struct):
    """The two tables by which a source's groups are rejected."""

    # Each failure, by its row's file number, offset and position.
    failed: JoinTable
    # The keys of those rows.
    spoiled: JoinTable
    # Where a row stands for one group: the `node` and `takes_input` of each such `Site`.
    sites: set[tuple[str, bool]]


class Source(Struct):
    config: SourceConfig
    reader: Reader
    # What no two tasks may share, and why.
    whole: Whole = Whole.RECORDS
    why_whole: str = ""
    # Whether a record's number in its file is read.
    numbers_records: bool = False
    # Set if its messages need identities.
    identifier: Identifier | None = None
    validator: Validator | None = None
    # False if only the ports of `validate` are read.
    is_loaded: bool = True
    correlation: Correlation | None = None

    def keep_whole(self, whole: Whole, why: str) -> None:
        if whole > self.whole:
            self.whole, self.why_whole = whole, why

    @property
    def scope(self) -> str:
        return self.config.scope

    @property
    def granularity(self) -> str:
        return "file" if self.config.dlq_granularity == "document" else str(self.config.dlq_granularity)


class Output(Struct):
    config: OutputConfig
    writer: Writer
    path: PathTemplate
    channel: int
    # Below `concat`, the channel with the envelope whose frame goes around all the fragments.
    frame_channel: int | None = None
    # Whether workers encode only the body of that document, and the coordinator adds its header and footer.
    is_body_only: bool = False
    # Whether it has rows from an incremental source, and so adds to what earlier runs wrote.
    is_incremental: bool = False
    validator: Validator | None = None

    @property
    def is_one_file(self) -> bool:
        return not (self.path.varies or self.path.is_dataset or self.config.split)


class StateHome(Struct):
    """Where a pipeline keeps its ledger and counters: in its database if it has one, and otherwise in a folder."""

    pipeline: str
    folder: str
    storage_options: dict[str, Any]
    # As they were written, before an output of every table was expanded.
    outputs: dict[str, OutputConfig]
    spill_dir: str | None
    redact: bool
    # Those of the incremental sources.
    scopes: set[str]
    address: Address | None = None
    schema: str = ""


class RunEvent(Struct):
    """A line that a transform's `log` wants once, before or after the run's work."""

    node: str
    when: str
    level: int
    text: str


class Plan(Struct):
    name: str
    # A hash of the nodes. See `digest`.
    nodes_digest: str
    # The real paths of the pipeline file, and of the schemas and maps that it names.
    config_files: list[str]
    vars: dict[str, Var]
    memory: Memory
    threads: int | None
    errors: ErrorHandling
    keeps_going: bool
    # False turns off every fast path, which changes nothing but the speed.
    optimise: bool
    sources: dict[str, Source]
    outputs: dict[str, Output]
    # Whether it depends on what the input holds, so that each run must plan anew.
    needs_survey: bool
    stages: list[Stage]
    # The origins of each channel, in order.
    channels: dict[int, list[str]]
    # The origins that have a shard for each partition, and those that have one for each shard of some others.
    partitioned: set[str]
    mirrors: dict[str, list[str]]
    # Every node, in order, with the names of the counts that add up to its input rows.
    nodes: dict[str, list[str]]
    # The names of the counts that tasks keep. The others are derived from them.
    counted: set[str]
    # Fields that the pipeline names but no schema promises, with the warning to give if none is ever seen.
    expected_fields: dict[str, Diagnostic]
    # By the name of a count: the limit above which it stops the run, with the error.
    limits: dict[str, tuple[int, Diagnostic]]
    # By the name of a count: the warning to give if it is not zero.
    notices: dict[str, Diagnostic]
    # The generated module's source, and the globals that it needs.
    code: str
    objects: dict[str, Any]
    # For each line of `code` that can fail, the place in the pipeline that it came from.
    sites: dict[int, Site]
    warnings: list[Diagnostic]
    # Set if a source is incremental. Then also why a run cannot commit in parts, if it cannot.
    state: StateHome | None = None
    why_no_checkpoints: str = ""
    # Set if it draws control numbers.
    counters: StateHome | None = None
    events: list[RunEvent] = []

    @property
    def rejects_groups(self) -> bool:
        return any(source.correlation for source in self.sources.values())

    def digest(self, values: Mapping[str, Any]) -> str:
        """A hash of what a run does: the nodes, and the values of the vars, if there are any."""
        text = repr((self.nodes_digest, sorted(values.items())))
        return blake2b(text.encode(errors="replace"), digest_size=32).hexdigest() if values else self.nodes_digest
