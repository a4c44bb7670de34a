"""Taking the records from a growing tree."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from clinker.diagnostics import DataError
from clinker.formats.xml.elements import Elements
from clinker.formats.xml.plain import PlainRecords
from clinker.formats.xml.tree import Node, is_followed

# A step that any name matches.
ANY = "*"


class Records:
    def __init__(self, elements: Elements, path: Sequence[str], claimed: Collection[str], *, may_be_flat: bool) -> None:
        """`claimed` are the names that an `ANY` below the root does not match."""
        self.elements, self.path, self.claimed = elements, path, claimed
        self.plain = PlainRecords(elements) if may_be_flat and not elements.qualify else None

    def is_held(self, nodes: list[Node]) -> bool:
        return len(nodes) == len(self.path) and all(self._matches(node, step) for step, node in enumerate(nodes))

    def take(self, is_complete: bool) -> Iterator[list[Any]]:
        """Batches of the records that are complete in the tree."""
        root = self.elements.tree.root
        if root is None or not self._matches(root, 0):
            return
        if len(self.path) == 1:
            yield [self.elements.record(root)] if is_complete else []
            return
        batch: list[Any] = []
        try:
            self._gather(batch, root, 1, is_complete)
        except DataError:
            yield batch  # One of these may fail too, and it comes first.
            raise
        yield batch

    def _matches(self, node: Node, step: int) -> bool:
        name = self.elements.name(node)
        return not (step and name in self.claimed) if self.path[step] == ANY else name == self.path[step]

    def _gather(self, batch: list[Any], parent: Node, step: int, is_complete: bool) -> None:
        if step < len(self.path) - 1:
            for child in parent:
                if self._matches(child, step):
                    self._gather(batch, child, step + 1, is_complete or is_followed(child))
            return
        nodes = self._last_step(parent)
        if nodes and not is_complete and not is_followed(nodes[-1]):
            nodes.pop()
        rows = self.plain.rows(parent, nodes) if self.plain and nodes else None
        batch.extend(map(self.elements.record, nodes) if rows is None else rows)

    def _last_step(self, parent: Node) -> list[Node]:
        name = self.path[-1]
        if name != ANY and not self.elements.qualify:
            nodes = list(parent.iterchildren(f"{{*}}{name}"))
            if len(nodes) == len(parent):
                return nodes
        return [child for child in parent if self._matches(child, len(self.path) - 1)]
