"""Methods on maps. None changes its receiver: what lies on the way to a change is copied."""

import re
from functools import lru_cache
from typing import Any

from clinker.cxl.limits import MAX_VALUE_DEPTH, bounded
from clinker.cxl.methods.arrays import remove_at
from clinker.cxl.methods.table import Method, Parameter, text_parameter
from clinker.values import Type

Steps = tuple[str | int, ...]

_SEGMENT = r"[^.\[\]]++(?:\[[0-9]{1,18}\])*"
_PATH = re.compile(rf"{_SEGMENT}(?:\.{_SEGMENT})*")
_STEP = re.compile(r"\[([0-9]+)\]|([^.\[\]]+)")


@lru_cache(256)
def _steps(path: str) -> Steps:
    """The keys and positions of a path such as `p.q[2].r`; none if it is malformed or deeper than any value."""
    steps = tuple(key or int(position) for position, key in _STEP.findall(path)) if _PATH.fullmatch(path) else ()
    return steps if len(steps) <= MAX_VALUE_DEPTH else ()


def _holds(container: Any, step: str | int) -> bool:
    if isinstance(step, str):
        return type(container) is dict and step in container
    return type(container) is list and step < len(container)


def _with(container: Any, step: str | int, value: Any) -> Any:
    changed = container.copy()
    changed[step] = value
    return changed


def _set(container: Any, steps: Steps, value: Any) -> Any:
    """Null if the path leads nowhere."""
    step, rest = steps[0], steps[1:]
    exists = _holds(container, step)
    if not exists and not (type(container) is dict and isinstance(step, str)):
        return None
    if rest and (value := _set(container[step] if exists else {}, rest, value)) is None:
        return None
    return _with(container, step, value)


def _unset(container: Any, steps: Steps) -> Any:
    if not steps or not _holds(container, step := steps[0]):
        return container
    if steps[1:]:
        return _with(container, step, _unset(container[step], steps[1:]))
    return remove_field(container, step) if isinstance(step, str) else remove_at(container, step)


def set_path(entries: dict[str, Any], path: str, value: Any) -> Any:
    steps = _steps(path)
    return bounded(_set(entries, steps, value)) if steps else None


def unset_path(entries: dict[str, Any], path: str) -> Any:
    return _unset(entries, _steps(path))


def remove_field(entries: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in entries.items() if name != key}


_PATH_PARAMETER = text_parameter("path")

# fmt: off
METHODS = [
    Method("keys", Type.MAP, (), Type.ARRAY, "list({0})",
           "The keys, in the order that they were added.", ("{b: 1, a: 2}.keys()", '["b", "a"]'), items=Type.STRING),
    Method("values", Type.MAP, (), Type.ARRAY, "list({0}.values())",
           "The values, in that order.", ("{b: 1, a: 2}.values()", "[1, 2]")),
    Method("merge", Type.MAP, (Parameter("other", Type.MAP),), Type.MAP, "({0} | {1})",
           "With the entries of `other`, which win. Inner maps are replaced whole.",
           ("{a: 1, b: 2}.merge({a: 3})", "{a: 3, b: 2}")),
    Method("remove_field", Type.MAP, (text_parameter("key"),), Type.MAP, remove_field,
           "Without that key. Dots in it mean nothing special.", ('{a: 1, b: 2}.remove_field("a")', "{b: 2}")),
    Method("set", Type.MAP, (_PATH_PARAMETER, Parameter("value", Type.ANY, takes_null=True)), Type.MAP | Type.NULL,
           set_path,
           "With the value at a path such as `p.q[2].r`. Missing maps are made. Null if the path is malformed, goes "
           "past the end of an array, or meets another kind of value.",
           ('{a: 1}.set("b.c", 2)', "{a: 1, b: {c: 2}}"), fallible=True),
    Method("unset", Type.MAP, (_PATH_PARAMETER,), Type.MAP, unset_path,
           "Without what is at the path, if anything is.", ('{a: [1, 2]}.unset("a[0]")', "{a: [2]}")),
]
# fmt: on
