"""Builds the payloads of the most used builtin modules once, and hands a run a copy of those it uses."""

from __future__ import annotations

import functools
import inspect
import marshal
import os
import shutil
import sys
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from types import ModuleType
from zipfile import ZipFile

from .fixes import fix_zipped_modules

MODULES = ("command", "copy", "file", "lineinfile", "setup", "stat", "uri")
UNCHECKED_BYTECODE = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)

# By a module's path and whether it comes with bytecode: the name and content of a file in Ansible's cache.
Payloads = dict[tuple[str, bool], tuple[str, bytes]]


def build_payloads() -> Payloads:
    from ansible.executor import module_common

    scan_each_file_once(module_common)
    fix_zipped_modules()
    folder = Path(module_common.__file__).parent.with_name("modules")
    paths = [folder / f"{name}.py" for name in MODULES]
    payloads = {(str(path), False): build(module_common, path) for path in paths}

    add_module = module_common._add_module_to_zip

    def add_with_bytecode(archive: ZipFile, *args: object) -> None:
        add_module(archive, *args)
        for name in archive.namelist():
            archive.writestr(f"{name}c", bytecode_of(archive.read(name), name), compresslevel=1)

    module_common._add_module_to_zip = add_with_bytecode
    return {**payloads, **{(str(path), True): build(module_common, path) for path in paths}}


def scan_each_file_once(module_common: ModuleType) -> None:
    """Every module needs much the same files, and reading their imports is most of the work."""
    finder = module_common.ModuleDepFinder
    scan = finder.__init__
    scanned: dict[tuple[object, ...], dict[str, object]] = {}

    def recall(self: object, *args: object) -> None:
        if args not in scanned:
            scan(self, *args)
            scanned[args] = vars(self)
        vars(self).update(scanned[args])

    finder.__init__ = recall
    module_common.compile = functools.cache(compile)  # type: ignore[attr-defined]


def build(module_common: ModuleType, path: Path) -> tuple[str, bytes]:
    from ansible.template import Templar

    cache = cache_of(module_common)
    shutil.rmtree(cache, ignore_errors=True)
    known = {
        "module_name": path.stem,
        "b_module_data": path.read_bytes(),
        "module_path": str(path),
        "module_args": {},
        "task_vars": {"ansible_python_interpreter": sys.executable},
        "templar": Templar(loader=None),
        "module_compression": "ZIP_DEFLATED",
    }
    find = module_common._find_module_utils
    find(**{name: known.get(name) for name in inspect.signature(find).parameters})
    [built] = (file for file in cache.iterdir() if file.suffix != ".lock")
    return built.name, built.read_bytes()


@functools.cache
def bytecode_of(source: bytes, name: str) -> bytes:
    """Spares each task compiling its module. Another version of Python passes over it, to the source."""
    return UNCHECKED_BYTECODE + marshal.dumps(compile(source, name, "exec", dont_inherit=True))


def offer_payloads(module_common: ModuleType, payloads: Payloads) -> None:
    """Ansible keys its cache by name, so a payload goes in only when that very one is about to be built."""
    find = module_common._find_module_utils
    signature = inspect.signature(find)

    def find_with_payload(*args: object, **kwargs: object) -> object:
        call = signature.bind(*args, **kwargs).arguments
        is_own_python = call["task_vars"].get("ansible_python_interpreter") == sys.executable
        payload = payloads.get((str(call["module_path"]), is_own_python))
        if payload and not has_own_module_utils(module_common):
            add_to_cache(cache_of(module_common) / payload[0], payload[1])
        return find(*args, **kwargs)

    module_common._find_module_utils = find_with_payload  # type: ignore[attr-defined]


def has_own_module_utils(module_common: ModuleType) -> bool:
    """A playbook's or role's own files replace Ansible's, in builtin modules too."""
    folders = filter(os.path.isdir, module_common.module_utils_loader._get_paths(subdirs=False))
    return any(not os.path.samefile(folder, module_common._MODULE_UTILS_PATH) for folder in folders)


def add_to_cache(file: Path, content: bytes) -> None:
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name(f"draft-{os.getpid()}")
        draft.write_bytes(content)
        draft.replace(file)


def cache_of(module_common: ModuleType) -> Path:
    return Path(module_common.C.DEFAULT_LOCAL_TMP, "ansiballz_cache")
