"""Output paths with tokens in them."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from msgspec import Struct

from clinker.diagnostics import Report, did_you_mean
from clinker.storage.compression import split_extension, unpacked_name

FILE_TOKENS = frozenset({"source_file", "source_path"})
DOCUMENT_TOKEN = "document"
# Stands for any key of `strategy: group`. Its argument is the key's number.
KEY_TOKEN = "key"
RUN_TOKENS = frozenset({"source_name", "timestamp", "execution_id", "batch_id", "channel", "pipeline_hash", "n"})
# The tokens that give each run's files names of their own.
EACH_RUN_TOKENS = frozenset({"timestamp", "execution_id", "batch_id"})

_PIECE = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
_SEQUENCE = re.compile(r"\{seq:0?([1-9]|1[0-9]|20)\}")


class PathToken(Struct):
    name: str
    argument: str = ""
    before: str = ""
    after: str = ""


class PathTemplate(Struct):
    pieces: list[str | PathToken]
    # For `split`: the file name of a part.
    naming: str | None = None
    # For `partition_by`: the index of the piece that starts a part's name. The Hive folders go just before it.
    name_start: int | None = None

    @property
    def is_dataset(self) -> bool:
        return self.name_start is not None

    @property
    def name_tokens(self) -> set[str]:
        """For a dataset, the tokens in the name of its parts."""
        return PathTemplate(self.pieces[self.name_start :]).tokens

    @property
    def tokens(self) -> set[str]:
        return {piece.name for piece in self.pieces if isinstance(piece, PathToken)}

    @property
    def per_document(self) -> bool:
        return DOCUMENT_TOKEN in self.tokens

    @property
    def per_file(self) -> bool:
        return self.per_document or not self.tokens.isdisjoint(FILE_TOKENS)

    @property
    def by_value(self) -> bool:
        return KEY_TOKEN in self.tokens

    @property
    def varies(self) -> bool:
        """Whether one run may fill it in several ways."""
        return self.per_file or self.by_value

    @property
    def folder(self) -> str:
        """The folder that every path lies in or below."""
        first = self.pieces[0]
        return posixpath.dirname(first) if isinstance(first, str) else ""

    @property
    def has_subfolders(self) -> bool:
        """Whether its files may lie below `folder`, and not in it."""
        later = (piece if isinstance(piece, str) else piece.before + piece.after for piece in self.pieces[1:])
        return self.is_dataset or "source_path" in self.tokens or any("/" in piece for piece in later)

    @property
    def compressed(self) -> bool:
        last = self.pieces[-1]
        is_gz = isinstance(last, str) and last.endswith(".gz")
        return (
            is_gz if self.naming is None else self.naming.endswith(".gz") or (is_gz and self.naming.endswith("{ext}"))
        )

    def render(self, values: Mapping[str, str], part: int = 0) -> str:
        path = "".join(piece if isinstance(piece, str) else _fill(piece, values) for piece in self.pieces)
        if self.naming is None or not part:
            return path
        before, digits, after = self._around_sequence(path)
        return posixpath.join(posixpath.dirname(path), f"{before}{part:0{digits}d}{after}")

    def render_dataset(self, values: Mapping[str, str]) -> tuple[str, str]:
        """A dataset's folder, and the name of its parts."""
        folder = PathTemplate(self.pieces[: self.name_start]).render(values)
        name = PathTemplate(self.pieces[self.name_start :]).render(values).replace("/", "_")
        # Spark and pyarrow skip a file whose name starts like a hidden one's.
        return folder, f"part-{name}" if name[:1] in "._" else name

    def _around_sequence(self, path: str) -> tuple[str, int, str]:
        stem, extension = split_extension(posixpath.basename(path))
        words = {"{stem}": stem, "{ext}": extension[1:] or "dat"}
        before, digits, after = (
            re.sub(r"\{stem\}|\{ext\}", lambda found: words[found[0]], piece)
            for piece in _SEQUENCE.split(self.naming or "")
        )
        return before, int(digits), after


def parse_path(text: str, naming: str | None, label: str, report: Report, keys: Sequence[str] = ()) -> PathTemplate:
    pieces: list[str | PathToken] = [""]
    position = 0
    for found in _PIECE.finditer(text):
        pieces[-1] = f"{pieces[-1]}{text[position : found.start()]}"
        position = found.end()
        if found[0] in ("{{", "}}"):
            pieces[-1] = f"{pieces[-1]}{found[0][0]}"
            continue
        name, *more = (found[1] or "").split(":")
        known = sorted({*FILE_TOKENS, *RUN_TOKENS, DOCUMENT_TOKEN})
        argument = more.pop(0) if len(more) % 2 else ""
        takes = {"source_name": ".+", "pipeline_hash": "full|[1-9]|[1-5][0-9]|6[0-4]", "document": "[0-9]{1,2}"}
        if name in keys and name not in known and not more and not argument:
            name, argument = KEY_TOKEN, str(keys.index(name))
        elif name not in known or len(more) > 2 or (argument and not re.fullmatch(takes.get(name, "(?!)"), argument)):
            hint = did_you_mean(name, [*keys, *known]) if found[1] else "a literal brace is written twice"
            report.add("E005", f"{label}: `{found[0]}` is no path token", text, hint)
        pieces += [PathToken(name, argument, *more[:2]), ""]
    pieces[-1] = f"{pieces[-1]}{text[position:]}"
    path = PathTemplate(pieces, naming and str(naming))
    named = {piece.argument for piece in pieces if isinstance(piece, PathToken) and piece.name == KEY_TOKEN}
    if named and (len(named) < len(keys) or path.per_file):
        message = f"{label}: a path by value names every key of its Envelope, and no input file"
        report.add("E005", message, text, f"the keys are {', '.join(f'`{key}`' for key in keys)}")
    if naming is not None:
        rest, sequences = _SEQUENCE.subn("", naming)
        if sequences != 1 or re.search(r"[{}/]", re.sub(r"\{stem\}|\{ext\}", "", rest)):
            hint = "write a file name with one `{seq:N}`, N from 1 to 20, and any `{stem}` and `{ext}`"
            report.add("E367", f"{label}: bad `split.naming`", naming, hint)
    return path


def dataset_path(path: PathTemplate, extension: str, stem: str = "part-0") -> PathTemplate:
    """The path of a dataset's parts. `stem`, which may have tokens, names them unless the path's last step does."""
    slashes = [index for index, piece in enumerate(path.pieces) if isinstance(piece, str) and "/" in piece]
    index = max(slashes, default=0)
    before, slash, after = str(path.pieces[index]).rpartition("/")
    folder, name = [*path.pieces[:index], before + slash], [after, *path.pieces[index + 1 :]]
    if PathTemplate(name).tokens.isdisjoint({*EACH_RUN_TOKENS, *FILE_TOKENS, DOCUMENT_TOKEN}):
        folder = [*path.pieces[:-1], str(path.pieces[-1]).removesuffix("/") + "/"]
        name = parse_path(stem + extension + ".gz" * path.compressed, None, "", Report()).pieces
    return PathTemplate([*folder, *name], name_start=len(folder))


def file_values(file: str, document: int) -> dict[str, str]:
    name = unpacked_name(posixpath.basename(file))
    return {"source_file": posixpath.splitext(name)[0], "source_path": file, "document": str(document)}


def key_values(joined: str) -> dict[str, str]:
    """From the texts of a document's keys, with a NUL between them."""
    return {f"{KEY_TOKEN}:{number}": text for number, text in enumerate(joined.split("\0"))}


def _fill(token: PathToken, values: Mapping[str, str]) -> str:
    value = values.get(f"{token.name}:{token.argument}", values.get(token.name, ""))
    if token.name == "pipeline_hash":
        value = value[: None if token.argument == "full" else int(token.argument or 8)]
    elif token.name == DOCUMENT_TOKEN:
        value = value.zfill(int(token.argument or 0))
    # A value never climbs out of the template's folder, and only `source_path` may make folders in it.
    steps = ["_" * len(step) if not step.strip(".") else step for step in re.split(r"[/\\\0]", value) if step]
    value = ("/" if token.name == "source_path" else "_").join(steps)
    return f"{token.before}{value}{token.after}" if value else ""
