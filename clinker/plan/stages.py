"""Cuts the logical plan into stages.

An operation runs once for each origin that reaches it, and if possible in the same stage as its inputs. If it waits for
another operation, as a join waits for its build side, its whole stage waits, so the join's driver still streams. That
is impossible only if what it waits for depends on that very stage. The operation then moves to a later stage of the
same origin, and its input is materialised and scanned shard by shard.
"""

from dataclasses import dataclass, field

from clinker.plan.logical import LogicalPlan, Op
from clinker.plan.specs import Materialise, Scan


@dataclass(eq=False)
class Item:
    """An operation in one stage."""

    op: Op
    inputs: list["Item | None"]
    consumers: int = 0


@dataclass(eq=False)
class Draft:
    """A stage that is being planned. `fusion.py` turns it into a `Stage`."""

    origin: str
    reason: str
    after: list["Draft"] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    # The item that reads each operation's materialised rows into this stage.
    scans: dict[Op, Item] = field(default_factory=dict)
    # The next stage of the same origin.
    following: "Draft | None" = None

    def add(self, op: Op, inputs: list[Item | None]) -> Item:
        for item in filter(None, inputs):
            item.consumers += 1
        self.items.append(Item(op, inputs))
        return self.items[-1]

    def with_ancestors(self, found: "dict[Draft, None]") -> "dict[Draft, None]":
        """Add this stage to the ordered set `found`, after all the stages that it waits for."""
        if self not in found:
            for earlier in self.after:
                earlier.with_ancestors(found)
            found[self] = None
        return found


def cut_stages(graph: LogicalPlan) -> list[Draft]:
    """The stages, each after those that it waits for, and otherwise in the order that the outputs need them."""
    cutter = _Cutter(graph)
    for op in graph.ops:
        cutter.place(op)
    ordered: dict[Draft, None] = {}
    channels = [output.channel for output in graph.outputs.values()]
    for op in sorted(graph.ops, key=lambda op: op.channel not in channels):
        for draft in cutter.drafts_of(op):
            draft.with_ancestors(ordered)
    return list(ordered)


class _Cutter:
    def __init__(self, graph: LogicalPlan) -> None:
        self.graph = graph
        self.first_stages: dict[str, Draft] = {}
        # For each operation and origin, its stage and its item there.
        self.placed: dict[Op, dict[str, tuple[Draft, Item]]] = {}
        # For each operation and origin whose rows are materialised, the scan that reads them.
        self.stored: dict[tuple[Op, str], Op] = {}

    def drafts_of(self, op: Op) -> list[Draft]:
        return [draft for draft, _ in self.placed[op].values()]

    def place(self, op: Op) -> None:
        waits = [draft for needed in op.waits_for for draft in self.drafts_of(needed)]
        gathers = isinstance(op.work, Scan)
        if isinstance(op.work, Scan):
            materialise = Op(
                op.node, Materialise(op.work.channel), op.inputs, [], [op.layout_in(0)], channel=op.work.channel
            )
            for origin in op.inputs[0].origins:
                draft, item = self.placed[op.inputs[0]][origin]
                draft.add(materialise, [item])
                waits.append(draft)
        if gathers or not op.inputs:
            draft = self.first_stages.setdefault(op.origins[0], Draft(op.origins[0], op.reason))
            draft.after += waits
            self.placed[op] = {draft.origin: (draft, draft.add(op, []))}
            return
        # Also place it in its inputs' other origins. An Envelope must see a header record from another origin, to
        # report it.
        origins = dict.fromkeys([*op.origins, *(origin for upstream in op.inputs for origin in upstream.origins)])
        self.placed[op] = {origin: self._place_in(op, origin, waits) for origin in origins}

    def _place_in(self, op: Op, origin: str, waits: list[Draft]) -> tuple[Draft, Item]:
        """Add an operation to an origin's first stage that has all its inputs, and that none of `waits` depends on."""
        inputs = [self.placed[upstream][origin] if origin in upstream.origins else None for upstream in op.inputs]
        pending = {draft for draft, _ in filter(None, inputs)}
        blocked = {ancestor for draft in waits for ancestor in draft.with_ancestors({})}
        blocked |= pending if op.exchanged else set()
        draft = self.first_stages[origin]
        while (pending := pending - {draft}) or draft in blocked:
            draft.following = draft.following or Draft(origin, op.reason, [draft])
            draft = draft.following
        draft.after += waits
        return draft, draft.add(op, [found and self._item_in(draft, *found) for found in inputs])

    def _item_in(self, draft: Draft, producer: Draft, item: Item) -> Item:
        """The item that gives `item`'s rows in `draft`: itself in its own stage, and otherwise a scan of them."""
        if producer is draft:
            return item
        op, layout = item.op, sorted(item.op.live)
        if (op, producer.origin) not in self.stored:
            channel = self.graph.new_channel([producer.origin])
            producer.add(Op(op.node, Materialise(channel), [op], [], [layout], channel=channel), [item])
            self.stored[op, producer.origin] = Op(op.node, Scan(channel), [], [], gives=layout)
        if op not in draft.scans:
            draft.scans[op] = draft.add(self.stored[op, producer.origin], [])
        return draft.scans[op]
