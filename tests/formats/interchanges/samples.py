"""Random X12 and EDIFACT interchanges, with the records that they hold, and ways to run them."""

import json
from dataclasses import dataclass

from support import run_here

FORMATS = ("x12", "edifact")
AWKWARD = "AB19 .,:+'?*~^|>\\\"é\x01\x02\x03"
# Words that look like envelope tags, and so tempt the scanner to end a window.
WORDS = ("ELISA", "IEA", "UNZ", "UNB", "BIN", "SE", "UNT")


@dataclass
class Sample:
    data: bytes
    # The tag and values of each record, without trailing empty ones.
    records: list[list[str]]


def random_text(rng, forbidden=""):
    pieces = [rng.choice(WORDS) if rng.random() < 0.1 else rng.choice(AWKWARD) for _ in range(rng.randrange(6))]
    return "".join(piece for piece in pieces if piece not in forbidden)


def trimmed(values):
    values = list(values)
    while not values[-1]:
        values.pop()
    return values


def random_x12(rng, control, line_ends=("", "\n", "\r\n")):
    element, component, repetition, terminator = rng.choice(["*:^~", "|>^~", "*\\|\n", "~:^'", "\x1d\x1f\x1e\x1c"])
    isa = ["ISA", "00", " " * 10, "00", " " * 10, "ZZ", "CLINIC".ljust(15), "ZZ", "PLAN".ljust(15), "310304", "0915"]
    segments, records = [[*isa, repetition, "00501", f"{control:09d}", "0", "T", component]], []
    groups = rng.randint(1, 2)
    for group in range(1, groups + 1):
        segments.append(["GS", "HC", "CLINIC", "PLAN", "20310304", "0915", str(group), "X", "005010X222A1"])
        sets = rng.randint(1, 4)
        for number in range(1, sets + 1):
            body = [["ST", "837", f"{number:04d}", "005010X222A1"], ["REF", "D9", f"I{control}"]]
            for _ in range(rng.randrange(5)):
                values = [random_text(rng, element + terminator) for _ in range(rng.randrange(5))]
                body.append(trimmed([rng.choice(["CLM", "NTE", "STC", "SEQ"]), *values]))
            records += body
            segments += [*body, ["SE", str(len(body) + 1), f"{number:04d}"]]
        segments.append(["GE", str(sets), str(group)])
    segments.append(["IEA", str(groups), f"{control:09d}"])
    end = terminator + ("" if terminator == "\n" else rng.choice(line_ends))
    return Sample("".join(element.join(segment) + end for segment in segments).encode(), records)


def random_edifact(rng, control, line_ends=("", "\n", "\r\n")):
    advice = rng.choice([":+.? '", ":+,?*'", "=*.\\ ~", "|^.? \x01"])
    component, element, _, release, repetition, terminator = advice
    syntax, encoding = rng.choice([("UNOC", "latin-1"), ("UNOY", "utf-8")])
    marks = {component, element, release, repetition, terminator} - {" "}

    def released(text):
        return "".join(release + character if character in marks else character for character in text)

    segments, records = [["UNB", f"{syntax}{component}3", released("A+B"), "SHOP", f"310304{component}0915"]], []
    segments[0].append(str(control))
    is_grouped, messages = rng.random() < 0.3, rng.randint(1, 5)
    if is_grouped:
        segments.append(["UNG", "ORDERS", "A", "SHOP", f"310304{component}0915", "G1"])
    for number in range(1, messages + 1):
        reference = rng.choice(["", "", "", "M+"]) + str(number)
        body = [["UNH", [reference], ["ORDERS", "D", "96A", "UN"]], ["RFF", ["ON"], [f"I{control}"]]]
        for _ in range(rng.randrange(5)):
            composites = [[random_text(rng) for _ in range(rng.randint(1, 2))] for _ in range(rng.randrange(4))]
            body.append([rng.choice(["FTX", "MOA", "UNS"]), *composites])
        for tag, *composites in body:
            records.append(trimmed([tag, *map(component.join, composites)]))
            segments.append(trimmed([tag, *(component.join(map(released, each)) for each in composites)]))
        segments.append(["UNT", str(len(body) + 1), released(reference)])
    if is_grouped:
        segments.append(["UNE", str(messages), "G1"])
    segments.append(["UNZ", "1" if is_grouped else str(messages), str(control)])
    end = terminator + rng.choice(line_ends)
    text = "UNA" + advice[:5] + end + "".join(element.join(segment) + end for segment in segments)
    return Sample(text.encode(encoding), records)


def random_interchanges(kind, rng, count, **more):
    make = random_x12 if kind == "x12" else random_edifact
    return [make(rng, control, **more) for control in range(1, count + 1)]


def pipeline(source, output, *between):
    """A source named `in`, the nodes between, and an output of the last of them."""
    last = between[-1]["name"] if between else "in"
    source_node = {"type": "source", "name": "in", "config": {"path": "in.edi", **source}}
    return {"nodes": [source_node, *between, {"type": "output", "name": "out", "input": last, "config": output}]}


def transform(cxl):
    return {"type": "transform", "name": "changed", "input": "in", "config": {"cxl": cxl}}


def read_rows(folder, kind, data, *between, source=None, **run):
    output = {"type": "json", "path": "out.ndjson", "options": {"format": "ndjson"}}
    run_here(folder, pipeline({"type": kind, **(source or {})}, output, *between), {"in.edi": data}, **run)
    return [json.loads(line) for line in (folder / "out.ndjson").read_bytes().splitlines()]


def read_records(*arguments, **more):
    rows = read_rows(*arguments, **more)
    return [trimmed([row.get("seg_id", "?"), *(row.get(f"e{at:02d}") or "" for at in range(1, 9))]) for row in rows]


def written(folder, kind, data, *between, source=None, options=None, **run):
    output = {"type": kind, "path": "out.edi", "options": options or {}}
    run_here(folder, pipeline({"type": kind, **(source or {})}, output, *between), {"in.edi": data}, **run)
    return (folder / "out.edi").read_bytes()


def edifact(*body, syntax="UNOC:3", sender="ACME", control=7, una=""):
    """An interchange of one message."""
    header = f"UNB+{syntax}+{sender}+SHOP+310304:0915+{control}"
    segments = [header, "UNH+1+ORDERS:D:96A:UN", *body, f"UNT+{len(body) + 2}+1", f"UNZ+1+{control}"]
    return una + "".join(f"{segment}'\n" for segment in segments)
