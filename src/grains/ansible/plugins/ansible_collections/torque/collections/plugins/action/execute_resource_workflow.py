"""Starts a workflow on a resource, with the arguments of Torque's module of this name."""

from __future__ import annotations

from ansible.plugins.action import ActionBase
from ansible_collections.torque.collections.plugins.plugin_utils.api_call import (
    REQUIRED_TEXT,
    RESOURCE_ARGUMENTS,
    post,
)

ARGUMENTS = {
    **RESOURCE_ARGUMENTS,
    **dict.fromkeys(("workflow_name", "repository_name", "owner_email"), REQUIRED_TEXT),
    "inputs": {"type": "dict", "default": {}},
    "execution_name": {"type": "str"},
}


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, object] | None = None) -> dict[str, object]:
        super().run(tmp, task_vars)
        _, given = self.validate_argument_spec(ARGUMENTS)
        body = {
            "blueprint_name": given["workflow_name"],
            "source": {"repository_name": given["repository_name"]},
            "inputs": given["inputs"],
            "owner_email": given["owner_email"],
            "instantiation_name": given["execution_name"],
            "entity_metadata": {
                "type": "env_resource",
                "environment_id": given["environment"],
                "grain_path": given["grain_fullname"],
                "resource_id": given["resource"],
            },
        }
        return dict(post(given, [], body, self._task.check_mode))
