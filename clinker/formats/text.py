"""Character encodings, as every reader treats them."""

import codecs

from clinker.diagnostics import Report
from clinker.formats.settings import ReadSettings, WriteSettings

Encoding = str

ENCODING_HINT = "set `options.encoding` to the file's encoding, such as `cp1252` or `latin-1`"


def codec_name(encoding: str) -> str | None:
    """Python's name for a text encoding, however it is spelled; None if there is no such codec."""
    squeezed = "".join(filter(str.isalnum, encoding)).lower()
    for spelling in (encoding, squeezed, squeezed.replace("iso8859", "iso8859-")):
        try:
            b"a\0\0\0".decode(spelling, "replace")
        except (LookupError, ValueError):
            continue
        return codecs.lookup(spelling).name
    return None


def check_encoding(settings: ReadSettings | WriteSettings, report: Report) -> None:
    """Replace `options.encoding`, if given, with Python's name for it."""
    options = settings.options
    if options.encoding is not None:
        if (name := codec_name(options.encoding)) is None:
            report.add("E005", f"unknown encoding `{options.encoding}`", options.encoding, "name any Python codec")
        options.encoding = name
