"""Finds and signals the supervisor's descendants."""

from __future__ import annotations

import os
import sys

from . import kernel

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Keeps daemons among our descendants. Outside Linux, one that forked twice is out of reach."""
    try:
        kernel.prctl(PR_SET_CHILD_SUBREAPER, 1)
    except OSError:
        return


def send(number: int, pids: list[int]) -> None:
    for pid in pids:
        try:
            os.kill(pid, number)
        except (ProcessLookupError, PermissionError):
            continue


def group_of(pid: int) -> int | None:
    try:
        return os.getpgid(pid)
    except OSError:
        return None


def descendants(roots: set[int]) -> dict[int, bytes]:
    """The names of the roots that still exist and of everything under them, less this process."""
    table = table_from_proc() if sys.platform == "linux" else table_from_ps()
    found = roots & table.keys()
    while children := {pid for pid, (parent, _) in table.items() if parent in found} - found:
        found |= children
    return {pid: table[pid][1] for pid in found - {os.getpid()}}


def table_from_proc() -> dict[int, tuple[int, bytes]]:
    table = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/stat", "rb") as stat:
                # The name, in brackets, may hold anything; the state and the parent follow it.
                name, _, rest = stat.read().partition(b"(")[2].rpartition(b")")
            table[int(pid)] = (int(rest.split()[1]), name)
        except (OSError, IndexError):
            continue
    return table


def table_from_ps() -> dict[int, tuple[int, bytes]]:
    import subprocess

    with subprocess.Popen(["/bin/ps", "-axo", "pid=,ppid=,ucomm="], stdout=subprocess.PIPE) as ps:
        rows = [row.split() for row in ps.communicate()[0].splitlines()]
    return {int(pid): (int(parent), b" ".join(name)) for pid, parent, *name in rows if int(pid) != ps.pid}
