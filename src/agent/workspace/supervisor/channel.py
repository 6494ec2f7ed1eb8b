"""The line to the agent. Nothing here blocks, so a slow agent never delays a stop.

A frame is one byte for its kind, four for its length, and that many bytes.
"""

from __future__ import annotations

import errno
import json
import os
from typing import Any

REQUESTS = 0
FRAMES = 1
CHUNK_BYTES = 65536

OUTPUT = b"o"
BACKGROUND_OUTPUT = b"b"
REPLY = b"r"


class Channel:
    def __init__(self) -> None:
        self.is_open = True
        self.unsent = b""
        self._received = bytearray()
        os.set_blocking(FRAMES, False)

    def receive(self) -> dict[str, Any] | None:
        """Reads what has arrived, and gives the request once it is whole."""
        try:
            data = os.read(REQUESTS, CHUNK_BYTES)
        except ConnectionError:
            data = b""
        self.is_open = bool(data)
        self._received += data
        if not data.endswith(b"\n"):
            return None
        request: dict[str, Any] = json.loads(self._received)
        self._received.clear()
        return request

    def send(self, kind: bytes, data: bytes) -> None:
        self.unsent += kind + len(data).to_bytes(4, "big") + data
        self.flush()

    def reply(self, **fields: object) -> None:
        self.send(REPLY, json.dumps(fields).encode())

    def refuse(self, error: OSError | ValueError) -> None:
        if not isinstance(error, OSError):
            error = OSError(errno.EINVAL, str(error))
        name = errno.errorcode.get(error.errno or 0, "")
        self.reply(errno=name, message=error.strerror, path=os.fsdecode(error.filename or ""))

    def flush(self) -> None:
        try:
            self.unsent = self.unsent[os.write(FRAMES, self.unsent) :]
        except BlockingIOError:
            pass
        except OSError:
            # The agent is gone. A command that is cleaning up must not block on its output.
            self.unsent = b""
