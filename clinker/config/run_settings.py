"""The keys under `pipeline` and `error_handling`."""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, field

from clinker.formats.settings import (
    Count,
    Nullable,
    Offset,
    TypeName,
)
from clinker.model import Model, Size, not_yet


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
