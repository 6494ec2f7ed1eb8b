"""Has Ansible build a payload as ever, but spares it the work on each file that the runner has prepared."""

from __future__ import annotations

import ast
import functools
import inspect
import io
import os
import pickle
import sys
import time
import zipfile
from types import ModuleType, SimpleNamespace
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from .fixes import fix
from .sources import Deflated, File, Prepared, Sources


def speed_up_payloads(module_common: ModuleType, sources: Sources) -> None:
    locate_from_memory(module_common, sources.files)
    pack_from_memory(module_common, sources.prepared)


def locate_from_memory(module_common: ModuleType, files: dict[tuple[str, ...], File]) -> None:
    """Ansible searches its folders for every name that a file imports, most of which are not files."""
    find = module_common.LegacyModuleUtilLocator._find_module

    @functools.cache
    def is_builtin(folder: str) -> bool:
        return os.path.samefile(folder, module_common._MODULE_UTILS_PATH)

    def recall(locator: object, name: tuple[str, ...]) -> object:
        # A playbook's or role's own files replace Ansible's, in builtin modules too.
        if all(map(is_builtin, vars(locator)["_mu_paths"])):
            file, parent = files.get(name), files.get(name[:-1])
            if parent and not is_package(parent):
                return False
            if file and os.stat(file.path).st_ctime_ns == file.changed_at:
                vars(locator).update(is_package=is_package(file), source_code=file.content)
                return True
        return find(locator, name)

    module_common.LegacyModuleUtilLocator._find_module = recall


def is_package(file: File) -> bool:
    return file.path.endswith("/__init__.py")


def pack_from_memory(module_common: ModuleType, prepared: dict[bytes, Prepared]) -> None:
    find = module_common._find_module_utils
    is_own_python = False

    def find_for_host(*args: object, **kwargs: object) -> object:
        nonlocal is_own_python
        variables = inspect.signature(find).bind(*args, **kwargs).arguments["task_vars"]
        is_own_python = variables.get("ansible_python_interpreter") == sys.executable
        return find(*args, **kwargs)

    def parse(source: str | bytes, name: str, mode: str, flags: int = 0) -> object:
        known = prepared.get(source) if isinstance(source, bytes) and flags == ast.PyCF_ONLY_AST else None
        if known and known.outline:
            return pickle.loads(known.outline)
        return compile(source, name, mode, flags, dont_inherit=True)

    class Archive(ZipFile):
        def writestr(self, file: str | ZipInfo, data: str | bytes) -> None:  # type: ignore[override]
            add_file(self, file, data.encode() if isinstance(data, str) else data, prepared, is_own_python)

    vars(module_common).update(
        _find_module_utils=find_for_host,
        compile=parse,
        zipfile=SimpleNamespace(**{**vars(zipfile), "ZipFile": Archive}),
    )


def repack(stock: bytes, prepared: dict[bytes, Prepared]) -> bytes:
    """Gives a stock archive as a run would have built it for Ansible's own Python."""
    buffer = io.BytesIO()
    with ZipFile(io.BytesIO(stock)) as old, ZipFile(buffer, "w", ZIP_DEFLATED) as new:
        for name in old.namelist():
            add_file(new, name, old.read(name), prepared, has_bytecode=True)
    return buffer.getvalue()


def add_file(
    archive: ZipFile, file: str | ZipInfo, content: bytes, prepared: dict[bytes, Prepared], has_bytecode: bool
) -> None:
    entry = ZipInfo(file, time.localtime()[:6]) if isinstance(file, str) else file
    known = prepared.get(content)
    if not known or known.name != entry.filename or archive.compression != ZIP_DEFLATED:
        ZipFile.writestr(archive, file, fix(entry.filename, content))
        return
    add_deflated(archive, entry, known.name, known.source)
    if has_bytecode:
        add_deflated(archive, entry, f"{known.name}c", known.bytecode)


def add_deflated(archive: ZipFile, model: ZipInfo, name: str, file: Deflated) -> None:
    """`zipfile` has no call for data that is compressed already."""
    assert archive.fp
    entry = ZipInfo(name, model.date_time)
    entry.compress_type, entry.external_attr = ZIP_DEFLATED, 0o600 << 16
    entry.compress_size, entry.file_size, entry.CRC = len(file.data), file.size, file.checksum
    entry.header_offset = archive.fp.tell()
    archive.fp.write(entry.FileHeader(zip64=False) + file.data)
    archive.start_dir = archive.fp.tell()
    archive.filelist.append(entry)
    archive.NameToInfo[name] = entry
