"""What a window computes. Each function takes some whole groups' values, in order, and gives a result for each row.

A group may be on disk, so a function only iterates it and asks for its length.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from itertools import accumulate, chain, groupby, islice, repeat
from typing import Any, Protocol

from clinker.batch import BATCH_ROWS
from clinker.cxl.accumulators import Accumulator, accumulator
from clinker.cxl.arithmetic import EXACT, operate
from clinker.cxl.statistics import is_rankable, percentile_of_sorted
from clinker.exec.memory.sorter import batched
from clinker.plan.specs import Fold

_ADDERS: dict[type, Callable[[Any, Any], Any]] = {int: operator.add, float: operator.add, Decimal: EXACT.add}


class GroupValues(Protocol):
    def __iter__(self) -> Iterator[Any]: ...

    def __len__(self) -> int: ...


WindowFunction = Callable[[list[GroupValues]], Iterable[Any]]


def window_function(fold: Fold) -> WindowFunction:
    if fold.name == "cumulative_sum":
        return _running_sums
    if fold.name in _OF_ONE_GROUP:
        each = partial(_OF_ONE_GROUP[fold.name], *filter(None, [fold.parameter]))
    else:
        each = partial(_whole, accumulator(fold.name, fold.parameter))
    return lambda groups: chain.from_iterable(map(each, groups))


def _whole(folding: Accumulator, values: GroupValues) -> Iterable[Any]:
    if type(values) is list:
        state = folding.fold(values)
    else:
        state = folding.merge(list(map(folding.fold, batched(values, BATCH_ROWS))))
    return repeat(folding.result(state) if folding.result else state, len(values))


def _skipping_nulls(step: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda so_far, value: so_far if value is None else value if so_far is None else step(so_far, value)


def _running_sums(groups: list[GroupValues]) -> Iterable[Any]:
    classes = set(map(type, chain.from_iterable(groups)))
    present = classes - {type(None)}
    add = (len(present) == 1 and _ADDERS.get(next(iter(present)))) or partial(operate, "+")
    return chain.from_iterable(map(accumulate, groups, repeat(add if present == classes else _skipping_nulls(add))))


def _lag(rows: str, values: GroupValues) -> Iterable[Any]:
    return islice(chain(repeat(None, int(rows)), values), len(values))


def _lead(rows: str, values: GroupValues) -> Iterable[Any]:
    return chain(islice(values, int(rows), None), repeat(None, min(int(rows), len(values))))


def _rank(sort_keys: GroupValues) -> Iterator[int]:
    rank, last = 0, None
    for number, key in enumerate(sort_keys, 1):
        rank, last = rank if key == last else number, key
        yield rank


def _dense_rank(sort_keys: GroupValues) -> Iterable[int]:
    return (rank for rank, (_, ties) in enumerate(groupby(sort_keys), 1) for _ in ties)


def _session_starts(gap_microseconds: str, times: GroupValues) -> Iterator[datetime]:
    gap, start, last = timedelta(microseconds=int(gap_microseconds)), datetime.min, None
    for time in times:
        start, last = start if last and time - last <= gap else time, time
        yield start


def _session_lasts(gap_microseconds: str, times: GroupValues) -> Iterator[datetime]:
    for _, session in groupby(zip(_session_starts(gap_microseconds, times), times, strict=True), lambda pair: pair[0]):
        size, (_, last) = max(enumerate(session, 1))
        yield from repeat(last, size)


def _sorted_percentile(fraction: str, values: GroupValues) -> Iterable[Any]:
    result = percentile_of_sorted(Decimal(fraction), values, sum(map(is_rankable, values)))
    return chain([result], repeat(None, len(values) - 1))


_OF_ONE_GROUP: dict[str, Callable[..., Iterable[Any]]] = {
    "row_number": lambda rows: range(1, len(rows) + 1),
    "rank": _rank,
    "dense_rank": _dense_rank,
    "lag": _lag,
    "lead": _lead,
    # No pipeline names the rest. Time windows and the aggregates that need sorted values are built on them.
    "cumulative_max": lambda values: accumulate(values, _skipping_nulls(max)),
    "session_start": _session_starts,
    "session_last": _session_lasts,
    "only_first": lambda values: chain(islice(values, 1), repeat(None, len(values) - 1)),
    "sorted_percentile": _sorted_percentile,
}
