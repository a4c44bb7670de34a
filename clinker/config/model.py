"""The long form of a pipeline file."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, ClassVar

from msgspec import Meta, Struct, field

from clinker.config.node_settings import (
    AggregateConfig,
    CombineConfig,
    CullConfig,
    EnvelopeConfig,
    MergeConfig,
    OutputConfig,
    ReshapeConfig,
    RouteConfig,
    SourceConfig,
    TransformConfig,
)
from clinker.config.run_settings import (
    ErrorHandling,
    Settings,
    Var,
)
from clinker.formats.settings import (
    Column,
)
from clinker.model import Model, not_yet


class NodeConfig(Model, kw_only=True):
    type: str
    name: Annotated[str, Meta(min_length=1)]
    description: str | None = None

    @property
    def references(self) -> list[str]:
        """The nodes, or ports of nodes, that it reads."""
        return []

    @property
    def label(self) -> str:
        return f"{self.type} '{self.name}'"


class OneInputNode(NodeConfig, kw_only=True):
    input: str

    @property
    def references(self) -> list[str]:
        return [self.input]


class SourceNode(NodeConfig, kw_only=True):
    config: SourceConfig


class TransformNode(OneInputNode, kw_only=True):
    config: TransformConfig


class RouteNode(OneInputNode, kw_only=True):
    config: RouteConfig


class AggregateNode(OneInputNode, kw_only=True):
    config: AggregateConfig


class ReshapeNode(OneInputNode, kw_only=True):
    config: ReshapeConfig


class CullNode(OneInputNode, kw_only=True):
    config: CullConfig


class OutputNode(OneInputNode, kw_only=True):
    config: OutputConfig


class MergeNode(NodeConfig, kw_only=True):
    inputs: Annotated[list[str], Meta(min_length=1)]
    config: MergeConfig = field(default_factory=MergeConfig)

    @property
    def references(self) -> list[str]:
        return self.inputs


class CombineNode(NodeConfig, kw_only=True):
    input: dict[str, str]
    config: CombineConfig

    @property
    def references(self) -> list[str]:
        return list(self.input.values())


class EnvelopeNode(NodeConfig, kw_only=True):
    body: str
    header: str | None = None
    trailer: str | None = None
    config: EnvelopeConfig = field(default_factory=EnvelopeConfig)

    @property
    def references(self) -> list[str]:
        return [self.body, self.header] if self.header else [self.body]


class CompositionNode(NodeConfig, kw_only=True):
    """The loader puts the nodes of the file that it names in its place."""

    refused: ClassVar = {
        "outputs": ("E005", "a composition's file names its `outputs`: read one as `node.port`"),
        "alias": ("E005", "a composition has no `alias`: its `name` is that"),
    }

    use: str
    input: str | None = None
    inputs: dict[str, str] = {}
    config: dict[str, str | None] = {}
    resources: dict[str, str] = {}


class PortNode(OneInputNode, kw_only=True):
    """Where rows enter a composition. Only the loader makes these."""

    # The columns that the composition's nodes may use. With None, they may use any.
    columns: list[Column] | None


class CompositionCall(Struct):
    """What the nodes from one use of a composition share."""

    name: str
    # The values of `$config`.
    config: dict[str, Var]
    # By scope and name, the types of the caller's variables that they may read.
    opened: dict[str, dict[str, Var]]
    caller: "CompositionCall | None"


NODE_TYPES: dict[str, type[NodeConfig]] = {
    "source": SourceNode,
    "transform": TransformNode,
    "route": RouteNode,
    "merge": MergeNode,
    "combine": CombineNode,
    "aggregate": AggregateNode,
    "reshape": ReshapeNode,
    "cull": CullNode,
    "envelope": EnvelopeNode,
    "output": OutputNode,
    "composition": CompositionNode,
}


class PipelineConfig(Model, kw_only=True):
    refused: ClassVar = {
        **not_yet("channel"),
        "_compose": ("E101", "this file is a composition: a pipeline uses it in a node of `type: composition`"),
    }

    pipeline: Settings = field(default_factory=Settings)
    error_handling: ErrorHandling = field(default_factory=ErrorHandling)
    # The loader binds each of these by its `type`.
    nodes: list[NodeConfig] = []

    @property
    def has_correlation_keys(self) -> bool:
        return any(isinstance(node, SourceNode) and node.config.correlation_key for node in self.nodes)

    @cached_property
    def files(self) -> list[Path]:
        """The files that the pipeline was read from. The loader fills this; it is not a YAML key."""
        return []

    @cached_property
    def calls(self) -> dict[str, CompositionCall]:
        """Likewise: by name, the nodes that came from compositions."""
        return {}

    @cached_property
    def aliases(self) -> dict[str, str]:
        """Likewise: what each reference to a composition's output stands for."""
        return {}
