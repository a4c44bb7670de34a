"""Finding and changing what nodes read."""

from collections.abc import Callable, Iterable
from typing import Any

from clinker.config.model import NodeConfig
from clinker.diagnostics import Located, span_of


def ports_read(nodes: Iterable[NodeConfig], name: str) -> set[str]:
    """The ports of the named node that any of these reads; "" for its own stream."""
    references = (reference.partition(".") for node in nodes for reference in node.references)
    return {port for owner, _, port in references if owner == name}


def with_inputs(node: NodeConfig, change: Callable[[str], str]) -> NodeConfig:
    def moved(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(moved, value))
        if isinstance(value, dict):
            return {key: moved(item) for key, item in value.items()}
        return value and Located.at(change(value), span_of(value))

    keys = (key for key in ("input", "inputs", "body", "header") if hasattr(node, key))
    return node.but(**{key: moved(getattr(node, key)) for key in keys})
