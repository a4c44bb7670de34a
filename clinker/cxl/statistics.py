"""Percentiles and standard deviations. They are worked out exactly, so the order of the values never matters."""

import decimal
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

# Wide enough that a partial sum is never rounded, even of the squares of floats.
WIDE = decimal.Context(prec=10_000, traps=[decimal.Inexact])
_ROUNDING = decimal.Context(prec=40, traps=[])


def is_rankable(value: Any) -> bool:
    return value is not None and bool(value == value)


def percentile_of_sorted(fraction: Decimal, values: Iterable[Any], size: int) -> Any:
    """It lies between the two nearest of the first `size` values, as SQL's `percentile_cont` does."""
    if not size:
        return None
    index, part = WIDE.divmod(WIDE.multiply(fraction, size - 1), 1)
    nearest = list(islice(values, int(index), int(index) + 1 + bool(part)))
    low, high = nearest[0], nearest[-1]
    if Decimal not in map(type, nearest) or any(isinstance(value, float) for value in nearest):
        return _between(float(low), float(high), float(part))
    exact = WIDE.add(low, WIDE.multiply(WIDE.subtract(high, low), part))
    as_written = _ROUNDING.quantize(exact, WIDE.add(low, high))
    return as_written if as_written == exact else WIDE.normalize(exact)


def _between(low: float, high: float, part: float) -> float:
    if low == high:
        return low
    return low + gap * part if math.isfinite(gap := high - low) else low * (1 - part) + high * part


def percentile(fraction: Decimal, values: list[Any]) -> Any:
    ranked = sorted(filter(is_rankable, values))
    return percentile_of_sorted(fraction, ranked, len(ranked))


def moments(states: Sequence[Any]) -> list[Any] | None:
    """A count, a sum and a sum of squares, from numbers and from other such lists."""
    merged = [state for state in states if type(state) is list]
    numbers = [Decimal(state) for state in states if state is not None and type(state) is not list]
    with decimal.localcontext(WIDE):
        merged.append([len(numbers), sum(numbers), sum([number * number for number in numbers])])
        totals = list(map(sum, zip(*merged, strict=True)))
    return totals if totals[0] else None


def standard_deviation(state: Any) -> float | None:
    """That of a sample."""
    size, total, squares = moments([state]) or (0, 0, 0)
    if size < 2:
        return None
    spread = WIDE.subtract(WIDE.multiply(size, squares), WIDE.multiply(total, total))
    return float(_ROUNDING.sqrt(_ROUNDING.divide(spread, size * (size - 1))))
