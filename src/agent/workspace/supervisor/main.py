"""The event loop. It has one thread, as unshare(2) and fork(2) need."""

from __future__ import annotations

import os
import select
import signal
import time
from typing import Any

from . import mounts, namespaces, processes
from .channel import CHUNK_BYTES, FRAMES, REQUESTS, Channel
from .commands import Commands

LAST_OUTPUT_SECONDS = 1.0


def main() -> None:
    Supervisor().serve()


class Supervisor:
    def __init__(self) -> None:
        self.channel = Channel()
        self.commands = Commands(self.channel)
        self.isolated = False
        self.finished = False
        self.signalled = False
        self.signals = watch_signals()

    def serve(self) -> None:
        processes.adopt_orphans()
        try:
            while self.is_wanted() and (self.channel.unsent or not self.finished):
                if request := self.wait(None):
                    self.answer(request)
        finally:
            if not (self.finished and self.is_wanted()):
                self.end_processes()
                deadline = time.monotonic() + LAST_OUTPUT_SECONDS
                while self.channel.unsent and time.monotonic() < deadline:
                    self.wait(processes.POLL_SECONDS)

    def is_wanted(self) -> bool:
        return self.channel.is_open and not self.signalled

    def wait(self, seconds: float | None) -> dict[str, Any] | None:
        """Deals with whatever happens next, and gives the request if that is one."""
        channel = self.channel
        # While the agent is behind, the pipes are left to fill up, which holds their writers back.
        outputs = [] if channel.unsent else list(self.commands.outputs)
        sources = [self.signals, *outputs, *([REQUESTS] if channel.is_open else [])]
        readable, writable, _ = select.select(sources, [FRAMES] if channel.unsent else [], [], seconds)
        if writable:
            channel.flush()
        for output in outputs:
            if output in readable:
                self.commands.relay(output)
        if self.signals in readable:
            self.signalled |= any(number != signal.SIGCHLD for number in os.read(self.signals, CHUNK_BYTES))
            self.commands.reap()
        return channel.receive() if REQUESTS in readable else None

    def answer(self, request: dict[str, Any]) -> None:
        try:
            if request["type"] == "run":
                self.commands.start(
                    request["argv"],
                    request["env"],
                    request["cwd"],
                    request.get("stdout"),
                    request.get("copy"),
                )
            elif request["type"] == "isolate":
                namespaces.isolate(request["rules"])
                self.isolated = True
                self.channel.reply()
            elif request["type"] == "overlay":
                mounts.overlay(request["path"], request["source"])
                self.channel.reply()
            else:
                ended = self.end_processes() if self.isolated else []
                self.commands.drain()
                self.channel.reply(ended=ended)
                self.finished = True
        except (OSError, ValueError) as error:
            self.channel.refuse(error)
            if request["type"] == "isolate":
                self.finished = True

    def end_processes(self) -> list[str]:
        running = self.commands.running
        ended = processes.terminate(running.pid if running else None, self.wait)
        self.commands.drain()
        return ended


def watch_signals() -> int:
    """Gives a pipe that carries the number of each signal received."""
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return signals
