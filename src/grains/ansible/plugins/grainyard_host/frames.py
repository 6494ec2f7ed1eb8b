"""Messages on a pipe: each is a list of byte strings, the first of which says what the others are."""

from __future__ import annotations

import os

# A login script may print before the first message, so each starts with this.
MARK = b"\0grainyard\0"
SIZE = 8


def send(pipe: int, *parts: bytes) -> None:
    body = b"".join(piece for part in parts for piece in (len(part).to_bytes(SIZE, "big"), part))
    write_all(pipe, MARK + len(body).to_bytes(SIZE, "big") + body)


def receive(pipe: int) -> list[bytes]:
    """Raises EOFError if the pipe closes first."""
    head = read_exactly(pipe, len(MARK) + SIZE)
    while not head.startswith(MARK):
        head = head[1:] + read_exactly(pipe, 1)
    body = read_exactly(pipe, int.from_bytes(head[-SIZE:], "big"))
    parts = []
    end = 0
    while end < len(body):
        start = end + SIZE
        end = start + int.from_bytes(body[end:start], "big")
        parts.append(body[start:end])
    return parts


def write_all(pipe: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(pipe, rest) :]


def read_exactly(pipe: int, count: int) -> bytes:
    chunks = []
    while count:
        chunks.append(os.read(pipe, min(count, 1 << 16)))
        if not chunks[-1]:
            raise EOFError
        count -= len(chunks[-1])
    return b"".join(chunks)
