"""Tells `dry-run.ts` what a playbook in check mode would change, and which tasks could not say."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ansible.playbook.handler import Handler
from ansible.plugins.callback import CallbackBase

if TYPE_CHECKING:
    from ansible.executor.task_result import CallbackTaskResult

MOST_DIFF_CHARACTERS = 4_000_000

Result = Mapping[str, object]


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "grainyard_findings"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        # Taken out of the environment, so that an Ansible that a task starts does not report as this one.
        self._path = os.environ.pop("GRAINYARD_FINDINGS_FILE", "")
        self._is_preview = os.environ.pop("GRAINYARD_DRY_RUN", "") == "preview"
        self.disabled = not self._path
        self._format_diff = CallbackBase._get_diff
        self._diff_characters = 0
        self._unchecked: set[str] = set()
        if self._path:
            keep_diffs_out_of_log()

    def v2_runner_on_ok(self, result: CallbackTaskResult) -> None:
        task = result._task
        if is_skipped_by_check_mode(result._result, task.when):
            self._note_unchecked(task._uuid)
        # A handler only follows from another task, which counts or not for itself.
        is_drift = "no_drift" not in task.tags and not isinstance(task, Handler)
        if result._result.get("changed") and (self._is_preview or is_drift):
            self._report(
                event="change", host=result._host.get_name(), task=task.get_name(), diff=self._diff(result)
            )

    def v2_runner_on_skipped(self, result: CallbackTaskResult) -> None:
        task = result._task
        # With no_log, the reason is hidden.
        if "censored" in result._result or is_skipped_by_check_mode(
            {**result._result, "skipped": True}, task.when
        ):
            self._note_unchecked(task._uuid)

    def _note_unchecked(self, task_id: str) -> None:
        if task_id not in self._unchecked:
            self._unchecked.add(task_id)
            self._report(event="unchecked")

    def _diff(self, result: CallbackTaskResult) -> str:
        if not self._is_preview or not result._task.diff or "censored" in result._result:
            return ""
        changed = [
            each for each in items_of(result._result) if each.get("changed") and "censored" not in each
        ]
        text = "".join(self._format_diff(self, each["diff"]) for each in changed if each.get("diff"))
        self._diff_characters += len(text)
        # All or nothing: a secret that was cut in two could no longer be found and masked.
        return text if self._diff_characters <= MOST_DIFF_CHARACTERS or not text else "(too long to show)"

    def _report(self, **line: object) -> None:
        with open(self._path, "a", encoding="ascii") as file:
            file.write(json.dumps(line) + "\n")


def items_of(result: Result) -> list[Result]:
    """The results of a loop, or else the one result."""
    items = result.get("results")
    looped = [item for item in items if isinstance(item, Mapping)] if isinstance(items, list) else []
    return looped or [result]


def is_skipped_by_check_mode(result: Result, conditions: list[object]) -> bool:
    skipped = [item for item in items_of(result) if item.get("skipped")]
    if "ansible_check_mode" in str(conditions):
        return bool(skipped)
    # Ansible gives a reason for a false condition and for an empty loop.
    return any("skip_reason" not in item and "skipped_reason" not in item for item in skipped)


def keep_diffs_out_of_log() -> None:
    """A diff may show what was on the host, which not everyone who may read the log may see."""
    dump_results = CallbackBase._dump_results

    def dump_without_diffs(self: CallbackBase, result: Result, *args: object, **kwargs: object) -> object:
        return dump_results(self, without_diffs(result), *args, **kwargs)

    CallbackBase._dump_results = dump_without_diffs
    CallbackBase._get_diff = lambda self, diffs: ""


def without_diffs(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: without_diffs(item) for key, item in value.items() if key != "diff"}
    return [without_diffs(item) for item in value] if isinstance(value, list) else value
