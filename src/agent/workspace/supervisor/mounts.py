"""Shapes the file system that an isolated run sees. Nothing here writes to the host's."""

from __future__ import annotations

import errno
import os

from .kernel import mount

MS_RDONLY = 1
MS_NOSUID = 2
MS_NODEV = 4
MS_NOEXEC = 8
MS_REMOUNT = 32
MS_BIND = 1 << 12
MS_REC = 1 << 14
MS_SLAVE = 1 << 19
RESTRICTIONS = MS_NOSUID | MS_NODEV | MS_NOEXEC


def arrange(rules: dict[str, list[str]]) -> None:
    """Takes the paths that are `hidden`, `readOnly` and `writable`. The rule for the deepest path wins."""
    mount("", "/", MS_REC | MS_SLAVE)
    mount("proc", "/proc", RESTRICTIONS, "proc")
    # Sorted, a directory comes before its content.
    steps = sorted(reach(rules))
    mounted = mount_points()
    covers = []
    for path, access, original in steps:
        if access != "hidden":
            bind(name_of(original), path)
            if access == "readOnly":
                make_tree_read_only(path, mounted)
        elif os.path.isdir(path):
            cover(path, 0o755)
            covers.append(path)
        elif os.path.exists(path):
            bind(os.devnull, path)
        os.close(original)
    for path in covers:
        make_read_only(path)
    # The old working directory could lie under a cover.
    os.chdir("/")


def reach(rules: dict[str, list[str]]) -> list[tuple[str, str, int]]:
    """Gives each rule with its real path, and with the file there opened before anything covers it."""
    reached = []
    for access, paths in rules.items():
        for path in paths:
            try:
                original = os.open(path, os.O_PATH)
            except OSError:
                # A path that we cannot reach, no command can.
                if access == "writable":
                    raise
            else:
                reached.append((os.readlink(name_of(original)), access, original))
    return reached


def overlay(path: str, source: str) -> None:
    target = existing = os.path.realpath(path)
    while not os.path.exists(existing):
        existing = os.path.dirname(existing)
    if existing == "/":
        raise OSError(errno.ENOENT, "the agent's machine needs a folder on the way to this path", path)
    if existing != target:
        mirror(existing)
    bind(source, target)


def mirror(directory: str) -> None:
    """Swaps a directory for a private one with the same entries, so that a mount point can be added to it.

    overlayfs would not do: sockets do not work through it, and it leaves out the mounts below.
    """
    original = os.open(directory, os.O_PATH)
    try:
        names = os.listdir(directory) if os.access(directory, os.R_OK) else []
        cover(directory, os.stat(directory).st_mode & 0o7777)
        for name in names:
            carry_over(os.path.join(name_of(original), name), os.path.join(directory, name))
    finally:
        os.close(original)


def carry_over(source: str, target: str) -> None:
    try:
        if os.path.islink(source):
            os.symlink(os.readlink(source), target)
        else:
            bind(source, target)
    except FileNotFoundError:
        # The host has removed it meanwhile.
        return


def name_of(descriptor: int) -> str:
    """A name for an open file, which stays good when its path is covered."""
    return f"/proc/self/fd/{descriptor}"


def cover(directory: str, mode: int) -> None:
    mount("tmpfs", directory, MS_NOSUID | MS_NODEV, "tmpfs", f"mode={mode:o}")


def bind(source: str, target: str) -> None:
    if os.path.isdir(source):
        os.makedirs(target, exist_ok=True)
    elif not os.path.exists(target):
        os.mknod(target)
    mount(source, target, MS_BIND | MS_REC)


def make_tree_read_only(root: str, mounted: set[str]) -> None:
    make_read_only(root)
    for path in mounted:
        if path.startswith(f"{root}/"):
            try:
                make_read_only(path)
            except OSError as error:
                # The list includes mounts that are covered, or otherwise out of reach.
                if error.errno not in (errno.ENOENT, errno.EINVAL, errno.EACCES):
                    raise


def make_read_only(path: str) -> None:
    # A user namespace may not lift the restrictions that a mount came with.
    mount("", path, MS_REMOUNT | MS_BIND | MS_RDONLY | (os.statvfs(path).f_flag & RESTRICTIONS))


def mount_points() -> set[str]:
    with open("/proc/self/mountinfo", "rb") as table:
        escaped = [line.split(b" ")[4] for line in table]
    return {os.fsdecode(unescape(path)) for path in escaped}


def unescape(path: bytes) -> bytes:
    """Every backslash starts three octal digits."""
    first, *rest = path.split(b"\\")
    return first + b"".join(bytes([int(part[:3], 8)]) + part[3:] for part in rest)
