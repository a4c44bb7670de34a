"""What X12 and EDIFACT each say of their interchanges."""

import re
from abc import abstractmethod
from typing import Annotated, ClassVar

from msgspec import Meta

from clinker.diagnostics import Report
from clinker.documents import Envelope
from clinker.formats.edi.envelopes import EnvelopeRule
from clinker.formats.edi.positional import SegmentOptions, SegmentReader
from clinker.formats.edi.syntax import SegmentDialect
from clinker.formats.edi.tokenizer import Tokenizer
from clinker.formats.searching import ByteStream
from clinker.formats.settings import ReadSettings

_MOST_TOKENIZERS = 64


class InterchangeOptions(SegmentOptions, kw_only=True):
    max_elements: Annotated[int, Meta(ge=1, le=999)] = 32


class InterchangeSyntax(SegmentReader):
    """Subclasses give the rules, and say how an interchange begins."""

    has_sets = True
    nesting: ClassVar[tuple[EnvelopeRule, ...]]
    # Segments that may stand directly in an interchange, and are no records.
    service_tags: ClassVar[tuple[str, ...]] = ()
    # Segments that state their own length, and so are read by `read_binary`.
    binary_tags: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: ReadSettings, report: Report) -> None:
        super().__init__(settings, report, settings.options.max_elements)
        self._tokenizers: dict[SegmentDialect, Tokenizer] = {}

    @abstractmethod
    def read_header(self, stream: ByteStream, offset: int, encoding: str | None) -> tuple[Tokenizer, str, int]:
        """The tokenizer for the interchange at `offset`, its header segment, and the offset after that."""

    def control_of(self, rule: EnvelopeRule, header: list[str]) -> str:
        return header[rule.control] if rule.control is not None and rule.control < len(header) else ""

    def header_offset(self, stream: ByteStream, offset: int) -> int:
        """Where the interchange at `offset` has its header, past anything that leads up to it."""
        return offset

    @abstractmethod
    def new_tokenizer(self, dialect: SegmentDialect) -> Tokenizer: ...

    def tokenizer_for(self, dialect: SegmentDialect) -> Tokenizer:
        if dialect not in self._tokenizers:
            if len(self._tokenizers) >= _MOST_TOKENIZERS:
                self._tokenizers.clear()
            self._tokenizers[dialect] = self.new_tokenizer(dialect).serve(self.projection, self.most_splits)
        return self._tokenizers[dialect]

    def read_binary(self, stream: ByteStream, offset: int, tokenizer: Tokenizer) -> tuple[list[str], int] | None:
        """If a segment of `binary_tags` starts at `offset`: its row, and the offset after it."""
        return None

    @property
    def control_tags(self) -> list[str]:
        tags = [tag for rule in self.nesting for tag in (rule.header, rule.trailer)]
        return [*tags, *self.binary_tags]

    def loop_paths(self, message: Envelope) -> list[tuple[str, ...]]:
        """The loops at which a set must be cut. If there are none, it can be cut anywhere."""
        paths, kind = self.projection.loop_paths, re.match(r"\w*", (message.constants[1] or "").strip())
        return paths.get(kind[0] if kind else "") or paths.get("", [])
