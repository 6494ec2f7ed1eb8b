"""Answers the control node's requests, one at a time, until it closes the session or leaves it idle."""

from __future__ import annotations

import contextlib
import os
import select
import stat

from .frames import receive, send
from .login import Login
from .runners import Runners

# An open session keeps the SSH connection from expiring, so it must not wait for long itself.
IDLE_SECONDS = 30
LARGEST_FILE = 4 << 20
# The request was not carried out, and is left to plain SSH.
DECLINED = [b"declined"]


def main(runner_options: bytes, runner_program: bytes) -> None:
    login = Login()
    if objection := login.find_objection():
        send(1, b"refused", objection.encode())
        return
    # A task that ends the user's Python programs by name must not end the session.
    with contextlib.suppress(OSError), open("/proc/self/comm", "w") as comm:
        comm.write("grainyard")
    server = Server(login, Runners(login, runner_options, runner_program))
    send(1, b"ready")
    while select.select([0], [], [], IDLE_SECONDS)[0]:
        name, *parts = receive(0)
        if login.has_changed():
            send(1, b"closed")
            return
        send(1, *getattr(server, name.decode())(*parts))


class Server:
    def __init__(self, login: Login, runners: Runners) -> None:
        self._login, self._runners = login, runners
        self._archives: dict[bytes, bytes] = {}

    def ping(self) -> list[bytes]:
        return [b"done"]

    def command(self, command: bytes, stdin: bytes) -> list[bytes]:
        status, stdout, stderr = self._login.run(command, stdin)
        return [b"done", b"%d" % status, stdout, stderr]

    def module(
        self, head: bytes, python: bytes, tail: bytes, before: bytes, after: bytes, digest: bytes, sent: bytes
    ) -> list[bytes]:
        """A module's archive is most of its source, and is sent only the first time."""
        archive = self._archives.setdefault(digest, sent)
        reply = self._runners.run(head, python, tail, before + archive + after, archive)
        return [b"done", *reply] if reply else DECLINED

    def put(self, path: bytes, mode: bytes, content: bytes) -> list[bytes]:
        try:
            write_file(os.path.join(self._login.home, path), int(mode), content)
        except OSError:
            return DECLINED
        return [b"done"]

    def get(self, path: bytes) -> list[bytes]:
        path = os.path.join(self._login.home, path)
        try:
            if not is_small_file(path):
                return DECLINED
            with open(path, "rb") as file:
                return [b"done", b"%d" % mode_of(path), file.read()]
        except OSError:
            return DECLINED


def is_small_file(path: str | bytes) -> bool:
    status = os.stat(path)
    return stat.S_ISREG(status.st_mode) and status.st_size <= LARGEST_FILE


def mode_of(path: str | bytes) -> int:
    return os.stat(path).st_mode & 0o777


def write_file(path: str | bytes, mode: int, content: bytes) -> None:
    """As sftp does: the mode counts only for a new file, less the umask."""
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
