"""Long and deep programs run, or are refused at a limit of ours. None reaches one of Python's."""

import pytest
from cxl.harness import Compiled
from cxl.pipelines import run_program

from clinker import ConfigError, DataError
from clinker.cxl.parser import MAX_BLOCK_NESTING, MAX_NESTING, MAX_PARTS
from clinker.cxl.syntax import CxlError
from clinker.values import Type


def repeated(form, count, between=" "):
    return between.join(form.replace("#", str(number)) for number in range(count))


LONG = {
    "emits": ("emit c0 = n " + " ".join(f"emit c{at + 1} = c{at} + 1" for at in range(500)) + " emit a = c500", 501),
    "fallible emits": (repeated("emit column_# = (n + #).to_string().to_decimal() / 4", 500, "\n") + " emit a = n", 1),
    "lets": ("let x = n " + "let x = x + 1 " * 2000 + "emit a = x", 2001),
    "match": (f"emit a = match n + 498 {{ {repeated('# => n + #', 500)} _ => 0 }}", 500),
    "match on text": (f"emit a = match s + '499' {{ {repeated(repr('a#') + ' => #', 500)} _ => 0 }}", 499),
    "ladder": (f"emit a = {repeated('if n + 998 == # then # else', 1000)} 0", 999),
    "sum": (f"emit a = {repeated('n', 900, ' + ')}", 900),
    "longest sum": (f"emit a = items[0] + {repeated('0.5', MAX_PARTS - 1, '+')}", 1 + (MAX_PARTS - 1) / 2),
    "or": (f"emit a = {repeated('n + 898 == #', 900, ' or ')}", True),
    "nullable or": (f"emit a = {repeated('maybe > #', 900, ' or ')}", None),
    "coalesce": (f"emit a = {repeated('maybe', MAX_PARTS - 1, ' ?? ')} ?? 5", 5),
    "arguments": (f"emit a = s.left(n).concat({repeated('1 // n', 3000, ',')}).length()", 3001),
    "array": (f"emit a = [{repeated('n', 9000, ',')}].length()", 9000),
    "blocks": ("emit each x in [n] { " * MAX_BLOCK_NESTING + "emit a = 1 // x" + "}" * MAX_BLOCK_NESTING, 1),
}


@pytest.mark.parametrize(("program", "wanted"), LONG.values(), ids=LONG)
def test_a_long_program_runs(tmp_path, program, wanted):
    assert run_program(tmp_path, program)[0]["a"] == wanted


# Each form gives 1 if its `@` does.
NESTED = [
    *(
        "(@)",
        "-(-@)",
        "@.abs()",
        "x.min(@)",
        "x.round(@)",
        "1.0 * (@)",
        "(@) * 1.0",
        "null ?? (@)",
        "[x, x][@.to_int()]",
    ),
    *("[@][0]", "{k: @}['k']", "if x > 0 then @", "if x < 0 then 0 else (@)", "x * (if @ > 0 then 1.0 else 2.0)"),
    *("match @ { 1 => x, _ => 0 }", "match x + 0 { 1 => @, _ => 0 }", "match x { @ => x, _ => 0 }"),
    *("[x].map(it => @)[0]", "[@ for v# in [x]][0]", "if not (@ != 1 or x < 0) then x", "(@" + ".abs()" * 9 + ")"),
]


def nested(form, depth):
    text = "x"
    for level in range(depth):
        text = form.replace("#", str(level)).replace("@", text)
    return text


@pytest.mark.parametrize("form", NESTED)
def test_nesting_runs_up_to_the_limit(form):
    for depth in (9, 19, 24, 32, 49, MAX_NESTING - 1, MAX_NESTING, 1000):
        try:
            compiled = Compiled(nested(form, depth), {"x": Type.ANY})
        except CxlError as error:
            assert depth > 9
            assert f"nests more than {MAX_NESTING} deep" in error.message
        else:
            assert depth < 1000
            assert compiled({"x": 1}) == 1
            assert len(compiled.source) < 1_000_000


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("emit a = " + repeated("n", MAX_PARTS + 1, "+"), "more than 4,000 operands"),
        ("emit a = " + "(" * 5 + "n" + ("+n" * 900 + ")") * 5, "more than 4,000 operands"),
        ("emit a = n" + ".a" * 20_000, "nests more than 100 deep"),
        ("emit each x in items { " * 9 + "}" * 9, "nest more than 8 deep"),
        ("emit a = 1\n" * 6000, "longer than 65,536"),
        ("emit a = " + "9" * 1001, "too many digits"),
    ],
    ids=lambda text: text[:24],
)
def test_a_program_past_a_limit_is_refused(tmp_path, program, message):
    with pytest.raises(ConfigError, match=message):
        run_program(tmp_path, program)


@pytest.mark.parametrize("start", ["n + 1", "2"], ids=["from the record", "constant"])
@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("[x]", "nest more than 64 deep"),
        ("{k: x}", "nest more than 64 deep"),
        ("[1].map(it => x)", "nest more than 64 deep"),
        ("{}.set('k', x)", "nest more than 64 deep"),
        ("[x, x, s.repeat(99999)]", "larger than 10 MiB"),
        ("x * x", "more than 1,000 digits"),
    ],
)
def test_a_value_cannot_grow_without_end(tmp_path, start, step, message):
    with pytest.raises(DataError, match=message):
        run_program(tmp_path, f"let x = {start}\n" + f"let x = {step}\n" * 65 + "emit a = x")
