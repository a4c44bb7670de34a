"""Whatever a pipeline's names, literals and variables hold, the generated code treats it as text."""

import json
import random

import pytest
from cxl.pipelines import emitted, input_file, pipeline_text
from support import run_here

# What means something to Python, to a template, or to the generated loop.
FRAGMENTS = [
    *("'", '"', "'''", '"""', "\\", "\\N{", "\\x", "#", ")", "]", "{0}", "{", "}", "%s", ";", ":=", " ", "é", "\ufb01"),
    *("\n", "\r", "\f", "\0", "\u2028", "1 / 0", "raise SystemExit", ": continue", "row", "level", "None", "len"),
]


def awkward_text(chance, without=""):
    fragments = [fragment for fragment in FRAGMENTS if not set(fragment) & set(without)]
    return "".join(chance.choices(fragments, k=chance.randint(1, 5)))


def literal(text):
    for character, escape in {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"}.items():
        text = text.replace(character, escape)
    return f'"{text}"'


@pytest.mark.parametrize("seed", range(40))
def test_text_stays_text(tmp_path, seed):
    chance = random.Random(seed)
    # A backslash in a field's name means something to the JSON writer.
    column, target = "c" + awkward_text(chance, "\n\r"), "t" + awkward_text(chance, "\n\r\\")
    text, variable, node = awkward_text(chance), awkward_text(chance), "n" + awkward_text(chance)
    quoted = literal(text)
    program = f"""
        let `{target}` = `{column}` + {quoted}
        emit `{target}` = `{target}`
        emit parts = [$vars.v, {quoted}.concat(`{column}`), `{column}`.split({quoted})[0], 1 // `{column}`.length()]
        emit table = {{{literal("k" + text)}: match `{column}` {{ {quoted} => 1, "x" => 2, "y" => {quoted}, _ => 3 }}}}
    """
    validations = [{"check": f"`{column}` != {quoted}", "name": text, "message": variable}]
    pipeline = pipeline_text(
        "PROGRAM",
        {"validations": validations},
        columns={column: "string"},
        pipeline={"vars": {"v": {"type": "string", "default": variable}}},
        error_handling={"strategy": "continue"},
    )
    pipeline = pipeline.replace("|\n        PROGRAM", json.dumps(program))
    pipeline = pipeline.replace("name: work", 'name: "work"').replace('"work"', json.dumps(node))
    run_here(tmp_path, pipeline, input_file(base={column: "y"}))
    assert emitted(tmp_path) == [
        {target: "y" + text, "parts": [variable, text + "y", "y", 1], "table": {"k" + text: text}}
    ]
