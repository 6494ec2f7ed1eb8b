"""Has `host-gate.ts` put each host to the space's policies before Ansible connects to it.

The hosts of all plays are asked about before the first task, and those of each play again as it starts.
Only a task's worker knows where the task goes, after `delegate_to` and changed variables, so it asks too.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shlex
import socket
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from ansible import constants
from ansible.errors import AnsibleError
from ansible.executor.task_executor import TaskExecutor
from ansible.inventory.manager import split_host_pattern
from ansible.plugins.callback import CallbackBase
from ansible.plugins.loader import connection_loader
from ansible.template import Templar

if TYPE_CHECKING:
    from ansible.inventory.host import Host
    from ansible.playbook import Playbook
    from ansible.playbook.play import Play

POLL_SECONDS = 0.02
LOOKUPS_AT_ONCE = 16

# Gives a connection plugin's option, or None if it has no such option.
ReadOption = Callable[[str], object]


class Destination(TypedDict):
    name: str
    groups: list[str]
    connection: str
    address: str
    port: int | None
    user: str | None
    proxy: str | None
    # As Ansible has them, before ssh's configuration. `grainyard_targets` knows a host by these.
    location: dict[str, str]


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    # Callbacks are called in the order of their names, and this one needs what `grainyard_hosts` fills in.
    CALLBACK_NAME = "grainyard_policy"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        # It stays in the environment, so that a playbook that a task starts is checked too.
        folder = os.environ.get("GRAINYARD_GATE_FOLDER", "")
        self.disabled = not folder
        self._gate = Gate(Path(folder))
        self._later_plays: list[Play] = []
        if folder:
            with or_exit():
                guard_connections(self._gate)

    def v2_playbook_on_start(self, playbook: Playbook) -> None:
        self._later_plays = playbook.get_plays()[1:]

    def v2_playbook_on_play_start(self, play: Play) -> None:
        with or_exit():
            plays, self._later_plays = [play, *self._later_plays], []
            if self._gate.has_refused() or not self._gate.allows(foresee(plays)):
                # With no hosts the playbook ends in the usual way, and still reports what it has done.
                play.get_variable_manager()._inventory.get_hosts = lambda *args, **kwargs: []


class Gate:
    """Questions and answers are files, because workers are processes of their own."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._allowed: set[str] = set()

    def has_refused(self) -> bool:
        return any((self._folder / "refused").iterdir())

    def allows(self, destinations: list[Destination]) -> bool:
        # No policy sees the location.
        by_text = {json.dumps({**each, "location": None}): each for each in destinations}
        new = {text: each for text, each in by_text.items() if text not in self._allowed}
        if not new:
            return True
        name = hashlib.sha256("".join(new).encode()).hexdigest()
        allowed, refused = self._folder / "allowed" / name, self._folder / "refused" / name
        if not allowed.exists() and not refused.exists():
            self._ask(name, list(new.values()))
        while not allowed.exists():
            if refused.exists():
                return False
            time.sleep(POLL_SECONDS)
        self._allowed.update(new)
        return True

    def _ask(self, name: str, destinations: list[Destination]) -> None:
        with ThreadPoolExecutor(LOOKUPS_AT_ONCE) as pool:
            question = [
                {**each, "ips": ips} for each, ips in zip(destinations, pool.map(ips_of, destinations))
            ]
        draft = self._folder / f"draft-{os.getpid()}"
        draft.write_text(json.dumps(question))
        draft.rename(self._folder / "asked" / name)


@contextlib.contextmanager
def or_exit() -> Iterator[None]:
    """Ansible would only warn of a callback's error, and go on unchecked."""
    try:
        yield
    except Exception:
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)


def guard_connections(gate: Gate) -> None:
    """The wrapped method is the last to settle a connection's options, for each task and each loop item."""
    set_options = TaskExecutor._set_connection_options

    def set_and_check(executor: TaskExecutor, variables: Mapping[str, object], templar: object) -> object:
        result = set_options(executor, variables, templar)
        connection, context = executor._connection, executor._play_context
        fallbacks = {
            "remote_addr": context.remote_addr,
            "port": context.port,
            "remote_user": context.remote_user,
        }

        def read_option(option: str) -> object:
            return connection.get_option(option) if connection.has_option(option) else fallbacks.get(option)

        name = str(executor._task.delegate_to or executor._host.name)
        if not gate.allows([describe(name, variables, connection._load_name, read_option)]):
            raise AnsibleError("A policy refused the host of this task.")
        return result

    TaskExecutor._set_connection_options = set_and_check


def foresee(plays: list[Play]) -> list[Destination]:
    """What depends on a task that has yet to run is left out, and is checked once it is known."""
    loader = plays[0].get_loader()
    files_read = dict(loader._FILE_CACHE)
    destinations = []
    for play in plays:
        for host in hosts_of(play):
            with contextlib.suppress(AnsibleError):
                destinations.append(foresee_host(play, host))
    # An earlier play may still write the `vars_files` of a later one.
    for path in loader._FILE_CACHE.keys() - files_read.keys():
        del loader._FILE_CACHE[path]
    return destinations


def hosts_of(play: Play) -> list[Host]:
    manager = play.get_variable_manager()
    try:
        patterns = Templar(play.get_loader(), variables=manager.get_vars(play=play)).template(play.hosts)
        # The restriction is to one batch of `serial`.
        return list(manager._inventory.get_hosts(split_host_pattern(patterns), ignore_restrictions=True))
    except AnsibleError:
        return []


def foresee_host(play: Play, host: Host) -> Destination:
    variables = play.get_variable_manager().get_vars(play=play, host=host)
    render = Templar(play.get_loader(), variables=variables).template
    connection = str(render(variables.get("ansible_connection") or play.connection))
    plugin = connection_loader.get("ssh" if connection == "smart" else connection, class_only=True)
    if plugin is None:
        raise AnsibleError(f"There is no connection plugin {connection}.")
    definitions = constants.config.get_configuration_definitions("connection", plugin._load_name)
    keywords = {"port": play.port, "remote_user": play.remote_user}

    def read_option(option: str) -> object:
        if option not in definitions:
            return render(variables.get("ansible_host")) if option == "remote_addr" else None
        # Of an option's variables, Ansible goes by the last that is set.
        names = [each["name"] for each in definitions[option].get("vars", []) if each["name"] in variables]
        if given := variables[names[-1]] if names else keywords.get(option):
            return render(given)
        return constants.config.get_config_value(
            option, plugin_type="connection", plugin_name=plugin._load_name
        )

    return describe(host.name, variables, plugin._load_name, read_option)


def describe(name: str, variables: Mapping[str, object], plugin: str, read_option: ReadOption) -> Destination:
    connection = plugin.removeprefix("ansible.builtin.").removeprefix("ansible.legacy.")
    address, port, user = str(read_option("host") or read_option("remote_addr") or name), None, None
    location = {"address": address}
    if connection == "local":
        address = "localhost"
    else:
        port, user = read_option("port"), read_option("remote_user")
        location.update({"port": str(port)} if port else {})
    found = ask_ssh(address, port, user, read_option) if connection == "ssh" else {}
    port, user = found.get("port", port), found.get("user", user)
    groups = variables.get("group_names")
    return {
        "name": name,
        "groups": sorted(map(str, groups)) if isinstance(groups, list) else [],
        "connection": connection,
        "address": found.get("hostname", address),
        "port": int(str(port)) if str(port).isdecimal() else None,
        "user": str(user) if user else None,
        # A command's arguments may hold a password.
        "proxy": found.get("proxyjump") or found.get("proxycommand", "").partition(" ")[0] or None,
        "location": location,
    }


def ask_ssh(address: str, port: object, user: object, read_option: ReadOption) -> dict[str, str]:
    """Its configuration and options can send ssh elsewhere. With -G it says where, and does not connect."""
    first, common, extra = (
        shlex.split(str(read_option(option) or ""))
        for option in ("ssh_args", "ssh_common_args", "ssh_extra_args")
    )
    # The order is Ansible's, and the first value of an option counts.
    login = [*(["-o", f"Port={port}"] if port else []), *(["-o", f'User="{user}"'] if user else [])]
    command = ["ssh", "-G", *first, *login, *common, *extra, "--", address]
    try:
        printed = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        # Then ssh cannot connect either, and Ansible says why.
        return {}
    lines = (line.partition(" ") for line in printed.decode(errors="replace").splitlines())
    return {option: value for option, _, value in lines}


def ips_of(destination: Destination) -> list[str]:
    if destination["connection"] == "local":
        return []
    try:
        found = socket.getaddrinfo(destination["address"], None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    # Written as IPv6, an IPv4 address would be in none of a policy's networks.
    ips = (str(address[0]) for *_, address in found)
    return sorted({ip.removeprefix("::ffff:") if "." in ip else ip for ip in ips})
