"""Moves the supervisor into namespaces of its own, which its commands cannot leave or change."""

from __future__ import annotations

import os

from . import kernel, mounts, privileges
from .signals import signal

CLONE_NEWNS = 0x00020000
CLONE_NEWUSER = 0x10000000
CLONE_NEWPID = 0x20000000
PR_SET_PDEATHSIG = 1


def isolate(rules: dict[str, list[str]]) -> None:
    """Returns in a child that is process 1 of the new namespace: when it ends, the kernel ends the rest."""
    if os.getpid() != 1:
        become_first_process()
        privileges.limit_commands()
    kernel.unshare(CLONE_NEWNS)
    mounts.arrange(rules)


def prepare() -> None:
    """Does the part of `isolate` that is the same for every run. A failure is for `isolate` to report."""
    try:
        become_first_process()
    except OSError:
        return
    privileges.limit_commands()


def become_first_process() -> None:
    # Root takes no user namespace, in which it could no longer act as, or for, other users.
    if os.geteuid() != 0:
        enter_user_namespace()
    kernel.unshare(CLONE_NEWPID)
    wakeup = signal.set_wakeup_fd(-1)
    if child := os.fork():
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        status = os.waitpid(child, 0)[1]
        os._exit(os.WEXITSTATUS(status) if os.WIFEXITED(status) else 1)
    # Set after the fork, because asyncio clears it in every child, and a warm runner may have loaded asyncio.
    signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
    kernel.prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def enter_user_namespace() -> None:
    user, group = os.geteuid(), os.getegid()
    kernel.unshare(CLONE_NEWUSER)
    settings = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in settings.items():
        with open(f"/proc/self/{name}", "wb") as file:
            file.write(text.encode())
