"""Takes from an isolated run the privileges that would get it out."""

from __future__ import annotations

import os

from . import kernel

PR_SET_DUMPABLE = 4
PR_CAPBSET_DROP = 24
PR_SET_NO_NEW_PRIVS = 38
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


def limit_commands() -> None:
    """The supervisor keeps its own capabilities, for overlays; these limits apply from a command's exec."""
    with open("/proc/sys/kernel/cap_last_cap", "rb") as file:
        last = int(file.read())
    for capability in DROPPED_CAPABILITIES.values():
        if capability <= last:
            kernel.prctl(PR_CAPBSET_DROP, capability)
    kernel.limit_capabilities(ALL_CAPABILITIES)
    # Closes its memory and its open files under /proc to everyone without SYS_PTRACE.
    kernel.prctl(PR_SET_DUMPABLE, 0)


def give_up() -> None:
    """For a command that does not exec: root keeps what `limit_commands` allows, and other users nothing."""
    dropped = sum(1 << capability for capability in DROPPED_CAPABILITIES.values())
    kernel.limit_capabilities(ALL_CAPABILITIES & ~dropped if os.geteuid() == 0 else 0)


def give_up_for_good() -> None:
    """For a supervisor that mounts nothing. No exec brings any back, not even that of a setuid program."""
    give_up()
    kernel.prctl(PR_SET_NO_NEW_PRIVS, 1)
    kernel.prctl(PR_SET_DUMPABLE, 0)
