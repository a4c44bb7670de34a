"""Random HL7 and SWIFT messages, and short ways to read and rewrite a file."""

import json

from support import run_here

AWKWARD = ["|", "^", "~", "\\", "&", "\r", "\n", "\x0b", "\x1c", "é", "MSH", " ", "#", "$", "`", "F", "X41", '""', "7"]


def msh(control, characters="^~\\&", rest=""):
    return f"MSH|{characters}|LAB|WARD|||20310304||ORU^R01|{control}|P|2.5{rest}"


def lines(*segments, end="\r"):
    return "".join(segment + end for segment in segments)


def hl7_message(rng, control):
    """A message's text, and the tag and decoded values of each segment after its MSH. No value is a composite."""
    marks = rng.choice(["|^~\\&", "|^~\\&", "|^~\\&", "#$!`%", "|&^\\~"])
    separator, escape = marks[0], marks[3]
    codes = {**dict(zip(marks, "FSRET", strict=True)), "\r": "X0D", "\n": "X0A", "\x0b": "X0B", "\x1c": "X1C"}
    escapes = str.maketrans({mark: f"{escape}{code}{escape}" for mark, code in codes.items()})
    alphabet = rng.choice([AWKWARD, ["a", "B", "7"]])
    rows = []
    for _ in range(rng.randrange(5)):
        values = ["".join(rng.choices(alphabet, k=rng.randrange(5))) for _ in range(rng.randrange(6))]
        rows.append([rng.choice(["PID", "OBX", "NTE", "ZPI"]), *values, "last"])
    header = separator.join(["MSH", marks[1:], "LAB", "", "", "", "20310304", "", "ORU", control, "P", "2.5"])
    return lines(
        header, *(separator.join([tag, *(v.translate(escapes) for v in values)]) for tag, *values in rows)
    ), rows


def swift_message(rng, reference):
    """A message's text, and its tags and values."""
    pieces = ["A", "9", " ", "/", "{", "}", "-", "$", "é", "x:", "\nB", "\n-x", "\n/"]
    fields = [("20", reference)]
    for _ in range(rng.randrange(5)):
        fields.append((rng.choice(["32A", "59", "70", "86"]), "".join(rng.choices(pieces, k=rng.randrange(6)))))
    text = "".join(f":{tag}:{value}\n" for tag, value in fields).replace("\n", "\r\n")
    prefix = rng.choice(["", "", "{1:F21BANKGB2LAXXX0000000001}{4:{177:3103040915}{451:0}}"])
    user, trailer = rng.choice(["", "{3:{108:REF}}"]), rng.choice(["", "{5:{CHK:0A1B}}", "{5:{TNG:}}{S:{COP:P}}"])
    return f"{prefix}{{1:F01BANKGB2LAXXX0000000001}}{{2:I103BANKDEFFXXXXN}}{user}{{4:\r\n{text}-}}{trailer}", fields


def source(kind, **config):
    return {"type": "source", "name": "feed", "config": {"type": kind, "path": "input", **config}}


def transform(cxl):
    return {"type": "transform", "name": "changed", "config": {"cxl": cxl}}


def envelope(**config):
    return {"type": "envelope", "name": "framed", "config": config}


def run_chain(folder, data, nodes, output, **options):
    """Run some nodes, each reading the one before, into an output. Returns the output's bytes."""
    nodes = [*nodes, {"type": "output", "name": "out", "config": {"path": "output", **output}}]
    for at, node in enumerate(nodes[1:], 1):
        nodes[at] = {**node, "body" if node["type"] == "envelope" else "input": nodes[at - 1]["name"]}
    files = data if isinstance(data, dict) else {"input": data}
    run_here(folder, {"pipeline": {"name": "test"}, "nodes": nodes}, files, **options)
    return (folder / "output").read_bytes()


def records(folder, kind, data, cxl=None, shard_bytes=None, **config):
    nodes = [source(kind, **config), *([transform(cxl)] if cxl else [])]
    output = run_chain(folder, data, nodes, {"type": "json", "options": {"format": "ndjson"}}, shard_bytes=shard_bytes)
    return [json.loads(line) for line in output.splitlines()]


def rewritten(folder, kind, data, *nodes, reading=None, shard_bytes=None, **output):
    first = source(kind, **(reading or {}))
    return run_chain(folder, data, [first, *nodes], {"type": kind, **output}, shard_bytes=shard_bytes).decode()
