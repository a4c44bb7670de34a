import random
from operator import itemgetter

import pytest

from clinker.exec.memory.arbitrator import Allowance, Arbitrator
from clinker.exec.memory.sorter import Sorter


@pytest.mark.parametrize("spills", [False, True])
def test_rows_that_are_sorted_in_slices_keep_their_ties_in_order(spills, monkeypatch):
    monkeypatch.setattr("clinker.exec.memory.sorter.MOST_SORTED_AT_ONCE", 64)
    rng = random.Random(1)
    rows = [(rng.randrange(20), number) for number in range(1000)]
    sorter = Sorter(Arbitrator(Allowance(1 << 40, None, None)), itemgetter(0))
    sorter.add(rows)
    if spills:
        sorter.spill()
    assert list(sorter.drain()) == sorted(rows)
    sorter.close()
