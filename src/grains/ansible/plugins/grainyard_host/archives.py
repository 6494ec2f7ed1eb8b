"""Spares a module's process the work that its archive has in common with earlier ones.

Ansible's wrapper still writes the archive to a temporary folder and imports from there. But the files that
every module needs are imported already, and the others are compiled.
"""

from __future__ import annotations

import _imp
import base64
import importlib
import io
import os
import runpy  # noqa: F401 (The wrapper imports it.)
import sys
import tempfile
import warnings
import zipimport
from types import CodeType
from typing import TYPE_CHECKING, cast
from zipfile import ZipFile

if TYPE_CHECKING:
    from importlib.abc import Loader

# Whichever of these the archive has, the wrapper imports before anything else.
COMMON = ("ansible.module_utils.basic", "ansible.module_utils._internal._ansiballz._loader")


class Archives:
    def __init__(self, first: bytes) -> None:
        self._path, self._imported = import_common(base64.b64decode(first))
        self._compiled: dict[bytes, CodeType] = {}
        # By archive: whether its files are the ones that are imported.
        self._matches: dict[bytes, bool] = {}

    def prepare(self, encoded: bytes) -> None:
        if encoded in self._matches:
            return
        archive = ZipFile(io.BytesIO(base64.b64decode(encoded)))
        checksums = {member.filename: member.CRC for member in archive.infolist()}
        matches = self._matches[encoded] = self._imported.items() <= checksums.items()
        for name in checksums:
            is_loaded = (matches and name in self._imported) or f"{name}c" in checksums
            if name.endswith(".py") and not is_loaded:
                self._compile(archive.read(name), name)

    def _compile(self, source: bytes, name: str) -> None:
        """A file that gives an error or a warning is left to the module's process, which reports it."""
        if source in self._compiled:
            return
        with warnings.catch_warnings(record=True) as shown:
            try:
                code = compile(source, name, "exec", dont_inherit=True)
            except (SyntaxError, ValueError):
                return
        if not shown:
            self._compiled[source] = code

    def enter(self, encoded: bytes) -> None:
        """In the process that is about to run the wrapper of that archive."""
        compile_source = zipimport._compile_source  # type: ignore[attr-defined]

        def recall(path: str, source: bytes) -> object:
            if code := self._compiled.get(source):
                _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
            return code or compile_source(path, source)

        zipimport._compile_source = recall  # type: ignore[attr-defined]
        if self._matches[encoded]:
            sys.meta_path.insert(0, Mover(self._path))
        else:
            for name in list_imported(self._path):
                del sys.modules[name]


class Mover:
    """Finds no module. At the first import from the wrapper's archive, moves the imported modules there."""

    def __init__(self, old: str) -> None:
        self._old = old
        self._is_done = False

    def find_spec(self, *_arguments: object) -> None:
        new = sys.path[0]
        if self._is_done or not new.endswith("_payload.zip"):
            return
        self._is_done = True
        loaders: dict[str, Loader] = {}
        for name in list_imported(self._old):
            module = sys.modules[name]
            module.__file__ = str(module.__file__).replace(self._old, new)
            if folders := vars(module).get("__path__"):
                folders[:] = [folder.replace(self._old, new) for folder in folders]
            folder = os.path.join(new, *name.split(".")[:-1])
            if folder not in loaders:
                loaders[folder] = cast("Loader", zipimport.zipimporter(folder))
            module.__loader__ = loaders[folder]
            if module.__spec__:
                module.__spec__.loader, module.__spec__.origin = module.__loader__, module.__file__


def import_common(content: bytes) -> tuple[str, dict[str, int]]:
    """Gives where the archive was, and the checksums of the files that were imported from it."""
    with tempfile.NamedTemporaryFile(suffix=".zip") as file, ZipFile(io.BytesIO(content)) as archive:
        file.write(content)
        file.flush()
        sys.path.insert(0, file.name)
        for name in COMMON:
            if f"{name.replace('.', '/')}.py" in archive.namelist():
                importlib.import_module(name)
        sys.path.remove(file.name)
        # A module chooses its temporary folder for itself.
        tempfile.tempdir = None
        members = [
            os.path.relpath(str(sys.modules[each].__file__), file.name) for each in list_imported(file.name)
        ]
        return file.name, {member: archive.getinfo(member).CRC for member in members}


def list_imported(archive: str) -> list[str]:
    # Through `vars`, since some modules import others when they are asked for an attribute that they lack.
    return [
        name
        for name, module in sys.modules.items()
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(archive)
    ]
