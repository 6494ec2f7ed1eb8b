"""Gives the modules of a `local` connection a loaded Python that forks them, as an SSH session does.

That Python loads while Ansible does. It is started by the very command that a plain module has, and serves
only that command. So a task with `become`, `environment` or another interpreter gets a new Python as ever.
"""

from __future__ import annotations

import atexit
import base64
import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from types import ModuleType
from typing import TYPE_CHECKING

from grainyard_host.frames import send
from grainyard_host.programs import ARCHIVE, RUNNER, build_program
from grainyard_host.runners import ask_runner

from .payloads import repack
from .rehearsal import Module
from .sources import Sources

if TYPE_CHECKING:
    from ansible.plugins.connection import ConnectionBase

Result = tuple[int, bytes, bytes]

LOCAL = re.compile(rb"\blocal(host|_action)?\b(?!/)|127\.0\.0\.1")
SEARCHED_BYTES = 1 << 16
# Callbacks change these after the runner has started. A shell may drop a name with any other character.
CHANGEABLE = re.compile(rb"(GRAINYARD|ANSIBLE)_\w*")
SHELL = "/bin/sh"
# The program is in a file, since writing that much to a pipe would wait for Python to start.
PRELUDE = """
import os, sys
os.dup2({requests}, 0)
os.close({requests})
with open({program}, "rb") as file:
    program = file.read()
exec(program)
"""


class LocalModules:
    def __init__(self, model: Module, sources: Sources) -> None:
        found = ARCHIVE.search(model.source)
        assert found
        archive = base64.b64encode(repack(base64.b64decode(found[1]), sources.prepared))
        self._program = build_program(RUNNER, "serve", os.fsencode(sys.executable), archive)
        self._command = model.command
        self._runner: Runner | None = None

    def start(self) -> None:
        """Ansible has read nothing yet, so this goes by the words in the playbook and the inventory."""
        with contextlib.suppress(OSError):
            if any(map(mentions_local, sys.argv[1:])):
                self._runner = Runner(self._command, self._program)

    def offer(self, local: ModuleType) -> None:
        plain = local.Connection.exec_command

        def execute(
            connection: ConnectionBase, cmd: str, in_data: bytes | None = None, sudoable: bool = True
        ) -> object:
            is_plain = (
                type(connection) is local.Connection
                and cmd == self._command
                and local.C.DEFAULT_EXECUTABLE == SHELL
                # A task's `timeout` abandons the module, whose reply the runner could then give to nobody.
                and not signal.getitimer(signal.ITIMER_REAL)[0]
            )
            if self._runner and is_plain and in_data and (archive := ARCHIVE.search(in_data)):
                connection._connect()
                if result := self._runner.run(in_data, archive[1], os.fsencode(connection.cwd or ".")):
                    local.display.vvv(f"EXEC (warm) {cmd}", host=connection._play_context.remote_addr)
                    return result
            return plain(connection, cmd, in_data, sudoable)

        local.Connection.exec_command = execute


class Runner:
    """Ansible's workers inherit its pipes. One at a time may use them: the one that has read the token."""

    def __init__(self, command: str, program: bytes) -> None:
        self._environment = dict(os.environb)
        theirs, self._requests = os.pipe()
        self._replies, output = os.pipe()
        with tempfile.TemporaryFile() as file:
            file.write(program)
            file.seek(0)
            # Python notes at its start whether a stream can seek, so each must be a pipe, as a module's is.
            self._process = subprocess.Popen(
                [SHELL, "-c", command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                pass_fds=[theirs, file.fileno()],
            )
            assert self._process.stdin
            with self._process.stdin as script:
                script.write(PRELUDE.format(requests=theirs, program=file.fileno()).encode())
        os.close(theirs)
        os.close(output)
        self._token, self._token_return = os.pipe()
        os.set_blocking(self._token, False)
        os.write(self._token_return, b".")
        atexit.register(self._stop, os.getpid())

    def run(self, source: bytes, archive: bytes, folder: bytes) -> Result | None:
        """None if the module has not been started."""
        names = {name for name, _ in self._environment.items() ^ os.environb.items()}
        can_enter = os.path.isdir(os.path.join(folder, b"."))
        if not all(map(CHANGEABLE.fullmatch, names)) or not can_enter:
            return None
        variables = [name + b"=" + os.environb[name] if name in os.environb else name for name in names]
        variables.append(b"PWD=" + name_of(folder))
        if not self._take_token():
            return None
        # After an interrupt the reply is still to come, so nobody gets the token again.
        reply = ask_runner(self._requests, self._replies, source, archive, *variables)
        os.write(self._token_return, b".")
        return (int(reply[0]), reply[1], reply[2]) if reply else None

    def _take_token(self) -> bool:
        with contextlib.suppress(BlockingIOError):
            return bool(os.read(self._token, 1))
        return False

    def _stop(self, owner: int) -> None:
        """It must have gone before Ansible has, or the log would list it as a background process."""
        if owner == os.getpid() and self._take_token():
            with contextlib.suppress(BrokenPipeError):
                send(self._requests)
            self._process.wait()


def mentions_local(word: str) -> bool:
    if not os.path.isfile(word):
        return bool(LOCAL.search(os.fsencode(word)))
    with open(word, "rb") as file:
        return bool(LOCAL.search(file.read(SEARCHED_BYTES)))


def name_of(folder: bytes) -> bytes:
    """As a shell sets `PWD`: it keeps the one that it was given, if that is right."""
    with contextlib.suppress(KeyError, OSError):
        if os.path.isabs(given := os.environb[b"PWD"]) and os.path.samefile(given, folder):
            return given
    return os.path.realpath(folder)
