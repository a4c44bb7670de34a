"""From a file or a dict to a typed `PipelineConfig`."""

import codecs
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from clinker.config import short_forms, yaml_tree
from clinker.config.binder import FAULTY, Binder
from clinker.config.model import NODE_TYPES, CompositionNode, NodeConfig, OutputNode, PipelineConfig, SourceNode
from clinker.config.node_settings import AutoOptions
from clinker.config.yaml_tree import Entries, Items, Scalar, Tree
from clinker.diagnostics import ConfigError, Report, Span, did_you_mean
from clinker.formats import registry
from clinker.formats.maps import AUTO, LoopMap, Loops
from clinker.formats.validating import GuideTree
from clinker.storage.matcher import FileMatcher

MAX_FILE_BYTES = 10_000_000
_FILE_KEYS = ("storage_options", "if_exists", "unique_suffix_width", "picked_up")
_TABLE_KEYS = ("url", "url_env", "schema_name", "table", "mode", "key")
_SOURCE_FILE_KEYS = (*(key for key in FileMatcher.__struct_fields__ if key != "path"), "match_content", "loops")
_SOURCE_TABLE_KEYS = ("url", "url_env", "schema_name", "table", "query")


def load_config(pipeline: Path | Mapping[str, Any], base: Path, report: Report) -> tuple[PipelineConfig, set[str]]:
    """The configuration with only its valid nodes, and the names of the others, whose errors are in `report`."""
    root = _read(pipeline, "E000", interpolate=True) if isinstance(pipeline, Path) else yaml_tree.from_data(pipeline)
    if not isinstance(root, Entries):
        raise ConfigError("E005", "a pipeline is a map with the key `nodes`", span=root.span)
    trees = short_forms.expand(root, report)
    binder = Binder(report)
    config = binder.bind(root, PipelineConfig, "the pipeline")
    if config is FAULTY or (report.errors and not trees):
        config = None
    nodes, faulty, files = [], set(), [pipeline] if isinstance(pipeline, Path) else []
    for tree in trees:
        node = _bind_node(tree, binder, base, files)
        if node is not FAULTY:
            nodes.append(node)
        elif isinstance(tree, Entries) and isinstance(name := tree.entries.get("name"), Scalar):
            faulty.add(name.text)
    if config is None:
        raise ConfigError.of(report.errors)
    if any(isinstance(node, CompositionNode) for node in nodes):
        from clinker.config.compositions import Composer

        def bind(tree: Tree, folder: Path) -> Any:
            return _bind_node(tree, binder, folder, files)

        def read(path: Path, at: Span | None) -> Tree:
            return _read(path, "E103", at, name=os.path.relpath(path, base))

        nodes = Composer(config, binder, read, bind, files).expand_all(nodes, base, faulty)
    config.nodes = nodes
    config.files.extend(files)
    config.pipeline.name = config.pipeline.name or (pipeline.stem if isinstance(pipeline, Path) else "pipeline")
    return config, faulty


def _read(path: Path, code: str, at: Span | None = None, *, interpolate: bool = False, name: str = "") -> Tree:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ConfigError(code, f"{path} is larger than {MAX_FILE_BYTES:,} bytes", span=at)
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except OSError as error:
        raise ConfigError(code, f"cannot read {path}: {error.strerror}", span=at) from None
    except UnicodeDecodeError as error:
        raise ConfigError(code, f"{path} is not UTF-8 (byte {error.start})", "save it as UTF-8", at) from None
    except ValueError:
        raise ConfigError(code, f"the path {str(path)!r} holds a NUL character", span=at) from None
    return yaml_tree.parse(text, name or str(path), interpolate=interpolate)


def _bind_node(tree: Tree, binder: Binder, base: Path, files: list[Path]) -> Any:
    report = binder.report
    kind = tree.entries.get("type") if isinstance(tree, Entries) else None
    if not isinstance(tree, Entries) or not isinstance(kind, Scalar):
        report.add("E005", "a node is a map with the keys `type` and `name`", tree.span)
        return FAULTY
    if kind.text not in NODE_TYPES:
        report.add("E005", f"unknown node type `{kind.text}`", kind.span, did_you_mean(kind.text, NODE_TYPES))
        return FAULTY
    config, options, loops = tree.entries.get("config"), None, None
    guides: list[GuideTree] = []
    if kind.text in ("source", "output") and isinstance(config, Entries):
        options = _bind_options(config, kind.text, binder)
        try:
            _include_schema(config, base, files)
            loops = _bind_loops(config, binder, base, files) if kind.text == "source" else None
            guides = _bind_guides(config, binder, base, files)
        except ConfigError as error:
            report.errors += error.diagnostics
            return FAULTY
    node: NodeConfig = binder.bind(tree, NODE_TYPES[kind.text], kind.text)
    if node is FAULTY or options is FAULTY:
        return FAULTY
    if isinstance(node, SourceNode | OutputNode):
        if node.config.name not in ("", node.name):
            report.add("E005", f"{node.label}: `config.name` differs from the node's", node.config.name, "leave it out")
        node.config.name, node.config.options, node.config.guides = str(node.name), options, guides or None
    if isinstance(node, OutputNode) and isinstance(config, Entries) and node.config.template is not None:
        node.config.template = _as_written(config.entries["template"])
    if isinstance(node, SourceNode | OutputNode) and not _has_its_own_keys(node, report):
        return FAULTY
    if isinstance(node, SourceNode):
        node.config.loops = loops or registry.default_loops(node.config.type)
        if node.config.type == AUTO and not (loops and loops.is_auto):
            hint = "write `loops: auto`, or put `auto` in the list"
            report.add("E380", f"{node.label}: `type: auto` needs `loops: auto`", node.config.at("type"), hint)
            return FAULTY
    return node


def _has_its_own_keys(node: SourceNode | OutputNode, report: Report) -> bool:
    """A file's keys and a table's are apart."""
    config, errors = node.config, len(report.errors)
    is_table = config.type in registry.DATABASES
    is_source = isinstance(node, SourceNode)
    file_keys, table_keys = (_SOURCE_FILE_KEYS, _SOURCE_TABLE_KEYS) if is_source else (_FILE_KEYS, _TABLE_KEYS)
    for key in filter(config.has, file_keys if is_table else table_keys):
        report.add("E005", f"{node.label}: a {config.type} {node.type} has no `{key}`", config.at(key))
    if not (is_table or is_source or config.path):
        report.add("E005", f"{node.label} needs a `path`", config.at("path"))
    return len(report.errors) == errors


def _bind_options(config: Entries, kind: str, binder: Binder) -> Any:
    """Bind `options` by the format's own model."""
    name = config.entries.get("type")
    if not isinstance(name, Scalar):
        return None
    known = [*registry.READABLE, AUTO] if kind == "source" else registry.WRITABLE
    if name.text not in known:
        binder.report.add("E005", f"unknown {kind} format `{name.text}`", name.span, did_you_mean(name.text, known))
        return FAULTY
    class_of = registry.reader_class if kind == "source" else registry.writer_class
    model = AutoOptions if name.text == AUTO else class_of(name.text).Options
    return binder.bind(config.entries.get("options", Entries({}, config.span)), model, "options")


def _include(name: Scalar, code: str, base: Path, files: list[Path]) -> Tree:
    """The content of a YAML file that the pipeline names. Whatever is wrong with it is raised with that code."""
    files.append(base / name.text)
    try:
        return _read(base / name.text, code, name.span)
    except ConfigError as error:
        found = error.diagnostics[0]
        raise ConfigError(code, found.message, found.help, found.span) from None


def _include_schema(config: Entries, base: Path, files: list[Path]) -> None:
    name = config.entries.get("schema")
    if isinstance(name, Scalar) and not name.is_null:
        config.entries["schema"] = _include(name, "E157", base, files)


def _as_written(tree: Tree) -> Any:
    """In a template, `007` and `true` are text."""
    if isinstance(tree, Items):
        return list(map(_as_written, tree.items))
    if isinstance(tree, Entries):
        return {key: _as_written(value) for key, value in tree.entries.items()}
    is_none = tree.is_null and (not tree.text or tree.span is None)  # Without a span, it is Python's `None`.
    return None if is_none else tree.located()


def _bind_guides(config: Entries, binder: Binder, base: Path, files: list[Path]) -> list[GuideTree]:
    """Each is the name of a file, or stands in the pipeline."""
    given = config.entries.get("guides")
    if given is None or (isinstance(given, Scalar) and given.is_null):
        return []
    listed = given.items if isinstance(given, Items) else [given]
    trees = (_include(item, "E387", base, files) if isinstance(item, Scalar) else item for item in listed)
    return [guide for tree in trees if (guide := binder.bind(tree, dict[str, Any], "guides")) is not FAULTY]


def _bind_loops(config: Entries, binder: Binder, base: Path, files: list[Path]) -> Loops | None:
    """A name is that of a file if there is one, and else that of a ready map."""

    def one_map(tree: Tree) -> LoopMap:
        name = ""
        if isinstance(tree, Scalar):
            if not os.path.isfile(base / tree.text) and tree.text.lower() in registry.ready_maps():
                return LoopMap(tree.text.lower())
            if not os.path.lexists(base / tree.text) and tree.text.isalnum():
                hint = did_you_mean(tree.text, registry.ready_maps())
                raise ConfigError("E380", f"`{tree.text}` is neither a ready loop map nor a file", hint, tree.span)
            name = re.sub(r"\W", "_", Path(tree.text).name.partition(".")[0].lower())
            tree = _include(tree, "E380", base, files)
        content = binder.bind(tree, dict[str, Any], "loops")
        return LoopMap(name, {} if content is FAULTY else content)

    def is_auto(tree: Tree) -> bool:
        return isinstance(tree, Scalar) and tree.text == AUTO and not os.path.isfile(base / AUTO)

    given = config.entries.get("loops")
    if given is None or (isinstance(given, Scalar) and given.is_null):
        return None
    if is_auto(given):
        return Loops([], is_list=True, is_auto=True)
    if not isinstance(given, Items):
        return Loops([one_map(given)])
    if inline := next((item for item in given.items if not isinstance(item, Scalar)), None):
        raise ConfigError("E380", "a list under `loops` holds the names of files and of ready maps", span=inline.span)
    maps = [one_map(item) for item in given.items if not is_auto(item)]
    return Loops(maps, is_list=True, is_auto=len(maps) < len(given.items))
