"""Every method of the language, by name. A family of methods is a module with a `METHODS` list."""

from clinker.cxl.methods import arrays, conversions, dates, general, maps, numbers, paths, patterns, strings
from clinker.cxl.methods.table import Method

FAMILIES = {
    "Strings": strings.METHODS,
    "Patterns": patterns.METHODS,
    "Paths": paths.METHODS,
    "Numbers": numbers.METHODS,
    "Dates": dates.METHODS,
    "Arrays": arrays.METHODS,
    "Maps": maps.METHODS,
    "Conversions": conversions.METHODS,
    "Any value": general.METHODS,
}

METHODS: dict[str, list[Method]] = {}
for _family in FAMILIES.values():
    for _method in _family:
        METHODS.setdefault(_method.name, []).append(_method)
