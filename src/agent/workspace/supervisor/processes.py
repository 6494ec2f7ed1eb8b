"""Finds and ends the supervisor's descendants."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable

from . import kernel

GRACE_SECONDS = 5.0
POLL_SECONDS = 0.02
PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Keeps daemons among our descendants. Outside Linux, one that forked twice is out of reach."""
    with contextlib.suppress(OSError):
        kernel.prctl(PR_SET_CHILD_SUBREAPER, 1)


def terminate(group: int | None, wait: Callable[[float], object]) -> list[str]:
    """Asks, then kills. `wait` has to reap children. Gives the names of the processes found."""
    known = descendants({os.getpid()})
    names = sorted(known.values())
    if group is None:
        send(signal.SIGTERM, known)
    else:
        send(signal.SIGTERM, [-group, *(pid for pid in known if group_of(pid) != group)])
    deadline = time.monotonic() + GRACE_SECONDS
    # A process in uninterruptible sleep, or one that sudo gave to another user, may never go.
    while known and time.monotonic() < deadline + GRACE_SECONDS:
        if time.monotonic() > deadline:
            send(signal.SIGKILL, known)
        wait(POLL_SECONDS)
        known = descendants({os.getpid(), *known})
    return names


def send(number: signal.Signals, pids: Iterable[int]) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def group_of(pid: int) -> int | None:
    try:
        return os.getpgid(pid)
    except OSError:
        return None


def descendants(roots: set[int]) -> dict[int, str]:
    """The names of the roots that still exist and of everything under them, less this process."""
    table = table_from_proc() if sys.platform == "linux" else table_from_ps()
    found = roots & table.keys()
    while children := {pid for pid, (parent, _) in table.items() if parent in found} - found:
        found |= children
    return {pid: table[pid][1] for pid in found - {os.getpid()}}


def table_from_proc() -> dict[int, tuple[int, str]]:
    table = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
            # The name, in brackets, may hold anything; the state and the parent follow it.
            name, _, rest = stat.read().partition(b"(")[2].rpartition(b")")
            table[int(pid)] = (int(rest.split()[1]), name.decode(errors="replace"))
    return table


def table_from_ps() -> dict[int, tuple[int, str]]:
    with subprocess.Popen(["/bin/ps", "-axo", "pid=,ppid=,ucomm="], stdout=subprocess.PIPE) as ps:
        rows = [row.split() for row in ps.communicate()[0].decode(errors="replace").splitlines()]
    return {int(pid): (int(parent), " ".join(name)) for pid, parent, *name in rows if int(pid) != ps.pid}
