"""Starts a command in a session of its own, with no input."""

from __future__ import annotations

import os

from .channel import describe
from .messages import Message, decode, encode
from .signals import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .warm import Warm


def spawn(request: Message, output: int, log: int, warm: Warm | None, isolated: bool) -> tuple[int, Message]:
    """Gives the id of the process, with why it did not start, or with a `note` on how it did."""
    # A successful start closes this pipe, as it does all our other files.
    reader, writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            env = settle_in(request, output, log)
            if warm and "warm" in request:
                objection = warm.find_objection(env)
                note = f"Cold start: {objection}.\n" if objection else "Warm start.\n"
                os.write(writer, encode({"note": [note.encode()]}) + b" ")
                if not objection:
                    warm.run(request["argv"], isolated)
            execute(request["argv"], env)
        except (OSError, ValueError) as error:
            os.write(writer, encode(describe(error)))
        finally:
            os._exit(127)
    os.close(writer)
    with open(reader, "rb") as report:
        return pid, decode(report.read())


def settle_in(request: Message, output: int, log: int) -> dict[bytes, bytes]:
    """Gives the command's environment."""
    os.setsid()
    # Python ignores these, and a command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDWR), 0)
    os.dup2(create(request["stdout"][0]) if "stdout" in request else output, 1)
    os.dup2(log, 2)
    os.chdir(request["cwd"][0])
    return {name: value for name, _, value in (pair.partition(b"=") for pair in request.get("env", []))}


def execute(argv: list[bytes], env: dict[bytes, bytes]) -> None:
    try:
        os.execvpe(argv[0], argv, env)
    except OSError as error:
        raise OSError(error.errno, error.strerror, argv[0]) from error


def create(path: bytes) -> int:
    """An earlier command could have left a FIFO there, or a link to a file that only we may open."""
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
    # Ansible refuses to start with a non-blocking stream.
    os.set_blocking(file, True)
    return file
