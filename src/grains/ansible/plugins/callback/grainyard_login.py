"""Gives the grain's SSH key, user and known hosts to the connections that do not run `ssh`."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from ansible import constants, context
from ansible.plugins.callback import CallbackBase

if TYPE_CHECKING:
    from ansible.executor.stats import AggregateStats
    from ansible.playbook.play import Play

CONNECTIONS = {"paramiko", "paramiko_ssh", "network_cli", "netconf", "libssh"}


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "grainyard_login"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self._login: dict[str, str] = json.loads(os.environ.pop("GRAINYARD_SSH_LOGIN", "{}"))
        self.disabled = not self._login
        if auto_add := os.environ.pop("GRAINYARD_PARAMIKO_AUTO_ADD", ""):
            os.environ["ANSIBLE_PARAMIKO_HOST_KEY_AUTO_ADD"] = auto_add
        # Those connections read and write this file alone.
        self._known_hosts = Path.home() / ".ssh/known_hosts"
        self._lines_before: set[str] | None = None

    def v2_playbook_on_play_start(self, play: Play) -> None:
        manager = play.get_variable_manager()
        for host in manager._inventory.get_hosts(play.hosts):
            variables = manager.get_vars(play=play, host=host)
            connection = str(variables.get("ansible_connection", play.connection))
            if connection.rpartition(".")[2] not in CONNECTIONS:
                continue
            self._share_known_hosts()
            has_key = context.CLIARGS.get("private_key_file") or constants.DEFAULT_PRIVATE_KEY_FILE
            for name, value, is_set in (
                ("private_key_file", self._login.get("key"), has_key),
                ("user", self._login.get("user"), play.remote_user or constants.DEFAULT_REMOTE_USER),
            ):
                if value and not is_set and not {f"ansible_{name}", f"ansible_ssh_{name}"} & variables.keys():
                    host.set_variable(f"ansible_{name}", value)

    def v2_playbook_on_stats(self, stats: AggregateStats) -> None:
        if self._lines_before is not None:
            append(Path(self._login["knownHosts"]), lines_of(self._known_hosts) - self._lines_before)

    def _share_known_hosts(self) -> None:
        if self._lines_before is None:
            append(self._known_hosts, lines_of(Path(self._login["knownHosts"])))
            self._lines_before = lines_of(self._known_hosts)


def lines_of(path: Path) -> set[str]:
    return set(path.read_text().splitlines())


def append(path: Path, lines: set[str]) -> None:
    with path.open("a") as file:
        file.writelines(f"{line}\n" for line in sorted(lines))
