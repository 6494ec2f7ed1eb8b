"""What the warm runner holds for Ansible.

Ansible reads its configuration as it is imported, so each run imports most of it for itself. A rehearsal in
a process of its own finds out what that takes, and the runner keeps what is the same for every run.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import pickle
import re
import sys
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from .rehearsal import rehearse
from .sources import prepare_sources

Result = TypeVar("Result")

# The runner leans on private parts of Ansible, so it serves only the releases that the tests have run on.
TESTED_RELEASES = ("2.14.", "2.15.", "2.16.", "2.17.", "2.18.", "2.19.", "2.20.")
# Parts of Ansible that read no setting as they are imported, and make nothing that runs could come to share.
UNCONFIGURED = (
    # This one tells the others that they are on a controller, so it comes first.
    "ansible._internal",
    "ansible._internal._errors._captured",
    "ansible._internal._ssh._ssh_agent",
    "ansible._internal._templating._utils",
    "ansible.config.manager",
    "ansible.module_utils.common.sys_info",
    "ansible.module_utils.compat.selinux",
    "ansible.module_utils.facts",
    "ansible.utils._junit_xml",
)


def warm_up(launcher: str, plugins: str) -> list[str]:
    """Gives the files whose change outdates what it has loaded."""
    from ansible import release

    if not release.__version__.startswith(TESTED_RELEASES):
        sys.exit(f"the warm runner is not tested with ansible-core {release.__version__}")
    sys.path.insert(0, plugins)
    from .shortcuts import install_shortcuts

    sys.path.remove(plugins)
    package = Path(release.__file__).parent
    await_findings = start_apart(lambda: rehearse(package, plugins))
    await_sources = start_apart(lambda: prepare_sources(package))
    findings, sources = await_findings(), await_sources()
    warnings.simplefilter("ignore")
    import_each(name for name in findings.modules if not name.startswith(("ansible", "__")))
    # In between, because these parts of Ansible hold on to functions that it replaces.
    install_shortcuts(package, findings, sources)
    import_each(name for name in UNCONFIGURED if name in findings.modules)
    for pattern, flags in findings.patterns:
        re.compile(pattern, flags)
    # Only that one: a run keeps the filters that its libraries have added.
    warnings.filters.remove(("ignore", None, Warning, None, 0))  # type: ignore[attr-defined]
    if "ansible.constants" in sys.modules:
        sys.exit("one of Ansible's libraries reads Ansible's settings")
    return [launcher, release.__file__]


def import_each(names: Iterable[str]) -> None:
    for name in names:
        # Some are only aliases, which another module makes.
        with contextlib.suppress(ImportError):
            importlib.import_module(name)


def start_apart(work: Callable[[], Result]) -> Callable[[], Result]:
    """Works in a fork, so that the runner's memory gains only the result. Gives a wait for that."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        os.close(reader)
        try:
            report = pickle.dumps((work(), None))
        except BaseException as error:
            report = pickle.dumps((None, " ".join(str(error).split()) or repr(error)))
        try:
            with open(writer, "wb") as pipe:
                pipe.write(report)
        finally:
            os._exit(0)
    os.close(writer)

    def wait() -> Result:
        with open(reader, "rb") as pipe:
            result, failure = pickle.load(pipe)
        os.waitpid(child, 0)
        if failure:
            sys.exit(failure)
        return result  # type: ignore[no-any-return]

    return wait
