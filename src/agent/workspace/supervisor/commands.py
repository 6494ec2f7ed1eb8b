"""Starts commands, one at a time, and notes their end."""

from __future__ import annotations

import os

from .channel import BACKGROUND_OUTPUT, Channel
from .messages import Message
from .outputs import Outputs
from .spawn import create, spawn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .warm import Warm


class Commands:
    def __init__(self, channel: Channel, outputs: Outputs, warm: Warm | None) -> None:
        self.running: int | None = None
        # Set when the running command is to be stopped by one SIGINT.
        self.grace_seconds: float | None = None
        # A command that we stop gets no reply: whatever its exit code, it did not finish.
        self.is_stopping = False
        self._channel = channel
        self._outputs = outputs
        self._warm = warm

    def start(self, request: Message, isolated: bool) -> None:
        copy = create(request["copy"][0]) if "copy" in request else None
        output = log = self._outputs.add()
        try:
            if "stdout" in request:
                output = create(request["stdout"][0])
            elif copy is not None:
                output = self._outputs.add(copy)
            pid, report = spawn(request, output, log, self._warm, isolated)
        finally:
            for file in {output, log}:
                os.close(file)
        for note in report.pop("note", []):
            self._channel.send(BACKGROUND_OUTPUT, note)
        if not report:
            self.running = pid
            self.grace_seconds = float(request["graceSeconds"][0]) if "graceSeconds" in request else None
        else:
            self._channel.reply(**report)

    def reap(self) -> bool:
        """Gives whether any child is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.running:
                    self._report(os.waitstatus_to_exitcode(ended[1]))
        except ChildProcessError:
            return False
        return True

    def _report(self, code: int) -> None:
        self.running = self.grace_seconds = None
        self._outputs.drain()
        if self.is_stopping:
            return
        if self._outputs.is_copy_incomplete:
            self._channel.reply(unwritten=[b"true"])
        else:
            self._channel.reply(exitCode=[b"%d" % (code if code >= 0 else 128 - code)])
