"""Tells Grainyard, in lines of JSON, what the exit code cannot. `events.ts` and `progress.ts` read them."""

from __future__ import annotations

import errno
import json
import os
import time
from collections.abc import Mapping
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from ansible.plugins.callback import CallbackBase

if TYPE_CHECKING:
    from ansible.executor.stats import AggregateStats
    from ansible.executor.task_result import CallbackTaskResult
    from ansible.inventory.host import Host
    from ansible.playbook.play import Play
    from ansible.playbook.task import Task

LONGEST_MESSAGE = 4000
# Loaded by its path, because a repository may have a torque.collections of its own.
VALUES = Path(__file__).parents[1] / "ansible_collections/torque/collections/plugins/plugin_utils/values.py"
UNKNOWN_PLACE = {"ranOn": "unknown", "connection": None, "delegatedTo": None, "interpreter": None}


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "grainyard_events"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        # Taken out of the environment, so that an Ansible that a task starts does not report as this one.
        self._events = os.environ.pop("GRAINYARD_EVENTS_FILE", "")
        self._tasks = os.environ.pop("GRAINYARD_TASKS_FILE", "")
        self._stats = os.environ.pop("GRAINYARD_STATS_FILE", "")
        self.disabled = not self._events
        self._play_name = ""
        self._starts: dict[str, float] = {}
        self._last_failures: dict[str, dict[str, object]] = {}

    def v2_playbook_on_play_start(self, play: Play) -> None:
        self._play_name = fitting(play.get_name())
        hosts = play.hosts if isinstance(play.hosts, str) else ",".join(map(str, play.hosts))
        append(self._events, {"event": "play", "hosts": fitting(hosts)})

    def v2_playbook_on_no_hosts_matched(self) -> None:
        append(self._events, {"event": "no_hosts"})

    def v2_runner_on_start(self, host: Host, task: Task) -> None:
        self._starts[key_of(task, host)] = time.monotonic()

    def v2_runner_on_ok(self, result: CallbackTaskResult) -> None:
        self._record(result, "ok")

    def v2_runner_on_skipped(self, result: CallbackTaskResult) -> None:
        self._record(result, "skipped")

    def v2_runner_on_failed(self, result: CallbackTaskResult, ignore_errors: bool = False) -> None:
        task = self._record(result, "ignored" if ignore_errors else "failed")
        if not ignore_errors:
            self._remember(result, task)

    def v2_runner_on_unreachable(self, result: CallbackTaskResult) -> None:
        task = self._record(result, "unreachable")
        if not result._task.ignore_unreachable:
            self._remember(result, task)

    def v2_playbook_on_stats(self, stats: AggregateStats) -> None:
        if published := stats.custom.get("_run"):
            values = ModuleType("values")
            SourceFileLoader("values", str(VALUES)).exec_module(values)
            outputs = {str(name): values.plain(value) for name, value in published.items()}
            Path(self._stats).write_text(json.dumps(outputs))
        # Only now is it known which failures a `rescue` made good.
        hosts = [host for host in self._last_failures if stats.failures.get(host) or stats.dark.get(host)]
        if hosts:
            append(self._events, {**self._last_failures[hosts[0]], "otherHosts": len(hosts) - 1})

    def _record(self, result: CallbackTaskResult, status: str) -> dict[str, object]:
        key = key_of(result._task, result._host)
        now = time.monotonic()
        place = take_place(Path(self._tasks).with_name("places") / key)
        if status == "skipped" and not place["connection"]:
            place = dict(UNKNOWN_PLACE)
        if "censored" in result._result:
            # These two can be made from the values that no_log hides.
            place.update(delegatedTo=None, interpreter=None)
        task = {
            "play": self._play_name,
            "task": fitting(result._task.get_name()),
            "action": str(result._task.action),
            "host": result._host.get_name(),
            "status": status,
            "changed": bool(result._result.get("changed")),
            "durationMs": round((now - self._starts.pop(key, now)) * 1000),
            **place,
        }
        append(self._tasks, task)
        return task

    def _remember(self, result: CallbackTaskResult, task: Mapping[str, object]) -> None:
        host = result._host.get_name()
        self._last_failures.pop(host, None)
        self._last_failures[host] = {
            **task,
            "event": "failure",
            "unreachable": task["status"] == "unreachable",
            "message": describe(result._result),
        }


def key_of(task: Task, host: Host) -> str:
    return f"{task._uuid}-{host._uuid}"


def take_place(note: Path) -> dict[str, str | None]:
    """Reads and removes the note that `grainyard_places` left."""
    try:
        place: dict[str, str | None] = json.loads(note.read_text())
        note.unlink()
    except (OSError, ValueError):
        return dict(UNKNOWN_PLACE)
    return place


def append(path: str, line: Mapping[str, object]) -> None:
    with open(path, "a", encoding="ascii") as file:
        file.write(json.dumps(line) + "\n")


def describe(result: Mapping[str, object]) -> str:
    if "censored" in result:
        return "the message is hidden by no_log"
    items = result.get("results")
    for item in items if isinstance(items, list) else []:
        if isinstance(item, Mapping) and (
            item.get("failed") or item.get("unreachable") or "censored" in item
        ):
            return describe(item)
    # Over SSH a module has a terminal, so what it says as it dies is in its standard output.
    keys = ("msg", "message", "reason", "stderr", "module_stdout", "module_stderr")
    parts = [*(str(result.get(key) or "").strip() for key in keys), missing_program(result)]
    # When a plugin crashes in a template, ansible-core before 2.19 gives a traceback and nothing else.
    crash = str(result.get("exception") or "").strip().rpartition("\n")[2]
    return "\n".join(fitting(part) for part in parts if part) or fitting(crash) or "Ansible gave no message"


def missing_program(result: Mapping[str, object]) -> str:
    """Restores what ansible-core said before 2.19, and has since left out of the result."""
    if result.get("rc") != errno.ENOENT or "Error executing command" not in str(result.get("msg")):
        return ""
    program = str(result.get("cmd")).split(" ")[0]
    return f"[Errno 2] No such file or directory: {program.encode()!r}"


def fitting(text: str) -> str:
    """All or nothing: a secret that was cut in two could no longer be found and masked."""
    return text if len(text) <= LONGEST_MESSAGE else "(too long to show here; see the log)"
