"""The aggregate functions, a column at a time.

`fold` makes a state from some values, `merge` makes one from states in stream order, and `result` gives the value.
The result never depends on how the values were divided. `avg` and `weighted_avg` are quotients of these.
"""

import decimal
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import chain, compress
from operator import itemgetter
from types import NoneType
from typing import Any

from msgspec import Struct, structs

from clinker.columns import constant, deal, is_constant
from clinker.cxl.arithmetic import EXACT, operate
from clinker.cxl.runtime import key_value
from clinker.cxl.statistics import WIDE, moments, percentile, standard_deviation
from clinker.diagnostics import RecordError
from clinker.values import Type, kind_of

# Setting the context costs about as much as adding this many through it.
_FEW = 16


class Accumulator(Struct, frozen=True):
    fold: Callable[[Sequence[Any]], Any]
    merge: Callable[[Sequence[Any]], Any]
    # None if the state is the value.
    result: Callable[[Any], Any] | None = None
    # From some values, the state of each alone. For most accumulators a value is its own state.
    singly: Callable[[Sequence[Any]], Sequence[Any]] = lambda values: values
    # From the classes of some states: a builtin that merges them as `merge` would, if there is one.
    builtin: Callable[[set[type]], Callable[[Any], Any] | None] = lambda _: None

    def merge_groups(self, states: Sequence[Any], groups: Sequence[int], firsts: Sequence[int]) -> list[Any]:
        """One state for each group. `groups` has the group of each state, and `firsts` each group once, in order."""
        if is_constant(states) and self.merge is sum:
            counts = Counter(groups).values()
            return list(counts) if states[0] == 1 else [count * states[0] for count in counts]
        classes, members = set(map(type, states)), defaultdict[int, list[Any]](list)
        if has_nulls := NoneType in classes:  # The state of no values.
            present = [state is not None for state in states]
            states, groups = list(compress(states, present)), list(compress(groups, present))
        deal(states, groups, members)
        with decimal.localcontext(WIDE):
            merged = list(map(self.builtin(classes - {NoneType}) or self.merge, members.values()))
        return list(map(dict(zip(members, merged, strict=True)).get, firsts)) if has_nulls else merged


def _present(values: Sequence[Any]) -> list[Any]:
    return [value for value in values if value is not None]


def _fold_sum(values: Sequence[Any]) -> Any:
    """A number; or, once there are floats, a list of numbers whose exact sum is the total."""
    classes = set(map(type, values))
    if classes <= {int, decimal.Decimal}:
        if len(values) == 1 or decimal.Decimal not in classes:
            return sum(values[1:], values[0]) if values else None
        if len(values) < _FEW:
            return reduce(WIDE.add, values, decimal.Decimal(0))
        with decimal.localcontext(WIDE):
            return sum(values)
    flat = _present([part for value in values for part in (value if type(value) is list else (value,))])
    floats = [value for value in flat if isinstance(value, float)]
    exact = _fold_sum([value for value in flat if not isinstance(value, float)])
    return [exact, *_partials(floats)] if floats else exact


def _partials(floats: list[float]) -> list[float]:
    """A few floats with exactly the same sum, so that the total does not depend on how the input was split."""
    if not all(map(math.isfinite, floats)):
        return [sum(value for value in floats if not math.isfinite(value))]
    try:
        found = [math.fsum(floats)]
        while remainder := math.fsum(chain(floats, (-part for part in found))):
            found.append(remainder)
    except OverflowError:
        return floats
    return found


def _sum_result(state: Any) -> Any:
    if type(state) is not list:
        return EXACT.plus(state) if type(state) is decimal.Decimal else state
    exact, *floats = state
    if type(exact) is decimal.Decimal:
        raise RecordError("type mismatch: `sum` met both decimals and floats")
    return float(sum(map(Fraction, floats), exact or 0)) if math.isfinite(floats[0]) else floats[0]


def _extreme(pick: Callable[..., Any]) -> Accumulator:
    """`min` or `max`. With values of several types, the state is a list of each type's best, which `result` checks."""

    def fold(values: Sequence[Any]) -> Any:
        classes = set(map(type, values))
        if len(classes) == 1 and classes.isdisjoint((list, float, type(None))):
            return pick(values)
        flat = [part for value in values for part in (value if type(value) is list else (value,))]
        flat = [value for value in flat if value is not None and value == value]
        kinds = {kind_of(value) for value in flat}
        best = [pick(value for value in flat if kind_of(value) is kind) for kind in kinds]
        if len(best) > 1:
            return sorted(best, key=lambda one: next(index for index, value in enumerate(flat) if value is one))
        return best[0] if best else None

    def result(state: Any) -> Any:
        if type(state) is not list:
            return state
        kinds = Type(sum({kind_of(value).value for value in state}))
        if kinds not in (Type.INT | Type.FLOAT, Type.INT | Type.DECIMAL):
            raise RecordError(f"type mismatch: `{pick.__name__}` cannot compare {str(kinds).replace(' or ', ' with ')}")
        return pick(state)

    def builtin(classes: set[type]) -> Callable[..., Any] | None:
        return pick if len(classes) == 1 and classes.isdisjoint((list, float)) else None

    return Accumulator(fold, fold, result, builtin=builtin)


def _first(values: Sequence[Any]) -> Any:
    return next((value for value in values if value is not None), None)


def _distinct(keys: Iterable[Any]) -> list[Any]:
    return [key for key in dict.fromkeys(keys) if key is not None]


def _end(index: int) -> Accumulator:
    """`first` or `last`. Either may be null, so the state is a list of it."""
    return Accumulator(
        lambda values: [values[index]] if values else None,
        lambda states: (_present(states) or [None])[index],
        lambda state: state and state[0],
        lambda values: [[each] for each in values],
    )


def _by_extreme(pick: Callable[..., Any]) -> Accumulator:
    """`min_by` or `max_by`. A value is a pair of a result and its key, and a state has the best of each type of key."""

    def fold(pairs: Iterable[Any]) -> list[Any] | None:
        by_kind = defaultdict[Type, list[Any]](list)
        for pair in pairs:
            if pair and pair[1] == pair[1]:
                by_kind[Type.NUMBER if (kind := kind_of(pair[1])) in Type.NUMBER else kind].append(pair)
        return [pick(same, key=itemgetter(1)) for same in by_kind.values()] or None

    def result(state: list[Any] | None) -> Any:
        if len(best := fold(state or ()) or [[None]]) > 1:
            kinds = " with ".join(sorted(str(kind_of(key)) for _, key in best))
            raise RecordError(f"type mismatch: `{pick.__name__}_by` cannot compare {kinds}")
        return best[0][0]

    return Accumulator(
        fold,
        lambda states: fold(chain.from_iterable(filter(None, states))),
        result,
        lambda pairs: [pair and [pair] for pair in pairs],
    )


def accumulator(name: str, parameter: str = "") -> Accumulator:
    if name == "percentile":
        return structs.replace(_ACCUMULATORS["collect"], result=partial(percentile, decimal.Decimal(parameter)))
    return _ACCUMULATORS[name]


def finisher(name: str, parameter: str) -> Callable[[Any], Any]:
    """From a list of values, or something that has folded them to a `state()`, to the result."""
    folding = accumulator(name, parameter)
    fold, result = folding.fold, folding.result or (lambda state: state)
    return lambda values: result(fold(values) if type(values) is list else values.state())


def quotient(total: Any, divisor: Any) -> Any:
    """An average: null if there was nothing to divide by."""
    return operate("/", total, divisor) if divisor and total is not None else None


_DISTINCT = Accumulator(
    _distinct,
    lambda states: _distinct(chain.from_iterable(states)),
    len,
    lambda keys: [_distinct([each]) for each in keys],
)
_ACCUMULATORS = {
    "rows": Accumulator(len, sum, singly=lambda rows: constant(1, len(rows))),
    "count": Accumulator(
        lambda values: len(_present(values)), sum, singly=lambda values: [0 if each is None else 1 for each in values]
    ),
    "sum": Accumulator(
        _fold_sum, _fold_sum, _sum_result, builtin=lambda classes: sum if classes <= {int, decimal.Decimal} else None
    ),
    "min": _extreme(min),
    "max": _extreme(max),
    "min_by": _by_extreme(min),
    "max_by": _by_extreme(max),
    "first": _end(0),
    "last": _end(-1),
    "stddev": Accumulator(moments, moments, standard_deviation),
    "count_distinct": _DISTINCT,
    "distinct": structs.replace(_DISTINCT, result=lambda keys: list(map(key_value, keys))),
    "any": Accumulator(_first, _first, builtin=lambda _: itemgetter(0)),
    "collect": Accumulator(
        list, lambda states: list(chain.from_iterable(states)), singly=lambda values: [[each] for each in values]
    ),
}
