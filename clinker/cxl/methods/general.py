"""Methods on a value of any type."""

from typing import Any

from clinker.cxl.emitter import Code
from clinker.cxl.methods.table import Method, Parameter, receiver_type
from clinker.cxl.runtime import trace
from clinker.values import KINDS, Type, to_text

_TYPE_NAMES = {cls: str(kind).replace("_", "") for cls, kind in KINDS.items()}


def type_of(value: Any) -> str:
    return _TYPE_NAMES[type(value)]


def is_null(value: Any) -> bool:
    return value is None


def is_empty(value: Any) -> bool:
    return value is None or (type(value) in (str, list) and not value)


def catch(value: Any, otherwise: Any) -> Any:
    return otherwise if value is None else value


def debug(value: Any, label: str | None) -> Any:
    trace("trace", f"{label}: {to_text(value)}" if label else value)
    return value


def _either(parts: list[Code]) -> Type:
    value, otherwise = parts
    return value.type.present | otherwise.type if value.type.nullable else value.type


# fmt: off
METHODS = [
    Method("type_of", Type.ANY, (), Type.STRING, type_of,
           f"One of {', '.join(f'`{name}`' for name in dict.fromkeys(_TYPE_NAMES.values()))}.",
           ("null.type_of()", '"null"')),
    # Python warns of `is` beside a literal.
    Method("is_null", Type.ANY, (), Type.BOOL, is_null, "Whether it is null.", ('"".is_null()', "false"),
           shortcut=lambda parts: None if parts[0].is_constant else "({0} is None)"),
    Method("is_empty", Type.ANY, (), Type.BOOL, is_empty,
           "Whether it is null, an empty string or an empty array.", ('"".is_empty()', "true"),
           shortcut=lambda parts: "(not {0})" if parts[0].type.present in Type.STRING | Type.ARRAY else None),
    Method("catch", Type.ANY, (Parameter("otherwise", Type.ANY, takes_null=True),), _either, catch,
           "As `??`, except that `otherwise` is always evaluated. It does not catch errors.", ("null.catch(0)", "0"),
           mixes_numbers=True),
    Method("debug", Type.ANY.present, (Parameter("label", Type.STRING, optional=True, takes_null=True),), receiver_type,
           debug, "The value itself, which is also logged at the level `trace`.", ('7.debug("seven")', "7"),
           items=lambda parts: parts[0].items, has_effect=True),
]
# fmt: on
