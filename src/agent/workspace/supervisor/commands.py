"""Starts commands, one at a time, and relays what they and their background processes write."""

from __future__ import annotations

import contextlib
import fcntl
import os
import subprocess
import sys
import termios

from .channel import BACKGROUND_OUTPUT, CHUNK_BYTES, OUTPUT, Channel

LONGEST_COPY = 1024 * 1024


class Commands:
    def __init__(self, channel: Channel) -> None:
        self.running: subprocess.Popen[bytes] | None = None
        # The pipes that some process can still write to, with the kind of frame that each fills.
        self.outputs: dict[int, bytes] = {}
        # The running command's pipe that is also copied to a file, with that file.
        self._copies: dict[int, int] = {}
        self._channel = channel

    def start(
        self, argv: list[str], env: dict[str, str], cwd: str, stdout: str | None, copy: str | None
    ) -> None:
        # Node's "pipes" are sockets, on which /dev/stdout cannot be opened, so the command gets a real one.
        output, log = os.pipe()
        self.outputs[output] = OUTPUT
        with open(log, "wb"), contextlib.ExitStack() as files:
            target = log
            if stdout is not None:
                target = files.enter_context(open(stdout, "wb", opener=no_link)).fileno()
            elif copy is not None:
                file = no_link(copy, os.O_WRONLY | os.O_CREAT | os.O_EXCL)
                copied, target = os.pipe()
                files.callback(os.close, target)
                self.outputs[copied] = OUTPUT
                self._copies[copied] = file
            self.running = subprocess.Popen(
                [word.encode(errors="replace") for word in argv],
                env={name.encode(): value.encode(errors="replace") for name, value in env.items()},
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=target,
                stderr=log,
                start_new_session=True,
            )

    def relay(self, output: int) -> None:
        if data := os.read(output, CHUNK_BYTES):
            self._forward(output, data)
        else:
            os.close(output)
            del self.outputs[output]
            self._end_copy(output)

    def drain(self) -> None:
        """Relays what is waiting now, and no more: a background process may go on writing for ever."""
        for output in self.outputs:
            if waiting := int.from_bytes(fcntl.ioctl(output, termios.FIONREAD, bytes(4)), sys.byteorder):
                self._forward(output, os.read(output, waiting))

    def reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if self.running and ended[0] == self.running.pid:
                    code = self.running.returncode = os.waitstatus_to_exitcode(ended[1])
                    self.running = None
                    self.drain()
                    for output in self.outputs:
                        self._end_copy(output)
                    self.outputs = dict.fromkeys(self.outputs, BACKGROUND_OUTPUT)
                    self._channel.reply(exitCode=code if code >= 0 else 128 - code)

    def _forward(self, output: int, data: bytes) -> None:
        self._channel.send(self.outputs[output], data)
        file = self._copies.get(output)
        if file is not None and os.fstat(file).st_size <= LONGEST_COPY:
            os.write(file, data)

    def _end_copy(self, output: int) -> None:
        if output in self._copies:
            os.close(self._copies.pop(output))


def no_link(path: str, flags: int) -> int:
    """An earlier command could have left a link to a file that only the supervisor may open."""
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
