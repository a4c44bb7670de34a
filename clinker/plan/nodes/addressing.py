"""An output's named envelope options: each document gets a section with their values, the time and its numbers."""

from clinker.config.model import OutputNode
from clinker.cxl import syntax
from clinker.cxl.emitter import Code
from clinker.formats.templates.model import Hole
from clinker.formats.templates.parsing import TemplateError, split_holes
from clinker.formats.templates.spelling import HoleForm, Spelling
from clinker.formats.writing import ADDRESS, Addressing
from clinker.plan.logical import LogicalPlan, Op, Stream
from clinker.plan.nodes.headers import HeaderScope, synthesize
from clinker.plan.template_scope import parsed
from clinker.values import Type, to_text


def address(graph: LogicalPlan, node: OutputNode, stream: Stream, addressing: Addressing, op: Op) -> Op:
    scope = HeaderScope(graph, node, stream)
    fields = {key: _filled(scope, text) for key, text in addressing.texts.items()}
    partner = fields.get("receiver", graph.module.literal(""))
    fields |= {counter: scope.next_number(counter, partner) for counter in addressing.counters}
    fields["time"] = scope.system(syntax.System(0, 0, "pipeline", ["start_time"]))
    return synthesize(
        graph,
        scope.synthesis({ADDRESS: {key: scope.program.assign(key, code, key) for key, code in fields.items()}}),
        op,
        [],
    )


def _filled(scope: HeaderScope, text: str) -> Code:
    module, parts = scope.module, []
    try:
        for piece in split_holes(text, Spelling("utf-8")):
            if not isinstance(piece, Hole):
                parts.append(module.literal(piece))
            elif piece.form != HoleForm() or piece.expression is None:
                raise TemplateError("a hole in an option takes no form", text)
            else:
                with scope.program.reporting(text):
                    value = scope.program.expressions.compile(parsed(piece.expression))
                    parts.append(module.call(to_text, Type.STRING, value, fallible=False))
    except TemplateError as error:
        scope.graph.report.add("E370", f"{scope.node.label}: {error.message}", error.span, error.hint)
    return module.derive(f"''.join([{', '.join(part.text for part in parts)}])", Type.STRING, parts)
