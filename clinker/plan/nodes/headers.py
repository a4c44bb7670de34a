"""The expressions that are worked out once for each document: an Envelope's header, and an output's address."""

from itertools import pairwise

from clinker.config.model import NodeConfig
from clinker.cxl import operators, syntax
from clinker.cxl.emitter import Code, tuple_of
from clinker.cxl.syntax import CxlError
from clinker.documents import NUMBERS
from clinker.plan.logical import LogicalPlan, Op, Stream
from clinker.plan.nodes.aggregate import outer_envelopes
from clinker.plan.physical import Stage
from clinker.plan.scopes import RowScope, fields_of, loop_for, program_for
from clinker.plan.specs import AskNumbers, GiveNumbers, MergeHeaders, Numbering, Spec, Synthesis, Synthesize
from clinker.storage.state.counters import LARGEST
from clinker.values import Type

_NEXT_HINT = 'write `next("name")`, or `next("name", key)`, or `next("name", key, start, wrap)` with whole numbers'


class HeaderScope(RowScope):
    """What is known when a document opens."""

    def __init__(self, graph: LogicalPlan, node: NodeConfig, stream: Stream) -> None:
        super().__init__(graph, stream.but(documents=[outer_envelopes(graph, each) for each in stream.documents]))
        self.node, self.program = node, program_for(graph, node, self.stream, self)
        self.sections_read: set[str] = set()
        # Each counter's name, start and wrap; and its key.
        self._counters: list[tuple[str, int, int]] = []
        self._keys: list[Code] = []

    def column(self, name: syntax.Name, emitted: Code | None) -> Code | None:
        if key := document_key(self.graph, self.stream, name.name):
            return key
        if super().column(name, emitted):
            raise self._body_read(f"the body column `{name.name}`", name)
        return None

    def system(self, variable: syntax.System) -> Code:
        if (variable.namespace, variable.path) == ("source", ["row"]):
            raise self._body_read("`$source.row`", variable)
        if variable.namespace == "doc":
            self.sections_read.add(str(variable.path[0]))
        return super().system(variable)

    def aggregate(self, call: syntax.Call) -> Code:
        raise self._body_read(f"the body through `{call.name}`", call)

    @staticmethod
    def _body_read(what: str, at: syntax.Node) -> CxlError:
        hint = "a header is made before the body streams; put body-derived values in a `footer` aggregate"
        return CxlError("E353", f"a header field reads {what}", at, f"{hint}, or group by them")

    def function(self, call: syntax.Call) -> Code | None:
        if call.name != "next":
            return super().function(call)
        drawn = len(self._counters)
        name, key, start, wrap = [
            *map(self.program.expressions.compile, call.arguments),
            *map(self.module.literal, (None, None, 1, LARGEST)[len(call.arguments) :]),
        ][:4]
        is_range = type(start.value) is int and type(wrap.value) is int and 0 <= start.value <= wrap.value < 1 << 62
        if type(name.value) is not str or not is_range or len(call.arguments) > 4 or len(self._counters) > drawn:
            raise CxlError("E200", "these are no arguments for `next`", call, _NEXT_HINT)
        return self.next_number(
            name.value, operators.narrow(self.module, key, Type.SCALAR, "a key", call), start.value, wrap.value
        )

    def next_number(self, name: str, key: Code, start: int = 1, wrap: int = LARGEST) -> Code:
        """The same call twice in one header gives the same number."""
        known = [(*counter, each.text) for counter, each in zip(self._counters, self._keys, strict=True)]
        if (name, start, wrap, key.text) not in known:
            known.append((name, start, wrap, key.text))
            self._counters.append((name, start, wrap))
            self._keys.append(key)
            self.program.assign("key", key)
        index = known.index((name, start, wrap, key.text))
        return self.module.of_envelope(name, f"envelope.sections[{NUMBERS!r}][{str(index)!r}]", Type.INT)

    def synthesis(self, sections: dict[str, dict[str, Code]]) -> Synthesis:
        """Its footer is still empty."""
        graph, name = self.graph, str(self.node.name)
        synthesis = Synthesis(name, graph.module.fresh(f"{name}_header") if sections else None, {})
        if synthesis.header:
            result = fields_of(graph, {section: fields_of(graph, fields) for section, fields in sections.items()})
            graph.formulas[synthesis.header] = loop_for(graph, self.node, self.stream, self.program), result
        if self._counters:
            synthesis.numbering, graph.draws_numbers = (
                Numbering(graph.module.fresh(f"{name}_keys"), self._counters),
                True,
            )
            graph.formulas[synthesis.numbering.keys] = loop_for(graph, self.node, self.stream), tuple_of(self._keys)
        return synthesis


def document_key(graph: LogicalPlan, stream: Stream, name: str) -> Code | None:
    """The value that a `strategy: group` made a document for, if every document of a stream has one of this name."""
    keys = stream.documents[0].keys
    if name not in keys or any(list(each.keys) != list(keys) for each in stream.documents):
        return None
    kinds = operators.union([Code("", each.keys[name]) for each in stream.documents])
    return graph.module.of_envelope(name, f"envelope.document.constants[{list(keys).index(name)}]", kinds)


def synthesize(graph: LogicalPlan, synthesis: Synthesis, op: Op, takes: list[str]) -> Op:
    """Give each document its header and footer. If those need control numbers, the rows wait for them."""
    name, waits_for, reason = (
        synthesis.node,
        [],
        f"'{synthesis.node}' draws control numbers in the order of its documents",
    )
    if numbering := synthesis.numbering:
        asked = AskNumbers(numbering, graph.new_channel(op.origins))
        asker = graph.add(name, asked, [op], takes=[[]], channel=asked.channel)
        numbering.channel = graph.new_channel([])
        given = GiveNumbers(asked, numbering.channel)
        waits_for.append(graph.after_exchange(name, given, asker, reason, is_spread=False, channel=given.channel))
        graph.channels[given.channel] = waits_for[0].origins
    return graph.passing(name, Synthesize(synthesis), op, takes, waits_for=waits_for, reason=reason * bool(waits_for))


def draw_in_turn(stages: list[Stage]) -> None:
    """Two nodes may share a counter. If their stages ran at once, the workers would decide which got which numbers."""
    for earlier, later in pairwise(stage for stage in stages if any(map(_draws, stage.specs))):
        later.after = later.after | {earlier.number}


def _draws(spec: Spec) -> bool:
    return isinstance(spec, GiveNumbers) or (isinstance(spec, MergeHeaders) and bool(spec.notes.synthesis.numbering))
