"""Dividing a source's files into shards. A shard is what one task reads: some whole files, or a byte range of one."""

import os
from collections.abc import Callable, Iterator

from msgspec import structs

from clinker.diagnostics import ConfigError, DataError
from clinker.exec.tasks import InputSplit
from clinker.formats.bookmarks import Whole
from clinker.plan.physical import Source
from clinker.storage.opening import InputFile, open_input

SHARD_VARIABLE = "CLINKER_SHARD_BYTES"

# The limits on a shard's size: large enough that dispatching a task costs little beside running it, and small enough
# that workers finish at about the same time.
_SMALLEST, _LARGEST = 256 * 1024, 4 * 1024 * 1024
_SHARDS_PER_WORKER = 16
# Shards are this many times larger on a cluster, where dispatching a task costs more.
_CLUSTER_SCALE = 4
# What opening a file costs, in bytes of reading, and how much compressed files grow. Both are guesses.
_FILE_COST, _EXPANSION = 4096, 5
# About how many times larger rows are in memory, with room to work on them.
_IN_MEMORY = 14
# The input for one partition. The rows of a larger one do not stay in the processor's cache.
_PARTITION_BYTES = 1 << 20
_FEW_PARTITIONS, _MOST_PARTITIONS = 3, 512
# When tests force tiny shards, a file is still cut into only about 48 ranges, or into ranges of 64 kB if it is large.
_MOST_TINY_RANGES, _TINY_RANGE = 48, 64 * 1024


def forced_shard_bytes() -> int | None:
    text = os.environ.get(SHARD_VARIABLE, "")
    if text and not (text.isascii() and text.isdigit() and int(text)):
        raise ConfigError("E005", f"{SHARD_VARIABLE} must be a number of bytes, not {text!r}")
    return int(text) if text else None


def weight(file: InputFile) -> int:
    """Estimate the work of reading a file, in uncompressed bytes."""
    return _FILE_COST + file.size * (_EXPANSION if file.seems_compressed else 1)


def shard_bytes(total_weight: int, workers: int, on_cluster: bool = False) -> int:
    scale = _CLUSTER_SCALE if on_cluster else 1
    even = total_weight // (workers * _SHARDS_PER_WORKER) if workers > 1 else total_weight
    return forced_shard_bytes() or min(max(even, _SMALLEST * scale), _LARGEST * scale)


def partitions(total_weight: int, size: int, workers: int, budget: int) -> int:
    """How many tasks an exchange deals its rows out to: enough for each to work in memory, and to keep all busy."""
    if size < _SMALLEST:  # As tests force it.
        return _FEW_PARTITIONS
    fitting = total_weight // min(max(budget // _IN_MEMORY, _SMALLEST), _PARTITION_BYTES)
    return min(
        _MOST_PARTITIONS, max(fitting, min(total_weight // _SMALLEST, _FEW_PARTITIONS * workers * (workers > 1))) + 1
    )


def make_shards(
    source: Source, files: list[InputFile], size: int, workers: int, check: Callable[[], None]
) -> Iterator[list[InputSplit]]:
    """Group small files, and cut large ones, into shards of about `size`.

    Each byte range is a shard by itself. A source without files gets one empty shard. `check` raises to cancel.
    """
    shard: list[InputSplit] = []
    # Scouting is of no use to one worker. Tests force tiny shards, to cut documents all the same.
    filled, divides = 0, workers > 1 or size < _SMALLEST
    for number, file in enumerate(files):
        ranges = (
            _ranges(source, InputSplit(file, number, divides=divides), size, check) if file.size >= 2 * size else []
        )
        load = weight(file)
        if shard and (ranges or filled + load > size):
            yield shard
            shard, filled = [], 0
        if ranges:
            yield from ([split] for split in ranges)
        else:
            shard.append(InputSplit(file, number))
            filled += load
    if shard or not files:
        yield shard


def _ranges(source: Source, split: InputSplit, size: int, check: Callable[[], None]) -> list[InputSplit]:
    """Cut a file into equal byte ranges, or return none if it cannot be cut. Workers find the records in them."""
    file, reader = split.file, source.reader
    size = max(size, min(file.size // _MOST_TINY_RANGES, _TINY_RANGE), 64)
    if file.size < 2 * size or source.whole == Whole.FILES or not file.can_seek:
        return []
    try:
        with open_input(file, lambda _: check()) as opened:
            if not reader.can_cut(opened.read(4096)):
                return []
            if source.granularity != "record":
                by_file = source.granularity == "file" or not reader.document_start or reader.may_spoil_whole(opened)
                split.unit = "file" if by_file else "document"
    except DataError:  # The worker that reads the file will get the same error, and report or dead-letter it.
        return []
    if not split.divides and (split.unit == "file" or source.numbers_records or not reader.document_start):
        return []
    return [structs.replace(split, start=start, stop=start + size) for start in range(0, file.size, size)]
