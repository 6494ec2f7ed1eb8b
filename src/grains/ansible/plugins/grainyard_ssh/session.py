"""The control node's end of a session.

Ansible forks a worker for each task, so a session is a folder: an `ssh` process reads requests from one
named pipe in it, and writes replies to another. A worker claims the session by renaming the file `idle`.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from grainyard_host.frames import receive, send, write_all
from grainyard_host.programs import RUNNER, SERVER, build_program
from grainyard_host.versions import have_changed, versions_of

from .target import digest_of

# After a longer pause the host may have restarted unnoticed, and a request that is lost cannot be repeated.
TRUSTED_PAUSE_SECONDS = 1
NOT_STARTED = "a session needs Linux, and Python 3.8 or later"


class Unavailable(Exception):
    """The session has done nothing, so plain SSH takes over. A message is the reason for the log."""


class Broken(Exception):
    """The host may or may not have carried out the request."""


class Session:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def exists(self) -> bool:
        return self._folder.exists()

    def open(self, command: list[bytes], socket: str, python: str, timeout: float) -> None:
        """Joins the connection behind `socket`. `command` is `ssh` with its options and the host."""
        try:
            self._folder.mkdir(parents=True)
        except FileExistsError:
            raise Unavailable from None
        options, program = pipe_program(SERVER, *pipe_program(RUNNER))
        # With a command after it, the login shell stays, and the server can read what sshd gave that shell.
        remote = os.fsencode(shlex.quote(python)) + b" -IS" + options + b"; exit"
        pipes = [self._make_pipe("requests"), self._make_pipe("replies")]
        ssh = [command[0], b"-o", b"BatchMode=yes", *command[1:], remote]
        with (self._folder / "errors").open("wb") as errors:
            process = subprocess.Popen(
                ssh, stdin=pipes[0], stdout=pipes[1], stderr=errors, start_new_session=True
            )
        for pipe in pipes:
            os.close(pipe)
        (self._folder / "pid").write_text(str(process.pid))
        try:
            with self._connect() as (requests, replies):
                write_all(requests, program)
                answer = receive(replies) if select.select([replies], [], [], timeout)[0] else []
        except (EOFError, OSError):
            answer = []
        if answer == [b"ready"]:
            (self._folder / "idle").write_text(json.dumps(versions_of([socket])))
        else:
            self._stop()
            (self._folder / "refused").write_bytes(answer[1] if answer else NOT_STARTED.encode())

    def ask(self, *request: bytes, archive: bytes = b"") -> list[bytes]:
        """If the session turns out to have ended, this removes it and raises `Unavailable`."""
        token = self._claim()
        try:
            if archive:
                note = self._folder / digest_of(archive)
                request += (note.name.encode(), b"" if note.exists() else archive)
                note.touch()
            status, *reply = self._exchange(token, request)
        except BaseException:
            # After a task's time limit too, when the reply is still to come.
            self.close()
            raise
        token.touch()
        token.rename(self._folder / "idle")
        if status == b"declined":
            raise Unavailable("the session cannot give a task the same process or file")
        return reply

    def close_unless_busy(self) -> None:
        with contextlib.suppress(Unavailable):
            if not (self._folder / "refused").exists():
                self._claim()
            self.close()

    def close(self) -> None:
        self._stop()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _claim(self) -> Path:
        try:
            return (self._folder / "idle").rename(self._folder / "busy")
        except FileNotFoundError:
            refusal = self._folder / "refused"
            raise Unavailable(refusal.read_text() if refusal.exists() else "") from None

    def _exchange(self, token: Path, request: tuple[bytes, ...]) -> list[bytes]:
        # Another socket is another login, which may have other groups.
        if have_changed(json.loads(token.read_text())):
            raise Unavailable
        is_sent = False
        try:
            with self._connect() as (requests, replies):
                if time.time() - token.stat().st_mtime > TRUSTED_PAUSE_SECONDS:
                    send(requests, b"ping")
                    if receive(replies) != [b"done"]:
                        raise Unavailable
                is_sent = True
                send(requests, *request)
                reply = receive(replies)
        except (EOFError, BrokenPipeError):
            raise (
                Broken((self._folder / "errors").read_text(errors="replace")) if is_sent else Unavailable
            ) from None
        if reply == [b"closed"]:
            raise Unavailable
        return reply

    def _make_pipe(self, name: str) -> int:
        """Open at both ends, so that `ssh` does not see workers come and go."""
        os.mkfifo(self._folder / name)
        return os.open(self._folder / name, os.O_RDWR)

    @contextlib.contextmanager
    def _connect(self) -> Iterator[tuple[int, int]]:
        """Raises EOFError if `ssh` has ended."""
        try:
            requests = os.open(self._folder / "requests", os.O_WRONLY | os.O_NONBLOCK)
        except OSError:
            raise EOFError from None
        replies = os.open(self._folder / "replies", os.O_RDONLY | os.O_NONBLOCK)
        try:
            os.set_blocking(requests, True)
            os.set_blocking(replies, True)
            yield requests, replies
        finally:
            os.close(requests)
            os.close(replies)

    def _stop(self) -> None:
        # While the pipe has a reader, the process id is still that of `ssh`.
        with contextlib.suppress(EOFError, OSError), self._connect():
            os.killpg(int((self._folder / "pid").read_text()), signal.SIGTERM)


def pipe_program(names: tuple[str, ...], *arguments: bytes) -> tuple[bytes, bytes]:
    """Gives Python's options, which have no single quote, and what it must then read.

    Python may read ahead, so nothing more can be sent until the program has answered.
    """
    program = build_program(names, "main", *arguments)
    return b' -c "import sys;exec(sys.stdin.buffer.read(%d))"' % len(program), program
