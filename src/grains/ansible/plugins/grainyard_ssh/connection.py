"""Sends through a host's session what it can serve, and leaves the rest to Ansible's own `ssh` connection."""

from __future__ import annotations

import atexit
import contextlib
import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from stat import S_IWUSR
from types import ModuleType

from ansible import release
from ansible.errors import AnsibleConnectionFailure
from ansible.plugins import connection as builtin_connections
from ansible.plugins.connection import ConnectionBase
from ansible.utils.display import Display
from grainyard_host.programs import ARCHIVE, SHEBANG
from grainyard_host.server import is_small_file, mode_of, write_file

from .session import Broken, Session, Unavailable
from .target import Target, digest_of, find_target

# This leans on private methods of the connection, so it serves only the releases that the tests run on.
TESTED_RELEASES = range(14, 21)
SSH_FAILED = 255

Result = tuple[int, bytes, bytes]


def use_sessions(parent: str) -> None:
    """The sessions go in a folder in `parent`, which only this run can reach."""
    ssh = sys.modules.get("ansible.plugins.connection.ssh")
    if ssh is None or os.path.dirname(str(ssh.__file__)) != os.path.dirname(builtin_connections.__file__):
        return
    folder = Path(parent, f"sessions-{os.getpid()}")

    def wrap(name: str, serve: Callable[..., object]) -> None:
        plain = getattr(ssh.Connection, name)

        def method(connection: ConnectionBase, *args: object, **kwargs: object) -> object:
            # Another plugin that builds on `ssh` may mean something else by a command.
            if type(connection) is ssh.Connection and not getattr(connection._shell, "_IS_WINDOWS", False):
                host = Host(connection, ssh, folder)
                try:
                    return serve(host, *args, **kwargs)
                except Unavailable as reason:
                    if str(reason):
                        host.say(f"Plain SSH, because {reason}.")
            return plain(connection, *args, **kwargs)

        method.plain = plain  # type: ignore[attr-defined]
        setattr(ssh.Connection, name, method)

    wrap("exec_command", Host.execute)
    wrap("_file_transport_command", Host.transfer)
    wrap("reset", Host.reset)
    atexit.register(close_sessions, folder, os.getpid())


def close_sessions(folder: Path, owner: int) -> None:
    if owner == os.getpid():
        for each in folder.glob("*/*"):
            Session(each).close()
        shutil.rmtree(folder, ignore_errors=True)


class Host:
    """One call of a connection. A method that raises `Unavailable` leaves the call to plain SSH."""

    def __init__(self, connection: ConnectionBase, ssh: ModuleType, folder: Path) -> None:
        self._connection, self._ssh, self._folder = connection, ssh, folder
        self._name = connection.host = connection.get_option("host") or connection._play_context.remote_addr
        folder.mkdir(exist_ok=True)

    def execute(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> Result:
        shebang, archive = SHEBANG.match(in_data or b""), ARCHIVE.search(in_data or b"")
        if shebang and archive:
            code, stdout, stderr = self._run_module(os.fsencode(cmd), shebang[1], archive)
        elif sudoable:
            raise Unavailable("a command is not a pipelined Python module")
        else:
            code, stdout, stderr = self._ask(
                self._find_session(), b"command", os.fsencode(cmd), in_data or b""
            )
        Display().vvv(f"SSH SESSION: EXEC {cmd}", host=self._name)
        result = int(code), stdout, stderr
        if result[0] == SSH_FAILED and in_data:
            raise AnsibleConnectionFailure(
                f'Data could not be sent to remote host "{self._name}". '
                f"Make sure this host can be reached over ssh: {os.fsdecode(stderr)}"
            )
        self._ssh._handle_error(0, b"ssh", result, self._connection._play_context.no_log, self._name)
        return result

    def transfer(self, in_path: str, out_path: str, action: str) -> Result:
        session = self._find_session()
        if action == "get":
            mode, content = self._ask(session, b"get", os.fsencode(in_path))
            try:
                write_file(out_path, int(mode) & 0o777 | S_IWUSR, content)
            except OSError:
                raise Unavailable from None
        elif os.access(in_path, os.R_OK) and is_small_file(in_path):
            self._ask(
                session, b"put", os.fsencode(out_path), b"%d" % mode_of(in_path), Path(in_path).read_bytes()
            )
        else:
            raise Unavailable("a file is large")
        return 0, b"", b""

    def reset(self) -> None:
        """Ansible only closes the connection to new commands, and a session would keep the user logged in."""
        for each in self._folder_of(self._find_target()).parent.glob("*"):
            Session(each).close_unless_busy()
        raise Unavailable

    def say(self, message: str) -> None:
        """Once for each host."""
        line = f"{self._name}{f':{self._connection.port}' if self._connection.port else ''}: {message}"
        with contextlib.suppress(FileExistsError):
            (self._folder / f"said-{digest_of(line.encode())}").touch(exist_ok=False)
            Display().display(line)

    def _run_module(self, command: bytes, python: bytes, archive: re.Match[bytes]) -> list[bytes]:
        head, found, tail = command.rpartition(python)
        if not (found and head.endswith((b" ", b"'")) and re.fullmatch(rb"""['"]*( && sleep 0)?'""", tail)):
            raise Unavailable("a module's command is unusual")
        marker = self._check_become(command)
        before, after = archive.string[: archive.start(1)], archive.string[archive.end(1) :]
        target = self._find_target()
        session = Session(self._folder_of(target))

        def ask() -> list[bytes]:
            if not session.exists():
                self._open(session, target, python.decode())
            return self._ask(session, b"module", head, python, tail, before, after, archive=archive[1])

        was_open = session.exists()
        try:
            code, stdout, stderr = ask()
        except Unavailable:
            if session.exists() or not was_open:
                raise
            code, stdout, stderr = ask()
        self.say("Using an SSH session.")
        return [code, stdout.replace(marker, b"", 1), stderr]

    def _check_become(self, command: bytes) -> bytes:
        """Gives the line by which the command shows that it has become root."""
        become = self._connection.become
        marker = os.fsencode(become.success or "") if become else b""
        if not marker or marker not in command:
            return b""
        if become.name != "sudo" or become.prompt:
            raise Unavailable("become is not by sudo without a password")
        # A process that stayed would keep a later task from changing or removing that user.
        if become.get_option("become_user", playcontext=self._connection._play_context) not in (
            "root",
            None,
            "",
        ):
            raise Unavailable("become_user is not root")
        return marker + b"\n"

    def _open(self, session: Session, target: Target, python: str) -> None:
        if not os.path.exists(target.socket):
            # Ansible logs in as it always does, with its passwords, retries and errors.
            self._ssh.Connection.exec_command.plain(self._connection, "cat", b"\n", sudoable=False)
        session.open(self._build_command(), target.socket, python, self._connection.get_option("timeout"))

    def _ask(self, session: Session, *request: bytes, archive: bytes = b"") -> list[bytes]:
        self._connection._connected = True
        try:
            return session.ask(*request, archive=archive)
        except Broken as error:
            raise AnsibleConnectionFailure(
                f"The connection to the host closed during the task, which may have run. {error}".strip()
            ) from None

    def _find_session(self) -> Session:
        return Session(self._folder_of(self._find_target()))

    def _folder_of(self, target: Target) -> Path:
        return self._folder / digest_of(os.fsencode(target.socket)) / target.digest

    def _find_target(self) -> Target:
        if int(release.__version__.split(".")[1]) not in TESTED_RELEASES:
            raise Unavailable(f"sessions are not tested with ansible-core {release.__version__}")
        if os.path.basename(self._connection.get_option("ssh_executable")) != "ssh":
            raise Unavailable("ssh_executable is not ssh")
        target = find_target(self._build_command(), self._folder)
        if not target.socket:
            raise Unavailable("the SSH options do not share a connection, or ask for a terminal")
        return target

    def _build_command(self) -> list[bytes]:
        program = self._connection.get_option("ssh_executable")
        command: list[bytes] = self._connection._build_command(program, "ssh", self._name)
        # A session joins a connection that is logged in, so it needs no password.
        if command[0] == b"sshpass":
            for end in self._connection.sshpass_pipe:
                os.close(end)
        return command[command.index(os.fsencode(program)) :]
