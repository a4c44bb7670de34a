"""Templates of XML. Elements nest as the YAML does, so what is written is always well formed."""

import re
from datetime import date, datetime
from typing import Any

from clinker.diagnostics import RecordError, Report
from clinker.documents import Envelope
from clinker.formats.nested.xml.names import is_name
from clinker.formats.nested.xml.writer import XmlWriteOptions
from clinker.formats.templates.model import Branch, Hole, Line, Omissible, Part, Repeat, Tally, walk_parts
from clinker.formats.templates.parsing import TemplateError, TemplateParser, split_holes
from clinker.formats.templates.spelling import Spelling
from clinker.formats.templates.writer import OneDocumentAssembler, TemplateWriter
from clinker.formats.writing import Assembler

_FORBIDDEN = "[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]"
# A parser would change a line break or a tab that was not written as a reference.
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#13;", "\n": "&#10;", "\t": "&#9;"}
)
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)=(?:"((?:\{[^{}]*\}|[^"])*+)"|'((?:\{[^{}]*\}|[^'])*+)')""")
_INDENT = "  "
# From Python's names to IANA's.
_ENCODING_NAMES = {
    "-SIG$": "",
    "^ASCII": "US-ASCII",
    "^ISO8859": "ISO-8859",
    "^CP(?=125|874)": "windows-",
    "^CP932": "Windows-31J",
    "^CP": "IBM",
    "-(?=[BL]E$)": "",
    "^EUC_": "EUC-",
}


class XmlSpelling(Spelling):
    delimiters, booleans = '&<>"', ("false", "true")

    def escaped(self, text: str) -> str:
        self.refuse_any(text, _FORBIDDEN, "which XML cannot hold")
        if self.can_encode(text := text.translate(_ESCAPES)):
            return text
        return "".join(each if self.can_encode(each) else f"&#{ord(each)};" for each in text)

    def date_text(self, day: date) -> str:
        return day.isoformat()

    def moment_text(self, moment: datetime) -> str:
        return moment.isoformat(timespec="seconds")


class _XmlParser(TemplateParser):
    def __init__(self, label: str, report: Report, at: Any, spelling: XmlSpelling) -> None:
        super().__init__(label, report, at)
        self.spelling, self.depth, self.prefixes = spelling, 0, {"", "xml", "xmlns"}

    def line(self, text: str) -> list[Part]:
        return self.entry(text, None)

    def entry(self, key: str, value: Any) -> list[Part]:
        """`A/B x="1"` is the element B, with an attribute, inside an A."""
        if isinstance(value, dict) and set(map(type, value.values())) == {type(None)}:
            raise TemplateError("YAML reads a hole without quotes as a map", key, 'write `Name: "{column}"`')
        path = key.split(maxsplit=1)[0] if key.strip() else ""
        attributes, names, outer = self._attributes(key, len(path)), path.split("/"), (self.depth, self.prefixes)
        self.prefixes = self.prefixes | {name[len("xmlns:") :] for name in attributes if name.startswith("xmlns:")}
        try:
            self._check_names(key, names[:-1], outer[1])
            self._check_names(key, [names[-1], *attributes], self.prefixes)
            self.depth += len(names)
            if isinstance(value, str):
                body: list[Part] = [Line([">", *self._pieces(value), f"</{names[-1]}>\n"])]
            else:
                body = self._around(names[-1], self.depth - 1, self.parts(value)) if value else [Line(["/>\n"])]
            for depth, name in reversed([*enumerate(names, outer[0])]):
                opening = [Line([f"{_INDENT * depth}<{name}"]), *attributes.values()]
                element, attributes = _omissible([*opening, *body]) if depth else [*opening, *body], {}
                body = self._around(names[depth - outer[0] - 1], depth - 1, element)
            return element
        finally:
            self.depth, self.prefixes = outer

    def _around(self, name: str, depth: int, children: list[Part]) -> list[Part]:
        return [Line([">\n"]), *children, Line([f"{_INDENT * depth}</{name}>\n"])]

    def _attributes(self, key: str, start: int) -> dict[str, Part]:
        attributes: dict[str, Part] = {}
        while key[start:].strip():
            found = _ATTRIBUTE.match(key, start)
            if found is None or found[1] in attributes:
                raise TemplateError(
                    "this is no attribute, or it is one twice", key, 'write `Name attribute="value"`', start + 1
                )
            value = self._pieces(key, *found.span(2 if found[2] is not None else 3))
            attributes[found[1]], start = Omissible([Line([f' {found[1]}="', *value, '"'])]), found.end()
        return attributes

    def _check_names(self, key: str, names: list[str], prefixes: set[str]) -> None:
        for name in names:
            prefix, _, local = name.rpartition(":")
            if not (is_name(local) and self.spelling.can_encode(name)):
                raise TemplateError(
                    f"`{name}` is no XML name", key, "write `Name: text`, or `Name:` with a list below it"
                )
            if prefix not in prefixes or name.startswith(":"):
                raise TemplateError(
                    f"the prefix `{prefix}` is not declared", key, f'add `xmlns:{prefix}="..."` here or above'
                )

    def _pieces(self, text: str, start: int = 0, stop: int | None = None) -> list[str | Hole | Tally]:
        try:
            pieces = split_holes(text, self.spelling, start, stop)
            return [self.spelling.escaped(piece) if isinstance(piece, str) else piece for piece in pieces]
        except RecordError as error:
            raise TemplateError(error.message, text) from None


def _omissible(element: list[Part]) -> list[Part]:
    """An element with a `for each` or an `if` inside is always written."""
    return element if any(isinstance(part, Repeat | Branch) for part in walk_parts(element)) else [Omissible(element)]


class XmlTemplateWriter(TemplateWriter):
    Options = XmlWriteOptions
    takes = frozenset({"declaration"})
    has_lines = False

    def parser(self, report: Report) -> TemplateParser:
        return _XmlParser(self.label, report, self.settings.at("template"), XmlSpelling(self.encoding))

    def completed(self, parts: list[Part]) -> list[Part]:
        tree = self.settings.template
        top = [
            key
            for item in (tree if isinstance(tree, list) else [tree])
            for key in (item if isinstance(item, dict) else [item])
        ]
        if len(top) != 1 or re.match("(for|if) ", str(top[0])):
            raise TemplateError("an XML template has one element at its top", top[-1] if top else None)
        return super().completed(parts)

    def opening(self, document: Envelope) -> str:
        name = self.encoding.upper()
        for ours, registered in _ENCODING_NAMES.items():
            name = re.sub(ours, registered, name)
        return f'<?xml version="1.0" encoding="{name}"?>\n' * bool(self.options.declaration)

    def assembler(self) -> Assembler:
        return OneDocumentAssembler(self)
