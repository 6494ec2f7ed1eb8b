"""The Linux system calls that Python 3.9 does not offer. Each raises OSError, also where it is missing."""

from __future__ import annotations

import errno
import os
import sys

CAPABILITY_VERSION_3 = 0x20080522
# The C library has no functions for these. Their numbers are the same wherever Node runs.
LANDLOCK_CREATE_RULESET = 444
LANDLOCK_ADD_RULE = 445
LANDLOCK_RESTRICT_SELF = 446
LANDLOCK_ASK_VERSION = 1
LANDLOCK_RULE_PATH_BENEATH = 1

try:
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True) if sys.platform == "linux" else None
except ImportError:
    libc = None


def unshare(flags: int) -> None:
    call("unshare", flags)


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def mount(source: str, target: str, flags: int, kind: str = "", options: str = "") -> None:
    call("mount", os.fsencode(source), os.fsencode(target), kind.encode(), flags, options.encode(), on=target)


def limit_capabilities(kept: int) -> None:
    """Leaves this process those whose bits are set in `kept`, and none to inherit."""
    header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0)
    # Effective, permitted and inheritable, for the low half and then for the high half.
    sets = (ctypes.c_uint32 * 6)()
    call("capget", header, sets)
    for start, half in ((0, kept), (3, kept >> 32)):
        sets[start : start + 3] = [sets[start] & half, sets[start + 1] & half, 0]
    call("capset", header, sets)


def landlock_abi() -> int:
    return call("syscall", LANDLOCK_CREATE_RULESET, None, 0, LANDLOCK_ASK_VERSION)


def create_ruleset(rights: int, scopes: int) -> int:
    """Gives a ruleset that denies those file rights. A kernel without scopes accepts a zero for them."""
    attributes = b"".join(field.to_bytes(8, sys.byteorder) for field in (rights, 0, scopes))
    return call("syscall", LANDLOCK_CREATE_RULESET, attributes, len(attributes), 0)


def add_rule(ruleset: int, file: int, rights: int) -> None:
    rule = rights.to_bytes(8, sys.byteorder) + file.to_bytes(4, sys.byteorder)
    call("syscall", LANDLOCK_ADD_RULE, ruleset, LANDLOCK_RULE_PATH_BENEATH, rule, 0)


def enforce_ruleset(ruleset: int) -> None:
    call("syscall", LANDLOCK_RESTRICT_SELF, ruleset, 0)


def call(name: str, *arguments: object, on: str = "") -> int:
    if libc is None:
        raise OSError(errno.ENOSYS, "this takes Linux, and a Python with the ctypes module")
    words = [ctypes.c_ulong(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(libc, name)(*words)
    if result == -1:
        number = ctypes.get_errno()
        raise OSError(number, f"{name} failed: {os.strerror(number)}", on)
    return result
