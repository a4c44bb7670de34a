"""The settings of a source or an output that its format reads. Each format declares its own `options`."""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct, field

from clinker.formats.rest.settings import Transport
from clinker.model import Model, not_yet
from clinker.storage.matcher import FileMatcher
from clinker.values import TYPE_NAMES, Type

Count = Annotated[int, Meta(ge=1)]
Offset = Annotated[int, Meta(ge=0)]
TypeName = Literal["string", "int", "float", "decimal", "bool", "date", "date_time", "array", "map", "any", "null"]


class Nullable(Model, kw_only=True):
    nullable: TypeName


class Column(Model, kw_only=True):
    refused: ClassVar = not_yet("coerce", "path")

    name: str
    type: TypeName | Nullable
    source_name: str | None = None
    format: str | None = None
    precision: Count | None = None
    scale: Offset | None = None
    multiple: bool = False
    required: bool = False
    default: str | None = None
    enum: list[str] | None = None
    null_values: list[str] | None = None
    long_unique: bool = False
    start: Offset | None = None
    width: Count | None = None
    end: Count | None = None
    justify: Literal["left", "right"] | None = None
    pad: Annotated[str, Meta(min_length=1, max_length=1)] = " "
    trim: bool = True
    truncation: Literal["error", "warn", "silent"] | None = None
    description: str | None = None

    @property
    def field(self) -> str:
        """The name of the input field that it reads."""
        return str(self.source_name or self.name)

    @property
    def kinds(self) -> Type:
        """The declared type; for a `multiple` column, that of each item."""
        return TYPE_NAMES[self.type.nullable] | Type.NULL if isinstance(self.type, Nullable) else TYPE_NAMES[self.type]


class Discriminator(Model, kw_only=True):
    """Where a multi-record line has the tag that gives its type."""

    field: str | None = None
    start: Offset | None = None
    width: Count = 1


class RecordType(Model, kw_only=True):
    refused: ClassVar = not_yet("join_key")

    id: str
    tag: str
    columns: list[Column]
    parent: str | None = None
    description: str | None = None


class TrailerCount(Model, kw_only=True):
    record: str
    count: str
    of: list[str] | None = None


class Generated(Model, kw_only=True):
    pass


class SchemaMap(Model, kw_only=True):
    """Either `generated`, or a multi-record layout."""

    generated: Generated | None = None
    discriminator: Discriminator | None = None
    records: list[RecordType] = []
    structure: list[TrailerCount] = []


class Extract(Model, kw_only=True):
    xml_path: str | None = None
    json_pointer: str | None = None
    segment: str | None = None
    record_type: str | None = None


class DeclaredSection(Model, kw_only=True):
    extract: Extract
    fields: dict[str, TypeName] = {}


class EnvelopeSettings(Model, kw_only=True):
    sections: dict[str, DeclaredSection] = {}


class SplitToRows(Model, kw_only=True):
    shorthand: ClassVar = "field"

    field: str
    keep_empty: bool = True
    mode: Literal["extract", "split"] = "extract"
    position_column: str | None = None


class SplitValues(Model, kw_only=True):
    shorthand: ClassVar = "field"

    field: str
    delimiter: Annotated[str, Meta(min_length=1)] = ";"
    escape: str = ""
    json: bool = False


class JoinValues(Model, kw_only=True):
    shorthand: ClassVar = "field"

    field: str
    delimiter: str = ";"
    on_conflict: Literal["error", "escape", "encode_json"] = "error"
    escape: str = "\\"
    repeat_as: str | None = None
    wrap_in: str | None = None


ValidationLevel = Literal["syntax", "guide", "balance"]


class Conventions(Struct, frozen=True, kw_only=True):
    """How a format writes its values, where that matters to a schema. Each reader declares them on its `Options`."""

    # Every raw value is a string or null, so conversions can be cached by value.
    only_text: bool = False
    # Values come with types of their own, such as decimals and dates.
    is_typed: bool = False
    # A record is one line of fields. Nothing repeats or nests, but a file may mix types of record.
    is_flat: bool = False
    # Fields stand at fixed offsets, and are padded.
    is_fixed_width: bool = False
    # An entry of `split_values` may have `escape` or `json`.
    escapes_values: bool = False
    # A comma is a decimal mark, as a point is.
    decimal_comma: bool = False
    # The pattern of an EDI standard's own dates, for `DateReader`.
    date_form: str | None = None


class ReadOptions(Model, kw_only=True):
    """The `options` of every source."""

    conventions: ClassVar[Conventions] = Conventions()

    decimal_mark: Annotated[str, Meta(min_length=1, max_length=1)] | None = None
    thousands_mark: Annotated[str, Meta(min_length=1, max_length=1)] | None = None
    null_values: list[str] = []


class ReadSettings(FileMatcher, kw_only=True):
    name: str = ""
    type: str
    # An instance of the format's `Reader.Options`.
    options: Any = None
    schema: list[Column] | SchemaMap | None = None
    transport: Transport = field(default_factory=Transport)
    # An instance of `maps.Loops`.
    loops: Any = None
    # What a table gets from the tables around it: their keys and the columns that are not `own`, or their keys alone.
    inherit: Literal["all", "keys"] = "all"
    # Among several maps, the one whose tables have no prefix.
    short_names: str | None = None
    incremental: bool = False
    envelope: EnvelopeSettings | None = None
    split_to_rows: list[SplitToRows] = []
    split_values: list[SplitValues] = []
    # `pipeline.date_formats`, unless given here: tried before the built-in forms.
    date_formats: list[str] = []
    # The rest is for databases.
    url: str | None = None
    url_env: str | None = None
    schema_name: str | None = None
    table: str | None = None
    query: str | None = None

    @property
    def label(self) -> str:
        """How messages name the source."""
        return f"source '{self.name}'"

    @property
    def conventions(self) -> Conventions:
        conventions: Conventions = self.options.conventions
        return conventions

    @property
    def has_layout(self) -> bool:
        """Whether fields are found by position. Such columns may have padding, and write a bool as `Y` or `N`."""
        return self.conventions.is_fixed_width or (self.conventions.is_flat and isinstance(self.schema, SchemaMap))

    @property
    def declared_sections(self) -> dict[str, DeclaredSection]:
        return self.envelope.sections if self.envelope else {}


class Framing(Model, kw_only=True):
    header_from_doc: str | None = None
    footer_from_doc: str | None = None
    footer_record_count_field: str | None = None


class WriteOptions(Model, kw_only=True):
    """The `options` of every output."""

    envelope: Framing = field(default_factory=Framing)


class SortKey(Model, kw_only=True):
    shorthand: ClassVar = "field"

    field: Annotated[str, Meta(min_length=1)]
    order: Literal["asc", "desc"] = "asc"
    null_order: Literal["first", "last", "drop"] = "last"


class WriteSettings(Model, kw_only=True):
    name: str = ""
    type: str
    # An instance of the format's `Writer.Options`.
    options: Any = None
    schema: list[Column] = []
    include_header: bool = True
    preserve_nulls: bool = False
    escape_formulas: bool = False
    join_values: list[JoinValues] = []
    reconstruct_envelope: bool = False
    sort_order: list[SortKey] = []
    path: str = ""
    # Lists and maps of texts, as they were written.
    template: Any = None
    # The rest is for databases.
    url: str | None = None
    url_env: str | None = None
    schema_name: str | None = None
    table: str | None = None
    mode: Literal["replace", "append", "merge"] | None = None
    key: list[str] | str | None = None
