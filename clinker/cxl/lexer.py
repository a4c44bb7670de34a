"""Text to tokens."""

import math
import re
from datetime import date
from typing import Any

from clinker.cxl.limits import MAX_INT_DIGITS
from clinker.cxl.syntax import CxlError, Node

MAX_PROGRAM_LENGTH = 65_536

KEYWORDS = frozenset(
    {"let", "emit", "if", "then", "else", "and", "or", "not", "match", "use", "as", "fn", "trace", "null", "true"}
    | {"false", "now", "it", "filter", "distinct", "by", "for", "in", "_"}
)

_TOKEN = re.compile(
    r"""(?P<blank>[ \t\r\n]+|\#(?![0-9])[^\r\n]*)
      | (?P<float>[0-9]+\.[0-9]+)
      | (?P<int>[0-9]+)
      | (?P<date>\#[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}\#)
      | (?P<string>"(?:[^"\\\r\n]|\\[^\r\n])*"|'(?:[^'\\\r\n]|\\[^\r\n])*')
      | (?P<quoted>`[^`\r\n]+`)
      | (?P<word>[A-Za-z_][A-Za-z0-9_]*)
      | (?P<system>\$[A-Za-z_][A-Za-z0-9_]*)
      | (?P<symbol>\?\?|=>|==|!=|<=|>=|//|[-+*/%<>=.,:()\[\]{}])""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"""\\([\\"'ntr])""")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}
_HINTS = {
    "&": "write `and`",
    "|": "write `or`",
    "!": "write `not`",
    ";": "statements need no separator",
    "#": "a date is written `#2031-07-04#`; a comment's `#` must not touch a digit",
    **dict.fromkeys("\"'`", "close the quote on the same line"),
    **dict.fromkeys("\u201c\u201d\u2018\u2019", "use straight quotes"),
}


class Token(Node):
    # A keyword or symbol is its own kind. The rest are `<name>`, `<literal>`, `<system>` and `<end>`.
    kind: str
    value: Any
    starts_line: bool


def tokenize(text: str) -> list[Token]:
    if len(text) > MAX_PROGRAM_LENGTH:
        message = f"this program is longer than {MAX_PROGRAM_LENGTH:,} characters"
        raise CxlError("E202", message, Node(0, 1), "split it over several transforms")
    tokens: list[Token] = []
    position, starts_line = 0, True
    while position < len(text):
        found = _TOKEN.match(text, position)
        if found is None:
            character = text[position]
            raise CxlError("E202", f"unexpected {character!r}", Node(position, position + 1), _HINTS.get(character, ""))
        if found.lastgroup == "blank":
            starts_line = starts_line or "\n" in found[0] or "\r" in found[0]
        else:
            tokens.append(Token(position, found.end(), *_classify(found), starts_line))
            starts_line = False
        position = found.end()
    last = max(0, len(text.rstrip()) - 1)
    return [*tokens, Token(last, last + 1, "<end>", None, True)]


def _classify(found: re.Match[str]) -> tuple[str, Any]:
    text = found[0]
    match found.lastgroup:
        case "int" | "float":
            if len(text) > MAX_INT_DIGITS or ("." in text and math.isinf(float(text))):
                raise CxlError("E202", "this number has too many digits", Node(*found.span()))
            return "<literal>", float(text) if "." in text else int(text)
        case "string":
            return "<literal>", _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), text[1:-1])
        case "date":
            try:
                return "<literal>", date(*map(int, text[1:-1].split("-")))
            except ValueError:
                raise CxlError("E202", f"there is no such date as {text}", Node(*found.span())) from None
        case "quoted":
            return "<name>", text[1:-1]
        case "system":
            return "<system>", text[1:]
        case "word" if text not in KEYWORDS:
            return "<name>", text
    return text, text
