"""Unloads those of the warm runner's libraries that a run's own would replace or change.

A run's own come from `pip3 install` or a requirements.txt. The run imports again whatever is unloaded.
"""

from __future__ import annotations

import builtins
import contextlib
import os
import site
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from itertools import takewhile
from types import FrameType, ModuleType

# The one of setuptools, which does nothing until something imports distutils.
HARMLESS_PATH_FILE = "distutils-precedence.pth"


class Libraries:
    def __init__(self) -> None:
        # By top-level name, found or not: the top-level names that have tried to import it.
        self._importers: defaultdict[str, set[str]] = defaultdict(set)
        # Those of the names that the run has a library of its own for.
        self._installed: set[str] = set()

    @contextlib.contextmanager
    def watch_imports(self) -> Iterator[None]:
        """It takes both hooks: a finder misses what is loaded already, and `__import__` misses importlib."""
        stock = builtins.__import__

        def watched(name: str, *args: object, **kwargs: object) -> object:
            if not kwargs.get("level", args[3] if len(args) > 3 else 0):
                self.find_spec(name)
            return stock(name, *args, **kwargs)  # type: ignore[arg-type]

        builtins.__import__ = watched  # type: ignore[assignment]
        sys.meta_path.insert(0, self)
        yield
        sys.meta_path.remove(self)
        builtins.__import__ = stock
        standard = list(takewhile(lambda path: not path.endswith("-packages"), sys.path))
        names = set(self._importers).union(*self._importers.values())
        fixed = {name for name in names if PathFinder.find_spec(name, standard)}
        fixed.update(sys.builtin_module_names, ("__main__", ""))
        self._importers = defaultdict(
            set, {n: by - fixed for n, by in self._importers.items() if n not in fixed}
        )

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        self._importers[top_of(name)].add(top_of(find_importer(sys._getframe())))

    def find_objection(self) -> str | None:
        """Says why, if only a new Python would do. It runs none of the run's code."""
        folders = find_own_folders()
        for name in (name for folder in folders for name in os.listdir(folder)):
            if name.endswith(".pth") and name != HARMLESS_PATH_FILE:
                return f"an installed library changes Python's start with {name}"
        self._installed = {name for name in self._importers if is_replaced(name, folders)}
        for name in sorted(self._installed):
            for importer in sorted(self._add_importers({name}) - self._installed):
                if any(map(is_compiled, find_modules({importer}).values())):
                    return f"{importer} is compiled, so it cannot be loaded again to use the run's {name}"
        return None

    def make_way(self) -> None:
        """Goes by the run's final path: PyYAML's compiled part breaks if it is loaded twice from one file."""
        replaced = {name for name in self._installed if is_replaced(name, sys.path)}
        for name in find_modules(self._add_importers(replaced)):
            del sys.modules[name]

    def _add_importers(self, names: set[str]) -> set[str]:
        more = names.union(*(self._importers[name] for name in names))
        return names if more == names else self._add_importers(more)


def is_replaced(name: str, folders: list[str]) -> bool:
    found = PathFinder.find_spec(name, folders)
    loaded = getattr(sys.modules.get(name), "__file__", None)
    if found is None or found.origin is None:
        # A folder with no __init__.py gives way to a real package, wherever on the path that is.
        return found is not None and loaded is None
    return bool(found.origin != loaded)


def find_modules(libraries: set[str]) -> dict[str, ModuleType]:
    return {name: module for name, module in sys.modules.items() if top_of(name) in libraries}


def is_compiled(module: ModuleType) -> bool:
    return str(getattr(module, "__file__", "")).endswith(tuple(EXTENSION_SUFFIXES))


def find_own_folders() -> list[str]:
    """Those that `grains/installs/startup/sitecustomize.py` will put ahead of the machine's packages."""
    site.USER_BASE = site.USER_SITE = None
    folders = [site.getusersitepackages()]
    if required := os.environ.get("GRAINYARD_PYTHON_LIBRARIES"):
        folders.append(os.path.join(required, f"python{sys.version_info[0]}.{sys.version_info[1]}"))
    return list(filter(os.path.isdir, folders))


def find_importer(frame: FrameType | None) -> str:
    while frame:
        # Compiled code has no frame of its own, but importlib's says what it is loading.
        if frame.f_code.co_name == "_load_unlocked":
            return str(frame.f_locals["spec"].name)
        name: str = frame.f_globals.get("__name__") or ""
        if name != __name__ and top_of(name) != "importlib":
            return name
        frame = frame.f_back
    return ""


def top_of(name: str) -> str:
    return name.partition(".")[0]
