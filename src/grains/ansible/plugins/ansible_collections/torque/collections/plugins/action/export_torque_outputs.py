"""Hands values to Grainyard. As an action plugin it runs on the control node, even in a remote play."""

from __future__ import annotations

import fcntl
import json
import os
from collections.abc import Mapping
from pathlib import Path

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible_collections.torque.collections.plugins.plugin_utils.values import plain


class ActionModule(ActionBase):  # type: ignore[misc]
    _VALID_ARGS = frozenset({"outputs"})
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, object] | None = None) -> dict[str, object]:
        super().run(tmp, task_vars)
        outputs = self._task.args.get("outputs")
        if not isinstance(outputs, Mapping):
            raise AnsibleActionFail('"outputs" must be a map from names to values.')
        exported = {str(name): plain(value) for name, value in outputs.items()}
        merge(Path(os.environ["GRAINYARD_OUTPUTS_FILE"]), exported)
        return {"changed": False, "exported": list(exported)}


def merge(path: Path, outputs: dict[str, object]) -> None:
    # Each host has a process of its own, and any of them may be killed half-way.
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        earlier = json.loads(path.read_text()) if path.exists() else {}
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps({**earlier, **outputs}))
        draft.replace(path)
