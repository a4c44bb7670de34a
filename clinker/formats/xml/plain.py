"""Shortcuts from XML records straight to rows, where nothing is gathered, split or kept as a map.

They give what `Elements` and the `Flattener` would, only faster, and leave anything doubtful to those.
"""

from itertools import chain, repeat

from lxml import etree

from clinker.formats.nested.flattening import Fields
from clinker.formats.xml.elements import BLANKS, Elements, local_name
from clinker.formats.xml.tree import Node

_DEEPEST = 32


class PlainRecords:
    def __init__(self, elements: Elements) -> None:
        self.elements, self.tree = elements, elements.tree
        self._has_depth = etree.XPath("boolean(*/*/*) or boolean(*/*/@*)")
        self._has_attributes = etree.XPath("boolean(*/@*)")

    def rows(self, parent: Node, records: list[Node]) -> list[Fields] | None:
        """The rows of some children of `parent`; None if in doubt."""
        if self.tree.has_inner_declarations or self._has_depth(parent):
            return self._of_trees(records)
        rows = self._of_leaves(records)
        if rows is None or not self._has_attributes(parent):
            return rows
        both = [self.elements.attributes(record) | row for record, row in zip(records, rows, strict=True)]
        fields = sum(map(len, rows)) + sum(len(record.attrib) for record in records)
        return both if sum(map(len, both)) == fields else None

    def _of_leaves(self, records: list[Node]) -> list[Fields] | None:
        """For records whose children hold only text. What could be wrong is checked once, for them all."""
        rows: list[Fields] = [{} for _ in records]
        for row, record in zip(rows, records, strict=True):
            for child in record[:]:  # Slicing is quicker than lxml's iterator.
                row[child.tag] = child.text
        if any(tag != local_name(tag) for tag in set().union(*rows)):
            rows = [dict(zip(map(local_name, row), row.values(), strict=True)) for row in rows]
        if sum(map(len, rows)) != sum(map(len, records)):
            return None
        texts = list(chain.from_iterable(map(dict.values, rows)))
        if self.tree.is_fenced or not all(texts) or list(map(str.strip, texts, repeat(BLANKS))) != texts:
            trimmed = self.elements.trimmed
            return [{name: text for name, raw in row.items() if raw and (text := trimmed(raw))} for row in rows]
        return rows

    def _of_trees(self, records: list[Node]) -> list[Fields] | None:
        rows = []
        for record in records:
            row = self.elements.attributes(record)
            if not self._spread(row, "", record[:], _DEEPEST):
                return None
            rows.append(row)
        return rows

    def _spread(self, row: Fields, prefix: str, nodes: list[Node], levels: int) -> bool:
        """Add the fields of some sibling elements. False if a name is there already, or they nest too deep."""
        elements, declares, is_fenced = self.elements, self.tree.has_inner_declarations, self.tree.is_fenced
        for node in nodes:
            name, children = prefix + local_name(node.tag), node[:]
            if declares or node.keys():
                for key, value in elements.attributes(node).items():
                    if (field := f"{name}.{key}") in row:
                        return False
                    row[field] = value
            text = elements.text(node, children) if children or is_fenced else (node.text or "").strip(BLANKS)
            if text:
                if name in row:
                    return False
                row[name] = text
            if children and not (levels and self._spread(row, f"{name}.", children, levels - 1)):
                return False
        return True
