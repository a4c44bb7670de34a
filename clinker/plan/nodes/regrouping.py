"""The exchange that brings the rows of each key together, for the nodes that need it."""

from collections.abc import Sequence
from dataclasses import replace

from clinker.config.model import NodeConfig
from clinker.cxl import syntax
from clinker.cxl.emitter import Code
from clinker.cxl.program import Program
from clinker.diagnostics import span_of
from clinker.formats.settings import SortKey
from clinker.plan.logical import LogicalPlan, Op, Stream
from clinker.plan.specs import DealRanks, GatherRanks, ListKeys, Order, RankKeys
from clinker.values import Type


def named_value(program: Program, name: str) -> Code:
    """A variable with the column that a key of the pipeline names."""
    with program.reporting(name):
        value = program.expressions.compile(syntax.Name(0, len(name), name))
        if not value.type & (Type.SCALAR | Type.NULL):
            program.report.add("E203", f"{program.label}: `{name}` is {value.type}, and cannot be a key", span_of(name))
        return program.assign(name, value)
    return program.assign(name, program.module.literal(None).assumed(Type.ANY))


def sort_values(program: Program, keys: Sequence[SortKey]) -> tuple[list[Code], list[Order]]:
    for key in (key for key in keys if key.null_order == "drop"):
        hint = f"put a transform before it, with `filter not {key.field}.is_null()`"
        program.report.add(
            "E366", f"{program.label} only orders rows, and cannot drop them", key.at("null_order"), hint
        )
    values = [named_value(program, key.field) for key in keys]
    pairs = zip(values, keys, strict=True)
    return values, [Order(value.type, key.order == "desc", key.null_order == "first") for value, key in pairs]


def in_groups(
    graph: LogicalPlan, node: NodeConfig, stream: Stream, keys: list[Code], values: list[Code], orders: list[Order]
) -> Stream:
    """A stream as one document for the run, in which each key's rows stand together, sorted by `values`."""
    op = regroup(graph, node, stream.op, keys, values, orders, as_documents=False)
    documents = [replace(each, mixed_by=node.label, unframed=frozenset(each.sections)) for each in stream.documents]
    return stream.but(op=op, documents=documents, has_sets=False, concat=None, port=None)


def regroup(
    graph: LogicalPlan,
    node: NodeConfig,
    op: Op,
    keys: list[Code],
    leading: list[Code],
    orders: list[Order],
    *,
    as_documents: bool,
) -> Op:
    """`leading` are the values that order a key's rows or, for documents, each one's constants."""
    name, variables = str(node.name), [key.text for key in keys]
    listed = ListKeys(len(keys), graph.new_channel(op.origins))
    lister = graph.add(name, listed, [op], takes=[variables], channel=listed.channel)
    ranked, reason = RankKeys(listed, graph.new_channel([])), f"'{name}' ranks its keys"
    ranker = graph.after_exchange(name, ranked, lister, reason, is_spread=False, channel=ranked.channel)
    graph.channels[ranked.channel] = ranker.origins
    dealt, gives = DealRanks(ranked, graph.new_channel(op.origins), not as_documents), [each.text for each in leading]
    reason = f"'{name}' deals out its rows"
    dealer = graph.add(
        name,
        dealt,
        [op],
        takes=[variables + gives],
        gives=gives,
        carries=(0,),
        waits_for=[ranker],
        channel=dealt.channel,
        reason=reason,
    )
    gather, reason = (
        GatherRanks(name, dealt, orders, len(leading) if as_documents else None),
        f"'{name}' gathers each key's rows",
    )
    op = graph.after_exchange(name, gather, dealer, reason, is_spread=as_documents, gives=gives, carries=(0,))
    graph.reordered.update(op.origins)
    return op
