"""Starts commands as sshd does: by the login shell, with the environment that sshd gave this session's."""

from __future__ import annotations

import os
import subprocess
from subprocess import PIPE, STDOUT

from .versions import have_changed, versions_of

# sshd runs these before each command.
SSHD_SCRIPTS = ("~/.ssh/rc", "/etc/ssh/sshrc")
# sshd reads the first two for each command. What the others set, such as a umask, this process has inherited.
SETTINGS = (
    *("~/.ssh/environment", "/etc/nologin"),
    *("~/.bashrc", "/etc/bash.bashrc", "/etc/bashrc"),
    *("~/.zshenv", "/etc/zsh/zshenv", "/etc/zshenv"),
    *("~/.cshrc", "~/.tcshrc", "/etc/csh.cshrc"),
)
SSH_FAILED = 255


class Login:
    def __init__(self) -> None:
        with open(f"/proc/{os.getppid()}/environ", "rb") as file:
            self._environment = parse_environment(file.read())
        with open(f"/proc/{os.getppid()}/cmdline", "rb") as file:
            self._shell = file.read().split(b"\0")[:2]
        self.home = self._environment[b"HOME"]
        self._settings = versions_of(map(os.path.expanduser, SETTINGS + SSHD_SCRIPTS))

    def find_objection(self) -> str | None:
        if b"SSH_ORIGINAL_COMMAND" in self._environment or self._shell[1] != b"-c":
            return "its sshd forces a command"
        if any(os.path.exists(os.path.expanduser(script)) for script in SSHD_SCRIPTS):
            return "its sshd runs a script before each command"
        return None if os.access(self.home, os.X_OK) else "the user has no home directory"

    def has_changed(self) -> bool:
        return have_changed(self._settings) or not os.access(self.home, os.X_OK)

    def start(self, command: bytes, stderr: int = STDOUT) -> subprocess.Popen[bytes]:
        """Each stream is a pipe, as from sshd: Python notes at its start whether a stream can seek."""
        return subprocess.Popen(
            [*self._shell, command],
            executable=self._environment[b"SHELL"],
            env=self._environment,
            cwd=self.home,
            start_new_session=True,
            stdin=PIPE,
            stdout=PIPE,
            stderr=stderr,
        )

    def run(self, command: bytes, stdin: bytes = b"", timeout: int | None = None) -> tuple[int, bytes, bytes]:
        process = self.start(command, PIPE)
        stdout, stderr = process.communicate(stdin, timeout)
        return process.returncode if process.returncode >= 0 else SSH_FAILED, stdout, stderr


def parse_environment(text: bytes) -> dict[bytes, bytes]:
    return {name: value for name, _, value in (entry.partition(b"=") for entry in text.split(b"\0")) if name}
