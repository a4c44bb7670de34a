"""The long form of a pipeline file."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct, field

from clinker.formats.maps import AUTO
from clinker.formats.settings import (
    Column,
    Count,
    Nullable,
    Offset,
    ReadOptions,
    ReadSettings,
    SortKey,
    TypeName,
    ValidationLevel,
    WriteSettings,
)
from clinker.model import Cxl, Model, Size, not_yet


class Var(Model, kw_only=True):
    type: Literal["string", "int", "float", "decimal", "bool", "date", "date_time"]
    default: str | None = None


class Memory(Model, kw_only=True):
    limit: Size | None = None
    spill_dir: str | None = None
    spill_cap: Size | None = None
    backpressure: Literal["pause", "spill", "both"] = "pause"
    resume_threshold: Annotated[float, Meta(gt=0, le=0.799, extra={"code": "E324"})] = 0.7


class Concurrency(Model, kw_only=True):
    threads: Count | None = None
    chunk_size: Count | None = None


class State(Model, kw_only=True):
    shorthand: ClassVar = "path"

    path: Annotated[str, Meta(min_length=1)]
    storage_options: dict[str, Any] = {}


class PythonFunction(Model, kw_only=True):
    call: Annotated[str, Meta(pattern=r"^\w+(\.\w+)*:\w+(\.\w+)*$", description="like `module:function`")]
    takes: list[TypeName | Nullable]
    gives: TypeName | Nullable
    description: str | None = None


class Settings(Model, kw_only=True):
    refused: ClassVar = {
        **not_yet("metrics"),
        "date_locale": ("E119", "`date_locale` is not supported: month and day names are English"),
        "log_rules": ("E124", "`log_rules` is not supported"),
        "include_provenance": ("E125", "`include_provenance` is not supported: emit `$source.file` instead"),
    }

    name: str = ""
    description: str | None = None
    vars: dict[str, Var] = {}
    memory: Memory = field(default_factory=Memory)
    concurrency: Concurrency = field(default_factory=Concurrency)
    date_formats: list[str] = []
    batch_size: Count | None = None
    state: State | None = None
    rules_path: str = "rules"
    functions: dict[str, PythonFunction] = {}


Rate = Annotated[float, Meta(gt=0, le=1, extra={"code": "E318"})]


class SourceDeadLetters(Model, kw_only=True):
    path: str | None = None
    max_rate: Rate | None = None
    min_records: Offset | None = None


class DeadLetters(Model, kw_only=True):
    path: str | None = None
    include_reason: bool = True
    include_source_row: bool = True
    copy_rejected: bool = True
    max_rate: Rate | None = None
    min_records: Offset = 100
    per_source: dict[str, SourceDeadLetters] = {}


class ErrorHandling(Model, kw_only=True):
    strategy: Literal["fail_fast", "continue"] | None = None
    type_error_threshold: Annotated[float, Meta(ge=0, le=1, extra={"code": "E368"})] | None = None
    dlq: DeadLetters = field(default_factory=DeadLetters)
    redact: bool = False
    max_group_buffer: Count | None = None
    correlation_fanout_policy: Literal["any"] = "any"


class OnUnmapped(Model, kw_only=True):
    shorthand: ClassVar = "mode"

    mode: Literal["auto_widen", "drop", "reject"] = "auto_widen"


class AutoOptions(ReadOptions, kw_only=True):
    """The `options` of a source with `type: auto`. Each goes to the formats that have it."""

    encoding: str | None = None
    check_trailers: Literal["error", "warn", "off"] | None = None
    max_segment_bytes: Size | None = None


Duration = Annotated[
    str, Meta(pattern=r"^[0-9]{1,6} ?(ms|s|m|h|d)$", description="like `500ms`, `30s`, `5m`, `1h` or `7d`")
]


class Watermark(Model, kw_only=True):
    shorthand: ClassVar = "column"

    column: str
    delay: Duration | None = None
    idle_timeout: Duration | None = None


class SourceConfig(ReadSettings, kw_only=True):
    refused: ClassVar = {
        "resource": ("E101", "only a source in a composition takes `resource`: write `path`"),
        "array_paths": ("E360", "`array_paths` is retired: write `split_to_rows` or `split_values`"),
    }

    # Whether it takes only those of the matched files whose content fits it.
    match_content: bool = False
    on_unmapped: OnUnmapped = field(default_factory=OnUnmapped)
    sort_order: list[SortKey] | None = None
    on_unsorted: Literal["warn", "error"] = "warn"
    dlq_granularity: Literal["record", "message", "grain", "document", "file"] = "record"
    on_change: Literal["error", "read", "ignore"] = "error"
    duplicates: Literal["keep", "skip"] = "keep"
    keys: Literal["location", "content"] = "location"
    validate: ValidationLevel | bool = False
    # The names of files. The loader puts their content in their place.
    guides: Any = None
    correlation_key: Annotated[list[str], Meta(min_length=1)] | str | None = None
    watermark: Watermark | None = None

    @property
    def correlation_columns(self) -> list[str]:
        return [self.correlation_key] if isinstance(self.correlation_key, str) else self.correlation_key or []

    @property
    def scope(self) -> str:
        """Sources of one scope share what they have read. A file may fit one of them tonight, and another tomorrow."""
        return "" if self.match_content or self.type == AUTO else str(self.name)


class Validation(Model, kw_only=True):
    refused: ClassVar = not_yet("args")

    check: Cxl
    field: str | None = None
    severity: Literal["error", "warn"] = "error"
    message: str | None = None
    name: str | None = None


class ScopedVar(Var, kw_only=True):
    name: str
    scope: Literal["pipeline", "source", "record"]


class LogDirective(Model, kw_only=True):
    name: str = ""
    level: Literal["trace", "debug", "info", "warn", "error"] = "info"
    when: Literal["before_transform", "after_transform", "per_record", "on_error"]
    message: str
    every: Count | None = None
    fields: list[str] = []
    condition: Cxl | None = None


class AnalyticWindow(Model, kw_only=True):
    group_by: list[str] = []
    sort_by: list[SortKey] = []
    source: str | None = None
    on: str | None = None


class TransformConfig(Model, kw_only=True):
    analytic_window: AnalyticWindow | None = None
    cxl: Cxl | None = None
    project: Annotated[list[Annotated[dict[str, Cxl], Meta(min_length=1)]], Meta(min_length=1)] | None = None
    validations: list[Validation] = []
    max_expansion: Count = 10_000
    declares: list[ScopedVar] = []
    phase: Literal["runtime", "init"] = "runtime"
    log: list[LogDirective] = []
    batch_size: Count | None = None


class RouteConfig(Model, kw_only=True):
    conditions: Annotated[dict[str, Cxl], Meta(min_length=1)]
    default: str
    mode: Literal["exclusive", "inclusive"] = "exclusive"


class MergeConfig(Model, kw_only=True):
    mode: Literal["concat", "interleave"] = "concat"
    interleave_seed: int | None = None


class CombineConfig(Model, kw_only=True):
    where: Cxl
    cxl: Cxl | None = None
    match: Literal["first", "all", "collect"] = "first"
    on_miss: Literal["null_fields", "skip", "error"] = "null_fields"
    drive: str | None = None
    scope: Literal["run", "document"] = "run"
    max_output_rows: Offset | None = None
    strategy: Literal["auto", "grace_hash"] = "auto"
    propagate_ck: Literal["driver", "all"] | dict[str, list[str]] = "driver"


class Tumbling(Model, kw_only=True):
    size: Duration


class Hopping(Model, kw_only=True):
    size: Duration
    slide: Duration


class SessionGap(Model, kw_only=True):
    gap: Duration


class TimeWindow(Model, kw_only=True):
    tumbling: Tumbling | None = None
    hopping: Hopping | None = None
    session: SessionGap | None = None


class AggregateConfig(Model, kw_only=True):
    group_by: list[str] = []
    cxl: Cxl = Cxl("")
    scope: Literal["document", "level", "file", "run"] = "document"
    strategy: Literal["auto", "hash", "streaming"] = "auto"
    time_window: TimeWindow | None = None
    allowed_lateness: Duration | None = None


class Mutation(Model, kw_only=True):
    set: dict[str, Cxl]


class NewRow(Model, kw_only=True):
    copy_from: Literal["trigger", "none"] = "trigger"
    overrides: dict[str, Cxl] = {}


class ReshapeRule(Model, kw_only=True):
    name: str
    when: Cxl
    mutate: Mutation | None = None
    synthesize: NewRow | None = None

    @property
    def sets(self) -> dict[str, Cxl]:
        return self.mutate.set if self.mutate else {}


class ReshapeConfig(Model, kw_only=True):
    partition_by: list[str]
    order_by: list[SortKey] = []
    rules: Annotated[list[ReshapeRule], Meta(min_length=1, max_length=100)]


class CullRule(Model, kw_only=True):
    name: str
    drop_group_when: Cxl


class CullConfig(Model, kw_only=True):
    partition_by: list[str]
    order_by: list[SortKey] = []
    rules: Annotated[list[CullRule], Meta(min_length=1, max_length=100)]
    removed_to: Annotated[str, Meta(min_length=1)]


class EnvelopeConfig(Model, kw_only=True):
    strategy: Literal["preserve", "concat", "group"] = "preserve"
    by: list[str] = []
    header: dict[str, dict[str, Cxl]] = {}
    footer: dict[str, dict[str, Cxl]] = {}
    header_section: str | None = None


class Split(Model, kw_only=True):
    max_records: Count | None = None
    max_bytes: Annotated[Size, Meta(ge=1)] | None = None
    group_key: str | None = None
    oversize_group: Literal["warn", "error", "allow"] = "warn"
    naming: str = "{stem}_{seq:04}.{ext}"
    repeat_header: bool = True


class OutputConfig(WriteSettings, kw_only=True):
    refused: ClassVar = not_yet("write_meta")

    storage_options: dict[str, Any] = {}
    include_unmapped: bool = True
    exclude: list[str] = []
    mapping: list[str | dict[str, str]] | dict[str, str] | None = None
    split: Split | None = None
    partition_by: Annotated[list[str], Meta(min_length=1)] | None = None
    if_exists: Literal["overwrite", "error", "unique_suffix"] = "overwrite"
    unique_suffix_width: Annotated[int, Meta(ge=0, le=20)] = 0
    # Whether something takes an incremental output's files away, so that their absence is no error.
    picked_up: bool = False
    # As a source's.
    validate: ValidationLevel | bool = False
    guides: Any = None
    include_correlation_keys: bool = False
    correlation_fanout_policy: Literal["any"] = "any"


class NodeConfig(Model, kw_only=True):
    type: str
    name: Annotated[str, Meta(min_length=1)]
    description: str | None = None

    @property
    def references(self) -> list[str]:
        """The nodes, or ports of nodes, that it reads."""
        return []

    @property
    def label(self) -> str:
        return f"{self.type} '{self.name}'"


class OneInputNode(NodeConfig, kw_only=True):
    input: str

    @property
    def references(self) -> list[str]:
        return [self.input]


class SourceNode(NodeConfig, kw_only=True):
    config: SourceConfig


class TransformNode(OneInputNode, kw_only=True):
    config: TransformConfig


class RouteNode(OneInputNode, kw_only=True):
    config: RouteConfig


class AggregateNode(OneInputNode, kw_only=True):
    config: AggregateConfig


class ReshapeNode(OneInputNode, kw_only=True):
    config: ReshapeConfig


class CullNode(OneInputNode, kw_only=True):
    config: CullConfig


class OutputNode(OneInputNode, kw_only=True):
    config: OutputConfig


class MergeNode(NodeConfig, kw_only=True):
    inputs: Annotated[list[str], Meta(min_length=1)]
    config: MergeConfig = field(default_factory=MergeConfig)

    @property
    def references(self) -> list[str]:
        return self.inputs


class CombineNode(NodeConfig, kw_only=True):
    input: dict[str, str]
    config: CombineConfig

    @property
    def references(self) -> list[str]:
        return list(self.input.values())


class EnvelopeNode(NodeConfig, kw_only=True):
    body: str
    header: str | None = None
    trailer: str | None = None
    config: EnvelopeConfig = field(default_factory=EnvelopeConfig)

    @property
    def references(self) -> list[str]:
        return [self.body, self.header] if self.header else [self.body]


class CompositionNode(NodeConfig, kw_only=True):
    """The loader puts the nodes of the file that it names in its place."""

    refused: ClassVar = {
        "outputs": ("E005", "a composition's file names its `outputs`: read one as `node.port`"),
        "alias": ("E005", "a composition has no `alias`: its `name` is that"),
    }

    use: str
    input: str | None = None
    inputs: dict[str, str] = {}
    config: dict[str, str | None] = {}
    resources: dict[str, str] = {}


class PortNode(OneInputNode, kw_only=True):
    """Where rows enter a composition. Only the loader makes these."""

    # The columns that the composition's nodes may use. With None, they may use any.
    columns: list[Column] | None


class CompositionCall(Struct):
    """What the nodes from one use of a composition share."""

    name: str
    # The values of `$config`.
    config: dict[str, Var]
    # By scope and name, the types of the caller's variables that they may read.
    opened: dict[str, dict[str, Var]]
    caller: "CompositionCall | None"


NODE_TYPES: dict[str, type[NodeConfig]] = {
    "source": SourceNode,
    "transform": TransformNode,
    "route": RouteNode,
    "merge": MergeNode,
    "combine": CombineNode,
    "aggregate": AggregateNode,
    "reshape": ReshapeNode,
    "cull": CullNode,
    "envelope": EnvelopeNode,
    "output": OutputNode,
    "composition": CompositionNode,
}


class PipelineConfig(Model, kw_only=True):
    refused: ClassVar = {
        **not_yet("channel"),
        "_compose": ("E101", "this file is a composition: a pipeline uses it in a node of `type: composition`"),
    }

    pipeline: Settings = field(default_factory=Settings)
    error_handling: ErrorHandling = field(default_factory=ErrorHandling)
    # The loader binds each of these by its `type`.
    nodes: list[NodeConfig] = []

    @property
    def has_correlation_keys(self) -> bool:
        return any(isinstance(node, SourceNode) and node.config.correlation_key for node in self.nodes)

    @cached_property
    def files(self) -> list[Path]:
        """The files that the pipeline was read from. The loader fills this; it is not a YAML key."""
        return []

    @cached_property
    def calls(self) -> dict[str, CompositionCall]:
        """Likewise: by name, the nodes that came from compositions."""
        return {}

    @cached_property
    def aliases(self) -> dict[str, str]:
        """Likewise: what each reference to a composition's output stands for."""
        return {}
