"""The formats, by the name that `type:` gives. Each is imported only when it is used."""

from functools import cache
from importlib import import_module
from typing import NamedTuple, cast

from clinker.diagnostics import Report
from clinker.formats.maps import LoopMap, Loops, MapCatalog, ReadyMap, TableDescription
from clinker.formats.reading import Reader
from clinker.formats.rest.settings import transport_faults
from clinker.formats.settings import ReadSettings, ValidationLevel
from clinker.formats.surveying import Signature, Surveyor
from clinker.formats.validating import GuideTree, Validator
from clinker.formats.writing import Writer


class Format(NamedTuple):
    """A package below `formats/`, and the classes in its modules `reader`, `writer` and `survey`, if it has them."""

    package: str
    reader: str = ""
    writer: str = ""
    surveyor: str = ""
    # The module below `formats/` that is its `MapCatalog`, if it has maps.
    catalog: str = ""
    # Whether it always gives the tables of the ready map that has its name.
    is_mapped: bool = False
    # Whether its sources and outputs are tables, and not files.
    is_database: bool = False


_LOOP_MAPS, _BANK_MAPS = "edi.loops.catalog", "bank.catalog"
FORMATS = {
    "bai2": Format("bank.bai2", "Bai2Reader", surveyor="Bai2Surveyor", catalog=_BANK_MAPS, is_mapped=True),
    "csv": Format("flat.csv", "CsvReader", "CsvWriter", "CsvSurveyor"),
    "duckdb": Format("databases.duckdb", "DuckReader", "DuckWriter", is_database=True),
    "edifact": Format("edi.edifact", "EdifactReader", "EdifactWriter", "EdifactSurveyor", _LOOP_MAPS),
    "fixed_width": Format("flat.fixed_width", "FixedWidthReader", "FixedWidthWriter", "FixedWidthSurveyor"),
    "hl7": Format("edi.hl7", "Hl7Reader", "Hl7Writer", "Hl7Surveyor", _LOOP_MAPS),
    "json": Format("nested.json", "JsonReader", "JsonWriter", "JsonSurveyor"),
    "nacha": Format("bank.nacha", "NachaReader", surveyor="NachaSurveyor", catalog=_BANK_MAPS, is_mapped=True),
    "parquet": Format("parquet", "ParquetReader", "ParquetWriter", "ParquetSurveyor"),
    "postgres": Format("databases.postgres", "PostgresReader", "PostgresWriter", is_database=True),
    "swift": Format("edi.swift", "SwiftReader", "SwiftWriter", "SwiftSurveyor", _BANK_MAPS),
    "x12": Format("edi.x12", "X12Reader", "X12Writer", "X12Surveyor", _LOOP_MAPS),
    "xlsx": Format("xlsx", "XlsxReader", surveyor="XlsxSurveyor"),
    "xml": Format("nested.xml", "XmlReader", "XmlWriter", "XmlSurveyor", _BANK_MAPS),
}
READABLE = [name for name, entry in FORMATS.items() if entry.reader]
WRITABLE = [name for name, entry in FORMATS.items() if entry.writer]
MAPPED = [name for name, entry in FORMATS.items() if entry.catalog]
DATABASES = [name for name, entry in FORMATS.items() if entry.is_database]
VALIDATED = ["x12", "edifact", "hl7", "swift"]
# The formats that take a `template`, with its writer's module in `templates/` and class.
TEMPLATED = {
    "x12": ("interchanges", "X12TemplateWriter"),
    "edifact": ("interchanges", "EdifactTemplateWriter"),
    "hl7": ("hl7", "Hl7TemplateWriter"),
    "xml": ("xml", "XmlTemplateWriter"),
    "fixed_width": ("fixed_width", "FixedWidthTemplateWriter"),
}
# The format of a pipeline that has no output node.
DEFAULT_OUTPUT = "csv"


def _load(name: str, module: str, attribute: str) -> object:
    return getattr(import_module(f"{__package__}.{FORMATS[name].package}{module}"), attribute)


def reader_class(name: str) -> type[Reader]:
    return cast(type[Reader], _load(name, ".reader", FORMATS[name].reader))


def writer_class(name: str) -> type[Writer]:
    return cast(type[Writer], _load(name, ".writer", FORMATS[name].writer))


def surveyor_class(name: str) -> type[Surveyor]:
    return cast(type[Surveyor], _load(name, ".survey", FORMATS[name].surveyor))


@cache
def signatures() -> dict[str, Signature]:
    """Of the formats that have a surveyor, in order of rank."""
    found = {name: cast(Signature, _load(name, "", "SIGNATURE")) for name in FORMATS if FORMATS[name].surveyor}
    return dict(sorted(found.items(), key=lambda entry: entry[1].rank))


def _catalog(module: str) -> MapCatalog:
    return cast(MapCatalog, import_module(f"{__package__}.{module}"))


def catalog_of(format_name: str) -> MapCatalog:
    return _catalog(FORMATS[format_name].catalog)


@cache
def ready_maps() -> dict[str, ReadyMap]:
    return {ready.name: ready for module in (_LOOP_MAPS, _BANK_MAPS) for ready in _catalog(module).ready_maps()}


def default_loops(format_name: str) -> Loops | None:
    """Those of a source that has no `loops`."""
    return Loops([LoopMap(format_name)]) if format_name in FORMATS and FORMATS[format_name].is_mapped else None


def format_of(loop_map: LoopMap) -> str:
    """The format that a map is for."""
    if loop_map.tree is None:
        return ready_maps()[loop_map.name].format
    return cast(str, import_module(f"{__package__}.{_LOOP_MAPS}").format_of(loop_map))


def describe(loop_map: LoopMap) -> list[TableDescription]:
    """A map's tables. Raises `ConfigError` if it is wrong."""
    is_ready = loop_map.tree is None
    return _catalog(FORMATS[ready_maps()[loop_map.name].format].catalog if is_ready else _LOOP_MAPS).describe(loop_map)


def validator_for(reader: Reader, level: ValidationLevel, guides: list[GuideTree], report: Report) -> Validator:
    from clinker.formats.edi.validation.validator import EdiValidator

    return EdiValidator(reader.message_reader, level, guides, report)


def template_writer_class(name: str) -> type[Writer]:
    module, attribute = TEMPLATED[name]
    return cast(type[Writer], getattr(import_module(f"{__package__}.templates.{module}"), attribute))


def reply_writer_class() -> type[Writer]:
    from clinker.formats.edi.verbatim import VerbatimWriter

    return VerbatimWriter


def reader_for(settings: ReadSettings, report: Report) -> Reader:
    reader, loops = _format_reader(settings, report), settings.loops
    if loops is None:
        for key in filter(settings.has, ("inherit", "short_names")):
            report.add("E380", f"{settings.label}: `{key}` needs `loops`", settings.at(key))
        return reader
    for each in loops.maps:
        if each.tree is None and (its_format := ready_maps()[each.name].format) != settings.type:
            message = f"{settings.label}: the ready map `{each.name}` is for {its_format}, not {settings.type}"
            hint = f"write `type: {its_format}`" + ", with no `schema` or `loops`" * FORMATS[its_format].is_mapped
            report.add("E380", message, settings.at("loops"), hint)
            return reader
    if not FORMATS[settings.type].catalog:
        message = f"{settings.label}: `loops` does not apply to {settings.type}"
        report.add("E380", message, settings.at("loops"), f"these formats have maps: {', '.join(MAPPED)}")
        return reader
    return catalog_of(settings.type).table_reader(reader, loops, report)


def _format_reader(settings: ReadSettings, report: Report) -> Reader:
    for fault in transport_faults(settings.transport):  # Without a position, whose line would show the secrets.
        report.add("E005", f"source '{settings.name}': in `transport`, {fault}")
    if settings.transport.kind == "rest":
        from clinker.formats.rest.reader import RestReader

        return RestReader(settings, report, reader_class(settings.type))
    return reader_class(settings.type).create(settings, report)
