"""Calls of aggregate functions, wherever they stand."""

from decimal import Decimal

from clinker.cxl import accumulators, operators, syntax
from clinker.cxl.emitter import Code, variable
from clinker.cxl.program import Program
from clinker.cxl.syntax import CxlError
from clinker.plan.specs import Fold
from clinker.values import NOTHING, Type

_ARGUMENT_TYPES: dict[str, tuple[Type, ...]] = {
    **dict.fromkeys(("sum", "cumulative_sum", "avg", "median", "stddev"), (Type.NUMBER,)),
    **dict.fromkeys(("weighted_avg", "percentile"), (Type.NUMBER, Type.NUMBER)),
    **dict.fromkeys(("min", "max"), (Type.SCALAR,)),
    **dict.fromkeys(("min_by", "max_by"), (Type.ANY, Type.SCALAR)),
}
_RESULT_TYPES = {
    **dict.fromkeys(("rows", "count", "count_distinct", "row_number", "rank", "dense_rank"), Type.INT),
    **dict.fromkeys(("collect", "distinct"), Type.ARRAY),
    "stddev": Type.FLOAT | Type.NULL,
}


class Folds:
    """The aggregate calls of a node: it compiles their arguments into a program over the input rows."""

    def __init__(self, program: Program, first_slot: int) -> None:
        self.program, self.module, self.first_slot = program, program.module, first_slot
        self.arguments: list[str] = []
        self.folds: list[Fold] = []
        self.results: list[Code] = []

    def value(self, call: syntax.Call, field: str) -> Code:
        result, *divisor = self.call(call, field)
        if not divisor:
            return result
        return self.module.call(accumulators.quotient, quotient_type(result.type, divisor[0].type), result, *divisor)

    def call(self, call: syntax.Call, field: str) -> list[Code]:
        """The result of a call; for an average, the two results whose quotient it is."""
        nodes = [node for node in call.arguments if not (call.name == "count" and isinstance(node, syntax.Wildcard))]
        if call.name == "count" and not nodes:
            return [self.add("rows", None, field, call)]
        wanted, compile_node = _ARGUMENT_TYPES.get(call.name, (Type.ANY,)), self.program.expressions.compile
        if len(nodes) != len(wanted):
            raise CxlError("E200", f"`{call.name}` takes {('one argument', 'two arguments')[len(wanted) - 1]}", call)
        values = [
            operators.narrow(self.module, compile_node(node), kinds, f"`{call.name}`", node)
            for node, kinds in zip(nodes, wanted, strict=True)
        ]
        match call.name:
            case "avg":
                value = self._variable(values[0], field, call)
                return [self.add("sum", value, field, call), self.add("count", value, field, call)]
            case "weighted_avg":
                value, weight = (self._variable(part, field, call) for part in operators.beside_decimals(values))
                product = self._variable(operators.binary(self.module, "*", value, weight, call), field, call)
                weight = self.module.unless_null("{1}", weight.type, [product, weight])
                return [self.add("sum", product, field, call), self.add("sum", weight, field, call)]
            case "median" | "percentile":
                fraction = _fraction(values[1], nodes[1]) if nodes[1:] else "0.5"
                kinds = quotient_type(values[0].type, values[0].type)
                return [self.add("percentile", values[0], field, call, kinds, fraction)]
            case "min_by" | "max_by":
                pair = self.module.unless_null("[{0}, {1}]", Type.ARRAY, values).but(items=values[0].items)
                return [self.add(call.name, pair, field, call, values[0].type | Type.NULL)]
            case "count_distinct" | "distinct":
                return [self.add(call.name, self.program.key(values[0], field, call), field, call)]
        return [self.add(call.name, values[0], field, call)]

    def _variable(self, value: Code, field: str, at: syntax.Node | None) -> Code:
        return value if self.module.is_row_variable(value) else self.program.assign("argument", value, field, at)

    def slot_of(self, name: str) -> int:
        if name not in self.arguments:
            self.arguments.append(name)
        return self.first_slot + self.arguments.index(name)

    def add(
        self,
        name: str,
        value: Code | None,
        field: str = "",
        at: syntax.Node | None = None,
        kinds: Type = NOTHING,
        parameter: str = "",
    ) -> Code:
        slot = self.slot_of(self._variable(value, field, at).text) if value else None
        given = value.type if value else NOTHING
        items = given if name in ("collect", "distinct") else value.items if value else Type.ANY
        self.folds.append(Fold(name, slot, str(field), parameter))
        kinds = kinds or _RESULT_TYPES.get(name, given | Type.NULL)
        self.results.append(variable(self.module.fresh(name), kinds, items))
        return self.results[-1]


def _fraction(value: Code, at: syntax.Node) -> str:
    if type(value.value) not in (int, float, Decimal) or not 0 <= value.value <= 1:
        raise CxlError("E200", "`percentile` needs a fixed number from 0 to 1", at, "write `percentile(amount, 0.95)`")
    return str(value.value)


def quotient_type(total: Type, divisor: Type) -> Type:
    kinds = (total | divisor) & Type.DECIMAL
    inexact = Type.INT | Type.FLOAT
    return kinds | (Type.FLOAT if total & inexact and divisor & inexact else NOTHING) | Type.NULL
