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
from types import FrameType

# The one of setuptools, which does nothing until something imports distutils.
HARMLESS_PATH_FILE = "distutils-precedence.pth"


class Libraries:
    def __init__(self) -> None:
        # By top-level name, found or not: the top-level names that have tried to import it.
        self._importers: defaultdict[str, set[str]] = defaultdict(set)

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

    def make_way(self) -> str | None:
        """Says why, if only a new Python would do. It runs none of the run's code."""
        folders = find_own_folders()
        for name in (name for folder in folders for name in os.listdir(folder)):
            if name.endswith(".pth") and name != HARMLESS_PATH_FILE:
                return f"an installed library changes Python's start with {name}"
        replaced = {name for name in self._importers if is_replaced(name, folders)}
        stale = self._add_importers(replaced)
        modules = {name: module for name, module in sys.modules.items() if top_of(name) in stale}
        for name, module in modules.items():
            is_compiled = str(getattr(module, "__file__", "")).endswith(tuple(EXTENSION_SUFFIXES))
            if is_compiled and top_of(name) not in replaced:
                return f"{top_of(name)} cannot be loaded again, and an installed library changes it"
        for name in modules:
            del sys.modules[name]
        return None

    def _add_importers(self, names: set[str]) -> set[str]:
        more = names.union(*(self._importers[name] for name in names))
        return names if more == names else self._add_importers(more)


def is_replaced(name: str, folders: list[str]) -> bool:
    found = PathFinder.find_spec(name, folders)
    return found is not None and found.origin != getattr(sys.modules.get(name), "__file__", "")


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
