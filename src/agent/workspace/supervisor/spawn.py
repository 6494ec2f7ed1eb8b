"""Starts a command in a session of its own, with no input."""

from __future__ import annotations

import os

from .channel import describe
from .messages import Message, decode, encode
from .signals import signal


def spawn(request: Message, output: int, log: int) -> int | Message:
    """Gives the id of the process, or why it did not start."""
    # A successful exec closes this pipe, as it does all our other files.
    reader, writer = os.pipe()
    with open(reader, "rb") as report, open(writer, "wb", buffering=0) as reporter:
        pid = os.fork()
        if pid == 0:
            try:
                execute(request, output, log)
            except (OSError, ValueError) as error:
                reporter.write(encode(describe(error)))
            finally:
                os._exit(127)
        reporter.close()
        return decode(report.read()) or pid


def execute(request: Message, output: int, log: int) -> None:
    os.setsid()
    # Python ignores these, and a command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDWR), 0)
    os.dup2(create(request["stdout"][0]) if "stdout" in request else output, 1)
    os.dup2(log, 2)
    os.chdir(request["cwd"][0])
    argv = request["argv"]
    env = {name: value for name, _, value in (pair.partition(b"=") for pair in request.get("env", []))}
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
