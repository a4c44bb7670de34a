"""What X12's reader and writer agree on."""

from clinker.documents import DOCUMENT, GROUP, SET
from clinker.formats.edi.envelopes import Tier

TIERS = (
    Tier(DOCUMENT, "ISA", "IEA", "interchange", control=13),
    Tier(GROUP, "GS", "GE", "functional group", control=6),
    Tier(SET, "ST", "SE", "transaction set", control=2, type_position=1),
)

# Their last element is a payload, and the one before it the payload's length in bytes.
BINARY_TAGS = ("BIN", "BDS")


def repetition_of(isa: list[str]) -> str:
    """The repetition separator; "" for an ISA of the versions whose ISA11 is still the code `U`."""
    mark = isa[11].strip(" ")
    return "" if mark.isalnum() else mark[:1]
