"""Tells Grainyard, one line of JSON per event, what the exit code cannot. `events.ts` reads it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ansible.plugins.callback import CallbackBase

if TYPE_CHECKING:
    from ansible.executor.stats import AggregateStats
    from ansible.executor.task_result import CallbackTaskResult
    from ansible.playbook.play import Play

LONGEST_MESSAGE = 4000


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "grainyard_events"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        # Taken out of the environment, so that an Ansible that a task starts does not report as this one.
        self._path = os.environ.pop("GRAINYARD_EVENTS_FILE", "")
        self.disabled = not self._path
        self._last_failures: dict[str, dict[str, object]] = {}

    def v2_playbook_on_play_start(self, play: Play) -> None:
        hosts = play.hosts if isinstance(play.hosts, str) else ",".join(map(str, play.hosts))
        self._emit({"event": "play", "hosts": fitting(hosts)})

    def v2_playbook_on_no_hosts_matched(self) -> None:
        self._emit({"event": "no_hosts"})

    def v2_runner_on_failed(self, result: CallbackTaskResult, ignore_errors: bool = False) -> None:
        if not ignore_errors:
            self._remember(result, unreachable=False)

    def v2_runner_on_unreachable(self, result: CallbackTaskResult) -> None:
        if not result._task.ignore_unreachable:
            self._remember(result, unreachable=True)

    def v2_playbook_on_stats(self, stats: AggregateStats) -> None:
        # Only now is it known which failures a `rescue` made good.
        hosts = [host for host in self._last_failures if stats.failures.get(host) or stats.dark.get(host)]
        if hosts:
            self._emit({**self._last_failures[hosts[0]], "otherHosts": len(hosts) - 1})

    def _remember(self, result: CallbackTaskResult, unreachable: bool) -> None:
        host = result._host.get_name()
        self._last_failures.pop(host, None)
        self._last_failures[host] = {
            "event": "failure",
            "unreachable": unreachable,
            "task": fitting(result._task.get_name()),
            "host": host,
            "message": describe(result._result),
        }

    def _emit(self, event: Mapping[str, object]) -> None:
        with open(self._path, "a", encoding="ascii") as events:
            events.write(json.dumps(event) + "\n")


def describe(result: Mapping[str, object]) -> str:
    if "censored" in result:
        return "the message is hidden by no_log"
    items = result.get("results")
    for item in items if isinstance(items, list) else []:
        if isinstance(item, Mapping) and (
            item.get("failed") or item.get("unreachable") or "censored" in item
        ):
            return describe(item)
    parts = (str(result.get(key) or "").strip() for key in ("msg", "reason", "stderr", "module_stderr"))
    return "\n".join(fitting(part) for part in parts if part) or "Ansible gave no message"


def fitting(text: str) -> str:
    """All or nothing: a secret that was cut in two could no longer be found and masked."""
    return text if len(text) <= LONGEST_MESSAGE else "(too long to show here; see the log)"
