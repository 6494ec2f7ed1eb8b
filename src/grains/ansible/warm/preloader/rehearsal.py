"""Runs a playbook that does nothing, with stock settings, and notes what Ansible loaded for it."""

from __future__ import annotations

import dataclasses
import json
import os
import pickle
import re
import sys
import tempfile
import uuid
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from .options import Options, record_options

PLAYBOOK = [{"hosts": "{{ 'localhost' | string }}", "gather_facts": False, "tasks": [{"command": "true"}]}]
PLUGIN_KINDS = ("ACTION", "BECOME", "CACHE", "CONNECTION", "FILTER", "INVENTORY", "STRATEGY", "TEST", "VARS")

# The name of a loader's class, and a text or a file's name.
DocumentKey = tuple[str, object]


class Module(NamedTuple):
    """How the `local` connection starts a pipelined module."""

    command: str
    source: bytes


class Findings(NamedTuple):
    modules: list[str]
    files: list[str]
    patterns: list[tuple[str, int]]
    documents: dict[DocumentKey, bytes]
    templates: list[str]
    methods: list[str]
    options: Options
    module: Module
    # Found here, because libuuid may keep a file open.
    hardware_address: int
    has_control_persist: bool


def rehearse(package: Path, plugins: str) -> Findings:
    documents = record_documents()
    methods = record_methods()
    # Not in /tmp, where a run could change what is recorded.
    with tempfile.TemporaryDirectory(prefix="rehearsal-", dir=os.getcwd()) as home:
        move_into(home, plugins)
        from ansible.cli.playbook import PlaybookCLI
        from ansible.utils.ssh_functions import _HAS_CONTROLPERSIST

        options = record_options(sys.modules["ansible.plugins.loader"])
        record_module("module.pickle")
        if PlaybookCLI(["ansible-playbook", "site.yml"]).run() != 0:
            sys.exit("Ansible failed to run a trial playbook")
        module = pickle.loads(Path("module.pickle").read_bytes())

    files = [str(getattr(each, "__file__", "")) for each in list(sys.modules.values())]
    folders = (str(package), plugins)
    return Findings(
        modules=list(sys.modules),
        files=[file for file in files if file.startswith(folders) and file.endswith(".py")],
        patterns=[(key[1], key[2]) for key in re._cache],  # type: ignore[attr-defined]
        documents=documents,
        templates=list_templates(),
        methods=methods,
        options=options,
        module=module,
        hardware_address=uuid.getnode(),
        has_control_persist=_HAS_CONTROLPERSIST.get("ssh", False),
    )


def move_into(home: str, plugins: str) -> None:
    """Leaves out the machine's own configuration and plugins."""
    os.chdir(home)
    Path("ansible.cfg").touch()
    Path("site.yml").write_text(json.dumps(PLAYBOOK))
    folders = ("LIBRARY", "MODULE_UTILS", *(f"{kind}_PLUGINS" for kind in PLUGIN_KINDS))
    os.environ.update(
        {f"ANSIBLE_{name}": os.path.join(home, "none") for name in (*folders, "INVENTORY")},
        HOME=home,
        TMPDIR=home,
        ANSIBLE_CONFIG=os.path.join(home, "ansible.cfg"),
        ANSIBLE_CALLBACK_PLUGINS=os.path.join(plugins, "callback"),
        ANSIBLE_COLLECTIONS_PATH=plugins,
        ANSIBLE_COLLECTIONS_SCAN_SYS_PATH="false",
        ANSIBLE_PIPELINING="true",
        GRAINYARD_SESSIONS_FOLDER=home,
    )
    silence = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(silence, stream)


def record_module(file: str) -> None:
    """In place of running it. A worker does that, so it goes by way of a file."""
    from ansible.plugins.connection.local import Connection

    def record(_: object, cmd: str, in_data: bytes, sudoable: bool) -> tuple[int, bytes, bytes]:
        Path(file).write_bytes(pickle.dumps(Module(str.__str__(cmd), in_data)))
        return 0, b"{}", b""

    Connection.exec_command = record


def record_documents() -> dict[DocumentKey, bytes]:
    """Those that PyYAML's own loaders read: the definitions of settings, and the routing of plugins."""
    import yaml

    documents: dict[DocumentKey, bytes] = {}
    load = yaml.load

    def record(stream: object, Loader: type) -> object:
        document = load(stream, Loader)
        if key := key_of(stream, Loader):
            documents[key] = pickle.dumps(document)
        return document

    yaml.load = record
    return documents


def record_methods() -> list[str]:
    """The source that Python writes for each dataclass."""
    methods: list[str] = []

    def record(source: str, *scopes: dict[str, object]) -> None:
        methods.append(source)
        exec(compile_method(source), *scopes)

    vars(dataclasses)["exec"] = record
    return methods


def compile_method(source: str) -> CodeType:
    return compile(source, "<string>", "exec", dont_inherit=True)


def list_templates() -> list[str]:
    """The defaults of settings, which alone Ansible renders in Jinja's stock native environment."""
    from ansible.constants import config

    defaults = (setting.get("default") for setting in config.get_configuration_definitions().values())
    return [str(text) for text in defaults if isinstance(text, str) and text.startswith("{{")]


def key_of(stream: object, loader: type) -> DocumentKey | None:
    if not loader.__module__.startswith("yaml."):
        return None
    if type(stream) is bytes:
        return loader.__name__, stream
    name = getattr(stream, "name", None)
    is_ansibles = isinstance(name, bytes) and name.endswith(b"/ansible/config/base.yml")
    return (loader.__name__, name) if is_ansibles else None
