"""Sees where each task really runs, which its result cannot tell, and leaves a note for `grainyard_events`.

Ansible forks a worker for each task and host, so the methods wrapped here run in a process that has one task.
They are private. Where they are missing there are no notes, and the playbook runs as ever.
"""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypedDict

from ansible.executor.task_executor import TaskExecutor
from ansible.plugins.action import ActionBase
from ansible.plugins.callback import CallbackBase


class Place(TypedDict):
    ranOn: str
    connection: str | None
    delegatedTo: str | None
    interpreter: str | None


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "grainyard_places"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self.disabled = True
        # Taken out of the environment, so that an Ansible that a task starts does not report as this one.
        folder = os.environ.pop("GRAINYARD_PLACES_FOLDER", "")
        if folder and hasattr(TaskExecutor, "_execute") and hasattr(ActionBase, "_low_level_execute_command"):
            watcher = Watcher(Path(folder))
            after(ActionBase, "_configure_module", watcher.see_module)
            after(ActionBase, "_low_level_execute_command", watcher.see_command)
            after(TaskExecutor, "_execute", watcher.end_item)
            after(TaskExecutor, "run", watcher.end_task)


class Watcher:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._item = nowhere_else()
        self._task = nowhere_else()
        self._weight: tuple[bool, ...] = ()

    def see_module(self, _action: ActionBase, built: object) -> None:
        if isinstance(built, tuple):
            # Its shape changed in ansible-core 2.19.
            shebang = built[0].shebang if hasattr(built[0], "shebang") else built[1]
            self._item["interpreter"] = str(shebang).removeprefix("#!").strip() if shebang else None

    def see_command(self, action: ActionBase, _result: object) -> None:
        connection = action._connection
        transport = str(connection.transport).removeprefix("ansible.builtin.")
        # The modules of network devices run here, and only talk to the device.
        is_local = transport == "local" or getattr(connection, "_remote_is_local", False)
        self._item["ranOn"] = "control_node" if is_local else "managed_node"
        self._item["connection"] = transport

    def end_item(self, executor: TaskExecutor, result: object) -> None:
        item, self._item = self._item, nowhere_else()
        if says(result, "skipped") and not item["connection"]:
            return
        if executor._task.delegate_to:
            item["delegatedTo"] = str(executor._task.delegate_to)
        # Of a loop's items, the first that failed speaks for the task, or else the first that went furthest.
        # There is no result when the item raised an error.
        failed = result is None or says(result, "failed") or says(result, "unreachable")
        weight = (True,) if failed else (False, item["ranOn"] == "managed_node", bool(item["connection"]))
        if weight > self._weight:
            self._task, self._weight = item, weight

    def end_task(self, executor: TaskExecutor, _result: object) -> None:
        (self._folder / f"{executor._task._uuid}-{executor._host._uuid}").write_text(json.dumps(self._task))


def says(result: object, flag: str) -> bool:
    """Since ansible-core 2.21 a result is an object, and no longer a dict."""
    return bool(result.get(flag) if isinstance(result, Mapping) else getattr(result, flag, False))


def nowhere_else() -> Place:
    """An action that starts no command, such as `debug`, is done by Ansible itself."""
    return {"ranOn": "control_node", "connection": None, "delegatedTo": None, "interpreter": None}


def after(owner: type, name: str, observe: Callable[[object, object], None]) -> None:
    original = getattr(owner, name, None)
    if original is None:
        return

    def observed(self: object, *args: object, **kwargs: object) -> object:
        result = None
        try:
            result = original(self, *args, **kwargs)
            return result
        finally:
            # Whatever another release has changed, watching a task must not fail it.
            with contextlib.suppress(Exception):
                observe(self, result)

    setattr(owner, name, observed)
