"""Every method of the language, by name. A family of methods is a module with a `METHODS` list."""

from clinker.cxl.methods import conversions
from clinker.cxl.methods.table import Method

FAMILIES = {"Conversions": conversions.METHODS}

METHODS: dict[str, list[Method]] = {}
for _family in FAMILIES.values():
    for _method in _family:
        METHODS.setdefault(_method.name, []).append(_method)
