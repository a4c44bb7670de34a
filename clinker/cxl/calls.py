"""Turns a method call into code, from the rows of the method table."""

from clinker.cxl import operators, runtime, syntax
from clinker.cxl.emitter import Code, Module
from clinker.cxl.methods import METHODS
from clinker.cxl.methods.table import Method, Parameter
from clinker.cxl.syntax import CxlError
from clinker.diagnostics import RecordError, did_you_mean
from clinker.values import NOTHING, Type


def closure_parameter(name: str, position: int) -> Type | None:
    """What the closure at this position of a method must give, if it takes one there."""
    parameters = (method.parameters[position] for method in METHODS.get(name, ()) if position < len(method.parameters))
    return next((parameter.type for parameter in parameters if parameter.closure), None)


def call_method(module: Module, node: syntax.MethodCall, receiver: Code, arguments: list[Code]) -> Code:
    if node.name not in METHODS:
        raise CxlError("E203", f"unknown method `{node.name}`", node, did_you_mean(node.name, METHODS))
    methods = [method for method in METHODS[node.name] if _takes(method, node)]
    if not methods:
        usage = " or ".join(dict.fromkeys(f"`{method.signature}`" for method in METHODS[node.name]))
        raise CxlError("E200", f"wrong arguments for `{node.name}`", node, f"write {usage}")
    accepted = NOTHING
    for method in methods:
        accepted |= method.receiver
    receiver = operators.narrow(module, receiver, accepted, f"`{node.name}`", node)
    fitting = [method for method in methods if method.receiver & receiver.type.present] or methods[:1]
    if len(fitting) == 1 or receiver.type.present in fitting[0].receiver:
        return _apply(module, fitting[0], node, receiver, arguments)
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
    """Choose among the rows of one method by the receiver's type, when the record comes."""
    first, held = module.held(receiver)
    tests, results, left, fault = [], [], receiver.type, None
    for method in methods:
        if kinds := left & (method.receiver | Type.NULL):
            try:
                results.append(_apply(module, method, node, held.but(type=kinds), arguments))
            except CxlError as error:  # These arguments rule out this kind of receiver, but maybe not the others.
                fault = error
                continue
            tests.append(operators.is_of(module, held.text if tests else first, kinds))
            left &= ~kinds
    if fault and not results:
        raise fault
    wanted = module.literal(f"`{node.name}` with these arguments needs {(receiver.type & ~left).present}")
    arms = "".join(f"{result.text} if {test} else " for test, result in zip(tests, results, strict=True))
    text = f"({arms}{module.use(runtime.wrong_type)}({held.text}, {wanted.text}))"
    return module.derive(text, operators.union(results), [receiver, *results], fallible=bool(left), holds=held)


def _apply(module: Module, method: Method, node: syntax.MethodCall, receiver: Code, arguments: list[Code]) -> Code:
    parameters = _parameters(method, len(arguments))
    parts = [receiver, *arguments]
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
    if isinstance(method.code, str):
        template = method.code
    else:
        template = f"{module.use(method.code)}({', '.join(f'{{{index}}}' for index in range(len(parts)))})"
    returns = method.returns if isinstance(method.returns, Type) else method.returns(parts)
    items = method.items if isinstance(method.items, Type) else method.items(parts)
    return module.unless_null(template, returns, parts, lenient=lenient, fallible=method.fallible).but(items=items)


def _argument(module: Module, parameter: Parameter, argument: Code, method: str, at: syntax.Node) -> Code:
    if parameter.closure:
        return argument
    argument = operators.narrow(module, argument, parameter.type, f"`{parameter.name}` of {method}", at)
    if parameter.prepare is None or argument.type == Type.NULL:
        return argument
    if argument.is_constant:
        try:
            parameter.prepare(argument.value)
        except RecordError as error:
            raise CxlError("E200", error.message, at, error.hint) from None
    return module.unless_null(f"{module.use(parameter.prepare)}({{0}})", Type.MAP, [argument], fallible=True)
