"""The tasks of a run, in the one order in which their results are accepted."""

from collections.abc import Iterator

from clinker.exec.exchange.store import BlockStore
from clinker.exec.tasks import InputSplit, Job, LargeTable, Partition, Task
from clinker.plan.specs import JoinTable

# A table may take this much of a worker's budget. It is more than all of it, since a table needs no room to change.
_MOST_OF_BUDGET = 1.2
# A larger partition of a table does not stay in the processor's cache.
_PARTITION_BYTES = 8 << 20


def list_tasks(job: Job, shards: dict[str, list[list[InputSplit]]]) -> list[Task]:
    plan, tasks = job.plan, list[Task]()

    def homes(origin: str) -> Iterator[Partition | None]:
        """An item for each of an origin's shards."""
        if origin in plan.mirrors:
            return ((other, shard) for other in plan.mirrors[origin] for shard, _ in enumerate(homes(other)))
        return iter([None] * (job.partitions if origin in plan.partitioned else len(shards.get(origin, [[]]))))

    for stage in plan.stages:
        for shard, home in enumerate(homes(stage.origin)):
            splits = shards[stage.origin][shard] if stage.reads_source else []
            tasks.append(Task(len(tasks), stage.number, shard, splits, home))
    return tasks


def as_large_table(job: Job, store: BlockStore, table: JoinTable) -> LargeTable | None:
    """For a build side that is complete: None if each worker can hold it, beside the others of its stage."""
    assert table.channel is not None
    rows, size = map(sum, zip((0, 0), *store.notes(table.channel), strict=True))
    sharing = max(len(stage.tables) for stage in job.plan.stages if table in stage.tables)
    if size * sharing <= (budget := job.allowance.budget()) * _MOST_OF_BUDGET:
        return None
    return LargeTable(min(job.partitions, size // max(min(budget // 2, _PARTITION_BYTES), 1) + 1), size // rows)
