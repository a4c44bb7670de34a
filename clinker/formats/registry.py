"""The formats, by the name that `type:` gives. Each is imported only when a pipeline uses it."""

from importlib import import_module

from clinker.diagnostics import Report
from clinker.formats.reading import Reader
from clinker.formats.rest.settings import transport_faults
from clinker.formats.settings import ReadSettings
from clinker.formats.writing import Writer

# The package `formats/<name>/` has the modules `reader` and `writer`, which hold these classes.
FORMATS: dict[str, tuple[str | None, str]] = {
    "csv": ("CsvReader", "CsvWriter"),
    "edifact": ("EdifactReader", "EdifactWriter"),
    "fixed_width": ("FixedWidthReader", "FixedWidthWriter"),
    "hl7": ("Hl7Reader", "Hl7Writer"),
    "json": ("JsonReader", "JsonWriter"),
    "parquet": (None, "ParquetWriter"),
    "swift": ("SwiftReader", "SwiftWriter"),
    "x12": ("X12Reader", "X12Writer"),
    "xml": ("XmlReader", "XmlWriter"),
}
READABLE = [name for name, (reader, _) in FORMATS.items() if reader]


def reader_class(name: str) -> type[Reader]:
    found: type[Reader] = getattr(import_module(f"{__package__}.{name}.reader"), str(FORMATS[name][0]))
    return found


def writer_class(name: str) -> type[Writer]:
    found: type[Writer] = getattr(import_module(f"{__package__}.{name}.writer"), FORMATS[name][1])
    return found


def reader_for(settings: ReadSettings, report: Report) -> Reader:
    reader = _format_reader(settings, report)
    if settings.loops is None:
        return reader
    from clinker.formats.loops.reader import loop_reader

    return loop_reader(reader, report)


def _format_reader(settings: ReadSettings, report: Report) -> Reader:
    for fault in transport_faults(settings.transport):  # Without a position, whose line would show the secrets.
        report.add("E005", f"source '{settings.name}': in `transport`, {fault}")
    if settings.transport.kind == "rest":
        from clinker.formats.rest.reader import RestReader

        return RestReader(settings, report, reader_class(settings.type))
    return reader_class(settings.type).create(settings, report)
