"""The JSON Schema of pipeline files: msgspec's for the model, loosened to what the binder and the short forms take."""

from typing import Any

import msgspec

from clinker.config.model import NODE_TYPES, PipelineConfig
from clinker.config.node_settings import AutoOptions, TransformConfig
from clinker.formats import registry
from clinker.formats.maps import AUTO
from clinker.model import Model, Size

Schema = dict[str, Any]

_SCALAR: Schema = {"type": ["string", "number", "boolean", "null"]}
_TEXT: Schema = {"type": "string"}


def json_schema() -> Schema:
    options: dict[str, dict[str, type[Model]]] = {
        "SourceConfig": {name: registry.reader_class(name).Options for name in registry.READABLE} | {AUTO: AutoOptions},
        "OutputConfig": {name: registry.writer_class(name).Options for name in registry.WRITABLE},
    }
    roots = [PipelineConfig, *NODE_TYPES.values(), *(model for each in options.values() for model in each.values())]
    references, definitions = msgspec.json.schema_components(roots, ref_template="#/$defs/{name}")
    reference = dict(zip(roots, references, strict=True))
    for model in _models(Model):
        if model.__name__ in definitions:
            definitions[model.__name__] = _loosened(model, definitions[model.__name__])
    for name, model in NODE_TYPES.items():
        definitions[model.__name__]["properties"]["type"] = {"enum": [name, "sink"] if name == "output" else [name]}
    for name, by_format in options.items():
        _add_formats(definitions[name], {kind: reference[model] for kind, model in by_format.items()})
    root = definitions.pop("PipelineConfig")
    root["properties"]["nodes"]["items"] = {"anyOf": [*map(reference.get, NODE_TYPES.values())]}
    _add_short_forms(root, definitions)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **root,
        "title": "clinker pipeline",
        "$defs": definitions,
    }


def _models(base: type[Model]) -> list[type[Model]]:
    return [model for child in base.__subclasses__() for model in (child, *_models(child))]


def _loosened(model: type[Model], schema: Schema) -> Schema:
    properties = schema.setdefault("properties", {})
    for field in msgspec.structs.fields(model):
        loose = _any_scalar_as_text(properties[field.encode_name])
        properties[field.encode_name] = {"anyOf": [loose, _TEXT]} if _mentions(field.type, Size) else loose
    properties["_notes"] = {}
    return {"anyOf": [schema, properties[model.shorthand]]} if model.shorthand else schema


def _mentions(annotation: Any, wanted: Any) -> bool:
    return annotation is wanted or any(_mentions(part, wanted) for part in getattr(annotation, "__args__", ()))


def _any_scalar_as_text(schema: Any) -> Any:
    """A key that takes text accepts any scalar as it was typed, so the schema must allow `tag: 01`."""
    if isinstance(schema, list):
        return [_any_scalar_as_text(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    loose = {key: value if key in ("default", "enum") else _any_scalar_as_text(value) for key, value in schema.items()}
    return loose | _SCALAR if schema.get("type") == "string" else loose


def _add_formats(config: Schema, options: dict[str, Schema]) -> None:
    config["properties"] |= {key: {"enum": list(options)} for key in ("type", "format")}
    config["required"].remove("type")
    config["properties"]["schema"] = {"anyOf": [config["properties"]["schema"], _TEXT]}
    if "loops" in config["properties"]:
        names = {"type": "array", "items": _TEXT}
        config["properties"]["loops"] = {"anyOf": [{"type": ["object", "null"]}, _TEXT, names]}
    config["allOf"] = [
        {"if": {"properties": {key: {"const": name}}, "required": [key]}, "then": {"properties": {"options": own}}}
        for name, own in options.items()
        for key in ("type", "format")
    ]


def _add_short_forms(root: Schema, definitions: Schema) -> None:
    root["properties"]["sources"] = {"type": "array", "items": {"$ref": "#/$defs/SourceConfig"}}
    definitions["SourceConfig"]["properties"]["record_path"] = _TEXT
    definitions["OutputConfig"]["properties"] |= {"header_from_doc": _TEXT, "footer_from_doc": _TEXT}
    definitions["Var"] = {"anyOf": [definitions["Var"], _SCALAR]}
    own = {"transform": _TEXT, "input": _TEXT, "inputs": {"type": "object"}, "description": _TEXT}
    properties = own | definitions[TransformConfig.__name__]["properties"]
    short = {"type": "object", "properties": properties, "required": ["transform"], "additionalProperties": False}
    root["properties"]["nodes"]["items"]["anyOf"].append(short)
