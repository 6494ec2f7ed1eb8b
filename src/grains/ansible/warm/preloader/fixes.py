"""Two changes to the code in a payload. Each saves the host time, and neither changes what a module does."""

from __future__ import annotations

from zipfile import ZipFile, ZipInfo

# `run_command` asks twice whether its process has ended, and idles for a second if it ends in between.
ASKS_TWICE = b"elif not selector.get_map() and cmd.poll() is None:"
ASKS_ONCE = b"elif not selector.get_map():"

# Python compiles a file in an archive once to name it, and again to load it. This runs on any host's Python.
COMPILE_ONCE = b"""
try:
    import functools, zipimport
    zipimport._compile_source = functools.lru_cache(1)(zipimport._compile_source)
except AttributeError:
    pass
"""


def fix_zipped_modules() -> None:
    write = ZipFile.writestr

    def write_mended(
        archive: ZipFile, file: str | ZipInfo, data: bytes, compresslevel: int | None = None
    ) -> None:
        name = file if isinstance(file, str) else file.filename
        write(archive, file, fix(name, data), compresslevel=compresslevel)

    ZipFile.writestr = write_mended  # type: ignore[method-assign,assignment]


def fix(name: str, source: bytes) -> bytes:
    if name == "ansible/module_utils/basic.py":
        return source.replace(ASKS_TWICE, ASKS_ONCE)
    return source + COMPILE_ONCE if name == "ansible/__init__.py" else source
