"""Starts commands, one at a time, and relays what they and their background processes write."""

from __future__ import annotations

import contextlib
import fcntl
import os
import subprocess
import sys
import termios

from .channel import BACKGROUND_OUTPUT, CHUNK_BYTES, OUTPUT, Channel


class Commands:
    def __init__(self, channel: Channel) -> None:
        self.running: subprocess.Popen[bytes] | None = None
        # The pipes that some process can still write to, with the kind of frame that each fills.
        self.outputs: dict[int, bytes] = {}
        self._channel = channel

    def start(self, argv: list[str], env: dict[str, str], cwd: str, stdout: str | None) -> None:
        # Node's "pipes" are sockets, on which /dev/stdout cannot be opened, so the command gets a real one.
        output, log = os.pipe()
        self.outputs[output] = OUTPUT
        with open(log, "wb"), contextlib.ExitStack() as files:
            self.running = subprocess.Popen(
                [word.encode(errors="replace") for word in argv],
                env={name.encode(): value.encode(errors="replace") for name, value in env.items()},
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=log if stdout is None else files.enter_context(open(stdout, "wb", opener=no_link)),
                stderr=log,
                start_new_session=True,
            )

    def relay(self, output: int) -> None:
        if data := os.read(output, CHUNK_BYTES):
            self._channel.send(self.outputs[output], data)
        else:
            os.close(output)
            del self.outputs[output]

    def drain(self) -> None:
        """Relays what is waiting now, and no more: a background process may go on writing for ever."""
        for output, kind in self.outputs.items():
            if waiting := int.from_bytes(fcntl.ioctl(output, termios.FIONREAD, bytes(4)), sys.byteorder):
                self._channel.send(kind, os.read(output, waiting))

    def reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if self.running and ended[0] == self.running.pid:
                    code = self.running.returncode = os.waitstatus_to_exitcode(ended[1])
                    self.running = None
                    self.drain()
                    self.outputs = dict.fromkeys(self.outputs, BACKGROUND_OUTPUT)
                    self._channel.reply(exitCode=code if code >= 0 else 128 - code)


def no_link(path: str, flags: int) -> int:
    """An earlier command could have left a link to a file that only the supervisor may open."""
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
