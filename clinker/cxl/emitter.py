"""Python expressions, and the module that they stand in. This owns quoting, naming and hoisting.

Text from a pipeline enters generated code only through `Module.literal` (as a `repr`) and `Module.fresh` (as a
cleaned, numbered identifier). Templates are ours, and are filled with the text of other `Code`.
"""

import keyword
import math
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from functools import reduce
from operator import or_
from typing import Any, Protocol

from msgspec import Struct, structs

from clinker.cxl import syntax
from clinker.diagnostics import RecordError
from clinker.values import KINDS, NOTHING, Type, kind_of

# How often a value can change, and so where it is computed: once, once for each envelope, or for each row.
RUN, BATCH, ROW = range(3)
# The variable that holds the envelope of the row in hand.
ENVELOPE = "envelope"

# What generated code raises when a record is at fault.
FAILURES = (RecordError, ArithmeticError)

# Python refuses 200 nested parentheses, so an expression deeper than this moves into a function of its own.
_DEEPEST = 24
# So does a long one of some depth: code that is written once for each type would otherwise double at every level.
_LONGEST, _SHALLOW = 4000, 6
_UNKNOWN: Any = object()


class Code(Struct, frozen=True):
    """A Python expression that can stand anywhere without more parentheses, and what is known about it."""

    text: str
    type: Type
    reads: frozenset[str] = frozenset()
    varies: int = RUN
    fallible: bool = False
    depth: int = 0
    # The type of an array's elements.
    items: Type = Type.ANY
    # The same number as a decimal: for a float literal, a quotient of ints, or arithmetic on those.
    exact: "Code | None" = None
    # For a decimal: a cheaper expression for its text, "" for null, which fails where this one does.
    as_text: str = ""
    # For a conversion: what it converts, and its `Method.by_column`.
    by_column: "tuple[Code, Callable[[Any, bool], Any]] | None" = None
    # This condition is false, without failing, unless each of these variables holds one of its strings.
    admits: Mapping[str, frozenset[str]] = {}
    # And it tests nothing else.
    only_admits: bool = False
    value: Any = _UNKNOWN

    @property
    def is_constant(self) -> bool:
        return self.value is not _UNKNOWN

    @property
    def is_atom(self) -> bool:
        """Whether it costs nothing to write twice."""
        return self.depth == 0

    @property
    def is_variable(self) -> bool:
        return self.reads == {self.text}

    def but(self, **changes: Any) -> "Code":
        return structs.replace(self, **changes)

    def assumed(self, kinds: Type) -> "Code":
        """This value, where a test has shown it to be of these kinds. Nothing made of it can move past the test."""
        return self.but(type=kinds, varies=ROW, value=_UNKNOWN, exact=None)


def variable(name: str, kinds: Type, items: Type = Type.ANY) -> Code:
    return Code(name, kinds, frozenset({name}), ROW, items=items)


def _made_of(text: str, kinds: Type, parts: list[Code], fallible: bool) -> Code:
    varies = max((part.varies for part in parts), default=RUN)
    depth = 1 + max((part.depth for part in parts), default=0)
    return Code(text, kinds, reads_of(parts), varies, fallible or any(part.fallible for part in parts), depth)


def reads_of(parts: Iterable[Code]) -> frozenset[str]:
    return frozenset().union(*(part.reads for part in parts))


def union(parts: Iterable[Code]) -> Type:
    return reduce(or_, (part.type for part in parts), NOTHING)


def expression(text: str, *parts: Code, kinds: Type = Type.ANY, fallible: bool = False) -> Code:
    """Code made of others that stays in the row loop, because it has an effect or makes a new object."""
    return _made_of(text, kinds, list(parts), fallible).but(varies=ROW)


def tuple_of(parts: Iterable[Code]) -> Code:
    items = list(parts)
    return expression(tuple_text(item.text for item in items), *items)


def tuple_text(texts: Iterable[str]) -> str:
    items = list(texts)
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


# The variables that generated functions have by these very names. They would hide a function of the same name.
_LOCALS = {"after", "batch", "columns", "error", "failed", "index", "kept", "out", "push", "row", "task", ENVELOPE}
_LOCALS |= {"levels", "messages", "rows", "run", "start", "write"}


class Imports(Protocol):
    """The CXL modules that a pipeline can `use`. Each method may raise `CxlError`."""

    def load(self, use: syntax.Use) -> object: ...

    def member(self, module: "Module", node: syntax.Imported, arguments: list[Code], nesting: int) -> Code: ...


class Module:
    """A Python module under construction."""

    def __init__(self) -> None:
        # Variables that no row holds. A loop that reads one computes it: once for each envelope, or once a batch.
        self.per_envelope: dict[str, Code] = {}
        self.per_batch: dict[str, Code] = {}
        # Objects that have no source form. They travel with the plan, and so must pickle.
        self.objects: dict[str, object] = {}
        # Gives the CXL modules. The planner sets it.
        self.rules: Callable[[], Imports] | None = None
        # Likewise by name, what compiles a call of each of the pipeline's Python functions.
        self.functions: dict[str, Callable[[syntax.Call, list[Code]], Code]] = {}
        self._imports: dict[str, str] = {}
        self._definitions: list[str] = []
        self._hoisted: dict[str, str] = {}
        self._known: dict[str, Any] = {}
        self._count = 0

    def header(self) -> list[str]:
        return [*sorted(self._imports.values()), "", *self._definitions]

    def fresh(self, hint: str) -> str:
        """A new identifier. Its number keeps it apart from keywords, built-ins and every name in a template."""
        self._count += 1
        stem = re.sub(r"[^a-z0-9]+", "_", hint.lower())[:30].strip("_")
        return f"{stem if stem[:1].isalpha() else 'v' + stem}_{self._count}"

    def use(self, function: Callable[..., Any]) -> str:
        """The name under which generated code can call a module-level function or class."""
        name = function.__name__
        if self._known.get(name, function) is not function or keyword.iskeyword(name) or name in _LOCALS:
            name = f"{function.__module__.rpartition('.')[2]}_{name}"
        if function.__module__ != "builtins":
            alias = "" if name == function.__name__ else f" as {name}"
            self._imports[name] = f"from {function.__module__} import {function.__name__}{alias}"
        self._known[name] = function
        return name

    def bind(self, hint: str, value: object) -> str:
        name = self.fresh(hint)
        self.objects[name] = self._known[name] = value
        return name

    def define(self, hint: str, text: str) -> str:
        """The name of a value that is computed once, when a worker loads the module."""
        if text not in self._hoisted:
            self._hoisted[text] = self.fresh(hint)
            self._definitions.append(f"{self._hoisted[text]} = {text}")
        return self._hoisted[text]

    def constant(self, hint: str, make: Callable[[Any], Any], argument: object) -> str:
        """The name of what a function makes of a literal. It is made here too, so that constants can be folded."""
        name = self.define(hint, f"{self.use(make)}({self.literal(argument).text})")
        self._known[name] = make(argument)
        return name

    def literal(self, value: Any) -> Code:
        if isinstance(value, str):
            value = str(value)
        if isinstance(value, Decimal):
            text = self.define("number", f"{self.use(Decimal)}({str(value)!r})")
        elif isinstance(value, date):
            maker = self.use(datetime if isinstance(value, datetime) else date)
            text = self.define("day", f"{maker}.fromisoformat({value.isoformat()!r})")
        elif isinstance(value, float) and not math.isfinite(value):
            text = self.define("number", f"float({str(value)!r})")
        else:
            # Parentheses let a template write `{0}.bit_length()` or `-{0}` around any number.
            text = f"({value!r})" if type(value) in (int, float) else repr(value)
            return Code(text, kind_of(value), value=value)
        self._known[text] = value
        return Code(text, kind_of(value), value=value)

    def of_envelope(self, hint: str, text: str, kinds: Type) -> Code:
        """An expression on `envelope`, which cannot fail."""
        return self._hoist(hint, Code(text, kinds, varies=BATCH))

    def of_task(self, hint: str, text: str) -> Code:
        """An expression on `task`, which cannot fail."""
        name = self.fresh(hint)
        self.per_batch[name] = Code(text, Type.ANY)
        return variable(name, Type.ANY)

    def call(self, function: Callable[..., Any], kinds: Type, *arguments: Code, fallible: bool = True) -> Code:
        text = f"{self.use(function)}({', '.join(argument.text for argument in arguments)})"
        return self.derive(text, kinds, arguments, fallible=fallible)

    def template_for(self, function: Callable[..., Any], count: int) -> str:
        """A template that calls a function with that many parts."""
        return f"{self.use(function)}({', '.join(f'{{{index}}}' for index in range(count))})"

    def derive(self, text: str, kinds: Type, parts: Iterable[Code], *, fallible: bool = False) -> Code:
        """An expression made of others. If it cannot fail and reads no row, it leaves the loop."""
        return self._place(_made_of(text, kinds, list(parts), fallible))

    def around(self, held: Code, text: str, parts: list[Code], cases: list[Code], *, fallible: bool = False) -> Code:
        """An expression that gives one of `cases`, which were made from `parts` and from a name that `text` binds."""
        code = _made_of(text, union(cases), [*parts, *cases], fallible)
        reads = reads_of(parts) | (code.reads - held.reads)
        return self._place(code.but(reads=reads, varies=max(part.varies for part in parts)))

    def _place(self, code: Code) -> Code:
        if code.varies == RUN and (folded := self._fold(code)):
            return folded
        if code.varies < ROW and not code.fallible:
            return self._hoist("value", code)
        is_unwieldy = code.depth > _DEEPEST or (code.depth > _SHALLOW and len(code.text) > _LONGEST)
        return self._outline(code) if is_unwieldy else code

    def _fold(self, code: Code) -> Code | None:
        """Work out a constant now. One that fails is left for the records that reach it."""
        try:
            value = eval(code.text, self._known)
        except (*FAILURES, NameError):  # A `$vars` name has no value yet.
            return None
        if (type(value) is str and len(value) > _LONGEST) or (type(value) is int and value.bit_length() > _LONGEST):
            return None
        if type(value) in KINDS and type(value) not in (list, dict):
            return self.literal(value)
        name = self.define("value", code.text)
        self._known[name] = value
        return Code(name, KINDS.get(type(value), code.type.present), value=value)

    def _hoist(self, hint: str, code: Code) -> Code:
        if code.varies == RUN:
            return Code(self.define(hint, code.text), code.type)
        if code.text not in self._hoisted:
            self._hoisted[code.text] = self.fresh(hint)
            self.per_envelope[self._hoisted[code.text]] = code
        name = self._hoisted[code.text]
        return Code(name, code.type, frozenset({name}), BATCH)

    def _outline(self, code: Code) -> Code:
        call = f"{self.fresh('part')}({', '.join(sorted(code.reads))})"
        self._definitions.append(f"def {call}: return {code.text}")
        return code.but(text=call, depth=1)

    def is_hoisted(self, name: str) -> bool:
        return name == ENVELOPE or name in self.per_envelope or name in self.per_batch

    def is_row_variable(self, code: Code) -> bool:
        return code.is_variable and not self.is_hoisted(code.text)

    def held(self, code: Code) -> tuple[str, Code]:
        """Text that evaluates `code`, and the code that names its value further on in the same expression."""
        if code.is_atom:
            return code.text, code
        name = self.fresh("t")
        return f"({name} := {code.text})", variable(name, code.type, code.items)

    def unless_null(
        self, template: str, kinds: Type, parts: list[Code], *, lenient: Iterable[int] = (), fallible: bool = False
    ) -> Code:
        """Fill a template, giving null if a part is null, those at `lenient` positions aside.

        Every part is evaluated once, in order, and one that can fail is evaluated even beside a null.
        """
        strict = [part.type.nullable and index not in lenient for index, part in enumerate(parts)]
        if any(tested and part.type == Type.NULL for part, tested in zip(parts, strict, strict=True)):
            template, kinds, fallible = "None", Type.NULL, False
        uses = [template.count(f"{{{index}}}") for index in range(len(parts))]
        # A template alone evaluates each part once, and in order as far as a failure could show.
        failing = [index for index, part in enumerate(parts) if part.fallible]
        in_order = len(failing) < 2 or sorted(failing, key=lambda index: template.find(f"{{{index}}}")) == failing
        is_plain = in_order and all(count == 1 or part.is_atom for count, part in zip(uses, parts, strict=True))
        if is_plain and not any(strict):
            return self.derive(template.format(*(part.text for part in parts)), kinds, parts, fallible=fallible)
        tests, names = [], []
        for part, tested, count in zip(parts, strict, uses, strict=True):
            is_early = tested or part.fallible or (count > 1 and not part.is_atom)
            first, name = self.held(part) if is_early else ("", part)
            names.append(name.text)
            if is_early:
                tests.append(f"{first} is {'None' if tested else '...'}")
        eager = any(any(strict[:index]) for index in failing)
        guard = f"True in {tuple_text(tests)}" if eager else " or ".join(tests)
        text = f"(None if {guard} else {template.format(*names)})" if tests else template.format(*names)
        return self.derive(text, kinds | Type.NULL if any(strict) else kinds, parts, fallible=fallible)
