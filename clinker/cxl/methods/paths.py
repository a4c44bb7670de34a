"""Methods that take a `/`-separated path apart as text. They never look at a file system."""

from clinker.cxl.methods.table import Method
from clinker.values import Type


def _tidy(path: str) -> str:
    """Without any `/` and `/.` at its end, though the root stays."""
    parts = path.split("/")
    while len(parts) > 1 and parts[-1] in ("", "."):
        parts.pop()
    return "/".join(parts) or path[:1]


def file_name(path: str) -> str | None:
    name = _tidy(path).rpartition("/")[2]
    return None if name in ("", ".", "..") else name


def file_stem(path: str) -> str | None:
    name = file_name(path)
    return name and (name.rpartition(".")[0] or name)


def extension(path: str) -> str | None:
    stem, _, suffix = (file_name(path) or "").rpartition(".")
    return suffix if stem else None


def parent(path: str) -> str | None:
    folder, slash, name = _tidy(path).rpartition("/")
    return _tidy(folder + slash) if name else None


def parent_name(path: str) -> str | None:
    return file_name(parent(path) or "")


_PART = Type.STRING | Type.NULL

# fmt: off
METHODS = [
    Method("file_name", Type.STRING, (), _PART, file_name,
           "The last component; null if the path has no name there.", ('"in/a.csv".file_name()', '"a.csv"')),
    Method("file_stem", Type.STRING, (), _PART, file_stem,
           "The file name up to its last dot. A leading dot does not count.", ('"in/a.tar.gz".file_stem()', '"a.tar"')),
    Method("extension", Type.STRING, (), _PART, extension,
           "What follows that dot; null if there is none.", ('"in/a.tar.gz".extension()', '"gz"')),
    Method("parent", Type.STRING, (), _PART, parent,
           "The path without its last component: empty for a bare name, null for the root or an empty path.",
           ('"in/2026/a.csv".parent()', '"in/2026"')),
    Method("parent_name", Type.STRING, (), _PART, parent_name,
           "The name of the folder.", ('"in/2026/a.csv".parent_name()', '"2026"')),
]
# fmt: on
