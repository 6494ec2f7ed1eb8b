"""The event loop. It has one thread, as unshare(2) and fork(2) need."""

from __future__ import annotations

import fcntl
import os
import select
from time import monotonic

from . import kernel, landlock, mounts, namespaces, processes
from .channel import CHUNK_BYTES, FRAMES, REQUESTS, Channel, describe
from .commands import Commands
from .messages import Message
from .outputs import Outputs
from .signals import signal, watch_signals
from .stopping import POLL_SECONDS, stop_processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .warm import Warm

LAST_OUTPUT_SECONDS = 5.0
LONGEST_WAIT_SECONDS = 3600.0
# The agent knows this one too.
DEADLINE_PASSED = b"deadline passed"


def main(grace_seconds: float, warm: Warm | None = None) -> None:
    Supervisor(grace_seconds, warm).serve()
    os._exit(0)


class Supervisor:
    def __init__(self, grace_seconds: float, warm: Warm | None) -> None:
        self.grace_seconds = grace_seconds
        self.channel = Channel()
        self.outputs = Outputs(self.channel)
        self.commands = Commands(self.channel, self.outputs, warm)
        self.deadline = float("inf")
        self.lock: int | None = None
        self.isolated = False
        self.finished = False
        self.signalled = False
        self.signals = watch_signals()

    def serve(self) -> None:
        processes.adopt_orphans()
        try:
            while self.is_wanted():
                if self.finished and not self.channel.unsent:
                    if self.lock is not None:
                        os.close(self.lock)
                    self.outputs.discard_from_now_on()
                    return
                for request in self.wait(min(self.deadline - monotonic(), LONGEST_WAIT_SECONDS)):
                    if self.is_wanted():
                        self.answer(request)
        except BaseException:
            self.end_processes()
            raise
        is_late = monotonic() >= self.deadline
        self.end_processes()
        give_up = monotonic() + LAST_OUTPUT_SECONDS
        while self.channel.unsent and monotonic() < give_up:
            self.wait(POLL_SECONDS)
        if is_late:
            os.write(2, DEADLINE_PASSED)

    def is_wanted(self) -> bool:
        return self.channel.is_open and not self.signalled and monotonic() < self.deadline

    def wait(self, seconds: float) -> list[Message]:
        """Deals with whatever happens next, and gives the requests among that."""
        channel = self.channel
        pipes = self.outputs.wanted()
        sources = [self.signals, *pipes, *([REQUESTS] if channel.is_open else [])]
        readable, writable, _ = select.select(
            sources, [FRAMES] if channel.unsent else [], [], max(seconds, 0)
        )
        if writable:
            channel.flush()
        for pipe in pipes:
            if pipe in readable:
                self.outputs.relay(pipe)
        if self.signals in readable:
            self.signalled |= any(number != signal.SIGCHLD for number in os.read(self.signals, CHUNK_BYTES))
            self.commands.reap()
        return channel.receive() if REQUESTS in readable else []

    def answer(self, request: Message) -> None:
        [kind] = request.pop("type")
        try:
            if kind == b"keep":
                self.deadline = monotonic() + float(request["seconds"][0])
            elif kind == b"occupy":
                self.lock = occupy(request["directory"][0])
            elif kind == b"run":
                self.commands.start(request, self.isolated)
            elif kind == b"isolate":
                isolate(request)
                self.isolated = True
                self.channel.reply()
            elif kind == b"askLandlock":
                self.channel.reply(abi=[b"%d" % kernel.landlock_abi()])
            elif kind == b"overlay":
                mounts.overlay(os.fsdecode(request["path"][0]), os.fsdecode(request["source"][0]))
                self.channel.reply()
            else:
                ended = self.end_processes() if self.isolated else []
                self.outputs.drain()
                self.channel.reply(ended=ended)
                self.finished = True
        except (OSError, ValueError) as error:
            if kind == b"occupy":
                raise
            self.channel.reply(**describe(error))
            if kind == b"isolate":
                self.finished = True

    def end_processes(self) -> list[bytes]:
        self.commands.is_stopping = True
        self.outputs.stop_holding_back()
        ended = stop_processes(self.commands, self.grace_seconds, self.wait)
        self.outputs.drain()
        return ended


def isolate(request: Message) -> None:
    abi = request.pop("landlockAbi", None)
    rules = {access: list(map(os.fsdecode, paths)) for access, paths in request.items()}
    if abi:
        landlock.isolate(rules, int(abi[0]))
    else:
        namespaces.isolate(rules)


def occupy(directory: bytes) -> int:
    """The lock tells an agent that finds the directory abandoned whether the run may still have processes."""
    os.chdir(directory)
    lock = os.open(".", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_SH)
    return lock
