"""Turns a method call into code, from the rows of the method table."""

from clinker.cxl import arithmetic, operators, runtime, syntax
from clinker.cxl.emitter import ROW, Code, Module
from clinker.cxl.methods import METHODS
from clinker.cxl.methods.table import Method, Parameter
from clinker.cxl.syntax import CxlError
from clinker.diagnostics import RecordError, did_you_mean
from clinker.values import NOTHING, Type


def closure_parameter(name: str, position: int) -> Type | None:
    """What the closure at this position of a method must give, if it takes one there."""
    parameters = (method.parameters[position] for method in METHODS.get(name, ()) if position < len(method.parameters))
    return next((parameter.type for parameter in parameters if parameter.closure), None)


def methods_for(node: syntax.MethodCall) -> list[Method]:
    """The rows that have the call's name and take as many arguments."""
    if node.name not in METHODS:
        raise CxlError("E203", f"unknown method `{node.name}`", node, did_you_mean(node.name, METHODS))
    if methods := [method for method in METHODS[node.name] if _takes(method, node)]:
        return methods
    usage = " or ".join(dict.fromkeys(f"`{method.signature}`" for method in METHODS[node.name]))
    raise CxlError("E200", f"wrong arguments for `{node.name}`", node, f"write {usage}")


def call_method(
    module: Module, methods: list[Method], node: syntax.MethodCall, receiver: Code, arguments: list[Code]
) -> Code:
    if methods[0].mixes_numbers:
        receiver, *arguments = operators.beside_decimals([receiver, *arguments])
    accepted = NOTHING
    for method in methods:
        accepted |= method.receiver
    narrowed = operators.narrow(module, receiver, accepted, f"`{node.name}`", node)
    if methods[-1].checks_receiver:
        method = next((method for method in methods if receiver.type.present in method.receiver), methods[-1])
        return _apply(module, method, node, receiver, arguments)
    fitting = [method for method in methods if method.receiver & narrowed.type.present] or methods[-1:]
    if len(fitting) == 1:
        return _apply(module, fitting[0], node, narrowed, arguments)
    return _dispatch(module, fitting, node, receiver, arguments)


def _takes(method: Method, node: syntax.MethodCall) -> bool:
    parameters = _parameters(method, len(node.arguments))
    if not sum(not parameter.optional for parameter in parameters) <= len(node.arguments) <= len(parameters):
        return False
    pairs = zip(parameters, node.arguments, strict=False)
    return all(parameter.closure == isinstance(argument, syntax.Closure) for parameter, argument in pairs)


def _parameters(method: Method, count: int) -> list[Parameter]:
    parameters = list(method.parameters)
    return parameters + parameters[-1:] * (count - len(parameters)) if method.variadic else parameters


def _dispatch(
    module: Module, methods: list[Method], node: syntax.MethodCall, receiver: Code, arguments: list[Code]
) -> Code:
    """Generate code that chooses among a method's rows at run time, by the receiver's type."""
    first, held = module.held(receiver)
    tests: list[str] = []
    results, left, fault = [], receiver.type, None
    for method in methods:
        kinds = left & (method.receiver | Type.NULL)
        try:
            results.append(_apply(module, method, node, held.assumed(kinds), arguments))
        except CxlError as error:  # These arguments rule out this kind of receiver, but maybe not the others.
            fault = error
            continue
        tests.append(operators.is_of(module, held.text if tests else first, kinds))
        left &= ~kinds
    if fault and not results:
        raise fault
    wanted = module.literal(
        f"`{node.name}`{' with these arguments' * bool(fault)} needs {(receiver.type & ~left).present}"
    )
    arms = "".join(f"{result.text} if {test} else " for test, result in zip(tests, results, strict=True))
    text = f"({arms}{module.use(runtime.wrong_type)}({held.text}, {wanted.text}))"
    return module.around(held, text, [receiver, *arguments], results, fallible=bool(left))


def _apply(module: Module, method: Method, node: syntax.MethodCall, receiver: Code, arguments: list[Code]) -> Code:
    parameters = _parameters(method, len(arguments))
    parts = [receiver.but(varies=ROW) if method.has_effect else receiver, *arguments]
    if method.mixes_numbers:
        parts = operators.beside_decimals(parts)
    for position, parameter in enumerate(parameters):
        if position >= len(arguments):
            parts.append(module.literal(parameter.default))
        at = node.arguments[position] if position < len(arguments) else node
        parts[position + 1] = _argument(module, parameter, parts[position + 1], f"`{method.name}`", at)
    lenient = [index for index, parameter in enumerate(parameters, 1) if parameter.takes_null]
    if Type.NULL in method.receiver:
        lenient.append(0)
    returns = method.returns if isinstance(method.returns, Type) else method.returns(parts)
    items = method.items if isinstance(method.items, Type) else method.items(parts)
    if template := method.shortcut and method.shortcut(parts):
        return module.unless_null(template, returns.present, parts, lenient=lenient).but(items=items)
    template = method.code if isinstance(method.code, str) else module.template_for(method.code, len(parts))
    # Fallible code is never dropped, deferred or hoisted, so a call with a side effect is marked fallible too.
    fallible = method.fallible or method.has_effect
    result = module.unless_null(template, returns, parts, lenient=lenient, fallible=fallible).but(items=items)
    if method.as_text and result.varies == ROW and receiver.type != Type.NULL:
        first, held = module.held(receiver)
        result = result.but(as_text=f"('' if {first} is None else {method.as_text(module, held.text)})")
    if method.by_column and result.varies == ROW and not receiver.fallible:
        result = result.but(by_column=(receiver, method.by_column))
    return result


def _argument(module: Module, parameter: Parameter, argument: Code, method: str, at: syntax.Node) -> Code:
    if parameter.closure:
        return argument
    argument = operators.narrow(module, argument, parameter.type, f"`{parameter.name}` of {method}", at)
    if parameter.truncates and Type.FLOAT in argument.type:
        return module.unless_null(module.template_for(arithmetic.truncate, 1), Type.INT, [argument])
    if parameter.prepare is None or argument.type == Type.NULL:
        return argument
    if argument.is_constant and argument.value is not None:
        try:
            parameter.prepare(argument.value)
        except RecordError as error:
            raise CxlError("E200", error.message, at, error.hint) from None
    # No type describes a prepared argument. Only its nullability matters, so `MAP` stands in.
    return module.unless_null(module.template_for(parameter.prepare, 1), Type.MAP, [argument], fallible=True)
