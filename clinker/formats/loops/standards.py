"""What a loop map needs to know about each standard."""

from msgspec import Struct

LEVEL = "HL"
# HL03 says what a level is.
LEVEL_CODE = 3
# In an 837 this starts an other-payer loop inside a claim, but is ordinary data in the subscriber's level.
PLAIN_IN_LEVELS = "SBR"


class Standard(Struct, frozen=True):
    name: str
    header: str
    # The header's element that holds the message type.
    type_element: int
    # Segments that stand outside the messages, or end them.
    envelope: frozenset[str]
    # By message type: tags that start a loop of the standard, and so end reading even if a map leaves them out.
    fences: dict[str, str]
    has_levels: bool = False
    has_escapes: bool = True

    @property
    def is_hl7(self) -> bool:
        return self.name == "hl7"

    def default_element(self, tag: str) -> int:
        """The element that a test with no position looks at."""
        if tag == self.header:
            return self.type_element
        return LEVEL_CODE if tag == LEVEL and self.has_levels else 1

    def fences_of(self, message_type: str) -> frozenset[str]:
        return frozenset(self.fences.get(message_type, "").split())


STANDARDS = {
    "x12": Standard(
        "x12",
        header="ST",
        type_element=1,
        envelope=frozenset({"ISA", "GS", "SE", "GE", "IEA"}),
        fences={
            "837": "CLM SBR LX SVD",
            "835": "LX CLP SVC PLB",
            "834": "INS HD LX COB LS",
            "850": "PO1 SLN CTT",
            "810": "IT1 SLN TDS",
            "856": "CTT",
        },
        has_levels=True,
        has_escapes=False,
    ),
    "edifact": Standard(
        "edifact",
        header="UNH",
        type_element=2,
        envelope=frozenset({"UNA", "UNB", "UNG", "UNT", "UNE", "UNZ"}),
        fences={"ORDERS": "LIN UNS", "INVOIC": "LIN UNS"},
    ),
    "hl7": Standard(
        "hl7",
        header="MSH",
        type_element=9,
        envelope=frozenset({"FHS", "BHS", "BTS", "FTS"}),
        fences={"ORU": "PID ORC OBR OBX SPM"},
    ),
}
