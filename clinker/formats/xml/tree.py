"""XML of any size as a tree that grows at one end and is trimmed at the other.

lxml builds the tree a chunk at a time. An element that has a later sibling is complete, and so is all within it; only
the last child at each level may still be open. After each chunk the reader takes what it wants of the complete part,
and `trim` drops that part. So no Python runs for an element that nobody wants.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from lxml import etree

from clinker.diagnostics import DataError, shown
from clinker.formats.reading import Input

Node = Any

# Text is trimmed, but not where a CDATA section or a character reference spells the blank. A tree has forgotten both,
# so they are fenced with this noncharacter on their way into the parser.
FENCE = "\ufdd2"
_FENCE = FENCE.encode()
_BLANK_REFERENCE = re.compile(rb"&#(?:0{0,6}(?:9|10|13|32)|x0{0,6}(?:[9aAdD]|20));")
_UNFINISHED = re.compile(rb"(?:<[!\[ACDT]*|&[#0-9a-fA-Fx]*|\]\]?|xm?l?n?)\Z")
_LONGEST_UNFINISHED = 12
_BEFORE_TAG = re.compile(b"(?=<)")
_PROBE_BYTES = 256

_SETTINGS: dict[str, Any] = {
    "encoding": "utf-8",
    "resolve_entities": "internal",
    "no_network": True,
    "load_dtd": False,
    "remove_comments": True,
    "remove_pis": True,
    "collect_ids": False,
    "huge_tree": True,  # `max_record_bytes` is the limit. Entity bombs are still refused.
}


class Tree:
    def __init__(self, source: Input, *, is_exact: bool = False) -> None:
        """With `is_exact`, it grows up to any error and no further, which may be slow."""
        self.source, self.is_exact = source, is_exact
        self.root: Node = None
        # Whether any text holds `FENCE`.
        self.is_fenced = False
        # The bytes parsed since `trim` last dropped anything.
        self.held = 0
        # Whether a DTD in the file may define entities, or give elements attributes that they do not show.
        self.has_own_dtd = False
        self._has_doctype = False
        self._parser: Any = None
        self._probe: Any = None
        # What the probe has been fed.
        self._head = bytearray()
        self._declarations = self._root_declarations = 0
        self._lines = self._blank_lines = 0

    @property
    def has_inner_declarations(self) -> bool:
        """Whether an element other than the root may have declared a namespace so far."""
        return self._declarations > self._root_declarations

    @property
    def where(self) -> str:
        return f"line {self._blank_lines + self._lines + 1}"

    def line_of(self, node: Node) -> str:
        return f"line {self._blank_lines + node.sourceline}"

    def parse(self, data: bytes) -> None:
        """Take a whole file at once. Whatever libxml2 remarks on is an error here, though `grow` may allow it."""
        parser = etree.XMLParser(**_SETTINGS)
        with suppress(etree.XMLSyntaxError):
            self._set_root(etree.fromstring(self._fenced(next(self._from_first_tag(iter([data])))), parser))
        if self.root is None or parser.error_log.filter_from_errors():
            raise self.source.error("", "not well-formed XML")

    def grow(self, chunks: Iterator[bytes], feed: Callable[[bytes], None] | None = None) -> Iterator[bool]:
        """After each chunk, tell whether the file is complete. At first there may be no `root` yet.

        Any `feed` stands before the tree's own.
        """
        try:
            for piece in _whole_markup(self._from_first_tag(chunks)):
                (feed or self.feed)(piece)
                yield False
            self._run(None)
        except DataError:
            if self.is_exact:
                yield False
            raise
        yield True

    def feed(self, data: bytes) -> None:
        data = self._fenced(data)
        if self._parser is None:
            data = self._probed(data)
        # With a DOCTYPE, there are errors that the parser goes on after.
        for piece in filter(None, _BEFORE_TAG.split(data) if self.is_exact and self._has_doctype else [data]):
            self._run(piece)

    def trim(self, is_held: Callable[[list[Node]], bool]) -> None:
        """Drop all that is complete, outside the first open element for which `is_held` is true.

        `is_held` is given the elements from the root down to the one in question.
        """
        path = [self.root]
        while (element := path[-1]) is not None and not is_held(path):
            last = last_child(element)
            if element.text or (last is not None and (last.tail or last.getprevious() is not None)):
                self.held = 0
            del element[:-1]
            element.text = None
            if last is not None:
                last.tail = None
            path.append(last)

    def _from_first_tag(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Blank lines before the declaration are common, and not allowed."""
        for chunk in chunks:
            text = chunk.lstrip()
            self._blank_lines += chunk.count(b"\n", 0, len(chunk) - len(text))
            if text:
                yield text
                yield from chunks

    def _fenced(self, data: bytes) -> bytes:
        self._declarations += data.count(b"xmlns")
        self._lines += data.count(b"\n")
        self.held += len(data)
        fenced = data
        if b"[" in data or b"]" in data:
            fenced = fenced.replace(b"<![CDATA[", b"<![CDATA[" + _FENCE).replace(b"]]>", _FENCE + b"]]>")
        if b"&" in data:
            fenced = _BLANK_REFERENCE.sub(_FENCE + rb"\g<0>" + _FENCE, fenced)
        self.is_fenced |= len(fenced) > len(data)
        return fenced

    def _probed(self, data: bytes) -> bytes:
        """Nothing until the root has started, and then all the file so far.

        A parser gives up its unfinished tree only with an event, and events for every element would be slow. So a first
        parser finds what the root is called.
        """
        self._probe = self._probe or etree.XMLPullParser(("start",), **_SETTINGS)
        for start in range(0, len(data), _PROBE_BYTES):
            piece, has_failed = data[start : start + _PROBE_BYTES], False
            self._head += piece
            try:
                self._probe.feed(piece)
            except etree.XMLSyntaxError:
                has_failed = True  # The second parser will say why.
            root = next((element for _, element in self._probe.read_events()), None)
            if root is not None or has_failed:
                return self._start(root) + data[start + _PROBE_BYTES :]
        return b""

    def _start(self, root: Node | None) -> bytes:
        """Make the parser, and return what it must be fed first."""
        name = "*" if root is None else re.split("[}:]", root.tag)[-1]
        self._parser = etree.XMLPullParser(("start",), tag=f"{{*}}{name}", **_SETTINGS)
        self._has_doctype = root is not None and root.getroottree().docinfo.internalDTD is not None
        self.has_own_dtd = self._has_doctype and b"[" in self._head
        return bytes(self._head)

    def _set_root(self, root: Node) -> None:
        if self.root is None:
            self.root, self._root_declarations = root, len(root.nsmap)

    def _run(self, data: bytes | None) -> None:
        """Feed the parser, or with None close it."""
        if self._parser is None:
            self._run(self._start(None))
        parser, has_failed = self._parser, False
        try:
            parser.close() if data is None else parser.feed(data)
        except etree.XMLSyntaxError:
            has_failed = True
        for _, element in parser.read_events():
            self._set_root(element)
        errors = parser.feed_error_log.filter_from_errors()
        for entry in errors:
            # An undeclared prefix or an odd URI means nothing to us. But with a DTD, an unknown entity is an error of
            # that same low grade, and libxml2 reports only the first hundred.
            if self._has_doctype or entry.domain_name != "NAMESPACE" or entry.level_name == "FATAL":
                raise self._error(entry)
        if (has_failed and not (errors and data is None)) or (data is None and self.root is None):
            raise self.source.error(self.where, "not well-formed XML: there is no complete root element")

    def _error(self, entry: Any) -> DataError:
        where = f"line {entry.line + self._blank_lines}, column {entry.column}"
        if entry.type_name in ("ERR_RESOURCE_LIMIT", "ERR_ENTITY_LOOP"):
            message = "the nesting is deeper than 2048 levels, or entities expand to far more than the file's size"
            return self.source.error(where, message, code="E403")
        hint = "an entity must be defined in the file itself; external ones are never loaded"
        message = f"not well-formed XML: {shown(entry.message.strip().replace(FENCE, '')[:200], whole=True)}"
        return self.source.error(where, message, hint if "UNDECLARED_ENTITY" in entry.type_name else "")


def is_followed(node: Node) -> bool:
    """Whether a later sibling has started, so that this one is complete."""
    return node.getnext() is not None


def last_child(node: Node) -> Node | None:
    try:
        return node[-1]
    except IndexError:  # `len` would count them all.
        return None


def _whole_markup(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, never cut inside what `_fenced` looks for."""
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        unfinished = _UNFINISHED.search(data, max(len(data) - _LONGEST_UNFINISHED, 0))
        rest = unfinished[0] if unfinished else b""
        if len(rest) < len(data):
            yield data[: len(data) - len(rest)]
    if rest:
        yield rest
