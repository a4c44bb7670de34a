"""Fills typed models from a YAML tree, reporting every fault with its position.

msgspec's own `convert` stops at the first fault, knows no line numbers, and would turn `tag: 01` into a number.
"""

import re
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from msgspec import Meta, structs

from clinker.config.yaml_tree import Entries, Items, Scalar, Tree
from clinker.diagnostics import Located, Report, did_you_mean, span_of
from clinker.model import SIZE_HINT, Cxl, Model, Size, parse_size

# What `bind` returns for a value that is wrong. The error has been reported.
FAULTY: Any = object()

_PATH_KEYS = ("path", "paths", "glob", "naming", "spill_dir")
# Values that were once allowed, with the code and hint for each.
_RETIRED_VALUES = {
    "numeric": ("E158", "choose `int`, `float` or `decimal`"),
    "best_effort": ("E005", "write `continue`"),
}
_WORDS = {bool: "`true` or `false`", int: "a whole number", float: "a number"}


class Binder:
    def __init__(self, report: Report) -> None:
        self.report = report

    def bind(self, tree: Tree, kind: Any, key: str) -> Any:
        """The value of `tree` as the annotation `kind`, or `FAULTY`."""
        origin, arguments = get_origin(kind), get_args(kind)
        if kind is Any:
            return _untyped(tree)
        if origin in (Union, UnionType):
            if NoneType in arguments and isinstance(tree, Scalar) and tree.is_null:
                return None
            options = [option for option in arguments if option is not NoneType]
            return self.bind(tree, next((option for option in options if _fits(tree, option)), options[0]), key)
        if origin is Annotated:
            return self._limited(self.bind(tree, arguments[0], key), arguments[1], tree, key)
        if origin is list and isinstance(tree, Items):
            items = [self.bind(item, arguments[0], key) for item in tree.items]
            return FAULTY if any(item is FAULTY for item in items) else items
        if origin is dict and isinstance(tree, Entries):
            entries = {name: self.bind(value, arguments[1], name) for name, value in tree.entries.items()}
            return FAULTY if any(value is FAULTY for value in entries.values()) else entries
        if _is_model(kind):
            return self._model(tree, kind, key)
        if origin in (list, dict):
            return self._fault(tree, f"`{key}` takes {'a list' if origin is list else 'a map'}")
        if not isinstance(tree, Scalar):
            hint = "quote a value that starts with `{` or `[`"
            return self._fault(tree, f"`{key}` takes a single value", hint)
        return self._scalar(tree, kind, key)

    def _fault(self, tree: Tree, message: str, hint: str = "", code: str = "E005") -> Any:
        self.report.add(code, message, tree.span, hint)
        return FAULTY

    def _scalar(self, tree: Scalar, kind: Any, key: str) -> Any:
        if get_origin(kind) is Literal:
            if tree.text in get_args(kind):
                return tree.located()
            code, hint = _RETIRED_VALUES.get(tree.text, ("E005", did_you_mean(tree.text, get_args(kind))))
            return self._fault(tree, f"`{key}` cannot be `{tree.text}`", hint, code)
        if kind is Size:
            size = parse_size(tree.text)
            return self._fault(tree, f"`{key}` takes a size", SIZE_HINT) if size is None else size
        if key in _PATH_KEYS and "\0" in tree.text:
            hint = "in double quotes, `\\0` is one: write `/` instead"
            return self._fault(tree, f"`{key}` holds a NUL character", hint)
        if kind in (str, Cxl):
            return self._fault(tree, f"`{key}` has no value") if tree.plain and not tree.text else tree.located()
        value = tree.typed()
        if type(value) is kind or (kind is float and type(value) is int):
            return kind(value)
        return self._fault(tree, f"`{key}` takes {_WORDS[kind]}")

    def _limited(self, value: Any, meta: Meta, tree: Tree, key: str) -> Any:
        if value is FAULTY:
            return value
        unit = "character" if isinstance(value, str) else "item"
        limits = (
            (meta.ge is not None and value < meta.ge, f"be at least {meta.ge}"),
            (meta.gt is not None and value <= meta.gt, f"be above {meta.gt}"),
            (meta.le is not None and value > meta.le, f"be at most {meta.le}"),
            (meta.min_length is not None and len(value) < meta.min_length, f"have at least {meta.min_length} {unit}"),
            (meta.max_length is not None and len(value) > meta.max_length, f"have at most {meta.max_length} {unit}"),
            (meta.pattern is not None and not re.fullmatch(meta.pattern, value), f"be {meta.description}"),
        )
        for is_broken, rule in limits:
            if is_broken:
                return self._fault(tree, f"`{key}` must {rule}", code=(meta.extra or {}).get("code", "E005"))
        return value

    def _model(self, tree: Tree, model: type[Model], key: str) -> Any:
        if isinstance(tree, Scalar) and tree.is_null:
            tree = Entries({}, tree.span)
        elif isinstance(tree, Scalar) and model.shorthand:
            tree = Entries({Located.at(model.shorthand, tree.span): tree}, tree.span)
        if not isinstance(tree, Entries):
            return self._fault(tree, f"`{key}` takes a map")
        fields = {field.encode_name: field for field in structs.fields(model)}
        values, unknown = {}, False
        for name, value in tree.entries.items():
            if name in fields:
                values[fields[name].name] = self.bind(value, fields[name].type, name)
            elif name in model.refused:
                self.report.add(*model.refused[name], name)
            elif name != "_notes":
                unknown = True
                self.report.add("E005", f"unknown key `{name}` in `{key}`", name, did_you_mean(name, fields))
        missing = [name for name, field in fields.items() if field.required and field.name not in values]
        if missing and not unknown:  # A misspelt key has been reported already.
            self._fault(tree, f"`{key}` needs the key `{missing[0]}`")
        if missing or any(value is FAULTY for value in values.values()):
            return FAULTY
        bound = model(**values)
        bound.__dict__["spans"] = {"": tree.span, **{str(name): span_of(name) for name in tree.entries}}
        return bound


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Model)


def _fits(tree: Tree, kind: Any) -> bool:
    """Whether a tree has the shape of one side of a union."""
    kind = get_args(kind)[0] if get_origin(kind) is Annotated else kind
    if get_origin(kind) is list:
        return isinstance(tree, Items)
    if get_origin(kind) is Literal:
        return isinstance(tree, Scalar) and not isinstance(tree.typed(), bool)
    return isinstance(tree, Entries if get_origin(kind) is dict or _is_model(kind) else Scalar)


def _untyped(tree: Tree) -> Any:
    if isinstance(tree, Items):
        return [_untyped(item) for item in tree.items]
    if isinstance(tree, Entries):
        return {key: _untyped(value) for key, value in tree.entries.items()}
    return tree.typed()
