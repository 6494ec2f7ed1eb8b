"""Tells `targets.ts` which hosts a playbook acts on, and holds a teardown or action to its deploy's."""

from __future__ import annotations

import json
import os
import re
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, TypedDict

from ansible import constants, context
from ansible.errors import AnsibleError
from ansible.inventory.manager import split_host_pattern
from ansible.parsing.splitter import parse_kv
from ansible.parsing.utils.addresses import parse_address
from ansible.plugins.callback import CallbackBase
from ansible.template import Templar
from ansible.utils.unsafe_proxy import wrap_var

if TYPE_CHECKING:
    from ansible.executor.stats import AggregateStats
    from ansible.executor.task_result import CallbackTaskResult
    from ansible.inventory.host import Host
    from ansible.inventory.manager import InventoryManager
    from ansible.parsing.dataloader import DataLoader
    from ansible.playbook import Playbook
    from ansible.playbook.play import Play
    from ansible.playbook.task import Task

LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
# With these a play over all hosts finds those that it is meant for.
LOOKING = {
    *("gather_facts", "setup", "ping", "group_by", "add_host", "set_fact", "assert", "meta"),
    *("include_vars", "include_tasks", "include_role"),
}
# Of a setting's variables, Ansible goes by the last that is set.
LOCATING = {
    "address": ("ansible_host", "ansible_ssh_host"),
    "port": ("ansible_port", "ansible_ssh_port"),
    "connection": ("ansible_connection",),
}


class Target(TypedDict, total=False):
    name: str
    location: dict[str, str]
    addedTo: list[str]


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "grainyard_targets"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        # Taken out of the environment, so that an Ansible that a task starts behaves as it would anywhere.
        self._progress = os.environ.pop("GRAINYARD_TARGETS_FILE", "")
        self._deployed = os.environ.pop("GRAINYARD_DEPLOYED_FILE", "")
        self._own_limit = os.environ.pop("GRAINYARD_OWN_LIMIT", "")
        self.disabled = not self._progress
        self._play: Play = None
        self._started: set[str] = set()
        self._changeable: set[str] = set()

    def v2_playbook_on_start(self, playbook: Playbook) -> None:
        try:
            if self._own_limit and self._own_limit != context.CLIARGS["subset"]:
                keep_own_limit(playbook.get_plays()[0].get_variable_manager()._inventory, self._own_limit)
            if self._deployed:
                self._hold_to_deploy(playbook.get_plays())
        except Exception:
            # Ansible would only warn of it, and go on with every host.
            traceback.print_exc()
            sys.stderr.flush()
            os._exit(1)

    def v2_playbook_on_play_start(self, play: Play) -> None:
        self._play = play

    def v2_runner_on_start(self, host: Host, task: Task) -> None:
        if host.name in self._started or only_looks(task):
            return
        self._started.add(host.name)
        variables = self._play.get_variable_manager().get_vars(play=self._play, host=host, task=task)
        target: Target = {"name": host.name, "location": locate(self._play, variables, host.name, task.port)}
        if host.name in LOCAL_NAMES and target["location"].get("connection", task.connection).endswith(
            "local"
        ):
            return
        if not host.vars.get("inventory_file"):
            target["addedTo"] = [group.name for group in host.get_groups() if group.name != "all"]
        self._report(event="target", target=target)

    def v2_runner_on_ok(self, result: CallbackTaskResult) -> None:
        if not only_looks(result._task):
            self._changeable.add(result._host.name)

    def v2_runner_on_failed(self, result: CallbackTaskResult, ignore_errors: bool = False) -> None:
        self.v2_runner_on_ok(result)

    def v2_playbook_on_stats(self, stats: AggregateStats) -> None:
        # A host may be lost in the middle of its first task, so one that was unreachable still counts.
        for name in self._started - self._changeable - stats.dark.keys():
            self._report(event="untouched", name=name)

    def _hold_to_deploy(self, plays: list[Play]) -> None:
        with open(self._deployed, encoding="utf-8") as file:
            deployed = json.load(file)
        for play in plays:
            inherit_patterns(play, deployed["extraVars"])
        found = restore_hosts(plays[0], deployed["hosts"], deployed["extraVars"])
        unlisted = [target["name"] for target in deployed["hosts"] if target["name"] not in found]
        passed_over = leave_out_others(plays, found, self._own_limit)
        self._report(event="teardown", passedOver=passed_over, unlisted=unlisted)

    def _report(self, **line: object) -> None:
        with open(self._progress, "ab", buffering=0) as file:
            file.write(f"{json.dumps(line)}\n".encode())


def only_looks(task: Task) -> bool:
    return str(task.action).rpartition(".")[2] in LOOKING


def locate(play: Play, variables: Mapping[str, object], name: str, port: object = None) -> dict[str, str]:
    """Where Ansible connects to for a host. What is not set, or cannot be rendered yet, is left out."""
    templar = Templar(loader=play.get_loader(), variables=variables)
    defaults = {"address": name, "port": port or constants.DEFAULT_REMOTE_PORT}
    location = {}
    for setting, names in LOCATING.items():
        value = next((variables[each] for each in names[::-1] if each in variables), defaults.get(setting))
        try:
            if value is not None:
                location[setting] = str(templar.template(value))
        except AnsibleError:
            continue
    return location


def restore_hosts(play: Play, targets: list[Target], deploy_extra_vars: list[str]) -> set[str]:
    """Has the deploy's hosts lead where they led then. Gives the names of those that the inventory has."""
    manager = play.get_variable_manager()
    inventory = manager._inventory
    for target in targets:
        is_added = "addedTo" in target or (
            "location" not in target and not inventory._inventory.processed_sources
        )
        if is_added and target["name"] not in inventory.hosts:
            add_host(inventory, target)
    deployed: set[str] = {target["name"] for target in targets} & inventory.hosts.keys()

    for target in targets:
        if (name := target["name"]) not in deployed:
            continue
        variables = manager.get_vars(play=play, host=inventory.hosts[name])
        location = target.get("location") or locate(
            play, {**variables, **read_extra_vars(play.get_loader(), deploy_extra_vars)}, name
        )
        pinned = {
            variable: wrap_var(value)
            for setting, value in location.items()
            for variable in LOCATING[setting]
            if variable in variables or (variable == LOCATING[setting][0] and value != name)
        }
        manager.set_nonpersistent_facts(name, pinned)
    return deployed


def keep_own_limit(inventory: InventoryManager, own_limit: str) -> None:
    """Ansible goes by the last `--limit`, the operation's. That may narrow the blueprint's, not widen it."""
    given = inventory._subset
    inventory.subset(own_limit)
    patterns, inventory._subset = inventory._subset, given
    get_hosts = inventory.get_hosts
    filter_hosts(inventory, lambda: {host.name for host in get_hosts(patterns, True, True)})


def filter_hosts(inventory: InventoryManager, find_allowed: Callable[[], set[str]]) -> None:
    get_hosts = inventory.get_hosts

    def get_allowed_hosts(
        pattern: object = "all", ignore_limits: bool = False, *args: object, **kwargs: object
    ) -> object:
        hosts = get_hosts(pattern, ignore_limits, *args, **kwargs)
        if ignore_limits:
            return hosts
        left_out = inventory.hosts.keys() - find_allowed()
        return [host for host in hosts if host.name not in left_out]

    inventory.get_hosts = get_allowed_hosts


def leave_out_others(plays: list[Play], deployed: set[str], own_limit: str) -> list[str]:
    """Takes the inventory's other hosts out of the plays. Gives those of plays that are left with none."""
    inventory = plays[0].get_variable_manager()._inventory
    allowed = set(deployed)
    passed_over: set[str] = set()
    for play in plays:
        patterns, is_from_input = patterns_of(play)
        matched = {host.name for host in inventory.get_hosts(patterns)}
        is_asked_for = is_from_input and not any(pattern.startswith("!") for pattern in patterns)
        named = [*(patterns if is_from_input else []), *split_host_pattern(own_limit)]
        allowed |= matched if is_asked_for and not matched & deployed else matched & {*named}
        allowed |= {*patterns} & {*LOCAL_NAMES}
        if not matched & allowed:
            passed_over |= matched

    # Hosts that the teardown adds as it goes are its own choice.
    others = inventory.hosts.keys() - allowed
    filter_hosts(inventory, lambda: inventory.hosts.keys() - others)
    return sorted(passed_over - allowed)


def patterns_of(play: Play) -> tuple[list[str], bool]:
    """A play's hosts, and whether an input or `-e` gives them."""
    manager = play.get_variable_manager()
    variables = manager.get_vars(play=play)
    without_inputs = {k: v for k, v in variables.items() if k not in manager.extra_vars}
    patterns = render_patterns(play, variables)
    return patterns, patterns != render_patterns(play, without_inputs)


def inherit_patterns(play: Play, deploy_extra_vars: list[str]) -> None:
    """Where `hosts` reads a variable that only the deploy was given, the deploy's value counts."""
    variables = play.get_variable_manager().get_vars(play=play)
    if render_patterns(play, variables):
        return
    missing = set(re.findall(r"\w+", str(play.hosts))) - variables.keys()
    inherited = read_extra_vars(play.get_loader(), deploy_extra_vars)
    play.vars.update({name: inherited[name] for name in missing & inherited.keys()})


def render_patterns(play: Play, variables: Mapping[str, object]) -> list[str]:
    try:
        return list(split_host_pattern(Templar(play.get_loader(), variables=variables).template(play.hosts)))
    except AnsibleError:
        return []


def add_host(inventory: InventoryManager, target: Target) -> None:
    name = target["name"]
    inventory.add_host(name, group="ungrouped")
    for group in target.get("addedTo", []):
        inventory.add_group(group)
        inventory.add_host(name, group=group)
    if "location" not in target:
        for variable, value in zip(("ansible_host", "ansible_port"), parse_address(name)):
            if value:
                inventory.hosts[name].set_variable(variable, value)
    inventory.reconcile_inventory()


def read_extra_vars(loader: DataLoader, options: list[str]) -> dict[str, object]:
    variables: dict[str, object] = {}
    for option in filter(None, options):
        if option.startswith("@"):
            variables.update(loader.load_from_file(option[1:]) if os.path.exists(option[1:]) else {})
        else:
            variables.update(loader.load(option) if option.startswith("{") else parse_kv(option))
    return variables
