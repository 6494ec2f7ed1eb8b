"""What the control node sends to a Python: these files as one program, and then modules."""

from __future__ import annotations

import re
from pathlib import Path

# The modules of each program, each after those that it imports.
SERVER = ("frames", "versions", "login", "runners", "server")
RUNNER = ("frames", "versions", "archives", "runner")
LOADER = """
sys.path = [folder for folder in sys.path if folder]
for name, source in {sources!r}:
    module = sys.modules[name] = type(sys)(name)
    module.__package__ = "grainyard_host"
    exec(compile(source, name, "exec"), vars(module))
module.{call}(*{arguments!r})
"""
# The Python of a pipelined module, and its archive, as each release's wrapper writes them.
SHEBANG = re.compile(rb"#!(/[\w./+-]+)\n")
ARCHIVE = re.compile(rb"""\n *(?:ZIPDATA = |zip_data=)['"]+(UEsDB[A-Za-z0-9+/=]+)""")


def build_program(names: tuple[str, ...], call: str, *arguments: bytes) -> bytes:
    """It expects `sys` to be imported, and calls that function of its last module."""
    modules = [(f"grainyard_host.{name}", Path(__file__).with_stem(name).read_text()) for name in names]
    sources = [("grainyard_host", "__path__ = []"), *modules]
    return LOADER.format(sources=sources, call=call, arguments=arguments).encode()
