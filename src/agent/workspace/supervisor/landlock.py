"""Isolates the supervisor and its commands where there are no namespaces. It takes no privilege.

Landlock can only allow, and what it allows for a folder holds for everything below. So a folder on the way
to a hidden path is allowed nothing, and each of its other entries gets a rule of its own. Landlock also
closes the memory, variables and open files of every process outside the run.
"""

from __future__ import annotations

import os
import stat

from . import kernel, privileges

EXECUTE = 1 << 0
WRITE_FILE = 1 << 1
READ_FILE = 1 << 2
READ_DIR = 1 << 3
MAKE_AND_REMOVE = (1 << 13) - (1 << 4)
MOVE_BETWEEN_FOLDERS = 1 << 13
TRUNCATE = 1 << 14
CONNECT_TO_SOCKET = 1 << 16

RIGHTS_SINCE_ABI = {
    1: EXECUTE | WRITE_FILE | READ_FILE | READ_DIR | MAKE_AND_REMOVE,
    2: MOVE_BETWEEN_FOLDERS,
    3: TRUNCATE,
    9: CONNECT_TO_SOCKET,
}
FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | CONNECT_TO_SOCKET
EVERYTHING = sum(RIGHTS_SINCE_ABI.values())
RIGHTS_OF = {
    "hidden": 0,
    "readOnly": EXECUTE | READ_FILE | READ_DIR | CONNECT_TO_SOCKET,
    "writable": EVERYTHING,
}

SCOPE_SIGNALS = 1 << 1
SCOPES_SINCE_ABI = 6


def isolate(rules: dict[str, list[str]], abi: int) -> None:
    """Takes the paths that are `hidden`, `readOnly` and `writable`. The rule for the deepest path wins."""
    ruleset = Ruleset(resolve(rules), abi)
    ruleset.allow("/", EVERYTHING)
    privileges.give_up_for_good()
    kernel.enforce_ruleset(ruleset.descriptor)
    os.close(ruleset.descriptor)


def resolve(rules: dict[str, list[str]]) -> dict[str, int]:
    """Gives the rights by real path. A path that we cannot reach, no command can."""
    limits = {}
    for access, paths in rules.items():
        for path in paths:
            try:
                is_folder = stat.S_ISDIR(os.stat(path).st_mode)
            except OSError:
                if access == "writable":
                    raise
            else:
                # Hiding a file need not keep the folders above it from being listed.
                limits[os.path.realpath(path)] = RIGHTS_OF[access] | (0 if is_folder else READ_DIR)
    return limits


class Ruleset:
    def __init__(self, limits: dict[str, int], abi: int) -> None:
        self._limits = limits
        self._known_rights = sum(rights for since, rights in RIGHTS_SINCE_ABI.items() if since <= abi)
        self._on_the_way = {step for path in limits for step in steps_to(path)}
        self._inodes_on_the_way = {inode_of(os.stat(path)) for path in self._on_the_way}
        scopes = SCOPE_SIGNALS if abi >= SCOPES_SINCE_ABI else 0
        self.descriptor = kernel.create_ruleset(self._known_rights, scopes)

    def allow(self, path: str, inherited: int) -> None:
        """Gives everything from `path` down the rights of the nearest limit above it."""
        if path not in self._on_the_way:
            self._add_rule(path, inherited)
            return
        wanted = safe = self._limits.get(path, inherited)
        for other, rights in self._limits.items():
            if other.startswith(os.path.join(path, "")):
                safe &= rights
        self._add_rule(path, safe)
        entries = {step for step in self._on_the_way - {"/"} if os.path.dirname(step) == path}
        if safe != wanted:
            entries.update(entries_of(path))
        for entry in entries:
            self.allow(entry, wanted)

    def _add_rule(self, path: str, rights: int) -> None:
        try:
            # A link needs no rule, and one for its target could open a hidden path.
            file = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except OSError:
            return
        try:
            status = os.fstat(file)
            rights &= self._known_rights & (EVERYTHING if stat.S_ISDIR(status.st_mode) else FILE_RIGHTS)
            # A rule holds for an inode, which a bind mount or a hard link shows under a second name.
            is_alias = path not in self._on_the_way and inode_of(status) in self._inodes_on_the_way
            if rights and not is_alias:
                kernel.add_rule(self.descriptor, file, rights)
        except OSError:
            # Landlock takes no rule for some kinds of file, and a broken mount answers nothing.
            return
        finally:
            os.close(file)


def steps_to(path: str) -> list[str]:
    return [path] if path == "/" else [*steps_to(os.path.dirname(path)), path]


def entries_of(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder)]
    except PermissionError:
        return []


def inode_of(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
