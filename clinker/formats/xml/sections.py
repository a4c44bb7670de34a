"""Taking `$doc` sections from a growing tree. Only the elements of fields that are read are ever held."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from clinker.formats.nested.flattening import Fields, as_value
from clinker.formats.nested.limits import NestedOptions, index_too_large, weight
from clinker.formats.xml.elements import Elements
from clinker.formats.xml.parsing import Node
from clinker.formats.xml.tree import is_followed
from clinker.values import Type


class Goal(NamedTuple):
    """A section or one of its fields, and the way to it from the element in hand."""

    section: str
    steps: Sequence[str]
    # None for the section's own element.
    field: str | None = None
    # What is left of the field's dotted name. An element's name may have dots too, so it is not split beforehand.
    rest: str = ""
    kinds: Type = Type.ANY

    @property
    def is_here(self) -> bool:
        return not self.steps and not self.rest


def _inside(goals: Iterable[Goal], name: str) -> list[Goal]:
    """The goals that are in, or are, a child of this name."""
    inner = []
    for goal in goals:
        if goal.steps and goal.steps[0] == name:
            inner.append(goal._replace(steps=goal.steps[1:]))
        elif not goal.steps and f"{goal.rest}.".startswith(f"{name}."):
            inner.append(goal._replace(rest=goal.rest[len(name) + 1 :]))
    return inner


class Sections:
    """Of several elements that match, the last is the section. In it, a field's first occurrence counts."""

    def __init__(self, elements: Elements, goals: list[Goal], options: NestedOptions) -> None:
        self.elements, self.goals, self.options = elements, goals, options
        self.found: dict[str, Fields] = {}
        # The fields of sections whose element is still open, and the size of all that is kept.
        self._unfinished: dict[str, Fields] = {}
        self._size = 0
        # The section that the tree is holding an unfinished element for.
        self._holding: str | None = None

    def is_held(self, nodes: list[Node]) -> bool:
        goals = self.goals
        for node in nodes:
            goals = goals and _inside(goals, self.elements.name(node))
        self._holding = next((goal.section for goal in goals if goal.field and goal.is_here), None)
        return self._holding is not None

    def wants(self, nodes: list[Node]) -> bool:
        """Whether the last of the elements from the root down holds a section or a field, or lies in a field."""
        goals = self.goals
        for node in nodes:
            goals = _inside(goals, self.elements.name(node))
            if any(goal.field and goal.is_here for goal in goals):
                return True
        return bool(goals)

    def check_held(self, size: int) -> bool:
        """Whether the tree is holding an unfinished field, which is then charged `size` bytes so far."""
        if self._holding:
            self._check(self._size + size, self._holding, self.elements.tree.where)
        return self._holding is not None

    def take(self, is_complete: bool) -> None:
        if (root := self.elements.tree.root) is not None:
            self._visit(root, _inside(self.goals, self.elements.name(root)), is_complete)

    def _visit(self, node: Node, goals: list[Goal], is_complete: bool) -> None:
        fields = [goal for goal in goals if goal.field and not goal.steps]
        if is_complete and fields:
            attributes = self.elements.attributes(node)
            for goal in fields:
                if goal.is_here or goal.rest in attributes:
                    self._keep(goal, node, self._value(node, goal.kinds) if goal.is_here else attributes[goal.rest])
        elif any(goal.is_here for goal in fields):
            return  # It is held whole, and all within it is visited once it is complete.
        if not all(goal.is_here for goal in goals):
            self._visit_children(node, goals, is_complete)
        for goal in goals:
            if is_complete and goal.is_here and goal.field is None:
                self._size -= sum(map(weight, self.found.get(goal.section, {}).values()))
                self.found[goal.section] = self._unfinished.pop(goal.section, {})

    def _visit_children(self, node: Node, goals: list[Goal], is_complete: bool) -> None:
        inside: dict[str, list[Goal]] = {}  # The children are often thousands of records of one name.
        for child in node:
            if (name := self.elements.name(child)) not in inside:
                inside[name] = _inside(goals, name)
            if inside[name]:
                self._visit(child, inside[name], is_complete or is_followed(child))

    def _value(self, node: Node, kinds: Type) -> Any:
        if kinds & (Type.ARRAY | Type.MAP):
            return as_value(self.elements.value(node))
        return self.elements.text(node, node[:]) or None

    def _keep(self, goal: Goal, node: Node, value: Any) -> None:
        fields, field = self._unfinished.setdefault(goal.section, {}), str(goal.field)
        if value is None or (field in fields and goal.kinds != Type.ARRAY):
            return
        if goal.kinds == Type.ARRAY:
            fields.setdefault(field, []).append(value)
        else:
            fields[field] = value
        self._size += weight(value)
        self._check(self._size, goal.section, self.elements.tree.line_of(node))

    def _check(self, size: int, section: str, where: str) -> None:
        if size > self.options.max_index_bytes:
            raise index_too_large(self.elements.tree.source, where, self.options, section)


def goals_of(section: str, path: Sequence[str], fields: Mapping[str, Type]) -> list[Goal]:
    return [Goal(section, path), *(Goal(section, path, name, name, kinds.present) for name, kinds in fields.items())]
