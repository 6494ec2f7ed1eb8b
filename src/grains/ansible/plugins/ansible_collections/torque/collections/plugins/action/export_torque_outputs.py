"""Hands values to Grainyard. As an action plugin it runs on the control node, even in a remote play."""

from __future__ import annotations

import datetime
import fcntl
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

LARGEST_EXACT_INTEGER = 2**53 - 1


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


def plain(value: object) -> object:
    """JSON data, with text in place of whatever a JSON reader would refuse or round."""
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, int):
        return value if abs(value) <= LARGEST_EXACT_INTEGER else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, range)):
        return [plain(item) for item in value]
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value)


def merge(path: Path, outputs: dict[str, object]) -> None:
    # Each host has a process of its own, and any of them may be killed half-way.
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        earlier = json.loads(path.read_text()) if path.exists() else {}
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps({**earlier, **outputs}))
        draft.replace(path)
