"""What the warm runner holds for Ansible.

Ansible reads its configuration as it is imported, so the runner never imports it: each run does. A rehearsal
in a process of its own finds out what that takes, and the runner keeps what is the same for every run.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import pickle
import re
import sys
import warnings

from .rehearsal import Findings, rehearse
from .shortcuts import install_shortcuts


def warm_up(launcher: str, plugins: str) -> list[str]:
    """Gives the files whose change outdates what it has loaded."""
    findings = rehearse_apart(plugins)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in findings.libraries:
            # Some are only aliases, which another module makes.
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
        for pattern, flags in findings.patterns:
            re.compile(pattern, flags)
    if "ansible" in sys.modules:
        sys.exit("one of Ansible's libraries imports Ansible")
    install_shortcuts(findings)
    return [launcher, findings.release_file]


def rehearse_apart(plugins: str) -> Findings:
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        with open(writer, "wb") as report:
            try:
                pickle.dump(rehearse(plugins), report)
            except BaseException as error:
                pickle.dump(" ".join(str(error).split()) or repr(error), report)
            finally:
                report.flush()
                os._exit(0)
    os.close(writer)
    with open(reader, "rb") as answer:
        findings = pickle.load(answer)
    os.waitpid(child, 0)
    if not isinstance(findings, Findings):
        sys.exit(findings)
    return findings
