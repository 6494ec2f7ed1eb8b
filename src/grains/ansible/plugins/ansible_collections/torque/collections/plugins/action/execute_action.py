"""Starts an action on a resource, with the arguments of Torque's module of this name."""

from __future__ import annotations

from ansible.plugins.action import ActionBase
from ansible_collections.torque.collections.plugins.plugin_utils.api_call import (
    REQUIRED_TEXT,
    RESOURCE_ARGUMENTS,
    post,
)


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, object] | None = None) -> dict[str, object]:
        super().run(tmp, task_vars)
        _, given = self.validate_argument_spec({**RESOURCE_ARGUMENTS, "action": REQUIRED_TEXT})
        path = [
            given["environment"],
            given["grain_fullname"],
            given["resource"],
            "run_action",
            given["action"],
        ]
        return dict(post(given, path, {}, self._task.check_mode))
