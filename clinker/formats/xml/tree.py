"""XML of any size as a tree that grows at one end and is trimmed at the other.

lxml builds the tree a chunk at a time. An element that has a later sibling is complete, and so is all within it; only
the last child at each level may still be open. After each chunk the reader takes what it wants of the complete part,
and `trim` drops that part. So no Python runs for an element that nobody wants. A small file is just one chunk.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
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
    def __init__(self, source: Input) -> None:
        self.source = source
        self.root: Node = None
        # Whether any text holds `FENCE`.
        self.is_fenced = False
        # The bytes parsed since `trim` last dropped anything.
        self.held = 0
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
        """Take a whole file."""
        data = self._fenced(next(self._from_first_tag(iter([data]))))
        parser = etree.XMLParser(recover=_may_recover(data), **_SETTINGS)
        self._run(parser, data)
        self._set_root(self._run(parser, None))

    def grow(self, chunks: Iterator[bytes]) -> Iterator[bool]:
        """After each chunk, tell whether the file is complete. At first there may be no `root` yet."""
        pieces = map(self._fenced, _whole_markup(self._from_first_tag(chunks)))
        head = bytearray()
        probe: Any = etree.XMLPullParser(("start",), recover=True, **_SETTINGS)
        # A parser gives up its unfinished tree only with an event, and events for every element would be slow.
        # So a first parser finds what the root is called.
        while not (started := next(iter(probe.read_events()), None)) and (piece := next(pieces, None)):
            head += piece
            self._run(probe, piece)
            yield False
        name = re.split("[}:]", started[1].tag)[-1] if started else "*"
        parser = etree.XMLPullParser(("start",), tag=f"{{*}}{name}", recover=_may_recover(head), **_SETTINGS)
        for piece in chain([bytes(head)], pieces):
            self._run(parser, piece)
            for _, element in parser.read_events():
                self._set_root(element)
            yield False
        self._set_root(self._run(parser, None))
        yield True

    def trim(self, is_held: Callable[[list[Node]], bool]) -> None:
        """Drop all that is complete, outside the first open element for which `is_held` is true.

        `is_held` is given the elements from the root down to the one in question.
        """
        path = [self.root]
        while (element := path[-1]) is not None and not is_held(path):
            last = element[-1] if len(element) else None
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

    def _set_root(self, root: Node) -> None:
        if self.root is None:
            self.root, self._root_declarations = root, len(root.nsmap)

    def _run(self, parser: Any, data: bytes | None) -> Node:
        """Feed the parser, or with None close it and return the root."""
        root = failure = None
        try:
            root = parser.close() if data is None else parser.feed(data)
        except etree.XMLSyntaxError as error:
            failure = error
        errors = list(parser.feed_error_log.filter_from_errors())
        grave = [entry for entry in errors if entry.domain_name != "NAMESPACE"]
        if grave or (failure and errors):
            raise self._error((grave or errors)[0])
        if failure or (data is None and root is None):
            raise self.source.error(self.where, "not well-formed XML: there is no complete root element")
        return root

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


def _may_recover(head: bytes | bytearray) -> bool:
    """Whether to parse on past an undeclared prefix or an odd URI, which mean nothing to us. `_run` raises the rest.

    With a DTD, an unknown entity is an error of that same low grade, and libxml2 reports only the first hundred.
    """
    return b"<!DOCTYPE" not in head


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
