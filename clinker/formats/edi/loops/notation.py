"""The notation that loop maps and guides share: matches such as `NM1[85]`, and positions such as `CLM05-1`."""

import re

from clinker.formats.edi.loops.model import Condition, Match, Position
from clinker.formats.edi.loops.standards import Standard

TAG = r"[A-Z][A-Z0-9]{1,2}"
MATCH = rf"{TAG}(?:\[[^\[\]]*\])*"
_GUIDES = re.compile(r"\[guide=([^\[\]]+)\]")


class GrammarError(Exception):
    def __init__(self, message: str, hint: str = "") -> None:
        self.message, self.hint = message, hint


def position_pattern(standard: Standard) -> str:
    """For what follows the tag and, in HL7, its dash."""
    return r"[0-9]{1,3}(?:\.[0-9]{1,2}){0,2}" if standard.is_hl7 else r"[0-9]{2}(?:-[0-9]{1,2})?"


def without_guides(key: str, standard: Standard) -> tuple[str, tuple[str, ...]]:
    """A top loop's key without its `[guide=...]`, and the guides that this names."""
    found = _GUIDES.search(key) if standard.has_guides else None
    return (key.replace(found[0], ""), tuple(found[1].split("|"))) if found else (key, ())


def parse_match(text: str, standard: Standard) -> Match:
    tag = text.partition("[")[0]
    return Match(tag, tuple(_test(tag, test, standard) for test in re.findall(r"\[(.*?)\]", text, re.DOTALL)))


def _test(tag: str, text: str, standard: Standard) -> Condition:
    found = re.fullmatch(rf"(?:({position_pattern(standard)})(!?)=)?([^=|]+(?:\|[^=|]+)*)", text)
    if found is None:
        example = "[3.5=MR]" if standard.is_hl7 else "[02=UP]"
        raise GrammarError(f"`[{text}]` is not a test", f"write `[CODE]`, `[CODE|CODE]` or `{example}`")
    named = parse_position(found[1]) if found[1] else Position(standard.default_element(tag))
    position = Position(named.element, named.component or 1, named.subcomponent)
    return Condition(position, tuple(found[3].split("|")), bool(found[2]))


def parse_position(text: str) -> Position:
    numbers = [int(number) for number in re.split(r"[-.]", text)]
    if 0 in numbers:
        raise GrammarError(f"`{text}` is no position", "positions count from 1")
    return Position(*numbers)
