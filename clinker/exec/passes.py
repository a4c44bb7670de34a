"""The passes of a run that has correlation keys.

Sources are read once. The other stages are run, and run again without the groups in which a row failed, until no more
fail. Outputs wait in the store until then, so nothing is ever taken back.
"""

from collections import Counter

from msgspec import structs

from clinker.exec.exchange.store import BlockStore, StoredBlock
from clinker.exec.outputs.control_numbers import ControlNumberLog
from clinker.exec.run_statistics import RunStatistics
from clinker.exec.tasks import Outcome, Task
from clinker.plan.physical import Plan


class Passes:
    def __init__(self, plan: Plan, tasks: list[Task], store: BlockStore, statistics: RunStatistics) -> None:
        self.plan, self.store, self.statistics = plan, store, statistics
        self.repeated = [structs.replace(task) for task in tasks if not plan.stages[task.stage].reads_source]
        self.notes = {source.correlation.failed.channel for source in plan.sources.values() if source.correlation}
        # What every later pass starts from.
        self.blocks, self.counts = list[StoredBlock](), Counter[str]()
        self.number, self.has_failures = 0, False
        # How many rows the last pass knew to have failed.
        self.known = -1

    def accept(self, task: Task, outcome: Outcome, blocks: list[StoredBlock]) -> None:
        is_lasting = self.plan.stages[task.stage].reads_source
        self.counts.update(outcome.counts if is_lasting else {})
        for stored in blocks:
            if is_note := stored.channel in self.notes:
                self.has_failures = True
            else:
                self.store.keep(stored)
            self.blocks += [stored] * (is_note or is_lasting)

    @property
    def needs_another(self) -> bool:
        """A pass that knew of no more failed rows than the one before has given the same results, as the next would."""
        return self.has_failures and self.statistics.total("spoiling") > self.known

    def start_another(self, first_task: int) -> list[Task]:
        self.number, self.has_failures, self.known = self.number + 1, False, self.statistics.total("spoiling")
        self.store.start_again(self.blocks)
        self.statistics.counts, self.statistics.control_numbers = self.counts.copy(), ControlNumberLog()
        numbered = enumerate(self.repeated, first_task)
        return [structs.replace(task, number=number, pass_number=self.number) for number, task in numbered]
