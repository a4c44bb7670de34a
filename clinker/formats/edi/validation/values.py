"""The forms of typed values, and the characters that a document may hold."""

import calendar
import re
from functools import cache
from typing import NamedTuple

from clinker.formats.edi.loops.syntax import Syntax

# Every day but the 29th of February, for which the year must be worked out.
_DAY = "(?:(?:0[1-9]|1[0-2])(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])(?:29|30)|(?:0[13578]|1[02])31)"
_YEAR, _MONTH, _HOUR, _MINUTE = (
    "(?:1[89]|[2-9][0-9])[0-9]{2}",
    "(?:0[1-9]|1[0-2])",
    "(?:[01][0-9]|2[0-3])",
    "[0-5][0-9]",
)
_DATE, _CLOCK = _YEAR + _DAY, _HOUR + _MINUTE
_ZONE = f"(?:[+-]{_CLOCK})?"
_HL7_TIME = rf"{_HOUR}(?:{_MINUTE}(?:{_MINUTE}(?:\.[0-9]{{1,4}})?)?)?"
_LEAP_DAY = re.compile("(?<![0-9])([0-9]{2}|[0-9]{4})0229")


class Form(NamedTuple):
    """The rule that a wrong value breaks, what a right one is, and its pattern in each standard."""

    rule: str
    noun: str
    x12: str
    edifact: str = ""
    hl7: str = ""

    def pattern(self, standard: str) -> str:
        return getattr(self, standard) or self.x12


FORMS = {
    "int": Form("number", "a whole number", "-?[0-9]+", hl7="[+-]?[0-9]+"),
    "decimal": Form(
        "number",
        "a number",
        r"-?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)",
        r"-?(?:[0-9]+(?:[.,][0-9]+)?|[.,][0-9]+)",
        r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)",
    ),
    "date": Form(
        "date", "a date such as 20310704", f"(?:{_YEAR}|[0-9]{{2}}){_DAY}", hl7=f"{_YEAR}(?:{_DAY}|{_MONTH})?"
    ),
    "time": Form("time", "a time such as 1430", f"{_CLOCK}(?:{_MINUTE}[0-9]{{0,2}})?", hl7=_HL7_TIME + _ZONE),
    "date_time": Form(
        "date",
        "a date and time such as 203107041430",
        f"{_DATE}{_CLOCK}(?:{_MINUTE})?",
        hl7=f"{_YEAR}(?:{_DAY}(?:{_HL7_TIME})?|{_MONTH})?{_ZONE}",
    ),
}
# By the code that stands before an X12 date or period.
PERIODS = {
    "D8": Form("date", "a date such as 20310704", _DATE),
    "RD8": Form("date", "two dates such as 20310704-20310706", f"{_DATE}-{_DATE}"),
    "D6": Form("date", "a date such as 310704", f"[0-9]{{2}}{_DAY}"),
    "DT": FORMS["date_time"],
    "TM": FORMS["time"],
}


def has_form(value: str, form: Form, standard: str) -> bool:
    if form.rule == "date" and "0229" in value:
        value = _LEAP_DAY.sub(lambda day: f"{day[1]}0228" if calendar.isleap(int(day[1])) else day[0], value)
    return re.fullmatch(form.pattern(standard), value) is not None


def length_of(value: str, type_name: str) -> int:
    """A number's sign and decimal mark do not count."""
    return len(re.sub("[-+.,]", "", value)) if type_name in ("int", "decimal") else len(value)


_ASCII, _UNICODE = " -~", " -~\xa0-\U0010ffff"
# From version 5010, X12 has these "select language characters".
_X12_LETTERS = "ÀÁÂÄàáâäÈÉÊèéêëÌÍÎìíîïÒÓÔÖòóôöÙÚÛÜùúûüÇçÑñ¿¡"
_EDIFACT_LEVELS = {"UNOA": ' !"%-?A-Z', "UNOB": _ASCII}


def characters_of(standard: str, header: list[str]) -> str:
    """Those that a document with this header may hold, as the inside of a pattern's `[]`."""
    if standard == "x12":
        return _ASCII + _X12_LETTERS * ("".join(header[12:13]) >= "00501")
    if standard == "edifact":
        return _EDIFACT_LEVELS.get("".join(header[1:2]).strip()[:4], _UNICODE)
    return _UNICODE + "\t\n"


@cache
def _all_of(characters: str) -> frozenset[str]:
    return frozenset(re.findall(f"[{characters}]", "".join(map(chr, range(256)))))


def text_class(characters: str, syntax: Syntax) -> str:
    """A pattern for the commonest of some characters, without the delimiters."""
    return f"[{re.escape(''.join(sorted(_all_of(characters) - {syntax.dialect.element, *syntax.marks})))}]"
