"""Object stores, and whatever else fsspec reaches by URL.

A client's own error text may quote a signed URL or a key, so none of it enters a message: only the kind of failure.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

from msgspec import Struct

from clinker.diagnostics import ClinkerError, ConfigError, ResourceError

# Large enough to repay a request, small enough to hold one for each open file.
FETCH_BYTES = 4 << 20

_URL = re.compile(r"(?:\w+::)*([A-Za-z][A-Za-z0-9+.-]+)://")
_VERSION_KEYS = ("ETag", "etag", "generation", "mtime", "LastModified", "last_modified", "modify", "created")
_MODIFIED_KEYS = ("LastModified", "mtime", "last_modified", "updated", "created")
_CREATED_KEYS = ("creation_time", "timeCreated", "created", *_MODIFIED_KEYS)


class Facts(Struct, gc=False):
    """What is known of a stored file without reading it."""

    size: int
    # Differs once the file is rewritten. None where the store does not say.
    version: int | str | None
    modified: float | None
    created: float | None


def is_url(name: str) -> bool:
    return "://" in name and _URL.match(name) is not None


def is_web(url: str) -> bool:
    """In such a URL, `?` starts a query and is no wildcard."""
    return url.lower().startswith(("http://", "https://"))


def public_name(name: str) -> str:
    """A path or URL without the parts that may be credentials."""
    if not is_url(name):
        return name
    if is_web(name):
        return re.sub(r"://[^/]*@", "://", name.partition("?")[0])
    return re.sub(r"://[^/:]*:[^/]*@", "://", name)  # Without a password it may be a container's name.


@contextmanager
def connected(url: str, options: Mapping[str, Any], action: str) -> Iterator[tuple[Any, str]]:
    """The file system of a URL, and the path on it. Whatever fails inside becomes a coded error."""
    with coded_errors(url, action):
        import fsspec

        protocol = _protocol(url)
        if protocol not in fsspec.available_protocols() and protocol not in fsspec.registry:
            raise ConfigError("E005", f"{public_name(url)}: `{protocol}://` is no known kind of storage")
        files, path = fsspec.core.url_to_fs(url, **_plain(options))
        files.invalidate_cache()  # fsspec shares instances, and their listings go stale.
        yield files, path


@contextmanager
def coded_errors(url: str, action: str) -> Iterator[None]:
    try:
        yield
    except (ClinkerError, MemoryError):
        raise
    except ImportError:
        hint = 'install it with `pip install "clinker-etl[s3]"`'
        if not _protocol(url).startswith("s3"):
            hint += f", and fsspec's package for `{_protocol(url)}://`"
        raise ConfigError("E009", f"{public_name(url)} needs the extra `s3`", hint) from None
    except Exception as error:  # Each store's client has errors of its own.
        hint = "check the URL, the credentials and `storage_options`"
        raise ResourceError("E430", f"cannot {action} {public_name(url)}: {_kind_of(error)}", hint) from None


def check_url(url: str, options: Mapping[str, Any]) -> None:
    """Raise what can be known without a request: a missing package, or an unknown kind of storage."""
    with connected(url, options, "reach"):
        pass


def _protocol(url: str) -> str:
    found = _URL.match(url)
    return found[1] if found else ""


def _kind_of(error: Exception) -> str:
    response = getattr(error.__cause__ or error, "response", None)
    code = response.get("Error", {}).get("Code") if isinstance(response, dict) else getattr(error, "status", None)
    return f"{type(error).__name__} ({code})" if code else type(error).__name__


def _plain(value: Any) -> Any:
    """Text from a pipeline file is a subclass of `str`, which some clients refuse."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return str(value) if isinstance(value, str) else value


def facts_of(url: str, options: Mapping[str, Any]) -> Facts | None:
    """None unless there is a file of exactly that name."""
    with connected(url, options, "look up") as (files, path), suppress(FileNotFoundError):
        return _facts(url, files.info(path))
    return None


def list_matches(folder: str, pattern: str, options: Mapping[str, Any]) -> dict[str, Facts]:
    """The files that a glob matches below a folder's URL, by their own URLs."""
    with connected(folder, options, "list") as (files, root):
        root = root.rstrip("/") + "/"
        found = {}
        for path, details in files.glob(root + pattern, detail=True).items():
            url = folder + path[len(root) :]
            if facts := _facts(url, details if details.get("size") is not None else files.info(path)):
                found[url] = facts
        return found


def _facts(url: str, details: Mapping[str, Any]) -> Facts | None:
    if details["type"] != "file" or url.endswith("/"):  # Consoles mark a folder with an empty object.
        return None
    if details.get("size") is None:
        raise ResourceError("E430", f"cannot read {public_name(url)}: the server does not give its size")
    version = next((str(details[key]) for key in _VERSION_KEYS if details.get(key)), None)
    return Facts(int(details["size"]), version, _time(details, _MODIFIED_KEYS), _time(details, _CREATED_KEYS))


def _time(details: Mapping[str, Any], keys: tuple[str, ...]) -> float | None:
    value = next((details[key] for key in keys if details.get(key)), None)
    with suppress(ValueError):
        value = datetime.fromisoformat(value) if isinstance(value, str) else value
        return value.timestamp() if isinstance(value, datetime) else value
    return None


def fetch(url: str, options: Mapping[str, Any], start: int, end: int) -> bytes:
    with connected(url, options, "read") as (files, path):
        data: bytes = files.cat_file(path, start=start, end=end)
        return data
