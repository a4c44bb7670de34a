"""The rules that a violation can name, with each standard's own code for them."""

from typing import NamedTuple

from clinker.documents import DOCUMENT, GROUP, SET
from clinker.formats.validating import NO_GUIDE


class Codes(NamedTuple):
    """X12's IK304 or IK403, EDIFACT's 0085 and HL7's table 0357. Where a rule has none, it only gives a warning."""

    x12: str = ""
    edifact: str = ""
    hl7: str = ""


# Of a segment, an element or a whole message.
CODES = {
    "unknown_segment": Codes("1", "15", "100"),
    "unexpected_segment": Codes("2", "15", "100"),
    "missing_segment": Codes("3", "13", "100"),
    "loop_repeats": Codes("4", "36", "100"),
    "segment_repeats": Codes("5", "35", "100"),
    "segment_order": Codes("7", "15", "100"),
    "unused_segment": Codes("I4", "15", "100"),
    "trailing_separator": Codes("8"),
    "missing_element": Codes("1", "13", "101"),
    "related_element": Codes("2", "13", "101"),
    "too_many_elements": Codes("3", "16", "102"),
    "too_short": Codes("4", "40", "102"),
    "too_long": Codes("5", "39", "102"),
    "character": Codes("6", "21", "102"),
    "number": Codes("6", "37", "102"),
    "code": Codes("7", "12", "103"),
    "date": Codes("8", "12", "102"),
    "time": Codes("9", "12", "102"),
    "exclusive_elements": Codes("10", "12", "102"),
    "element_repeats": Codes("12", "35", "102"),
    "too_many_components": Codes("13", "16", "102"),
    "unused_element": Codes("I10", "15", "102"),
    "pattern": Codes("I12", "12", "102"),
    "numbering": Codes("I12", "12", "102"),
    "total": Codes("I12", "12", "102"),
    "check_digit": Codes("I12", "12", "102"),
    "outside_code": Codes(),
    "child_code": Codes(),
    NO_GUIDE: Codes(),
}

# X12 has a list of codes for each envelope: TA105, AK905 and IK502.
_X12_ENVELOPES = {
    "control_number": {DOCUMENT: "001", GROUP: "4", SET: "3"},
    "count": {DOCUMENT: "021", GROUP: "5", SET: "4"},
    "missing_trailer": {DOCUMENT: "023", GROUP: "3", SET: "2"},
    "duplicate": {SET: "23"},
}
_ISA_ELEMENTS = [
    "010",
    "011",
    "012",
    "013",
    "005",
    "006",
    "007",
    "008",
    "014",
    "015",
    "016",
    "017",
    "018",
    "019",
    "020",
    "027",
]
_X12_HEADERS = {
    **{(DOCUMENT, at): code for at, code in enumerate(_ISA_ELEMENTS, 1)},
    (GROUP, 1): "1",
    (GROUP, 6): "6",
    (GROUP, 7): "2",
    (GROUP, 8): "2",
    (SET, 1): "6",
    (SET, 2): "7",
}
# For any other fault. A GS that cannot be answered is invalid content of its interchange.
INVALID_CONTENT = "024"
_X12_OTHERS = {DOCUMENT: "022", GROUP: INVALID_CONTENT, SET: "5"}
_EDIFACT_ENVELOPES = {"control_number": "28", "count": "29", "missing_trailer": "13", "duplicate": "26"}
_EDIFACT_OTHERS, _HL7_OTHERS = "18", "100"


def code_of(standard: str, rule: str) -> str:
    return getattr(CODES[rule], standard, "")


def envelope_code(standard: str, rule: str, kind: int, element: int = 0) -> str:
    """For a fault of an envelope, or of an element of its header."""
    if standard == "x12":
        return _X12_ENVELOPES.get(rule, {}).get(kind) or _X12_HEADERS.get((kind, element)) or _X12_OTHERS[kind]
    if rule in CODES:
        return code_of(standard, rule)
    return {"edifact": _EDIFACT_ENVELOPES.get(rule, _EDIFACT_OTHERS), "hl7": _HL7_OTHERS}.get(standard, "")
