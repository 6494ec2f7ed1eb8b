"""Prepares the files that go into payloads: all of Ansible's module_utils, and its most used modules."""

from __future__ import annotations

import ast
import marshal
import pickle
import zlib
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from typing import NamedTuple

from .fixes import fix

MODULES = ("command", "copy", "file", "lineinfile", "setup", "stat", "uri")
UNCHECKED_BYTECODE = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


class Deflated(NamedTuple):
    data: bytes
    size: int
    checksum: int


class Prepared(NamedTuple):
    name: str
    # A pickled syntax tree with only its imports. None if Ansible reads more than those from the file.
    outline: bytes | None
    source: Deflated
    # Spares each task compiling the file. Another version of Python passes over it, to the source.
    bytecode: Deflated


class File(NamedTuple):
    path: str
    changed_at: int
    content: bytes


class Sources(NamedTuple):
    # By the parts of the name under which it is imported.
    files: dict[tuple[str, ...], File]
    # By a file's content, so that no other file is ever taken for it.
    prepared: dict[bytes, Prepared]


def prepare_sources(package: Path) -> Sources:
    sources = Sources({}, {})
    for path in (*(package / "module_utils").rglob("*.py"), *(package / f"modules/{m}.py" for m in MODULES)):
        name = path.relative_to(package.parent)
        file = File(str(path), path.stat().st_ctime_ns, path.read_bytes())
        sources.files[name.parent.parts if name.stem == "__init__" else name.with_suffix("").parts] = file
        sources.prepared[file.content] = prepare(str(name), file.content)
    return sources


def prepare(name: str, content: bytes) -> Prepared:
    fixed = fix(name, content)
    tree = ast.parse(fixed, name)
    bytecode = UNCHECKED_BYTECODE + marshal.dumps(compile(tree, name, "exec", dont_inherit=True))
    is_plain = b"\nMETADATA" not in content and b"EmbedManager" not in content
    outline = pickle.dumps(outline_of(tree)) if is_plain else None
    return Prepared(name, outline, deflate(fixed, 6), deflate(bytecode, 1))


def outline_of(tree: ast.Module) -> ast.Module:
    """Ansible takes an import for optional unless it is at the top level."""
    direct = [node for node in tree.body if isinstance(node, (ast.Import, ast.ImportFrom))]
    nested = [node for node in imports_under(tree) if node not in direct]
    return ast.Module([*direct, ast.If(ast.Constant(True), nested, [])], [])


def imports_under(node: ast.AST) -> list[ast.stmt]:
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        return [node]
    children = (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))
    return [found for child in children for found in imports_under(child)]


def deflate(content: bytes, level: int) -> Deflated:
    compressor = zlib.compressobj(level, zlib.DEFLATED, -zlib.MAX_WBITS)
    return Deflated(compressor.compress(content) + compressor.flush(), len(content), zlib.crc32(content))
