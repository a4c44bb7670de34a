"""Rewrites the short forms of a pipeline file to the long form, before anything else looks at them."""

from clinker.config.yaml_tree import Entries, Items, Scalar, Tree
from clinker.diagnostics import Located, Report, span_of

_VAR_TYPES = {bool: "bool", int: "int", float: "float"}


def expand(root: Entries, report: Report) -> list[Tree]:
    """Rewrite the tree in place. Its nodes are removed from it, and returned."""
    nodes: list[Tree] = []
    for key in ("sources", "nodes"):
        listed = root.entries.pop(key, None)
        if isinstance(listed, Items):
            nodes += [_source_node(item) if key == "sources" else item for item in listed.items]
        elif listed is not None:
            report.add("E005", f"`{key}` takes a list", listed.span)
    for node in nodes:
        if isinstance(node, Entries):
            _expand_node(node, report)
    settings = root.entries.get("pipeline")
    declared = settings.entries.get("vars") if isinstance(settings, Entries) else None
    if isinstance(declared, Entries):
        declared.entries = {name: _var(value) for name, value in declared.entries.items()}
    return nodes


def _entries(span_from: Tree, **entries: Tree) -> Entries:
    return Entries({Located.at(key, value.span): value for key, value in entries.items()}, span_from.span)


def _var(tree: Tree) -> Tree:
    if not isinstance(tree, Scalar):
        return tree
    return _entries(tree, type=Scalar(_VAR_TYPES.get(type(tree.typed()), "string"), True, tree.span), default=tree)


def _source_node(config: Tree) -> Tree:
    if not isinstance(config, Entries):
        return config
    name = {"name": config.entries["name"]} if "name" in config.entries else {}
    return _entries(config, type=Scalar("source", True, config.span), config=config, **name)


def _expand_node(node: Entries, report: Report) -> None:
    if "transform" in node.entries and "type" not in node.entries:
        node.entries[Located.at("type", node.span)] = Scalar("transform", True, node.span)
        _move(node, "transform", ["name"], report)
        for key in ("project", "cxl", "validations", "max_expansion", "declares", "phase", "log", "analytic_window"):
            _move(node, key, ["config", key], report)
    kind = node.entries.get("type")
    if not isinstance(kind, Scalar):
        return
    if kind.text == "sink":
        kind.text = "output"
    inputs = node.entries.get("inputs")
    if kind.text == "transform" and isinstance(inputs, Entries) and len(inputs.entries) == 1:
        node.entries["inputs"] = next(iter(inputs.entries.values()))
        _move(node, "inputs", ["input"], report)
    config = node.entries.get("config")
    if isinstance(config, Entries) and kind.text in ("source", "output"):
        _move(config, "format", ["type"], report)
        if kind.text == "source":
            _move(config, "record_path", ["options", "record_path"], report)
        else:
            for key in ("header_from_doc", "footer_from_doc"):
                _move(config, key, ["options", "envelope", key], report)


def _move(tree: Entries, key: str, path: list[str], report: Report) -> None:
    """Move the value of `key`, if it is there, to the nested key `path`."""
    written = next((name for name in tree.entries if name == key), None)
    if written is None:
        return
    span, value, target = span_of(written), tree.entries.pop(key), tree
    for step in path[:-1]:
        inner = target.entries.setdefault(Located.at(step, span), Entries({}, span))
        if not isinstance(inner, Entries):
            report.add("E005", f"`{step}` takes a map", inner.span)
            return
        target = inner
    if path[-1] in target.entries:
        report.add("E005", f"`{key}` and `{'.'.join(path)}` are the same key", span, "keep one of them")
    else:
        target.entries[Located.at(path[-1], span)] = value
