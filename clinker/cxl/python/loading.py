"""How a user's function reaches a worker: by the name of its module, or pickled."""

import importlib
import sys
import threading
from collections.abc import Callable
from functools import partial, reduce
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

from clinker.diagnostics import ConfigError

_importing = threading.Lock()
# The modules that came from pipelines' folders, by their top-level names. A Dask worker outlives a run, and the next
# may have another module of the same name, or an edited one.
_from_folders: set[str] = set()


class FolderImporter:
    """Imports the modules of one run, looking beside the pipeline first."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.modules: dict[str, ModuleType] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return FolderImporter, (self.folder,)

    def function(self, path: str) -> Any:
        name, _, attributes = path.partition(":")
        with _importing:
            if name not in self.modules:
                self.modules[name] = self._import(name)
        return reduce(getattr, attributes.split("."), self.modules[name])

    def _import(self, name: str) -> ModuleType:
        if not self.modules:
            for stale in [each for each in list(sys.modules) if each.partition(".")[0] in _from_folders]:
                del sys.modules[stale]
            _from_folders.clear()
            importlib.invalidate_caches()
        top, before = name.partition(".")[0], set(sys.modules)
        spec = PathFinder.find_spec(top, [self.folder])
        if spec and spec.origin and top in before and getattr(sys.modules[top], "__file__", None) != spec.origin:
            raise ImportError(f"another module is called {top}, so rename {spec.origin}")
        # A cached `.pyc` would be left behind, and can be mistaken for a file that was edited within the second.
        wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        sys.path.insert(0, self.folder)
        try:
            return importlib.import_module(name)
        finally:
            sys.path.remove(self.folder)
            sys.dont_write_bytecode = wrote_bytecode
            _from_folders.update(each for each in set(sys.modules) - before if self._is_in_folder(each))

    def _is_in_folder(self, name: str) -> bool:
        spec = None if "." in name else PathFinder.find_spec(name, [self.folder])
        return spec is not None and spec.origin == getattr(sys.modules.get(name), "__file__", None)


class GivenFunction:
    """A callable from a library call. It is pickled when a run starts, with the globals that it reads by then."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.name, self.function = name, function

    def __call__(self) -> Callable[..., Any]:
        return self.function

    def __reduce__(self) -> tuple[Any, ...]:
        import dill

        try:
            data = dill.dumps(self.function, recurse=True)
        except Exception as error:
            message = f"the function `{self.name}` cannot be sent to the workers: {error}"
            raise ConfigError("E389", message, "let it open its connections and files itself") from None
        return partial, (_unpickled, data)


def _unpickled(data: bytes) -> Any:
    import dill

    return dill.loads(data)
