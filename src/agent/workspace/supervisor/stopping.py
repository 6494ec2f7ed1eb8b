"""Ends all of a run's processes: asks, then kills."""

from __future__ import annotations

import os
from time import monotonic

from .commands import Commands
from .processes import descendants, group_of, send
from .signals import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

POLL_SECONDS = 0.02
# A process in uninterruptible sleep, or one that sudo gave to another user, may never go.
KILLING_SECONDS = 5.0


def stop_processes(commands: Commands, grace_seconds: float, wait: Callable[[float], object]) -> list[bytes]:
    """`wait` has to reap children. Gives the names of the processes found."""
    # This also covers a supervisor that is only prepared, whose /proc is still that of another namespace.
    if not commands.reap():
        return []
    known = descendants({os.getpid()})
    names = sorted(known.values())
    kill_at = monotonic() + grace_seconds
    if commands.running is not None and commands.grace_seconds is not None:
        kill_at = monotonic() + commands.grace_seconds
        send(signal.SIGINT, [commands.running])
        # It may need its children to wind down, so they hear nothing until it has gone.
        while commands.running is not None and monotonic() < kill_at:
            wait(POLL_SECONDS)
        kill_at = min(kill_at, monotonic() + grace_seconds)
        known = descendants({os.getpid(), *known})
    if monotonic() < kill_at:
        ask_to_end(commands.running, list(known))
    while known and monotonic() < kill_at + KILLING_SECONDS:
        if monotonic() >= kill_at:
            send(signal.SIGKILL, list(known))
        wait(POLL_SECONDS)
        known = descendants({os.getpid(), *known})
    return names


def ask_to_end(group: int | None, pids: list[int]) -> None:
    """Signalling the command's group as one also reaches a child that it is forking just now."""
    if group is not None:
        pids = [-group, *(pid for pid in pids if group_of(pid) != group)]
    send(signal.SIGTERM, pids)
