"""Makes `~` the run's home on a local connection.

Ansible turns it into `~USER`, the home in the password file, for its temporary files and for paths such as
the `dest` of `copy`. All runs share that home, and it may be hidden or missing.
"""

from __future__ import annotations

import contextlib
import os
import shlex

from ansible.plugins.action import ActionBase
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "grainyard_home"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self.disabled = True
        # A variable would serve neither those paths nor a task with a `connection` of its own.
        original = getattr(ActionBase, "_remote_expand_user", None)
        if original is None:
            return

        def expand(
            action: ActionBase, path: str, sudoable: bool = True, *args: object, **kwargs: object
        ) -> object:
            if path.split("/")[0] != "~" or not is_local_as_ourselves(action, sudoable):
                return original(action, path, sudoable, *args, **kwargs)
            if path == action.get_shell_option("remote_tmp"):
                return plain_home() + path[1:]
            return os.path.expanduser(path)

        ActionBase._remote_expand_user = expand


def plain_home() -> str:
    """An `async` task fails when its temporary folder needs quoting, so such a home gets a link."""
    home = os.path.expanduser("~")
    link = os.environ.get("GRAINYARD_HOME_LINK")
    if not link or shlex.quote(home) == home:
        return home
    with contextlib.suppress(FileExistsError):
        os.symlink(home, link)
    return link


def is_local_as_ourselves(action: ActionBase, sudoable: bool) -> bool:
    connection = action._connection
    becomes = sudoable and connection.become and action.get_become_option("become_user")
    return connection.transport == "local" and (not becomes or becomes == action._get_remote_user())
