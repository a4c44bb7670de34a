"""Methods on arrays. None changes its receiver."""

from collections.abc import Callable
from typing import Any

from clinker.cxl.emitter import Code
from clinker.cxl.limits import bounded_array
from clinker.cxl.methods.table import Method, Parameter, text_parameter
from clinker.values import Type, to_text


def map_array(array: list[Any], change: Callable[[Any], Any]) -> list[Any]:
    return bounded_array(map(change, array))


def flat_map(array: list[Any], change: Callable[[Any], Any]) -> list[Any]:
    results = (result for result in map(change, array) if result is not None)
    return bounded_array(element for result in results for element in (result if type(result) is list else (result,)))


def join_array(array: list[Any], separator: str) -> str:
    return separator.join(map(to_text, array))


def remove_at(array: list[Any], position: int) -> list[Any]:
    return array[:position] + array[position + 1 :] if position >= 0 else array


def _own_items(parts: list[Code]) -> Type:
    return parts[0].items


def _small_results(parts: list[Code]) -> str | None:
    """Numbers and the like make an array no larger than the one that they came from."""
    return None if parts[1].items & (Type.STRING | Type.ARRAY | Type.MAP) else "list(map({1}, {0}))"


_TEST, _CHANGE = (Parameter("test", Type.BOOL, closure=True),), (Parameter("change", Type.ANY, closure=True),)

# fmt: off
METHODS = [
    Method("length", Type.ARRAY, (), Type.INT, "len({0})", "The number of elements.", ("[4, null].length()", "2")),
    Method("filter", Type.ARRAY, _TEST, Type.ARRAY, "list(filter({1}, {0}))",
           "The elements for which the closure is true.", ("[3, 8, 5].filter(it => it > 4)", "[8, 5]"),
           items=_own_items),
    Method("map", Type.ARRAY, _CHANGE, Type.ARRAY, map_array,
           "The closure's result for each element.", ("[1, 2].map(it => it * 10)", "[10, 20]"),
           fallible=True, items=lambda parts: parts[1].items, shortcut=_small_results),
    Method("flat_map", Type.ARRAY, _CHANGE, Type.ARRAY, flat_map,
           "As `map`, but a result that is an array is spliced in, and a null one is left out.",
           ('["a:b", "c"].flat_map(it => it.split(":"))', '["a", "b", "c"]'), fallible=True),
    Method("find", Type.ARRAY, _TEST, lambda parts: parts[0].items | Type.NULL, "next(filter({1}, {0}), None)",
           "The first element for which the closure is true, or null.", ("[3, 8, 5].find(it => it > 4)", "8")),
    Method("any", Type.ARRAY, _TEST, Type.BOOL, "any(map({1}, {0}))",
           "Whether the closure is true for some element.", ('["A", "B"].any(it => it == "B")', "true")),
    Method("join", Type.ARRAY, (text_parameter("separator"),), Type.STRING, join_array,
           "The elements' texts, with the separator between them. Null is empty.",
           ('[1, null, "c"].join("-")', '"1--c"'),
           shortcut=lambda parts: "{1}.join({0})" if parts[0].items == Type.STRING else None),
    Method("remove", Type.ARRAY, (Parameter("position", Type.INT),), Type.ARRAY, remove_at,
           "Without the element at that position, counted from 0, if there is one.", ("[3, 8, 5].remove(1)", "[3, 5]"),
           items=_own_items),
]
# fmt: on
