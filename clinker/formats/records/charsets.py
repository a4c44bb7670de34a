"""The bytes of a flat output's text. A file is encoded in pieces, and its bytes must not depend on where they end."""

import codecs

from clinker.diagnostics import RecordError, shown

# These codecs would start every piece with a byte order mark. Each has the codec for the pieces, and the file's mark.
_MARKED = {
    "utf-8-sig": ("utf-8", codecs.BOM_UTF8),
    "utf-16": ("utf-16-le", codecs.BOM_UTF16_LE),
    "utf-32": ("utf-32-le", codecs.BOM_UTF32_LE),
}
# Python's codecs that rewrite text, and are no character set.
NOT_CHARSETS = ("punycode", "unicode-escape", "raw-unicode-escape")


def encoded(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise RecordError("a value holds half of a surrogate pair, which is not valid Unicode") from None


class Charset:
    def __init__(self, name: str = "utf-8") -> None:
        self.name = name
        self.codec, self.mark = _MARKED.get(name, (name, b""))

    def encode(self, text: str) -> bytes:
        """Raises `RecordError` unless the bytes read back as the same text."""
        if self.codec == "utf-8":
            return encoded(text)
        try:
            data = self._bytes(text, "strict")
        except UnicodeEncodeError as error:
            raise self._lacks(error.object[error.start]) from None
        # Some codecs substitute in silence: Shift JIS writes a yen sign as a backslash.
        if (back := data.decode(self.codec, "replace")) != text:
            raise self._lacks(next((own for own, read in zip(text, back, strict=False) if own != read), text[-1]))
        return data

    def decode(self, data: bytes) -> str:
        return data.decode(self.codec)

    def size(self, text: str) -> int:
        return len(self._bytes(text, "replace"))

    def _bytes(self, text: str, errors: str) -> bytes:
        if self.codec.startswith("iso2022"):  # These announce a character set once in each piece.
            return b"".join(line.encode(self.codec, errors) for line in text.splitlines(keepends=True))
        return text.encode(self.codec, errors)

    def _lacks(self, character: str) -> RecordError:
        message = f"the encoding {self.name} has no character {shown(character)}"
        return RecordError(message, hint="replace it in a transform, or choose another `encoding`")
