"""Replaces each composition node with the nodes of its file.

A node `scored` of the call `risk` is named `risk/scored`. Each input port becomes a `PortNode`, named likewise. Every
string keeps its position, so later errors point into the composition's own file.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import structs

from clinker.config import short_forms
from clinker.config.binder import FAULTY, Binder
from clinker.config.model import (
    CompositionCall,
    CompositionNode,
    CullNode,
    NodeConfig,
    OutputNode,
    PipelineConfig,
    PortNode,
    RouteNode,
    SourceNode,
)
from clinker.config.references import with_inputs
from clinker.config.run_settings import Var
from clinker.config.signatures import ConfigParameter, Interface
from clinker.config.var_values import typed_value
from clinker.config.yaml_tree import Entries, Scalar, Tree
from clinker.diagnostics import ConfigError, Located, RecordError, Span, did_you_mean, span_of

# Compositions that each use the next twice would otherwise take exponential time to expand.
MAX_CALLS = 200
MAX_DEPTH = 32

# By the name of an output port, the reference that it stands for.
Ports = dict[str, str]


class Composer:
    """`read` and `bind_node` are the loader's. The files that it reads are added to `files`."""

    def __init__(
        self,
        config: PipelineConfig,
        binder: Binder,
        read: Callable[[Path, Span | None], Tree],
        bind_node: Callable[[Tree, Path], Any],
        files: list[Path],
    ) -> None:
        self.config, self.binder, self.report = config, binder, binder.report
        self.read, self.bind_node, self.files = read, bind_node, files
        self.open_files: list[Path] = []
        self.count = 0

    def expand_all(self, nodes: list[NodeConfig], base: Path, faulty: set[str]) -> list[NodeConfig]:
        """Calls that cannot be expanded are reported, and added to `faulty`."""
        expanded, ports = self._level(nodes, base, None, faulty)
        for name, own in ports.items():
            self.config.aliases.update({f"{name}.{port}": reference for port, reference in own.items()})
            self.config.aliases.update(dict.fromkeys([name] * (len(own) == 1), next(iter(own.values()), "")))
        return expanded

    def _level(
        self, nodes: list[NodeConfig], folder: Path, caller: CompositionCall | None, faulty: set[str]
    ) -> tuple[list[NodeConfig], dict[str, Ports]]:
        """Expand the calls among the nodes of one file. Also returns the outputs of each."""
        expanded, ports = list[NodeConfig](), dict[str, Ports]()
        for node in nodes:
            if not isinstance(node, CompositionNode):
                expanded.append(node)
                continue
            errors = len(self.report.errors)
            if "." in node.name:
                self.report.add("E010", f"the node name `{node.name}` holds a dot", node.name, "a dot selects a port")
            elif sum(other.name == node.name for other in nodes) > 1:
                self.report.add("E001", f"two nodes are named `{node.name}`", node.name)
            else:
                found = self._call(_with_branches(node, nodes), folder, caller)
                if found and len(self.report.errors) == errors:
                    expanded += found[0]
                    ports[node.name] = found[1]
            if node.name not in ports:
                faulty.add(node.name)
        return [with_inputs(node, lambda text: self._resolved(text, ports, faulty)) for node in expanded], ports

    def _resolved(self, reference: str, ports: dict[str, Ports], faulty: set[str]) -> str:
        name, _, port = reference.partition(".")
        if (own := ports.get(name)) is None:
            return reference
        if port in own or (not port and len(own) == 1):
            return own[port or next(iter(own))]
        fault = f"has no output `{port}`" if port else "must be read by one of its outputs"
        hint = did_you_mean(reference, [f"{name}.{known}" for known in own])
        self.report.add("E004", f"composition '{name}' {fault}", reference, hint)
        faulty.add(name)
        return name

    def _call(
        self, node: CompositionNode, folder: Path, caller: CompositionCall | None
    ) -> tuple[list[NodeConfig], Ports] | None:
        path = Path(os.path.normpath(folder / node.use))
        if (loaded := self._load(node, path)) is None:
            return None
        signature, trees = loaded
        opened = structs.asdict(signature.scoped_vars) if signature.scoped_vars else {}
        call = CompositionCall(str(node.name), self._parameters(node, signature), opened, caller)
        given = self._resources(node, signature)
        body = [self.bind_node(tree, path.parent) for tree in trees if self._fill_slots(tree, node, signature, given)]
        if len(body) < len(trees) or any(each is FAULTY for each in body):
            return None
        inside = [_renamed(_with_branches(each, body), node.name) for each in body]
        references = [_inner(_whole(each.ref, body), node.name) for each in signature.outputs.values()]
        entries = self._entries(node, signature, inside, references)
        self.config.calls.update({each.name: call for each in (*entries, *inside)})
        faulty = set[str]()
        self.open_files.append(path)
        inside, inner_ports = self._level(inside, path.parent, call, faulty)
        self.open_files.pop()
        known = {each.name for each in (*entries, *inside)} | faulty
        outputs = [self._resolved(reference, inner_ports, faulty) for reference in references]
        for written, reference in zip(signature.outputs.values(), outputs, strict=True):
            if reference.partition(".")[0] not in known | faulty:
                hint = did_you_mean(written.ref, [each.name for each in body])
                self.report.add("E101", f"the composition has no node `{written.ref}` to give", written.ref, hint)
        return None if faulty else ([*entries, *inside], dict(zip(signature.outputs, outputs, strict=True)))

    def _load(self, node: CompositionNode, path: Path) -> tuple[Interface, list[Tree]] | None:
        self.count += 1
        if path in self.open_files:
            chain = " -> ".join(each.name for each in [*self.open_files[self.open_files.index(path) :], path])
            self.report.add("E107", f"these compositions use each other: {chain}", node.use)
            return None
        if self.count > MAX_CALLS or len(self.open_files) >= MAX_DEPTH:
            self.report.add("E107", f"a pipeline has at most {MAX_CALLS} compositions, nested {MAX_DEPTH} deep")
            return None
        self.files.append(path)
        try:
            root = self.read(path, span_of(node.use))
        except ConfigError as error:
            for found in error.diagnostics:
                self.report.add(found.code, found.message, found.span, found.help)
            return None
        if not isinstance(root, Entries) or "_compose" not in root.entries:
            self.report.add("E101", f"{node.use} is no composition: it lacks the key `_compose`", node.use)
            return None
        trees = short_forms.expand(root, self.report)
        unknown = [key for key in root.entries if key not in ("_compose", "_notes")]
        for key in unknown:
            self.report.add("E101", f"unknown key `{key}` in a composition", key, "it has `_compose` and `nodes`")
        signature = self.binder.bind(root.entries["_compose"], Interface, "_compose")
        return None if signature is FAULTY or unknown else (signature, trees)

    def _entries(
        self, node: CompositionNode, signature: Interface, inside: list[NodeConfig], outputs: list[str]
    ) -> list[NodeConfig]:
        """A node for each input port that something reads."""
        bound, declared = dict(node.inputs), signature.inputs
        if node.input and not bound:
            bound = dict.fromkeys(list(declared)[:1], node.input)
        elif node.input and node.input not in bound.values():
            self.report.add("E104", f"{node.label}: its `input` is not among its `inputs`", node.input, "leave it out")
        for port in (port for port in bound if port not in declared):
            self.report.add("E104", f"{node.label} has no input `{port}`", port, did_you_mean(port, declared))
        read = {text.partition(".")[0] for text in (*outputs, *(text for each in inside for text in _reads(each)))}
        entries: list[NodeConfig] = []
        for port, own in declared.items():
            name = _inner(port, node.name)
            if "." in port:
                self.report.add("E010", f"the input `{port}` holds a dot", port, "a dot selects a port")
            elif port not in bound and (own.required or name in read) and bound.keys() <= declared.keys():
                hint = f"add `{port}: NODE` to its `inputs`"
                self.report.add("E104", f"{node.label} needs the input `{port}`", node.at("inputs"), hint)
            elif port in bound and name in read:
                entries.append(PortNode(type="port", name=name, input=bound[port], columns=own.schema))
        return entries

    def _parameters(self, node: CompositionNode, signature: Interface) -> dict[str, Var]:
        declared, values = signature.config_schema, {}
        for name in (name for name in node.config if name not in declared):
            self.report.add("E104", f"{node.label} has no parameter `{name}`", name, did_you_mean(name, declared))
        for name, parameter in declared.items():
            text = node.config.get(name, parameter.default)
            values[str(name)] = var = Var(type="string" if parameter.type == "path" else parameter.type, default=text)
            if text is None and parameter.required:
                hint = f"add `{name}` to its `config`"
                self.report.add("E104", f"{node.label} needs the parameter `{name}`", node.at("config"), hint)
            elif text is not None and (fault := _fault_of(name, var, parameter)):
                self.report.add("E104", f"{node.label}: the parameter `{name}`: {fault}", text)
        return values

    def _resources(self, node: CompositionNode, signature: Interface) -> dict[str, str]:
        slots = signature.resources_schema
        for name in (name for name in node.resources if name not in slots):
            self.report.add("E104", f"{node.label} has no resource `{name}`", name, did_you_mean(name, slots))
        for name in (name for name, slot in slots.items() if slot.required and name not in node.resources):
            self._lacks_resource(node, name)
        return node.resources

    def _lacks_resource(self, node: CompositionNode, name: str) -> None:
        hint = f"add `{name}: PATH` to its `resources`"
        self.report.add("E104", f"{node.label} needs the resource `{name}`", node.at("resources"), hint)

    def _fill_slots(self, tree: Tree, node: CompositionNode, signature: Interface, given: dict[str, str]) -> bool:
        """Put the call's paths where a node of the body names resources. Returns whether it has those it needs."""
        passed = tree.entries.get("resources") if isinstance(tree, Entries) else None
        for key, value in passed.entries.items() if isinstance(passed, Entries) else ():
            if isinstance(passed, Entries) and isinstance(value, Scalar) and value.text in given:
                passed.entries[key] = Scalar(str(given[value.text]), False, span_of(given[value.text]))
        config = tree.entries.get("config") if isinstance(tree, Entries) else None
        kind = tree.entries.get("type") if isinstance(tree, Entries) else None
        if not (isinstance(config, Entries) and isinstance(kind, Scalar) and kind.text == "source"):
            return True
        if (slot := config.entries.pop("resource", None)) is None:
            return True
        slots = signature.resources_schema
        if not isinstance(slot, Scalar) or slot.text not in slots or "path" in config.entries:
            message = "`resource` names an entry of `resources_schema`, and stands in place of `path`"
            self.report.add("E101", message, slot.span, did_you_mean(getattr(slot, "text", ""), slots))
            return False
        if slot.text not in given:
            self._lacks_resource(node, slot.text)
            return False
        config.entries[Located.at("path", slot.span)] = Scalar(str(given[slot.text]), False, span_of(given[slot.text]))
        return True


def _fault_of(name: str, var: Var, parameter: ConfigParameter) -> str:
    try:
        value = typed_value(name, var, var.default)
        allowed, ends = (
            [typed_value(name, var, text) for text in each or ()] for each in (parameter.enum, parameter.range)
        )
    except RecordError as error:
        return error.message
    if parameter.enum is not None and value not in allowed:
        return f"it must be one of {', '.join(parameter.enum)}"
    if parameter.range and (None in (value, *ends) or not ends[0] <= value <= ends[1]):
        return f"it must be from {' to '.join(parameter.range)}"
    return ""


def _reads(node: NodeConfig) -> list[str]:
    return (
        [*filter(None, [node.input]), *node.inputs.values()] if isinstance(node, CompositionNode) else node.references
    )


def _inner(name: str, call: str) -> str:
    return Located.at(f"{call}/{name}", span_of(name))


def _renamed(node: NodeConfig, call: str) -> NodeConfig:
    renamed = with_inputs(node, lambda reference: _inner(reference, call)).but(name=_inner(node.name, call))
    if isinstance(renamed, SourceNode | OutputNode):
        renamed.config.name = str(renamed.name)
    return renamed


def _with_branches(node: Any, others: list[NodeConfig]) -> Any:
    """A bare reference to a Route means the branch named like its reader, whose name is about to change."""
    routes = [each for each in others if isinstance(each, RouteNode)]
    named = {each.name for each in routes if node.name in (*each.config.conditions, each.config.default)}
    return with_inputs(node, lambda text: f"{text}.{node.name}" if text in named else text)


def _whole(reference: str, body: list[NodeConfig]) -> str:
    """`node.out` is another way to name the one stream of a node without ports."""
    name, _, port = reference.partition(".")
    has_ports = any(each.name == name and isinstance(each, RouteNode | CullNode | CompositionNode) for each in body)
    return Located.at(name, span_of(reference)) if port == "out" and not has_ports else reference
