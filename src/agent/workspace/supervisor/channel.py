"""The line to the agent. Nothing here blocks, so a slow agent never delays a stop.

A request is a line. A frame is one byte for its kind, four for its length, and that many bytes.
"""

from __future__ import annotations

import errno
import os

from .messages import Message, decode, encode

REQUESTS = 0
FRAMES = 1
CHUNK_BYTES = 65536

OUTPUT = b"o"
BACKGROUND_OUTPUT = b"b"
REPLY = b"r"


class Channel:
    def __init__(self) -> None:
        self.is_open = True
        self.unsent = bytearray()
        self._received = bytearray()
        os.set_blocking(FRAMES, False)

    def receive(self) -> list[Message]:
        """Reads what has arrived, and gives the requests that are whole."""
        try:
            data = os.read(REQUESTS, CHUNK_BYTES)
        except ConnectionError:
            data = b""
        self.is_open = bool(data)
        self._received += data
        if b"\n" not in data:
            return []
        *lines, self._received = self._received.split(b"\n")
        return [decode(line) for line in lines]

    def send(self, kind: bytes, data: bytes) -> None:
        self.unsent += kind + len(data).to_bytes(4, "big") + data
        self.flush()

    def reply(self, **fields: list[bytes]) -> None:
        self.send(REPLY, encode(fields))

    def flush(self) -> None:
        try:
            del self.unsent[: os.write(FRAMES, self.unsent)]
        except BlockingIOError:
            pass
        except OSError:
            # The agent is gone.
            self.unsent.clear()


def describe(error: OSError | ValueError) -> Message:
    if not isinstance(error, OSError):
        error = OSError(errno.EINVAL, str(error))
    return {
        "errno": [errno.errorcode.get(error.errno or 0, "").encode()],
        "message": [(error.strerror or "").encode()],
        "path": [os.fsencode(error.filename or "")],
    }
