"""Name resolution for a node's CXL: columns, `$doc` and the other system variables."""

import math
from collections.abc import Iterable
from decimal import Decimal

from clinker.config.model import NodeConfig, TransformNode
from clinker.config.run_settings import Var
from clinker.config.var_values import typed_value
from clinker.cxl import runtime, syntax
from clinker.cxl.emitter import Code, Module, expression
from clinker.cxl.program import Program
from clinker.cxl.scope import Scope
from clinker.cxl.syntax import CxlError
from clinker.diagnostics import Diagnostic, did_you_mean
from clinker.plan.logical import LogicalPlan, Op, RowSteps, Stream
from clinker.plan.physical import Site
from clinker.values import NOTHING, TYPE_NAMES, Type

# The values that are fixed when a run starts. Generated code finds them in the dicts `PIPELINE` and `VARS`.
_PIPELINE = {
    "name": Type.STRING,
    "execution_id": Type.STRING,
    "batch_id": Type.STRING,
    "run_date": Type.DATE,
    "start_time": Type.DATE_TIME,
}
# The members of `$source`: those that are aliases of `$pipeline` values, and those that are fields of `Location`.
_SOURCE_FROM_RUN = {"batch": "execution_id", "ingestion_timestamp": "start_time"}
_SOURCE_FROM_LOCATION = {"file": "file", "path": "file", "name": "source"}
# Keys of `Stream.variables`. The second is followed by a column's name.
EVENT_TIME, CORRELATION_KEY = "$source.event_time", "$ck."
_UNSUPPORTED = {
    "source": {"count"},
    "pipeline": {"total_count", "ok_count", "dlq_count", "filtered_count", "distinct_count"},
}


class RowScope:
    """The scope of an expression over one row of a stream."""

    def __init__(self, graph: LogicalPlan, stream: Stream) -> None:
        self.graph, self.module, self.stream = graph, graph.module, stream

    def column(self, name: syntax.Name, emitted: Code | None) -> Code | None:
        stream = self.stream
        if self._is_hidden(name.name):
            if emitted:
                return emitted
            message = f"the composition uses the column `{name.name}`, which its input does not list"
            raise CxlError("E169", message, name, "add it to the input's `schema`, under `_compose.inputs`")
        if name.name in stream.columns:
            return stream.columns[name.name]
        if name.name == "row_index" and not emitted:
            emitted = stream.position
        if stream.open is None or name.name == "it":
            return emitted
        return open_field(self.graph, stream, name.name, emitted)

    def _is_hidden(self, name: str) -> bool:
        """Whether it may be a column of the caller that this composition does not list."""
        stream = self.stream
        exposed = stream.exposed.get(self.graph.call.name) if self.graph.call else None
        may_exist = name in stream.columns or (stream.open is not None and name not in ("it", "row_index"))
        return exposed is not None and may_exist and name not in exposed

    def qualified(self, path: list[str], at: syntax.Node) -> Code | None:
        name, columns = ".".join(path), self.stream.columns
        if name in columns or (self.stream.open is not None and path[0] not in columns):
            return self.column(syntax.Name(at.start, at.end, name), None)
        return None

    def names(self) -> Iterable[str]:
        return self.stream.columns

    def whole_record(self) -> list[Code]:
        stream = self.stream
        if stream.open is None or stream.extras is None:
            return list(stream.columns.values())
        return [self.module.call(runtime.fields_key, Type.STRING, all_fields(self.graph, stream), fallible=False)]

    def unknown(self, name: syntax.Name, hint: str) -> CxlError:
        return CxlError("E203", f"unknown column `{name.name}`", name, hint)

    def function(self, call: syntax.Call) -> Code | None:
        return None

    def aggregate(self, call: syntax.Call) -> Code:
        raise CxlError(
            "E200", f"the aggregate `{call.name}` cannot stand here", call, "use it in an Aggregate's `emit`"
        )

    def system(self, variable: syntax.System) -> Code:
        namespace, name = variable.namespace, variable.path[0]
        module, declared = self.module, self.graph.config.pipeline.vars
        if namespace == "config":
            return self._parameter(variable)
        if self.graph.variable and (value := self.graph.variable(self.stream, variable)):
            return value
        if value := self.stream.variables.get(f"${namespace}.{name}"):
            return value
        if f"${namespace}.{name}" == EVENT_TIME:
            raise CxlError("E203", "these records have no event time", variable, "give their source a `watermark`")
        if name in _UNSUPPORTED.get(namespace, ()):
            raise CxlError("E006", f"`${namespace}.{name}` is not yet supported", variable)
        if namespace == "doc":
            return self._document_field(variable)
        if namespace == "vars" and name in declared:
            return Code(module.define(name, f"VARS[{module.literal(name).text}]"), TYPE_NAMES[declared[name].type])
        if (namespace == "pipeline" and name in _PIPELINE) or (namespace == "source" and name in _SOURCE_FROM_RUN):
            name = _SOURCE_FROM_RUN.get(name, name)
            return Code(module.define(name, f"PIPELINE[{module.literal(name).text}]"), _PIPELINE[name])
        if namespace == "source" and name in _SOURCE_FROM_LOCATION:
            text = f"(envelope.location.{_SOURCE_FROM_LOCATION[name]} or None)"
            return module.of_envelope(name, text, Type.STRING | Type.NULL)
        if (namespace, name) == ("source", "row"):
            for source in self.stream.sources:
                self.graph.sources[source].numbers_records = True
            before = module.of_envelope("before", "envelope.location.records_before", Type.INT)
            return module.unless_null("({0} + {1})", Type.INT, [self.stream.position, before])
        members: dict[str, Iterable[str]] = {
            "vars": declared,
            "pipeline": _PIPELINE,
            "source": [*_SOURCE_FROM_LOCATION, "row", *_SOURCE_FROM_RUN],
        }
        if namespace == "record" or (namespace == "source" and len(variable.path) > 1):
            hint = "a transform upstream lists it under `declares`; a method needs its parentheses"
            raise CxlError("E203", f"unknown variable `${variable.key[1:]}`", variable, hint)
        if namespace not in members:
            hint = did_you_mean(f"${namespace}", ["$doc", "$vars", "$source", "$pipeline"])
            raise CxlError("E203", f"unknown variable `${namespace}`", variable, hint)
        transforms = (node for node in self.graph.config.nodes if isinstance(node, TransformNode))
        own = [each.name for node in transforms for each in node.config.declares if each.scope == namespace]
        hint = did_you_mean(name, [*own, *members[namespace]]) or "declare it under `pipeline.vars`"
        raise CxlError("E203", f"unknown variable `${namespace}.{name}`", variable, hint)

    def _parameter(self, variable: syntax.System) -> Code:
        name, call = variable.path[0], self.graph.call
        if not call or name not in call.config:
            hint = (
                did_you_mean(name, call.config) if call else "only a composition has `$config`; a pipeline has `$vars`"
            )
            raise CxlError("E203", f"unknown parameter `$config.{name}`", variable, hint)
        return constant_of(self.module, name, call.config[name])

    def _document_field(self, variable: syntax.System) -> Code:
        """Compile `$doc.section.field`, and add the field to the projection of each source that has it."""
        section, field = variable.path
        path, all_documents = f"`$doc.{section}.{field}`", self.stream.documents
        if rest := next((documents for documents in all_documents if documents.unknown == "E349"), None):
            message = f"{path} can never resolve: the REST source '{rest.source}' has no document"
            raise CxlError("E349", message, variable, "read the value as a field of the records")
        kinds = NOTHING
        for documents in all_documents:
            shape = documents.sections.get(section)
            if shape and field in shape.fields:
                kinds |= shape.fields[field]
                documents.use(section, field)
                if documents.source and section not in documents.made:
                    self.graph.projections[documents.source].sections.setdefault(section, set()).add(field)
        if kinds and not any(documents.source or section in documents.made for documents in all_documents):
            message = f"{path} is always null below a file or run roll-up, whose document has no sections"
            self.graph.report.add("W341", message, hint="emit it as a column upstream, and group by it")
        codes = [documents.unknown for documents in all_documents]
        if not kinds and all(codes):
            shapes = [documents.sections[section] for documents in all_documents if section in documents.sections]
            if shapes:
                lack, hint = f"field `{field}` in `{section}`", did_you_mean(field, shapes[0].fields)
            else:
                known = [name for documents in all_documents for name in documents.sections]
                lack, hint = f"section `{section}`", did_you_mean(section, known)
            hint = hint or "declare it under the source's `envelope.sections`"
            raise CxlError(str(codes[0]), f"{path} can never resolve: there is no {lack}", variable, hint)
        literal = self.module.literal
        text = f"envelope.section({literal(section).text}).get({literal(field).text})"
        return self.module.of_envelope(f"{section}_{field}", text, (kinds or Type.ANY) | Type.NULL)


def is_built_in(namespace: str, name: str) -> bool:
    return name in {"source": syntax.SOURCE_MEMBERS, "pipeline": (*_PIPELINE, *_UNSUPPORTED["pipeline"])}.get(
        namespace, ()
    )


def constant_of(module: Module, name: str, var: Var) -> Code:
    """A variable's default. A float is as exact beside a decimal as a literal is."""
    value = None if var.default is None else typed_value(name, var, var.default)
    exact = module.literal(Decimal(repr(value))) if isinstance(value, float) and math.isfinite(value) else None
    return module.literal(value).but(exact=exact)


def open_field(graph: LogicalPlan, stream: Stream, name: str, otherwise: Code | None = None) -> Code:
    """Code that looks a field up in the extras of a stream without a schema. `otherwise` is its default."""
    assert stream.extras and stream.open is not None
    module, key = graph.module, graph.module.literal(name)
    for source in stream.sources:
        graph.projections[source].named.add(str(name))
    if otherwise:
        text = f"{stream.extras.text}.get({key.text}, {otherwise.text})"
        return module.derive(text, stream.open | otherwise.type, [stream.extras, otherwise])
    warning = Diagnostic("W365", f"no record had the field `{name}`, so it was always null", "check its spelling")
    graph.expected_fields.setdefault(str(name), warning)
    if "." in name:
        return module.call(runtime.dotted, stream.open | Type.NULL, stream.extras, key, fallible=False)
    return module.derive(f"{stream.extras.text}.get({key.text})", stream.open | Type.NULL, [stream.extras])


def fields_of(graph: LogicalPlan, columns: dict[str, Code], first: Code | None = None) -> Code:
    """Code for a dict of these columns, after the entries of the dict `first`."""
    if first and not columns:
        return first
    entries = [f"{graph.module.literal(name).text}: {value.text}" for name, value in columns.items()]
    spread = [f"**{first.text}"] if first else []
    parts = [*columns.values(), *([first] if first else [])]
    return graph.module.derive(f"{{{', '.join(spread + entries)}}}", Type.MAP, parts)


def all_fields(graph: LogicalPlan, stream: Stream) -> Code:
    """Code for a dict of a row's fields, in order. It includes the extras only if the stream has no schema."""
    return fields_of(graph, stream.columns, stream.extras if stream.open is not None else None)


def program_for(graph: LogicalPlan, node: NodeConfig, stream: Stream, scope: Scope | None = None) -> Program:
    return Program(graph.module, scope or RowScope(graph, stream), graph.report, node.label)


def loop_for(
    graph: LogicalPlan, node: NodeConfig, stream: Stream, program: Program | None = None, stage: str = ""
) -> RowSteps:
    """The `RowSteps` that run a program on a stream. A failure in them dead-letters the input row."""
    site = Site(str(node.name), node.label, stage or f"{node.type}:{node.name}")
    record = all_fields(graph, stream) if graph.keeps_going else expression("{}")
    if graph.keeps_going and stream.extras and stream.open is None:
        record = graph.module.call(runtime.with_extras, Type.MAP, record, stream.extras, fallible=False)
    return RowSteps(program.statements if program else [], site, record, stream.position)


def add_loop(graph: LogicalPlan, node: NodeConfig, stream: Stream, program: Program) -> Op:
    return graph.add(node.name, loop_for(graph, node, stream, program), [stream.op])
