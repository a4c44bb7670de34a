"""The `_compose` key of a composition's file: what it takes and gives."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from clinker.config.run_settings import Var
from clinker.formats.settings import Column
from clinker.model import Model


class InputPort(Model, kw_only=True):
    schema: list[Column] | None = None
    required: bool = True
    description: str | None = None


class OutputPort(Model, kw_only=True):
    shorthand: ClassVar = "ref"

    ref: str
    description: str | None = None


class ConfigParameter(Model, kw_only=True):
    type: Literal["string", "path", "int", "float", "decimal", "bool", "date", "date_time"]
    default: str | None = None
    required: bool = False
    enum: list[str] | None = None
    range: Annotated[list[str], Meta(min_length=2, max_length=2)] | None = None
    description: str | None = None


class ResourceSlot(Model, kw_only=True):
    kind: Literal["file"] = "file"
    required: bool = True
    description: str | None = None


class OpenedVariables(Model, kw_only=True):
    pipeline: dict[str, Var] = {}
    source: dict[str, Var] = {}
    record: dict[str, Var] = {}


class Interface(Model, kw_only=True):
    name: str = ""
    description: str | None = None
    version: str | None = None
    inputs: dict[str, InputPort] = {}
    outputs: dict[str, OutputPort] = {}
    config_schema: dict[str, ConfigParameter] = {}
    resources_schema: dict[str, ResourceSlot] = {}
    scoped_vars: OpenedVariables | None = None
