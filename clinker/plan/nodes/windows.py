"""Analytic windows: the exchange that computes them, and `$window` in a transform."""

from collections.abc import Container, Sequence

from msgspec import structs

from clinker.config.model import NodeConfig, TransformNode
from clinker.cxl import syntax
from clinker.cxl.emitter import Code
from clinker.cxl.scope import AGGREGATES
from clinker.cxl.syntax import WINDOW, CxlError
from clinker.diagnostics import did_you_mean
from clinker.formats.settings import SortKey
from clinker.plan.logical import LogicalPlan, Op, Stream
from clinker.plan.nodes.folds import Folds
from clinker.plan.nodes.regrouping import named_value, sort_values
from clinker.plan.scopes import RowScope, add_loop, program_for
from clinker.plan.specs import AddWindows, ComputeWindows, DealGroups, Order
from clinker.values import Type

_PLACES = ("row_number", "rank", "dense_rank")
_OFFSETS = ("lag", "lead")
_TESTS = ("any", "exists", "every", "not_exists")
_ALIASES = {"first_value": "first", "last_value": "last"}
_FUNCTIONS = (*AGGREGATES, *_PLACES, *_OFFSETS, *_TESTS, *_ALIASES, "cumulative_sum", "distinct")
_OUTSIDE = "write its expression inside the call, or emit it in a transform above this one"


class Window:
    """Some functions over the rows with each key, in one order. `program` computes their keys and arguments."""

    def __init__(self, graph: LogicalPlan, node: NodeConfig, stream: Stream, scope: RowScope | None = None) -> None:
        self.graph, self.node, self.stream = graph, node, stream
        self.program = program_for(graph, node, stream, scope)
        self.folds = Folds(self.program, 0)
        self.keys: list[Code] = []
        self.values: list[Code] = []
        self.orders: list[Order] = []

    def by(self, keys: Sequence[str], sort_keys: Sequence[SortKey] = ()) -> "Window":
        self.keys = [self.program.key(named_value(self.program, name), name) for name in keys]
        self.values, self.orders = sort_values(self.program, sort_keys)
        return self

    def over(self, keys: list[Code], ascending: Code | None = None) -> "Window":
        """As `by`, for variables that the rows have already."""
        self.keys = keys
        if ascending:
            self.values, self.orders = [ascending], [Order(ascending.type, False, False)]
        return self

    def computed(self) -> Stream:
        """The same rows, which now have the results of `folds`."""
        op = add_loop(self.graph, self.node, self.stream, self.program)
        return self.stream.but(op=self._exchange(op) if self.folds.folds else op)

    def _exchange(self, op: Op) -> Op:
        graph, name, leading = self.graph, str(self.node.name), [each.text for each in (*self.keys, *self.values)]
        dealt = DealGroups(len(self.keys), graph.new_channel(op.origins), keeps_all=True)
        dealer = graph.add(name, dealt, [op], takes=[leading + self.folds.arguments], channel=dealt.channel)
        orders = [*(Order(key.type, False, False) for key in self.keys), *self.orders]
        folds = [
            fold if fold.slot is None else structs.replace(fold, slot=fold.slot + len(leading))
            for fold in self.folds.folds
        ]
        spec = ComputeWindows(name, dealt, orders, folds, graph.new_channel([]))
        reason = f"'{name}' compares each row with others of the whole run"
        computer = graph.after_exchange(name, spec, dealer, reason, is_spread=True, channel=spec.channel)
        graph.channels[spec.channel] = computer.origins
        gives = [result.text for result in self.folds.results]
        return graph.add(
            name,
            AddWindows(spec.channel),
            [op],
            takes=[[]],
            gives=gives,
            carries=(0,),
            waits_for=[computer],
            reason=reason,
        )


class _ArgumentScope(RowScope):
    """The scope of a window's arguments, which are computed before the transform's own program runs."""

    # The names that the program has bound where the call stands, and those that it has emitted.
    locals: Container[str] = ()
    emitted: Container[str] = ()

    def column(self, name: syntax.Name, emitted: Code | None) -> Code | None:
        if name.name in self.locals:
            message = f"a window sees records as they enter the transform, so it cannot read the local `{name.name}`"
            raise CxlError("E203", message, name, _OUTSIDE)
        return super().column(name, emitted)

    def unknown(self, name: syntax.Name, hint: str) -> CxlError:
        return super().unknown(name, _OUTSIDE if name.name in self.emitted else hint)


class WindowScope(RowScope):
    """The scope of a transform that has an `analytic_window`."""

    def __init__(self, graph: LogicalPlan, node: TransformNode, stream: Stream) -> None:
        super().__init__(graph, stream)
        config = node.config.analytic_window
        assert config
        self.arguments = _ArgumentScope(graph, stream)
        self.window = Window(graph, node, stream, self.arguments).by(config.group_by, config.sort_by)
        self.program = program_for(graph, node, stream, self)
        self.window.program.follow(node.config.cxl or "")
        if config.on or (config.source and stream.sources != (config.source,)):
            message = f"{node.label}: a window over another source is not yet supported"
            hint = "give that source an Aggregate with `scope: run`, and join it with a Combine"
            graph.report.add("E006", message, config.at("source"), hint)

    def function(self, call: syntax.Call) -> Code | None:
        if not call.name.startswith(WINDOW):
            return None
        name, folds = call.name.removeprefix(WINDOW), self.window.folds
        if name not in _FUNCTIONS:
            raise CxlError("E200", f"unknown function `{call.name}`", call, did_you_mean(name, _FUNCTIONS))
        # What follows `lag(1).` or `first().` can only be a column.
        self.arguments.locals = () if name in (*_OFFSETS, *_ALIASES.values()) else self.program.expressions.locals
        self.arguments.emitted = self.program.emitted
        if name in _PLACES:
            _arguments(call, 0, "no arguments")
            return folds.add(name, None)
        if name in _OFFSETS:
            return self._offset(call, name)
        if name in _TESTS:
            return self._test(call, name)
        if name in _ALIASES.values():
            _arguments(call, 1, f"a column after it, as in `{call.name}().amount`")
        return folds.value(structs.replace(call, name=_ALIASES.get(name, name)), "")

    def _offset(self, call: syntax.Call, name: str) -> Code:
        rows, column = _arguments(call, 2, f"a number of rows and then a column, as in `{call.name}(1).amount`")
        distance, value = map(self.window.program.expressions.compile, (rows, column))
        if type(distance.value) is not int or not 0 <= distance.value < 1 << 62:
            raise CxlError("E200", f"`{call.name}` needs a fixed number of rows, 0 or more", rows)
        return self.window.folds.add(name, value, at=call, parameter=str(distance.value))

    def _test(self, call: syntax.Call, name: str) -> Code:
        """A null condition counts neither for nor against."""
        (node,), module = _arguments(call, 1, "one condition"), self.module
        condition = self.window.program.expressions.condition(node, f"`{call.name}`")
        met = module.derive(f"({condition.text} == {name != 'every'})", Type.BOOL, [condition])
        found = self.window.folds.add("max", met, at=call, kinds=Type.BOOL)
        return found if name in ("any", "exists") else module.derive(f"(not {found.text})", Type.BOOL, [found])


def _arguments(call: syntax.Call, count: int, wanted: str) -> list[syntax.Node]:
    if len(call.arguments) != count:
        raise CxlError("E200", f"`{call.name}` takes {wanted}", call)
    return call.arguments
