"""A request or reply is words of the form NAME:HEX, between spaces. A name is repeated to give a list."""

from __future__ import annotations

Message = dict[str, list[bytes]]


def decode(line: bytes | bytearray) -> Message:
    message: Message = {}
    for word in line.decode().split():
        name, _, value = word.partition(":")
        message.setdefault(name, []).append(bytes.fromhex(value))
    return message


def encode(message: Message) -> bytes:
    return " ".join(f"{name}:{value.hex()}" for name, values in message.items() for value in values).encode()
