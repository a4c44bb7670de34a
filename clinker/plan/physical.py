"""The physical plan, which the coordinator and workers run. It is pickled, so it holds generated code as text.

An *origin* is where documents come from: a source, or the far side of an exchange. Each origin is cut into
shards. A *stage* is the work that one task does on one shard of one origin. A *channel* carries blocks from stages
to later stages or to an output; its blocks are ordered by origin, then by shard.
"""

from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from msgspec import Struct

from clinker.config.node_settings import OutputConfig, SourceConfig
from clinker.config.run_settings import ErrorHandling, Memory, Var
from clinker.diagnostics import Diagnostic, Span
from clinker.formats.bookmarks import Whole
from clinker.formats.identity import Identifier
from clinker.formats.reading import Reader
from clinker.formats.validating import Validator
from clinker.formats.writing import Writer
from clinker.plan.paths import PathTemplate
from clinker.plan.specs import (
    Aggregate,
    DocumentJoin,
    JoinTable,
    Merge,
    Read,
    Render,
    ReplaceSection,
    Spec,
    Synthesize,
    Validate,
)
from clinker.storage.databases.base import Address

GENERATED_FILE = "<clinker pipeline>"

# Channels that any task may write to. The plan's own are numbered from 0.
DEAD_LETTERS, COPIES, DEAD_LETTER_FILES = -1, -2, -3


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
