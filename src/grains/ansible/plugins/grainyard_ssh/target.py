"""Where an `ssh` command line leads, as `ssh -G` resolves it."""

from __future__ import annotations

import hashlib
import json
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from grainyard_host.versions import have_changed, versions_of

CONFIGURATION = re.compile(
    r"Reading configuration data (.+?)\r?$|: include (.+) matched no files", re.MULTILINE
)


class Target(NamedTuple):
    # Of the connection that commands share. Empty if each command logs in for itself.
    socket: str
    # Equal for command lines that have the same settings.
    digest: str


def find_target(command: list[bytes], folder: Path) -> Target:
    """`command` ends with the host. The answer is kept in `folder` until a configuration file changes."""
    memo = folder / f"target-{digest_of(b' '.join(command))}"
    if memo.exists():
        target, versions = json.loads(memo.read_text())
        if not have_changed(versions):
            return Target(*target)
    dump = subprocess.run([command[0], b"-Gv", *command[1:]], stdin=subprocess.DEVNULL, capture_output=True)
    settings = dict(line.partition(" ")[::2] for line in os.fsdecode(dump.stdout).splitlines())
    target = Target(settings["controlpath"] if is_shared(settings) else "", digest_of(dump.stdout))

    files = [read or missing for read, missing in CONFIGURATION.findall(os.fsdecode(dump.stderr))]
    files += [os.fsdecode(value) for option, value in zip(command, command[1:]) if option == b"-F"]
    # A folder tells of new files that an Include would match. That of the sockets changes with every host.
    watched = {*files, *map(os.path.dirname, files)} - {str(folder.parent)}
    draft = folder / f"draft-{os.getpid()}"
    draft.write_text(json.dumps([target, versions_of(watched)]))
    draft.replace(memo)
    return target


def is_shared(settings: dict[str, str]) -> bool:
    return (
        "controlpath" in settings
        and settings["controlmaster"] == "auto"
        and settings["controlpersist"] != "no"
        and settings["requesttty"] in ("auto", "false")
    )


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
