"""The types of a Python function's parameters and result, and the code for a call of it."""

import inspect
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import reduce
from operator import or_
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from clinker.cxl import operators, syntax
from clinker.cxl.emitter import ROW, Code, Module
from clinker.cxl.python.calling import CheckedCall
from clinker.cxl.syntax import CxlError
from clinker.values import KINDS, Type


@dataclass
class FunctionTypes:
    takes: list[Type]
    gives: Type
    # How many arguments it needs, and the type of any after `takes`.
    required: int
    rest: Type | None = None
    # Its name in the generated module, from its first call on. A worker then loads it once for all calls.
    bound: str = ""

    def compile_call(
        self, module: Module, name: str, load: Callable[[], Any], call: syntax.Call, arguments: list[Code]
    ) -> Code:
        takes = self.takes + ([self.rest] * (len(arguments) - len(self.takes)) if self.rest else [])
        if not self.required <= len(arguments) <= len(takes):
            raise CxlError(
                "E200", f"wrong arguments for `{name}`", call, f"write `{name}({', '.join(map(str, takes))})`"
            )
        self.bound = self.bound or module.bind(name, CheckedCall(name, self.gives, load))
        # As if it changed with every row, so that no call is folded, hoisted or shared.
        parts = [Code(self.bound, Type.MAP, varies=ROW)]
        for number, (argument, kinds, at) in enumerate(zip(arguments, takes, call.arguments, strict=False), 1):
            value = operators.fitted(module, argument, kinds, f"argument {number} of `{name}`", at)
            if value.type & (Type.ARRAY | Type.MAP):  # Other rows and columns may share it.
                value = module.call(deepcopy, value.type, value.but(varies=ROW), fallible=False)
            parts.append(value)
        template = f"{{0}}({', '.join(f'{{{index}}}' for index in range(1, len(parts)))})"
        lenient = [index for index, kinds in enumerate(takes, 1) if kinds.nullable]
        return module.unless_null(template, self.gives, parts, lenient=lenient, fallible=True)


def types_of(function: Callable[..., Any]) -> FunctionTypes:
    """From its annotations. Raises `TypeError`, with a message for the user."""
    if not callable(function):
        raise TypeError("it is not callable")
    try:
        inspect.signature(function)
    except ValueError:  # Some built-in functions have no signature.
        return FunctionTypes([], Type.ANY, 0, Type.ANY.present)
    try:
        signature = inspect.signature(function, eval_str=True)
    except Exception as error:
        raise TypeError(f"its annotations cannot be read: {error}") from None
    found = FunctionTypes([], _kinds(signature.return_annotation, Type.ANY), 0)
    for parameter in signature.parameters.values():
        if parameter.kind is parameter.VAR_POSITIONAL:
            found.rest = _kinds(parameter.annotation, Type.ANY.present)
        elif parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            found.takes.append(_kinds(parameter.annotation, Type.ANY.present))
            found.required += parameter.default is parameter.empty
        elif parameter.kind is parameter.KEYWORD_ONLY and parameter.default is parameter.empty:
            raise TypeError(f"CXL cannot pass the keyword argument `{parameter.name}`")
    return found


def _kinds(annotation: Any, untyped: Type) -> Type:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation in (inspect.Parameter.empty, Any, object):
        return untyped
    if origin in (Union, UnionType):
        return reduce(or_, (_kinds(each, untyped) for each in arguments))
    if origin is Annotated:
        return _kinds(arguments[0], untyped)
    if origin is Literal:
        return reduce(or_, (_kinds(type(each), untyped) for each in arguments))
    if kinds := KINDS.get(NoneType if annotation is None else origin or annotation):
        return kinds
    raise TypeError(f"CXL has no type like {inspect.formatannotation(annotation)}")
