"""Has Ansible's `ssh` connection use a session for each host: see the package `grainyard_ssh`."""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "grainyard_sessions"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self.disabled = True
        # Taken out of the environment, so that an Ansible that a task starts does not share the sessions.
        folder = os.environ.pop("GRAINYARD_SESSIONS_FOLDER", "")
        spec = PathFinder.find_spec("grainyard_ssh", [os.path.dirname(os.path.dirname(__file__))])
        if folder and spec and spec.loader:
            package = sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(package)
            package.use_sessions(folder)
