"""Projection and filter pushdown: tells each reader which tables, fields, sections and segments are read."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from clinker.config.model import CombineNode, EnvelopeNode
from clinker.cxl.statements import Assign, Filter, Statement, writes
from clinker.formats.reading import BODY, EXTRAS, POSITIONS, ROWS, WIRE, Projection, Table
from clinker.plan.logical import Consumers, LogicalPlan, Op, RowSteps
from clinker.plan.specs import DealGroups, Merge, Read


class _TagFilter(NamedTuple):
    """A filter on the segment tag, such as `seg_id == "CLM"`, that comes first on one path from a source."""

    tags: frozenset[str]
    # The statement, if the reader could replace it: it tests nothing else.
    statement: Filter | None = None


def push_down(graph: LogicalPlan) -> None:
    consumers = graph.consumers()
    # For each operation, the number of paths that lead to it. For each filter, on how many of them all rows pass.
    paths, passing = dict[Op, int](), Counter[Statement]()
    for op in graph.ops:
        paths[op] = sum(paths[each] for each in op.inputs) or 1
        if isinstance(op.work, Read):
            passing.update(_project(graph, op, op.work, consumers))
        elif isinstance(op.work, RowSteps):
            op.work.statements = [each for each in op.work.statements if passing[each] < paths[op]]
    for name, source in graph.sources.items():
        graph.projections[name].only_named = not _uses_unnamed_fields(graph, name)
        source.reader.prepare(graph.projections[name])


def _uses_unnamed_fields(graph: LogicalPlan, name: str) -> bool:
    """Whether a field of a source may matter although neither its schema nor the pipeline names it."""
    source, below = graph.sources[name], {name}
    if source.config.on_unmapped.mode != "auto_widen":
        return source.config.on_unmapped.mode == "reject"
    for node in graph.config.nodes:
        if any(reference.partition(".")[0] in below for reference in node.references):
            below.add(node.name)
    if any(output.writer.layout.extras for own, output in graph.outputs.items() if own in below):
        return True
    # These may take a record whole, which without a schema means all its fields.
    takers = {node.name for node in graph.config.nodes if isinstance(node, CombineNode | EnvelopeNode)}
    takers |= {op.node for op in graph.ops if isinstance(op.work, DealGroups)}
    is_merged = any(isinstance(op.work, Merge) and op.node in below for op in graph.ops)
    return (source.config.schema is None or is_merged) and not below.isdisjoint(takers)


def _project(graph: LogicalPlan, op: Op, read: Read, consumers: Consumers) -> list[Filter]:
    """Returns the filters that all its rows pass, once for each path."""
    (binding,), fields, projection = consumers[op], graph.fields[op], graph.projections[op.node]
    assert isinstance(binding.work, RowSteps)
    if read.section_fields is not None:
        projection.sections.setdefault(read.port, set()).update(read.section_fields)
        return []
    table = graph.sources[op.node].reader.tables[read.port]
    needed = {fields[name] for name in (*op.gives, *writes(binding.work.statements)) if name in fields}
    projection.extras |= EXTRAS in needed
    projection.wire |= WIRE in needed
    projection.tables[read.port] = needed - {ROWS, POSITIONS, EXTRAS, WIRE}
    if graph.optimise and table.tag and read.port == BODY:
        tag = next(name for name, field in fields.items() if field == table.tag)
        return _select_tags(projection, table, list(_tag_filters(binding, {tag}, consumers)))
    return []


def _tag_filters(op: Op, tag: set[str], consumers: Consumers) -> Iterator[_TagFilter | None]:
    """Yield the tag filter that starts each path from `op`, or None for a path without one.

    `tag` has the variables that hold the segment tag.
    """
    if isinstance(steps := op.work, RowSteps):
        if tags := _admitted(steps.admits, tag):
            yield _TagFilter(tags)
            return
        for statement in steps.statements:
            if isinstance(statement, Filter) and (tags := _admitted(statement.condition.admits, tag)):
                yield _TagFilter(tags, statement if statement.condition.only_admits else None)
                return
            if not statement.is_pure:
                yield None
                return
            if isinstance(statement, Assign) and statement.value.is_variable and statement.value.reads <= tag:
                tag = tag | {statement.target}
    if isinstance(op.work, Merge) or (isinstance(op.work, RowSteps) and not op.work.passed):
        for consumer in consumers[op]:
            yield from _tag_filters(consumer, tag, consumers)
    else:
        yield None


def _admitted(admits: Mapping[str, frozenset[str]], names: set[str]) -> frozenset[str] | None:
    return next((tags for name, tags in admits.items() if name in names), None)


def _select_tags(projection: Projection, table: Table, filters: list[_TagFilter | None]) -> list[Filter]:
    """If every path filters by tag, have the reader skip all other tags. Returns the filters that this replaces."""
    if None in filters:
        return []
    admitted = frozenset[str]().union(*(found.tags for found in filters if found))
    if not all(tag.isascii() and tag.isalnum() for tag in admitted):
        return []  # Such a tag might contain a delimiter, and then match more of a segment's text than its tag.
    projection.tags = admitted
    exact = (statement for tags, statement in filter(None, filters) if tags == admitted and table.selects_exactly)
    return list(filter(None, exact))
