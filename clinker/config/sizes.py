"""Sizes in bytes, as people write them."""

import re

_SIZE = re.compile(r"\s*([0-9]{1,20}(?:\.[0-9]{1,20})?)\s*(?:([KMGT])(B|IB)?|B)?\s*", re.IGNORECASE)

SIZE_HINT = "write a size such as `512M` or `2GiB` (powers of 1024), `64MB` (powers of 1000), or a number of bytes"


def parse_size(text: str) -> int | None:
    found = _SIZE.fullmatch(text)
    if found is None:
        return None
    number, prefix, suffix = found.groups("")
    unit = (1000 if suffix.upper() == "B" else 1024) ** " KMGT".index(prefix.upper())
    whole, _, fraction = number.partition(".")
    return int(int(whole + fraction) * unit // 10 ** len(fraction))
