"""HL7's acknowledgement, the ACK message."""

import re
from collections.abc import Iterator
from datetime import datetime

from clinker.diagnostics import plain
from clinker.formats.edi.hl7.syntax import USUAL, Hl7Dialect
from clinker.formats.edi.syntax import padded
from clinker.formats.edi.validation.replies.base import Judged, Reply, trimmed
from clinker.formats.validating import Violation

_CONDITIONS = {
    "100": "Segment sequence error",
    "101": "Required field missing",
    "102": "Data type error",
    "103": "Table value not found",
}
_ESCAPES = {ord(mark): f"\\{letter}\\" for letter, mark in USUAL.delimiters.items()}
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")
_LONGEST_TEXT = 250
# Fields of the MSH.
_TYPE, _CONTROL, _PROCESSING, _VERSION, _ACCEPT, _CHARACTER_SET, _PROFILE = 9, 10, 11, 12, 15, 18, 21


class Ack(Reply):
    needs = {"msh": 1}

    def __init__(self, document: Judged) -> None:
        super().__init__(document)
        own = document.opened.dialect
        assert isinstance(own, Hl7Dialect)
        self.encoding = own.encoding
        self.msh = [_in_usual_delimiters(field, own) for field in padded(document.header, _PROFILE)]
        self.partner = trimmed("|", *self.msh[3:5])
        self.version = tuple(map(int, re.findall("[0-9]{1,3}", self.msh[_VERSION].partition("^")[0]))) or (2, 5)
        is_wanted = {"NE": False, "ER": not document.is_valid, "SU": document.is_valid}.get(self.msh[_ACCEPT], True)
        self.kind = "ack" if is_wanted and self.msh[_TYPE].partition("^")[0] != "ACK" else ""

    def segments(self, messages: Iterator[Judged], numbers: list[int], time: datetime) -> Iterator[str]:
        msh, errors = self.msh, self.document.errors
        event = "".join(msh[_TYPE].split("^")[1:2])
        kind = trimmed("^", "ACK", event, "ACK" * (self.version >= (2, 4)))
        yield _segment(
            "MSH", "^~\\&", msh[5], msh[6], msh[3], msh[4], f"{time:%Y%m%d%H%M%S}+0000", "", kind, numbers[0],
            _or(msh[_PROCESSING], "P"), _or(msh[_VERSION], "2.5"), *[""] * 5,
            msh[_CHARACTER_SET], "", "", msh[_PROFILE],
        )  # fmt: skip
        # A sender that fills MSH-15 asks whether the message was taken in, and gets a "commit" code.
        mode = "C" if msh[_ACCEPT] in ("AL", "ER", "SU") else "A"
        verdict = "A" if not errors else "E" if all(error.segment and error.tag != "MSH" for error in errors) else "R"
        yield _segment("MSA", mode + verdict, msh[_CONTROL])
        if self.version >= (2, 5):
            for error in errors:
                location = trimmed("^", *_location(error), *_inner(error))
                yield _segment("ERR", "", location, _condition(error, "^"), "E", "", "", "", self._text(error))
        elif errors:
            notes = ("^".join([*_location(error), _condition(error, "&")]) for error in errors)
            yield _segment("ERR", "~".join(notes))

    def _text(self, error: Violation) -> str:
        text = _CONTROLS.sub("", plain(error.description))[:_LONGEST_TEXT].translate(_ESCAPES)
        return text.encode(self.encoding, "replace").decode(self.encoding)


def _segment(*fields: object) -> str:
    return trimmed("|", *fields) + "\r"


def _or(field: str, otherwise: str) -> str:
    return field if field.strip('^~&"') else otherwise


def _in_usual_delimiters(field: str, own: Hl7Dialect) -> str:
    """A reply always has the usual ones, since the sender's may lack an escape."""
    if own.delimiters != USUAL.delimiters:
        swaps = {ord(mark): USUAL.delimiters[letter] for letter, mark in own.delimiters.items()}
        field = field.translate(_ESCAPES | swaps)
    return _CONTROLS.sub("", field)


def _location(error: Violation) -> tuple[str, str, str]:
    return error.tag.translate(_ESCAPES), str(error.occurrence or ""), str(error.position[0] or "")


def _inner(error: Violation) -> tuple[object, ...]:
    _, component, repetition = error.position
    return (repetition or 1, component) if component else (repetition or "",)


def _condition(error: Violation, separator: str) -> str:
    return separator.join([error.code, _CONDITIONS[error.code], "HL70357"])
