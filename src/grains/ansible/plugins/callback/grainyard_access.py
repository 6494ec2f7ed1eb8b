"""Tells `targets.ts` the groups of each host and how the playbook connects to it, for use by workflows.

A workflow has neither the deploy's repository nor its vaults, so values are rendered, and the files that they
name are copied.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ansible import constants, context
from ansible.errors import AnsibleError
from ansible.plugins.callback import CallbackBase
from ansible.plugins.loader import connection_loader
from ansible.template import Templar

if TYPE_CHECKING:
    from ansible.executor.stats import AggregateStats
    from ansible.inventory.host import Host
    from ansible.playbook.play import Play
    from ansible.playbook.task import Task

# The lookahead leaves out the facts about a host's own keys.
CONNECTING = re.compile(
    r"ansible_(?!ssh_host_key_\w+_public)(?:connection|host|port|user|password|timeout|private_key\w*|pipelining"
    r"|host_key_checking|python_interpreter|remote_tmp|network_os|become\w*"
    r"|(?:ssh|scp|sftp|su|sudo|shell|paramiko|libssh|winrm|psrp|httpapi|netconf|docker|podman|kubectl|aws_ssm)_\w+)"
)
NAMES_FILE = re.compile(r"_(?:file|pem|kubeconfig|ca_trust_path)$")
FILE_OPTION = re.compile(
    r"""((?:(?<![\w-])-[iF]|IdentityFile|CertificateFile|Include)[ \t=]+)("[^"]+"|'[^']+'|[^\s"']+)""", re.I
)
# What `settings.ts` puts in `ssh_args` for this run alone.
OF_THIS_RUN = re.compile(r"""^-F "[^"]+"|(?<!\S)-C(?!\S)|-o\s*(["']?)Control\w+[= ][^\s"']+\1""", re.I)
STOCK_KEYS = ("id_ed25519", "id_ecdsa", "id_rsa")
LARGEST_FILE_BYTES = 256 << 10


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "grainyard_access"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        # Taken out of the environment, so that an Ansible that a task starts behaves as it would anywhere.
        settings = json.loads(os.environ.pop("GRAINYARD_ACCESS", "{}"))
        self.disabled = not settings
        self._progress: str = settings.get("progress", "")
        self._folders = [Path(folder).resolve() for folder in settings.get("folders", [])]
        self._play: Play = None
        self._in_play: dict[str, Host] = {}
        self._variables: dict[str, dict[str, object]] = {}
        self._copies: dict[Path, str] = {}

    def v2_playbook_on_play_start(self, play: Play) -> None:
        self._finish_play()
        self._play = play

    def v2_runner_on_start(self, host: Host, task: Task) -> None:
        if host.implicit:
            return
        self._in_play[host.name] = host
        if host.name not in self._variables:
            self._describe(host)

    def v2_playbook_on_stats(self, stats: AggregateStats) -> None:
        self._finish_play()

    def _finish_play(self) -> None:
        """A play may have moved a host to another port or user, or sorted it into groups."""
        while self._in_play:
            self._describe(self._in_play.popitem()[1])

    def _describe(self, host: Host) -> None:
        variables = self._read_variables(host)
        # A play that only calls an API for a host does not make that host local.
        if host.name not in self._variables or not str(variables.get("ansible_connection")).endswith("local"):
            self._variables[host.name] = variables
        access = {
            "groups": sorted({group.name for group in host.get_groups()} - {"all", "ungrouped"}),
            "variables": self._variables[host.name],
            **({"sshConfig": config} if (config := self._copy("~/.ssh/config", is_config=True)) else {}),
        }
        self._report(event="access", name=host.name, access=access)

    def _read_variables(self, host: Host) -> dict[str, object]:
        everything = self._play.get_variable_manager().get_vars(play=self._play, host=host)
        templar = Templar(loader=self._play.get_loader(), variables=everything)
        found = render_connecting(templar, everything)
        for name, value in settings_of(self._play, host, templar).items():
            short = name.removeprefix("ssh_")
            if value and not {f"ansible_{short}", f"ansible_ssh_{short}"} & found.keys():
                found[f"ansible_{name}"] = value if isinstance(value, int) else str(value)

        keys = [copy for name in STOCK_KEYS if (copy := self._copy(f"~/.ssh/{name}"))]
        own = "" if "ansible_ssh_args" in found else OF_THIS_RUN.sub("", ssh_setting("ssh_args") or "")
        common = [own, str(found.pop("ansible_ssh_common_args", "")), *(f"-oIdentityFile={k}" for k in keys)]
        if arguments := " ".join(common).strip():
            found["ansible_ssh_common_args"] = arguments

        for name, value in found.items():
            if isinstance(value, str) and NAMES_FILE.search(name):
                found[name] = self._copy(value) or value
            elif isinstance(value, str) and name.endswith(("_args", "_command")):
                found[name] = self._copy_named(value)
        return found

    def _copy_named(self, text: str, follows_configs: bool = True) -> str:
        def replace(match: re.Match[str]) -> str:
            is_config = follows_configs and match[1].lower().startswith(("-f", "include"))
            return match[1] + (self._copy(match[2].strip("\"'"), is_config) or match[2])

        return FILE_OPTION.sub(replace, text)

    def _copy(self, name: str, is_config: bool = False) -> str | None:
        """Gives what stands for a file of the run's. The agent's own files stay where they are."""
        if not self._copies and not os.path.exists(os.path.expanduser(name)):
            return None
        with contextlib.suppress(OSError, ValueError):
            path = Path(os.path.expanduser(name)).resolve()
            is_ours = any(folder in path.parents for folder in self._folders)
            if is_ours and path.is_file() and path.stat().st_size <= LARGEST_FILE_BYTES:
                text = self._copy_named(path.read_text(), False) if is_config else path.read_text()
                mark = f"<file:{hashlib.sha256(text.encode()).hexdigest()[:16]}>"
                if mark != self._copies.get(path):
                    self._report(event="file", mark=mark, text=text)
                self._copies[path] = mark
            # A playbook may remove its key once it is done with it.
            return self._copies.get(path)
        return None

    def _report(self, **line: object) -> None:
        with open(self._progress, "ab", buffering=0) as file:
            file.write(f"{json.dumps(line)}\n".encode())


def render_connecting(templar: Templar, variables: Mapping[str, object]) -> dict[str, object]:
    """What cannot be rendered is left out, as Ansible has not needed it."""
    found: dict[str, object] = {}
    for name in filter(CONNECTING.fullmatch, map(str, variables)):
        with contextlib.suppress(AnsibleError):
            value = templar.template(variables[name])
            if value is not None:
                found[name] = value if isinstance(value, (bool, int)) else str(value)
    return found


def settings_of(play: Play, host: Host, templar: Templar) -> dict[str, object]:
    """What holds for a host that has no variable for it: from the play, the command line or ansible.cfg."""
    settings = {
        "host": host.name,
        "ssh_common_args": ssh_setting("ssh_common_args"),
        "ssh_extra_args": ssh_setting("ssh_extra_args"),
        "private_key_file": context.CLIARGS.get("private_key_file") or constants.DEFAULT_PRIVATE_KEY_FILE,
        "password": read_password("connection_password_file"),
        "become_password": read_password("become_password_file"),
    }
    for name, value in (
        # As a variable, the default would outrank the `connection: local` of a workflow's play.
        ("connection", None if play.connection in ("ssh", "smart") else play.connection),
        ("user", play.remote_user or constants.DEFAULT_REMOTE_USER),
        ("port", play.port or constants.DEFAULT_REMOTE_PORT),
    ):
        with contextlib.suppress(AnsibleError):
            settings[name] = value and templar.template(value)
    return settings


@functools.cache
def ssh_setting(name: str) -> str | None:
    # Loading the plugin is what declares its settings.
    connection_loader.get("ssh", class_only=True)
    configured = constants.config.get_config_value(name, plugin_type="connection", plugin_name="ssh")
    return context.CLIARGS.get(name) or configured  # type: ignore[no-any-return]


def read_password(option: str) -> str | None:
    """A file that can be executed is a program that prints the password, and is not run again."""
    path = context.CLIARGS.get(option)
    if not path or not os.path.isfile(path) or os.access(path, os.X_OK):
        return None
    return Path(path).read_text(errors="replace").strip()
