"""Fills in what blueprints leave unsaid about hosts.

This is a callback because only Ansible knows a host's variables from every source, and the plays of imported
playbooks. It adds what nobody has set and changes nothing that somebody has.
"""

from __future__ import annotations

import os
import re
import sys
from typing import TYPE_CHECKING

from ansible import constants
from ansible.errors import AnsibleError
from ansible.inventory.manager import split_host_pattern
from ansible.parsing.utils.addresses import parse_address
from ansible.plugins.callback import CallbackBase
from ansible.template import Templar

if TYPE_CHECKING:
    from ansible.inventory.host import Host
    from ansible.playbook import Playbook
    from ansible.playbook.play import Play

STOCK_INVENTORY = "/etc/ansible/hosts"
LOCAL_NAMES = ("localhost", "127.0.0.1")
REMOTE_KEYWORDS = {"connection", "port", "remote_user"}
REMOTE_VARIABLES = {
    *(
        f"ansible_{ssh}{name}"
        for ssh in ("", "ssh_")
        for name in ("host", "port", "user", "private_key_file")
    ),
    *("ansible_password", "ansible_ssh_pass", "ansible_ssh_common_args", "ansible_ssh_extra_args"),
}
ONE_VARIABLE = re.compile(r"\s*\{\{\s*(\w+).*\}\}\s*", re.DOTALL)
# Leaves out patterns, Jinja, and whatever ssh would take for an option.
PLAIN_ADDRESS = re.compile(r"[\w:][\w.:-]*")


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "grainyard_hosts"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        # Taken out of the environment, so that an Ansible that a task starts behaves as it would anywhere.
        localhost = os.environ.pop("GRAINYARD_LOCALHOST", "")
        self.disabled = not localhost
        self._is_remote = localhost == "remote"
        self._is_inherited = bool(os.environ.pop("GRAINYARD_INVENTORY_INHERITED", ""))
        self._defaults: list[tuple[Host, str, str]] = []

    def v2_playbook_on_start(self, playbook: Playbook) -> None:
        for play in playbook.get_plays():
            if self._is_inherited or not has_inventory(play):
                add_hosts_from_input(play)

    def v2_playbook_on_play_start(self, play: Play) -> None:
        # A host that one play treats as local may be remote in the next.
        for host, name, value in self._defaults:
            if host.vars.get(name) == value:
                del host.vars[name]
        self._defaults.clear()

        inventory = play.get_variable_manager()._inventory
        in_play = set(inventory.get_hosts(play.hosts))
        delegates = {inventory.hosts[name] for name in LOCAL_NAMES if name in inventory.hosts}
        for host in in_play | delegates:
            for name, value in local_defaults(play, host, host in in_play, self._is_remote).items():
                host.set_variable(name, value)
                self._defaults.append((host, name, value))


def has_inventory(play: Play) -> bool:
    """Packages ship a stock inventory that holds comments alone."""
    data = play.get_variable_manager()._inventory._inventory
    return bool(set(data.processed_sources) - {STOCK_INVENTORY} or (data.processed_sources and data.hosts))


def add_hosts_from_input(play: Play) -> None:
    manager = play.get_variable_manager()
    for template in play.hosts if isinstance(play.hosts, list) else [play.hosts]:
        variable = ONE_VARIABLE.fullmatch(str(template))
        if not variable or variable[1] not in manager.extra_vars:
            continue
        templar = Templar(loader=play.get_loader(), variables=manager.get_vars(play=play))
        for name in split_host_pattern(templar.template(template)):
            known = (LOCAL_NAMES, manager._inventory.groups, manager._inventory.hosts)
            if PLAIN_ADDRESS.fullmatch(name) and not any(name in names for names in known):
                add_host(play, name)


def add_host(play: Play, name: str) -> None:
    try:
        address, port = parse_address(name)
    except AnsibleError:
        return
    inventory = play.get_variable_manager()._inventory
    inventory.add_host(name, group="ungrouped", port=port)
    if port:
        inventory.get_host(name).set_variable("ansible_host", address)
    inventory.reconcile_inventory()


def local_defaults(play: Play, host: Host, in_play: bool, is_remote: bool) -> dict[str, str]:
    variables = play.get_variable_manager().get_vars(play=play, host=host)
    connection = variables.get("ansible_connection")
    defaults = {}
    is_elsewhere = is_remote or REMOTE_VARIABLES & variables.keys() or (in_play and says_how_to_connect(play))
    if connection is None and host.name in LOCAL_NAMES and not is_elsewhere:
        connection = defaults["ansible_connection"] = "local"
    if connection is None and in_play:
        connection = play.connection
    if connection in ("local", "ansible.builtin.local") and not names_interpreter(variables):
        defaults["ansible_python_interpreter"] = sys.executable
    return defaults


def names_interpreter(variables: dict[str, object]) -> bool:
    _, origin = constants.config.get_config_value_and_origin("INTERPRETER_PYTHON")
    return "ansible_python_interpreter" in variables or origin != "default"


def says_how_to_connect(play: Play) -> bool:
    return play.connection not in ("ssh", "smart") or bool(REMOTE_KEYWORDS & play.get_ds().keys())
