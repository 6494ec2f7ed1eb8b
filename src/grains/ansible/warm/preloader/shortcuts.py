"""Answers from memory what a run would read and parse. Each run has its own copy, being a fork."""

from __future__ import annotations

import ctypes.util
import dataclasses
import gc
import os
import pickle
import uuid
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from .local_modules import LocalModules
from .options import offer_options
from .payloads import speed_up_payloads
from .rehearsal import DocumentKey, Findings, compile_method, key_of
from .sources import Sources
from .waiting import wake_on_results


def install_shortcuts(package: Path, findings: Findings, sources: Sources) -> None:
    keep_documents(findings.documents)
    keep_templates(findings.templates)
    keep_methods(findings.methods)
    keep_code(findings.files)
    keep_machine_facts(findings.hardware_address)
    amend_ansible(package, findings, sources)
    # Nearly all that Ansible allocates as it starts is there to stay.
    gc.set_threshold(100_000)
    # A worker that collected what it has inherited would copy every page of it.
    os.register_at_fork(after_in_child=gc.freeze)


def keep_documents(pickled: dict[DocumentKey, bytes]) -> None:
    import yaml

    documents: dict[DocumentKey | None, object] = {key: pickle.loads(data) for key, data in pickled.items()}
    load = yaml.load

    def recall(stream: object, Loader: type | None = None) -> object:
        # Before PyYAML 6, a plugin may leave it out.
        if Loader is None:
            return load(stream)
        # Given out once, since its reader may change it.
        return documents.pop(key_of(stream, Loader), None) or load(stream, Loader)

    yaml.load = recall


def keep_templates(sources: list[str]) -> None:
    from jinja2.nativetypes import NativeEnvironment

    compile_template = NativeEnvironment.compile
    kept: dict[object, object] = {source: NativeEnvironment().compile(source) for source in sources}

    def recall(environment: object, source: object, *args: object, **kwargs: object) -> object:
        is_default = type(environment) is NativeEnvironment and type(source) is str and not (args or kwargs)
        return (is_default and kept.get(source)) or compile_template(environment, source, *args, **kwargs)

    NativeEnvironment.compile = recall


def keep_methods(sources: list[str]) -> None:
    kept = {source: compile_method(source) for source in sources}

    def recall(source: str, *scopes: dict[str, object]) -> None:
        exec(kept.get(source) or compile_method(source), *scopes)

    vars(dataclasses)["exec"] = recall


def keep_code(sources: list[str]) -> None:
    get_code = SourceFileLoader.get_code
    kept = {version_of(path): get_code(SourceFileLoader("", path), "") for path in sources}

    def recall(loader: SourceFileLoader, name: str) -> CodeType | None:
        return kept.get(version_of(loader.path)) or get_code(loader, name)

    SourceFileLoader.get_code = recall  # type: ignore[method-assign,assignment]


def version_of(path: str) -> tuple[str, int]:
    return path, os.stat(path).st_ctime_ns


def keep_machine_facts(hardware_address: int) -> None:
    """Ansible asks for these two as it is imported, and Python starts a program for each."""
    vars(uuid)["_node"] = hardware_address
    find_library = ctypes.util.find_library
    libc = find_library("c")
    ctypes.util.find_library = lambda name: libc if name == "c" else find_library(name)


def amend_ansible(package: Path, findings: Findings, sources: Sources) -> None:
    """Each run imports these modules for itself, so they are amended as it does."""
    exec_module = SourceFileLoader.exec_module
    local_modules = LocalModules(findings.module, sources)

    def execute(loader: SourceFileLoader, module: ModuleType) -> None:
        # A run may have installed an Ansible of its own.
        if not loader.path.startswith(f"{package}{os.sep}"):
            return exec_module(loader, module)
        if module.__name__ == "ansible.cli":
            local_modules.start()
        exec_module(loader, module)
        if module.__name__ == "ansible.plugins.connection.local":
            local_modules.offer(module)
        elif module.__name__ == "ansible.executor.module_common":
            speed_up_payloads(module, sources)
        elif module.__name__ == "ansible.plugins.loader":
            offer_options(module, findings.options)
        elif module.__name__ == "ansible.plugins.strategy":
            wake_on_results(module)
        # Before 2.16, every playbook starts `ssh` to ask it that.
        elif module.__name__ == "ansible.utils.ssh_functions" and findings.has_control_persist:
            module._HAS_CONTROLPERSIST["ssh"] = True

    SourceFileLoader.exec_module = execute  # type: ignore[method-assign,assignment]
