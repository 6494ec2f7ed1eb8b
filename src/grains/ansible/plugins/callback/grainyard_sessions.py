"""Has Ansible's `ssh` connection use a session for each host: see the package `grainyard_ssh`."""

from __future__ import annotations

import os
import sys

from ansible.plugins.callback import CallbackBase

PACKAGES = os.path.dirname(os.path.dirname(__file__))


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "grainyard_sessions"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self.disabled = True
        # Taken out of the environment, so that an Ansible that a task starts does not share the sessions.
        if folder := os.environ.pop("GRAINYARD_SESSIONS_FOLDER", ""):
            sys.path.insert(0, PACKAGES)
            from grainyard_ssh import use_sessions

            sys.path.remove(PACKAGES)
            use_sessions(folder)
