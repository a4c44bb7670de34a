"""Telling that a decimal's text would be written back just as it is, in half the time that parsing it takes.

With each digit made a nine, such texts have only a few hundred shapes, so one look-up decides. A pattern is slower for
one text, but faster for a whole column.
"""

import re
from collections.abc import Sequence

from clinker.cxl.emitter import Module

# On either side of the point. Together they are within every limit on digits.
_MOST_DIGITS = 18
# Zero is written without a minus.
_PLAIN = rf"(?:-(?=[0.]*+[1-9]))?+(?:[1-9][0-9]{{0,{_MOST_DIGITS - 1}}}+|0)(?:\.[0-9]{{1,{_MOST_DIGITS}}}+)?+"
_PLAIN_LINES = re.compile(rf"(?:(?:{_PLAIN})?+\n)*+")


def nines() -> bytes:
    return bytes.maketrans(b"0123456789", b"9" * 10)


def plain_shapes() -> frozenset[bytes]:
    runs = [b"9" * count for count in range(1, _MOST_DIGITS + 1)]
    return frozenset([*runs, *(b"%s.%s" % (whole, fraction) for whole in runs for fraction in runs)])


def is_plain(module: Module, text: str) -> str:
    """A condition on a string variable. It is false for a sign or a leading zero, which may need rewriting."""
    table, shapes = (module.define(make.__name__, f"{module.use(make)}()") for make in (nines, plain_shapes))
    return f"{text} >= '1' and {text}.isascii() and {text}.encode().translate({table}) in {shapes}"


def are_plain(texts: Sequence[str]) -> bool:
    """Whether each is plain or empty."""
    joined = "\n".join(texts) + "\n"
    return bool(_PLAIN_LINES.fullmatch(joined)) and joined.count("\n") == len(texts)
