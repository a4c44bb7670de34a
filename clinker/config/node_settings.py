"""The keys under each kind of node's `config`."""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, field

from clinker.config.run_settings import Var
from clinker.formats.maps import AUTO
from clinker.formats.settings import (
    Count,
    Offset,
    ReadOptions,
    ReadSettings,
    SortKey,
    ValidationLevel,
    WriteSettings,
)
from clinker.model import Cxl, Model, Size, not_yet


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
