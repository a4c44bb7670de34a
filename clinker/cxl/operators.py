"""Code for operators. Known types give Python's own operators; others fall back to run-time dispatch."""

from collections.abc import Callable
from decimal import Decimal
from functools import reduce
from itertools import chain, product
from operator import or_
from typing import TypeVar

from clinker.cxl import arithmetic, runtime
from clinker.cxl.emitter import Code, Module
from clinker.cxl.emitter import union as union
from clinker.cxl.syntax import CxlError, Node
from clinker.values import Type

Link = TypeVar("Link")

_COMPARABLE = (Type.INT | Type.FLOAT, Type.INT | Type.DECIMAL)
# Python compiles `a if b else c if ...` by recursion, so a long chain is cut into groups that each add depth.
_LONGEST_CHAIN = 16
# A product with a factor below this grows too slowly to need a check of its size.
_SMALL_FACTOR = 2**32


def narrow(module: Module, code: Code, kinds: Type, what: str, at: Node) -> Code:
    """Check that a value is null or of these kinds: at compile time if its type is known, else at run time."""
    if code.type.present in kinds:
        return code
    wanted = f"{what} needs {kinds.present}"
    if not code.type.present & kinds:
        raise CxlError("E200", f"{wanted}, but this is {code.type.present}", at, conversion_hint(code.type, kinds))
    first, value = module.held(code)
    refuse = f"{module.use(runtime.wrong_type)}({value.text}, {module.literal(wanted).text})"
    text = f"({value.text} if {is_of(module, first, kinds | Type.NULL)} else {refuse})"
    return module.derive(text, code.type & (kinds | Type.NULL), [code], fallible=True).but(items=code.items)


def fitted(module: Module, code: Code, kinds: Type, what: str, at: Node) -> Code:
    """As `narrow`, for a declared type. An int serves as a float or a decimal, and a float literal as a decimal."""
    if kinds.present not in (Type.FLOAT, Type.DECIMAL):
        return narrow(module, code, kinds, what, at)
    is_decimal = kinds.present == Type.DECIMAL
    code = narrow(module, code.exact if is_decimal and code.exact else code, kinds | Type.INT, what, at)
    if Type.INT not in code.type:
        return code
    return module.unless_null(
        module.template_for(Decimal if is_decimal else float, 1), kinds.present, [code], fallible=True
    )


def is_of(module: Module, text: str, kinds: Type) -> str:
    return f"type({text}) in {module.constant(f'is_{kinds}', runtime.classes, kinds.value)}"


def conversion_hint(found: Type, wanted: Type) -> str:
    if found.present == Type.STRING and wanted & Type.NUMBER:
        return "convert the text with `.to_int()` or `.to_decimal()`, or declare its type in the source's schema"
    if Type.STRING in wanted:
        return "convert it with `.to_string()`"
    if (found | wanted).present == Type.FLOAT | Type.DECIMAL:
        return "convert the float with `.to_decimal()`"
    return "convert it first, or declare its type in the source's schema"


def beside_decimals(parts: list[Code]) -> list[Code]:
    """If one operand is known to be a decimal, use the decimal form of float literals and quotients of ints."""
    others = union([part for part in parts if not part.exact])
    return [part.exact or part for part in parts] if others & (Type.DECIMAL | Type.FLOAT) == Type.DECIMAL else parts


def binary(module: Module, sign: str, left: Code, right: Code, at: Node) -> Code:
    """Arithmetic or a comparison."""

    def plain(left: Code, right: Code) -> Code:
        if sign in ("==", "!="):
            return _equality(module, sign, left, right)
        return _by_rule(module, sign, left, right, at)

    left, right = beside_decimals([left, right])
    if right.exact and _may_be_decimal(left):
        result = _either_way(module, left, right, plain)
    elif left.exact and _may_be_decimal(right):
        result = _either_way(module, right, left, lambda other, number: plain(number, other))
    else:
        result = plain(left, right)
    return result.but(exact=_exactly(module, sign, left, right)) if Type.FLOAT in result.type else result


def _may_be_decimal(code: Code) -> bool:
    return Type.DECIMAL in code.type and code.type.present != Type.DECIMAL


def _exactly(module: Module, sign: str, left: Code, right: Code) -> Code | None:
    """The decimal form of arithmetic that gives a float, if every operand has one. See `Code.exact`."""
    whole = [part.exact or part for part in (left, right)]
    if union(whole).present in Type.INT | Type.DECIMAL:
        return module.unless_null(_on_decimals(module, sign), Type.DECIMAL, whole, fallible=True)
    if sign == "/" and Type.INT in left.type & right.type:
        template = module.template_for(arithmetic.divide_exactly, 2)
        return module.unless_null(template, Type.DECIMAL | Type.FLOAT, [left, right], fallible=True)
    return None


def _on_decimals(module: Module, sign: str) -> str:
    function = module.constant(arithmetic.decimal_operator(sign).__name__, arithmetic.decimal_operator, sign)
    return f"{function}({{0}}, {{1}})"


def _either_way(module: Module, other: Code, number: Code, apply: Callable[[Code, Code], Code]) -> Code:
    """Test at run time whether `other` is a decimal, and use the decimal or the float form of `number` to match."""
    assert number.exact
    first, held = module.held(other)
    exact = apply(held.assumed(Type.DECIMAL), number.exact)
    inexact = apply(held.assumed(other.type & ~Type.DECIMAL), number)
    text = f"({exact.text} if type({first}) is {module.use(Decimal)} else {inexact.text})"
    return module.around(held, text, [other, number], [exact, inexact])


def _by_rule(module: Module, sign: str, left: Code, right: Code, at: Node) -> Code:
    pairs = list(product(left.type.present, right.type.present))
    if not pairs:
        return module.unless_null("None", Type.NULL, [left, right])
    is_scaled = sign == "*" and any(
        type(part.value) is int and abs(part.value) < _SMALL_FACTOR for part in (left, right)
    )
    if is_scaled and pairs == [(Type.INT, Type.INT)]:
        return module.unless_null("({0} * {1})", Type.INT, [left, right])
    rules = [arithmetic.RULES[sign].get(pair) for pair in pairs]
    valid = [rule for rule in rules if rule]
    if not valid:
        text_side, other = (left, right) if left.type.present == Type.STRING else (right, left)
        message = f"`{sign}` cannot take {left.type.present} and {right.type.present}"
        raise CxlError("E200", message, at, conversion_hint(text_side.type, other.type))
    fallible = len(valid) < len(rules) or any(rule.fallible for rule in valid)
    if len(valid) < len(rules) or len({rule.function for rule in valid}) > 1:
        template = f"{module.use(arithmetic.operate)}({sign!r}, {{0}}, {{1}})"
    elif valid[0].result == Type.DECIMAL:
        template = _on_decimals(module, sign)
    else:
        template = f"({{0}} {sign} {{1}})" if valid[0].native else module.template_for(valid[0].function, 2)
    return module.unless_null(template, reduce(or_, (rule.result for rule in valid)), [left, right], fallible=fallible)


def can_be_equal(left: Code, right: Code) -> bool:
    left, right = beside_decimals([left, right])
    one, other = left.type.present, right.type.present
    return not one or not other or bool(one & other) or any(a | b in _COMPARABLE for a, b in product(one, other))


def is_python_equality(left: Type, right: Type) -> bool:
    """Whether Python's `==` agrees with CXL's on these types."""
    if left & right & (Type.ARRAY | Type.MAP):
        return False
    numbers = product(left & (Type.BOOL | Type.NUMBER), right & (Type.BOOL | Type.NUMBER))
    return all(a == b or a | b in _COMPARABLE for a, b in numbers)


def _equality(module: Module, sign: str, left: Code, right: Code) -> Code:
    if left.is_constant and not right.is_constant:
        left, right = right, left
    if right.is_constant and right.value is None and not left.is_constant:
        text = f"({left.text} {'is' if sign == '==' else 'is not'} None)"
    elif is_python_equality(left.type, right.type):
        text = f"({left.text} {sign} {right.text})"
    else:
        text = f"({'not ' * (sign == '!=')}{module.use(runtime.equal)}({left.text}, {right.text}))"
    result = module.derive(text, Type.BOOL, [left, right])
    if sign == "==" and left.is_atom and type(right.value) is str:
        return result.but(admits={left.text: frozenset({right.value})}, only_admits=True)
    return result


def negation(module: Module, operand: Code, at: Node) -> Code:
    number = narrow(module, operand, Type.NUMBER, "`-`", at)
    template = module.template_for(arithmetic.negate, 1) if Type.DECIMAL in number.type else "(-{0})"
    result = module.unless_null(template, number.type, [number])
    return result.but(exact=negation(module, operand.exact, at)) if operand.exact else result


def logical(module: Module, sign: str, parts: list[Code]) -> Code:
    """Three-valued `and` or `or` over conditions, which stops at the first that decides the result."""
    if not union(parts).nullable:
        result = module.derive(f"({f' {sign} '.join(part.text for part in parts)})", Type.BOOL, parts)
    else:
        settles = sign == "or"
        held = [module.held(part) for part in parts]
        settled = " or ".join(f"{first} is {settles}" for first, _ in held)
        unknown = " or ".join(f"{name.text} is None" for _, name in held if name.type.nullable)
        text = f"({settles} if {settled} else None if {unknown} else {not settles})"
        result = module.derive(text, Type.BOOL | Type.NULL, parts)
    if sign == "and":
        return result.but(admits=_admitted_by_all(parts))
    return result.but(admits=admitted_by_any(parts), only_admits=all(part.only_admits for part in parts))


def admitted_by_any(parts: list[Code]) -> dict[str, frozenset[str]]:
    """For pushdown: the strings that each variable must be among for any of these conditions to be true."""
    names = [name for name in parts[0].admits if all(name in part.admits for part in parts)]
    return {name: frozenset().union(*(part.admits[name] for part in parts)) for name in names}


def _admitted_by_all(parts: list[Code]) -> dict[str, frozenset[str]]:
    admits: dict[str, frozenset[str]] = {}
    for part in parts:
        admits = {**part.admits, **admits}
        if part.fallible:
            break
    return admits


def coalesce(module: Module, parts: list[Code]) -> Code:
    parts = beside_decimals(parts)
    last = next((index for index, part in enumerate(parts) if not part.type.nullable), len(parts) - 1)
    if last == 0:
        return parts[0]
    parts = parts[: last + 1]
    result = parts[-1]
    for group in _groups(parts[:-1]):
        text = "".join(f"{name.text} if {first} is not None else " for first, name in map(module.held, group))
        result = module.derive(f"({text}{result.text})", union(group).present | result.type, [*group, result])
    return _with_exact(result, parts, lambda exact: coalesce(module, exact))


def match(module: Module, subject: Code, patterns: list[Code], results: list[Code], at: Node) -> Code:
    """The result of the first pattern that equals the subject; the last result has no pattern."""
    results = beside_decimals(results)
    is_table = all(type(pattern.value) is str for pattern in patterns) and all(part.is_constant for part in results)
    if is_table and len(patterns) > 2 and subject.type.present == Type.STRING:
        # In reverse, since a dict keeps the last of two equal keys.
        entries = [f"{pattern.text}: {result.text}" for pattern, result in zip(patterns, results, strict=False)][::-1]
        table = module.derive(f"{{{', '.join(entries)}}}", Type.MAP, [*patterns, *results])
        text = f"{table.text}.get({subject.text}, {results[-1].text})"
        chosen = module.derive(text, union(results), [table, subject, results[-1]])
    else:
        first, held = module.held(subject)
        chosen = choice(module, [binary(module, "==", held, pattern, at) for pattern in patterns], results)
        if subject.is_atom:
            return chosen
        text = f"({chosen.text} if {first} is not ... else None)"
        chosen = module.around(held, text, [subject, *patterns, *results], [chosen])
    return _with_exact(chosen, results, lambda exact: match(module, subject, patterns, exact, at))


def choice(module: Module, tests: list[Code], results: list[Code]) -> Code:
    """The result of the first true test; the last result has no test."""
    results = beside_decimals(results)
    chosen = results[-1]
    for group in _groups(list(zip(tests, results, strict=False))):
        arms = "".join(f"{result.text} if {test.text} else " for test, result in group)
        kinds = union(result for _, result in group) | chosen.type
        chosen = module.derive(f"({arms}{chosen.text})", kinds, [*chain.from_iterable(group), chosen])
    return _with_exact(chosen, results, lambda exact: choice(module, tests, exact))


def _groups(links: list[Link]) -> list[list[Link]]:
    """The links of a chain in groups, the last group first."""
    return [links[start : start + _LONGEST_CHAIN] for start in range(0, len(links), _LONGEST_CHAIN)][::-1]


def _with_exact(result: Code, parts: list[Code], rebuild: Callable[[list[Code]], Code]) -> Code:
    """Give a choice among float literals a decimal form, built from theirs."""
    exact = [part.exact or part for part in parts]
    if any(part.exact for part in parts) and union(exact).present in Type.INT | Type.DECIMAL:
        return result.but(exact=rebuild(exact))
    return result
