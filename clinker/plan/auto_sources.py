"""`type: auto` and `loops: auto`: turning such sources into ordinary ones, by what a survey met in their files."""

import re
from collections.abc import Callable, Mapping, Set

from msgspec import structs

from clinker.config.model import NodeConfig, SourceNode
from clinker.config.node_settings import AutoOptions, SourceConfig
from clinker.config.references import ports_read, with_inputs
from clinker.diagnostics import Located, Report, did_you_mean, span_of
from clinker.formats import registry
from clinker.formats.maps import AUTO, SEGMENTS, LoopMap, Loops
from clinker.formats.settings import ReadOptions
from clinker.formats.validating import PORTS

# By source and then by format, the names of the maps that its messages need. `SEGMENTS` counts as a map.
MapsMet = Mapping[str, Mapping[str, Set[str]]]
# The port that stands for all of a source's tables.
EVERY_TABLE = "*"

# Keys that describe one format's rows.
_NOT_FOR_AUTO = ("schema", "envelope", "split_to_rows", "split_values", "sort_order", "transport")


def has_auto_loops(config: SourceConfig) -> bool:
    return bool(config.loops and config.loops.is_auto)


def chooses_by_content(config: SourceConfig) -> bool:
    return config.type == AUTO or config.match_content


def needs_survey(config: SourceConfig) -> bool:
    return (has_auto_loops(config) or chooses_by_content(config)) and config.transport.kind != "rest"


def real_name(config: SourceConfig, format_name: str) -> str:
    """The name of the source that reads one format's files for `config`."""
    return f"{config.name}/{format_name}" if config.type == AUTO else config.name


def check_source(config: SourceConfig, report: Report) -> None:
    if config.type == AUTO:
        for key in filter(config.has, _NOT_FOR_AUTO):
            hint = "give those files a source of their own, with `match_content: true`"
            report.add("E005", f"{config.label}: `{key}` does not apply to `type: auto`", config.at(key), hint)
    elif config.match_content and config.transport.kind == "rest":
        report.add("E005", f"{config.label}: `match_content` needs files", config.at("match_content"))
    if config.short_names and config.loops and config.loops.is_list:
        known = [name for name, _, _ in _short_names(config)]
        if config.short_names.lower() not in known:
            message = f"{config.label}: `short_names` names none of its maps"
            report.add("E380", message, config.at("short_names"), did_you_mean(config.short_names, known))


def real_sources(node: SourceNode, nodes: Mapping[str, NodeConfig], met: MapsMet) -> list[SourceNode]:
    """For a source with `loops: auto`: one for each format, with the maps that were met or that the pipeline names."""
    config, own_met = node.config, met.get(node.name, {})
    ports = ports_read(nodes.values(), node.name)
    wanted: dict[str, set[str]] = {}
    for name, format_name, map_name in _short_names(config):
        prefix = _loops(config, []).prefix(config.but(type=format_name, short_names=None), map_name)
        is_named = any(port == prefix + SEGMENTS if map_name == SEGMENTS else port.startswith(prefix) for port in ports)
        # A web service cannot be surveyed, so it may need any map.
        if is_named or name == (config.short_names or "").lower() or not needs_survey(config):
            wanted.setdefault(format_name, set()).add(map_name)
    for format_name, maps in own_met.items():
        if format_name in wanted or EVERY_TABLE in ports:
            wanted.setdefault(format_name, set()).update(maps)
    if config.validate and not ports.isdisjoint(PORTS):
        for format_name in [name for name in registry.VALIDATED if name in own_met] or registry.VALIDATED[:1]:
            wanted.setdefault(format_name, set())
    if config.type != AUTO:
        wanted = {config.type: wanted.get(config.type, set())}
    return [_real_source(node, format_name, wanted[format_name]) for format_name in sorted(wanted)]


def redirect(node: NodeConfig, source: str, find: Callable[[str], str]) -> NodeConfig:
    """The node, reading each table of a `type: auto` source from the real source that `find` names for it."""

    def moved(reference: str) -> str:
        name, dot, port = reference.partition(".")
        return f"{find(port)}{dot}{port}" if name == source else reference

    return with_inputs(node, moved)


def _short_names(config: SourceConfig) -> list[tuple[str, str, str]]:
    """Each map that a source may have: what `short_names` calls it, its format and its name."""
    formats = registry.MAPPED if config.type == AUTO else [config.type]
    own = [(each.name, registry.format_of(each)) for each in config.loops.maps]
    ready = [(each.name, each.format) for each in registry.ready_maps().values() if config.loops.is_auto]
    maps = [(name, kind if config.type == AUTO else config.type, name) for name, kind in own]
    maps += [(name, kind, name) for name, kind in ready if kind in formats]
    return maps + [(f"{kind}_{SEGMENTS}" if config.type == AUTO else SEGMENTS, kind, SEGMENTS) for kind in formats]


def _loops(config: SourceConfig, maps: list[LoopMap], *, writes_segments: bool = False) -> Loops:
    # Sources that share files by their encoding would otherwise give tables of the same names.
    encoding = (config.match_content and getattr(config.options, "encoding", None)) or ""
    return Loops(maps, is_list=True, writes_segments=writes_segments, variant=re.sub(r"\W", "_", encoding.lower()))


def _real_source(node: SourceNode, format_name: str, names: set[str]) -> SourceNode:
    config = node.config
    own = [each for each in config.loops.maps if config.type != AUTO or registry.format_of(each) == format_name]
    ready = sorted(names - {SEGMENTS, *(each.name for each in own)})
    loops = _loops(config, [*own, *map(LoopMap, ready)], writes_segments=SEGMENTS in names)
    if config.type != AUTO:
        return node.but(config=config.but(loops=loops))
    short_names = SEGMENTS if (config.short_names or "").lower() == f"{format_name}_{SEGMENTS}" else config.short_names
    name, options = real_name(config, format_name), _options(config.options, format_name)
    real = config.but(name=name, type=format_name, options=options, loops=loops, short_names=short_names)
    real.match_content = True
    if format_name not in registry.VALIDATED:
        real.validate, real.guides = False, None
    return node.but(name=Located.at(name, span_of(node.name)), config=real)


def _options(given: AutoOptions, format_name: str) -> ReadOptions:
    """Each format gets the options that it has."""
    kind = registry.reader_class(format_name).Options
    values = structs.asdict(given)
    return kind(**{key: values[key] for key in kind.__struct_fields__ if values.get(key) is not None})
