"""Starts an action on a resource. It takes the arguments of the module of this name in Torque's collection."""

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
        path = [given["environment"], given["grain_fullname"], given["resource"], "run_action", given["action"]]
        return post(given, path, {}, self._task.check_mode)
