"""Moves the supervisor into namespaces of its own, which its commands cannot leave or change."""

from __future__ import annotations

import os

from . import kernel, mounts
from .signals import signal

CLONE_NEWNS = 0x00020000
CLONE_NEWUSER = 0x10000000
CLONE_NEWPID = 0x20000000
PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_CAPBSET_DROP = 24
ALL_CAPABILITIES = (1 << 64) - 1

# What could undo a mount, or reach around one through the kernel or another process.
DROPPED_CAPABILITIES = {
    "DAC_READ_SEARCH": 2,
    "SYS_MODULE": 16,
    "SYS_RAWIO": 17,
    "SYS_PTRACE": 19,
    "SYS_ADMIN": 21,
    "SYS_BOOT": 22,
    "MAC_OVERRIDE": 32,
    "MAC_ADMIN": 33,
    "PERFMON": 38,
    "BPF": 39,
    "CHECKPOINT_RESTORE": 40,
}


def isolate(rules: dict[str, list[str]]) -> None:
    """Returns in a child that is process 1 of the new namespace: when it ends, the kernel ends the rest."""
    if os.getpid() != 1:
        become_first_process()
        limit_commands()
    kernel.unshare(CLONE_NEWNS)
    mounts.arrange(rules)


def prepare() -> None:
    """Does the part of `isolate` that is the same for every run. A failure is for `isolate` to report."""
    try:
        become_first_process()
    except OSError:
        return
    limit_commands()


def become_first_process() -> None:
    # Root takes no user namespace, in which it could no longer act as, or for, other users.
    if os.geteuid() != 0:
        enter_user_namespace()
    kernel.unshare(CLONE_NEWPID)
    if child := os.fork():
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        status = os.waitpid(child, 0)[1]
        os._exit(os.WEXITSTATUS(status) if os.WIFEXITED(status) else 1)
    kernel.prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def enter_user_namespace() -> None:
    user, group = os.geteuid(), os.getegid()
    kernel.unshare(CLONE_NEWUSER)
    settings = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in settings.items():
        with open(f"/proc/self/{name}", "wb") as file:
            file.write(text.encode())


def limit_commands() -> None:
    """The supervisor keeps its own capabilities, for overlays; these limits apply from a command's exec."""
    with open("/proc/sys/kernel/cap_last_cap", "rb") as file:
        last = int(file.read())
    for capability in DROPPED_CAPABILITIES.values():
        if capability <= last:
            kernel.prctl(PR_CAPBSET_DROP, capability)
    kernel.limit_capabilities(ALL_CAPABILITIES)
    # Closes its memory and its open files under /proc/1 to everyone without SYS_PTRACE.
    kernel.prctl(PR_SET_DUMPABLE, 0)


def give_up_privileges() -> None:
    """For a command that does not exec: root keeps what `limit_commands` allows, and other users nothing."""
    dropped = sum(1 << capability for capability in DROPPED_CAPABILITIES.values())
    kernel.limit_capabilities(ALL_CAPABILITIES & ~dropped if os.geteuid() == 0 else 0)
