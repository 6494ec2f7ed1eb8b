"""Answers from memory what a run would read and parse. Each run has its own copy, being a fork."""

from __future__ import annotations

import gc
import os
import pickle
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType

from .payloads import Payloads, offer_payloads
from .rehearsal import DocumentKey, Findings, key_of


def install_shortcuts(findings: Findings) -> None:
    keep_documents(findings.documents)
    keep_code(findings.sources)
    keep_payloads(findings.payloads)
    # Nearly all that Ansible allocates as it starts is there to stay.
    gc.set_threshold(100_000)


def keep_documents(pickled: dict[DocumentKey, bytes]) -> None:
    import yaml

    documents: dict[DocumentKey | None, object] = {key: pickle.loads(data) for key, data in pickled.items()}
    load = yaml.load

    def recall(stream: object, Loader: type) -> object:
        # Given out once, since its reader may change it.
        return documents.pop(key_of(stream, Loader), None) or load(stream, Loader)

    yaml.load = recall


def keep_code(sources: list[str]) -> None:
    get_code = SourceFileLoader.get_code
    kept = {version_of(path): get_code(SourceFileLoader("", path), "") for path in sources}

    def recall(loader: SourceFileLoader, name: str) -> CodeType | None:
        return kept.get(version_of(loader.path)) or get_code(loader, name)

    SourceFileLoader.get_code = recall  # type: ignore[method-assign,assignment]


def version_of(path: str) -> tuple[str, int]:
    return path, os.stat(path).st_ctime_ns


def keep_payloads(payloads: Payloads) -> None:
    exec_module = SourceFileLoader.exec_module

    def execute(loader: SourceFileLoader, module: ModuleType) -> None:
        exec_module(loader, module)
        if module.__name__ == "ansible.executor.module_common":
            offer_payloads(module, payloads)

    SourceFileLoader.exec_module = execute  # type: ignore[method-assign,assignment]
