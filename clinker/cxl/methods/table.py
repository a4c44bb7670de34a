"""`Method`, a row of the method table: a signature, the code to generate, and its entry in the manual."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from clinker.cxl.emitter import Code, Module
from clinker.values import Type

# A type that depends on the receiver (first) and the arguments. A closure's `items` is the type that it gives.
Derived = Callable[[list[Code]], Type]


class Parameter(Struct, frozen=True):
    name: str
    # For a closure, what it must give.
    type: Type
    optional: bool = False
    default: Any = None
    # A null argument normally makes the call null, without reaching the method's code.
    takes_null: bool = False
    closure: bool = False
    # A float is cut to an int before the code sees it.
    truncates: bool = False
    # A module-level function that turns the argument into what the code takes, such as a compiled pattern.
    # On a literal it runs once, and a `RecordError` from it is a compile error.
    prepare: Callable[[Any], Any] | None = None


class Method(Struct, frozen=True):
    """One method on some kinds of receiver. Rows may share a name: the first that takes the receiver is used."""

    name: str
    # Null is in it only if the code itself handles a null receiver.
    receiver: Type
    parameters: tuple[Parameter, ...]
    # Must hold every kind that the code can give: generated code relies on it.
    returns: Type | Derived
    # A module-level function, or a parenthesised template in which `{0}` is the receiver and `{1}`... the arguments.
    code: str | Callable[..., Any]
    # The manual's text. A row without it is a special case of another row, and is not listed.
    doc: str = ""
    # A CXL expression, and its value as the manual writes values.
    example: tuple[str, str] | None = None
    # Whether the code can raise `RecordError` or `ArithmeticError`. It must raise nothing else.
    fallible: bool = False
    # The type of the elements, if it gives an array.
    items: Type | Derived = Type.ANY
    # Given the receiver's variable: an expression that gives the result's text more cheaply, with the same errors.
    as_text: Callable[[Module, str], str] | None = None
    # Given a column of receivers, and whether the results are only written: their column, or None to run the code.
    by_column: Callable[[Any, bool], Any] | None = None
    # The last parameter repeats.
    variadic: bool = False
    # A float literal among the receiver and arguments is taken as a decimal beside one.
    mixes_numbers: bool = False
    # A faster template for this receiver and these arguments, if there is one. It neither fails nor gives null.
    shortcut: Callable[[list[Code]], str | None] | None = None
    # The code checks the receiver's type itself, so the compiler adds no run-time check.
    checks_receiver: bool = False
    # The call must happen for each record, even on a constant or with its result unread.
    has_effect: bool = False

    @property
    def signature(self) -> str:
        names = ["it => ..." if p.closure else f"[{p.name}]" if p.optional else p.name for p in self.parameters]
        return f"{self.name}({', '.join(names + ['...'] * self.variadic)})"


def text_parameter(name: str) -> Parameter:
    return Parameter(name, Type.STRING)


def int_parameter(name: str, *, optional: bool = False, takes_null: bool = False) -> Parameter:
    """An int, or a float that is truncated. If an optional one is left out, the code gets null."""
    return Parameter(name, Type.INT | Type.FLOAT, optional, takes_null=takes_null or optional, truncates=True)


def receiver_type(parts: list[Code]) -> Type:
    return parts[0].type.present


def are_counts(*parts: Code) -> bool:
    """Whether all are constant ints that are not negative."""
    return all(type(part.value) is int and part.value >= 0 for part in parts)
