"""Shapes the file system that an isolated run sees. Nothing here writes to the host's."""

from __future__ import annotations

import contextlib
import errno
import os
import re
from collections.abc import Iterator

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
    # Sorted, a directory comes before its content. A path that we cannot reach, no command can.
    steps = sorted(
        (os.path.realpath(path), access)
        for access, paths in rules.items()
        for path in paths
        if access == "writable" or os.path.exists(path)
    )
    covers = []
    with contextlib.ExitStack() as stack:
        originals = {path: stack.enter_context(held(path)) for path, _ in steps}
        for path, access in steps:
            if access != "hidden":
                bind(originals[path], path)
                if access == "readOnly":
                    make_tree_read_only(path)
            elif os.path.isdir(path):
                cover(path, 0o755)
                covers.append(path)
            elif os.path.exists(path):
                bind(os.devnull, path)
    for path in covers:
        make_read_only(path)
    # The old working directory could lie under a cover.
    os.chdir("/")


def overlay(path: str, source: str) -> None:
    target = existing = os.path.realpath(path)
    while not os.path.exists(existing):
        existing = os.path.dirname(existing)
    if existing != target:
        mirror(existing)
    bind(source, target)


def mirror(directory: str) -> None:
    """Swaps a directory for a private one with the same entries, so that a mount point can be added to it.

    overlayfs would not do: sockets do not work through it, and it leaves out the mounts below.
    """
    with held(directory) as original:
        names = os.listdir(original)
        cover(directory, os.stat(original).st_mode & 0o7777)
        for name in names:
            source, target = os.path.join(original, name), os.path.join(directory, name)
            with contextlib.suppress(FileNotFoundError):
                if os.path.islink(source):
                    os.symlink(os.readlink(source), target)
                else:
                    bind(source, target)


@contextlib.contextmanager
def held(path: str) -> Iterator[str]:
    """Gives a name for what is at `path` now, which stays good when that is covered."""
    descriptor = os.open(path, os.O_PATH)
    try:
        yield f"/proc/self/fd/{descriptor}"
    finally:
        os.close(descriptor)


def cover(directory: str, mode: int) -> None:
    mount("tmpfs", directory, MS_NOSUID | MS_NODEV, "tmpfs", f"mode={mode:o}")


def bind(source: str, target: str) -> None:
    if os.path.isdir(source):
        os.makedirs(target, exist_ok=True)
    elif not os.path.exists(target):
        os.mknod(target)
    mount(source, target, MS_BIND | MS_REC)


def make_tree_read_only(root: str) -> None:
    make_read_only(root)
    for path in mount_points():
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
    return {os.fsdecode(re.sub(rb"\\(\d{3})", lambda code: bytes([int(code[1], 8)]), at)) for at in escaped}
