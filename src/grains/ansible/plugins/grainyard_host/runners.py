"""Finds, for each module, a loaded Python that is in all respects the one that its command would start.

The command really runs, login shell and sudo included, but with `cat` in place of Python. What `cat`
inherits is what the module would have had. Only a runner that was started with just that may fork the module.
"""

from __future__ import annotations

import contextlib
import re
from subprocess import TimeoutExpired

from .frames import receive, send, write_all
from .login import Login, parse_environment

PROBE_FILES = ("cmdline", "environ", "cmdline", "stat", "status", "limits")
PROBE = b" ".join([b"/bin/cat", *(f"/proc/self/{name}".encode() for name in PROBE_FILES)])
PROBE_CMDLINE = PROBE.replace(b" ", b"\0") + b"\0"
# `sudo -i` escapes the spaces.
PROBE_IN_SUDO = re.compile(PROBE.replace(b" ", rb"\\? "))
# A sudo that hangs is left to plain SSH, which has a time limit and an error for it.
PROBE_SECONDS = 10
INHERITED = re.compile(
    rb"^(?:Umask|[UG]id|Groups|Sig[BI]|Cap|NoNew|Seccomp|Cpus_allowed|Max ).*", re.MULTILINE
)
NICE_FIELD = 18
# Ansible puts a new one in each sudo command.
BECOME_KEY = re.compile(rb"BECOME-SUCCESS-\w+")
MOST_RUNNERS = 4


def ask_runner(requests: int, replies: int, *request: bytes) -> list[bytes] | None:
    """Gives the module's exit status and output. None if the runner has not started it, and never will."""
    try:
        send(requests, *request)
        receive(replies)
    except (EOFError, OSError):
        return None
    try:
        return receive(replies)
    except EOFError:
        return [b"137", b"", b"The process that forked the module was killed.\n"]


class Runner:
    def __init__(self, login: Login, command: bytes, program: bytes, python: bytes, archive: bytes) -> None:
        self._process = login.start(command)
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin.fileno(), self._process.stdout.fileno()
        # One that has not started fails its first request.
        with contextlib.suppress(EOFError, OSError):
            write_all(self._requests, program)
            receive(self._replies)
            send(self._requests, b"detach" if b"=" in command else b"stay", python, archive)

    def ask(self, *request: bytes) -> list[bytes] | None:
        return ask_runner(self._requests, self._replies, *request)

    def stop(self) -> None:
        self._process.communicate()


class Runners:
    def __init__(self, login: Login, options: bytes, program: bytes) -> None:
        """With `options`, Python reads `program` and becomes a runner."""
        self._login, self._options, self._program = login, options, program
        self._runners: dict[object, Runner] = {}
        self._refused: set[bytes] = set()

    def run(
        self, head: bytes, python: bytes, tail: bytes, source: bytes, archive: bytes
    ) -> list[bytes] | None:
        """`head + python + tail` is the command. Gives its exit status and output, if it was run."""
        command = BECOME_KEY.sub(b"", head + python + tail)
        if command in self._refused:
            return None
        try:
            status, stdout, stderr = self._login.run(head + PROBE + tail, timeout=PROBE_SECONDS)
        except TimeoutExpired:
            status, stdout, stderr = 1, b"", b""
        if status == 0 and stdout.count(PROBE_CMDLINE) == 2:
            greeting, inherited, process = stdout.split(PROBE_CMDLINE)
            environment = parse_environment(inherited)
            environment.pop(b"_", None)
            sudo_command = PROBE_IN_SUDO.sub(python, environment.pop(b"SUDO_COMMAND", b""))
            key = (command, *environment.items(), *INHERITED.findall(process), process.split()[NICE_FIELD])
            start = head + python + self._options + tail
            variables = [b"SUDO_COMMAND=" + sudo_command] if sudo_command else []
            if reply := self._ask(key, start, python, source, archive, *variables):
                return [reply[0], greeting + reply[1], stderr + reply[2]]
        self._refused.add(command)
        return None

    def _ask(
        self, key: object, start: bytes, python: bytes, source: bytes, archive: bytes, *variables: bytes
    ) -> list[bytes] | None:
        # A runner that is out of date ends without an answer, and a new one takes its place.
        for known in (self._runners.pop(key, None), None):
            runner = known or Runner(self._login, start, self._program, python, archive)
            if reply := runner.ask(source, archive, *variables):
                self._runners[key] = runner
                if len(self._runners) > MOST_RUNNERS:
                    self._runners.pop(next(iter(self._runners))).stop()
                return reply
            runner.stop()
            if not known:
                break
        return None
