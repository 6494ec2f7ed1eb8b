"""Tells Grainyard what Ansible decrypts, before any of it can be printed. `progress.ts` reads the lines."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import yaml
from ansible import context
from ansible.errors import AnsibleError
from ansible.parsing.vault import VaultLib, is_encrypted_file
from ansible.plugins.callback import CallbackBase

if TYPE_CHECKING:
    from ansible.playbook import Playbook

# Ansible shows no diff of a file that is even half as large.
LARGEST_TEXT_BYTES = 256 << 10
LARGEST_DOCUMENT_BYTES = 4 << 20
# As in an INI inventory or an env file.
SETTING = re.compile(r"""(?<!\w)(\w+)[ \t]*=[ \t]*["']?([^\s"']+)""")


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "grainyard_vault"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        # It stays in the environment: what an Ansible that a task starts decrypts may reach the log too.
        progress = os.environ.get("GRAINYARD_SECRETS_FILE", "")
        self.disabled = not progress
        if self.disabled:
            return
        decrypt = VaultLib.decrypt_and_get_vault_id
        seen: set[bytes] = set()

        def decrypt_and_tell(*args: object, **kwargs: object) -> object:
            result = decrypt(*args, **kwargs)
            if result[0] not in seen:
                tell(progress, result[0])
                seen.add(result[0])
            return result

        VaultLib.decrypt_and_get_vault_id = decrypt_and_tell

    def v2_playbook_on_start(self, playbook: Playbook) -> None:
        """Decrypts again the files that Ansible read before it loaded any callback."""
        loader = playbook.get_loader()
        if not loader._vault.secrets or not playbook.get_plays():
            return
        extra = [text[1:] for text in context.CLIARGS["extra_vars"] if text.startswith("@")]
        sources = playbook.get_plays()[0].get_variable_manager()._inventory._sources
        for path in map(Path, [*loader._FILE_CACHE, *extra, *sources]):
            for file in path.iterdir() if os.path.isdir(path) else [path]:
                with contextlib.suppress(OSError, AnsibleError), file.open("rb") as content:
                    if is_encrypted_file(content):
                        loader._vault.decrypt(content.read())


def tell(progress: str, plaintext: bytes) -> None:
    lines = [json.dumps({"event": "secret", "key": key, "text": text}) for key, text in parts_of(plaintext)]
    # Workers write at the same time, so the lines go in one call.
    with open(progress, "ab", buffering=0) as file:
        file.write("".join(f"{line}\n" for line in lines).encode())


def parts_of(plaintext: bytes) -> Iterator[tuple[str, str]]:
    """The values of a file of variables, each with its key. Any other text is a password as a whole."""
    if len(plaintext) > LARGEST_DOCUMENT_BYTES or b"\0" in plaintext:
        return
    text = plaintext.decode(errors="replace").strip()
    document = None
    with contextlib.suppress(yaml.YAMLError):
        document = yaml.compose(text, yaml.BaseLoader)
    is_structured = isinstance(document, yaml.CollectionNode)
    if is_structured:
        yield from values_in(document, "", set())
    if (not is_structured or "\n" not in text) and len(text) <= LARGEST_TEXT_BYTES:
        yield "password", text
        yield from SETTING.findall(text)


def values_in(node: yaml.Node, key: str, visited: set[int]) -> Iterator[tuple[str, str]]:
    if id(node) in visited:
        return
    visited.add(id(node))
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            yield from values_in(value, name.value if isinstance(name.value, str) else "", visited)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from values_in(item, key, visited)
    elif len(node.value) <= LARGEST_TEXT_BYTES:
        yield key, node.value
