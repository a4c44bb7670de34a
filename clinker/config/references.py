"""Changing which nodes a node reads."""

from collections.abc import Callable
from typing import Any

from clinker.config.model import NodeConfig
from clinker.diagnostics import Located, span_of


def with_inputs(node: NodeConfig, change: Callable[[str], str]) -> NodeConfig:
    def moved(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(moved, value))
        if isinstance(value, dict):
            return {key: moved(item) for key, item in value.items()}
        return value and Located.at(change(value), span_of(value))

    keys = (key for key in ("input", "inputs", "body", "header") if hasattr(node, key))
    return node.but(**{key: moved(getattr(node, key)) for key in keys})
