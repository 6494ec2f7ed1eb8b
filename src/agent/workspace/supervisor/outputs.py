"""Relays what commands and their background processes write."""

from __future__ import annotations

import fcntl
import os
import select
import sys
import termios

from .channel import BACKGROUND_OUTPUT, CHUNK_BYTES, OUTPUT, Channel

LAST_OUTPUT_BYTES = 4 << 20
LONGEST_LAST_LINE_BYTES = 1 << 20
LONGEST_COPY_BYTES = 1 << 20
LEFT_OUT = b"\nThe run wrote too much while it was being stopped. The rest is left out.\n"


class Outputs:
    def __init__(self, channel: Channel) -> None:
        # The pipes that some process can still write to, with the kind of frame that each fills.
        self._pipes: dict[int, bytes] = {}
        # The running command's pipe that is also copied to a file, with that file.
        self._copies: dict[int, int] = {}
        self._channel = channel
        self._allowance: int | None = None
        self._is_muted = False
        self.is_copy_incomplete = False

    def add(self, copy: int | None = None) -> int:
        """Gives the end to write to. Node's "pipes" are sockets, on which /dev/stdout cannot be opened."""
        pipe, log = os.pipe()
        self._pipes[pipe] = OUTPUT
        if copy is not None:
            self._copies[pipe] = copy
        return log

    def wanted(self) -> list[int]:
        """While the agent is behind, the pipes are left to fill up, which holds their writers back."""
        return [] if self._channel.unsent and self._allowance is None else list(self._pipes)

    def stop_holding_back(self) -> None:
        """A command that is cleaning up must not block on its output, so an allowance bounds memory."""
        self._allowance = LAST_OUTPUT_BYTES

    def relay(self, pipe: int) -> None:
        if data := os.read(pipe, CHUNK_BYTES):
            self._forward(pipe, data)
        else:
            self._end_copy(pipe)
            os.close(pipe)
            del self._pipes[pipe]

    def drain(self) -> None:
        """Relays what is waiting now, and no more: what follows is from the background, and may never end."""
        for pipe in self._pipes:
            if waiting := int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder):
                self._forward(pipe, os.read(pipe, waiting))
            self._end_copy(pipe)
        self._pipes = dict.fromkeys(self._pipes, BACKGROUND_OUTPUT)

    def discard_from_now_on(self) -> None:
        """Leaves a reader for services that outlive the run, which SIGPIPE would end at their next line."""
        if not self._pipes or os.fork():
            return
        os.closerange(0, 3)
        os.chdir("/")
        self._is_muted = True
        while self._pipes:
            for pipe in select.select(list(self._pipes), [], [])[0]:
                self.relay(pipe)
        os._exit(0)

    def _forward(self, pipe: int, data: bytes) -> None:
        self._send(self._pipes[pipe], data)
        copy = self._copies.get(pipe)
        if copy is not None and os.fstat(copy).st_size <= LONGEST_COPY_BYTES:
            try:
                while data:
                    data = data[os.write(copy, data) :]
            except OSError:
                self.is_copy_incomplete = True

    def _end_copy(self, pipe: int) -> None:
        if pipe in self._copies:
            os.close(self._copies.pop(pipe))

    def _send(self, kind: bytes, data: bytes) -> None:
        if self._is_muted:
            return
        if self._allowance is not None:
            self._allowance -= len(data)
            # The cut waits for the end of a line, as half a secret would escape masking.
            if self._allowance < (0 if b"\n" in data else -LONGEST_LAST_LINE_BYTES):
                data = data.partition(b"\n")[0] + LEFT_OUT
                self._is_muted = True
        self._channel.send(kind, data)
