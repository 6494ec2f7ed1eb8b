"""Changes to the code in a payload. Each saves the host time, and none changes what a module does."""

from __future__ import annotations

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

# As Python exits it searches every object for garbage. This exempts those from before the module's own code.
SPARE_IMPORTS = b"""
getattr(__import__("gc"), "freeze", int)()
"""


def fix(name: str, source: bytes) -> bytes:
    if name == "ansible/module_utils/basic.py":
        return source.replace(ASKS_TWICE, ASKS_ONCE) + SPARE_IMPORTS
    return source + COMPILE_ONCE if name == "ansible/__init__.py" else source
