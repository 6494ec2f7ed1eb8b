"""Starts a command in a session of its own, with no input."""

from __future__ import annotations

import errno
import os

from .channel import describe
from .messages import Message, decode, encode
from .signals import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .warm import Warm

# Python ignores these, and a command would inherit that.
IGNORED = (signal.SIGPIPE, signal.SIGXFSZ)


def spawn(request: Message, output: int, log: int, warm: Warm | None, isolated: bool) -> tuple[int, Message]:
    """Gives the id of the process, with why it did not start, or with a `note` on how it did."""
    argv = request["argv"]
    env = {name: value for name, _, value in (pair.partition(b"=") for pair in request.get("env", []))}
    os.chdir(request["cwd"][0])
    if "warm" not in request:
        try:
            return spawn_without_fork(argv, env, output, log), {}
        except NotImplementedError:
            # This Python was built for a C library that cannot start a session in that way.
            pass
        except OSError as error:
            raise OSError(error.errno, error.strerror, argv[0]) from error
    # A successful start closes this pipe, as it does all our other files.
    reader, writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            settle_in(output, log)
            if warm and "warm" in request:
                objection = warm.find_objection(env)
                note = f"Cold start: {objection}.\n" if objection else "Warm start.\n"
                os.write(writer, encode({"note": [note.encode()]}) + b" ")
                if not objection:
                    warm.run(argv, isolated)
            execute(argv, env)
        except (OSError, ValueError) as error:
            os.write(writer, encode(describe(error)))
        finally:
            os._exit(127)
    os.close(writer)
    with open(reader, "rb") as report:
        return pid, decode(report.read())


def spawn_without_fork(argv: list[bytes], env: dict[bytes, bytes], output: int, log: int) -> int:
    streams = [
        (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDWR, 0),
        (os.POSIX_SPAWN_DUP2, output, 1),
        (os.POSIX_SPAWN_DUP2, log, 2),
    ]
    return os.posix_spawn(find(argv[0], env), argv, env, file_actions=streams, setsid=True, setsigdef=IGNORED)


def settle_in(output: int, log: int) -> None:
    os.setsid()
    for number in IGNORED:
        signal.signal(number, signal.SIG_DFL)
    for stream, file in enumerate((os.open(os.devnull, os.O_RDWR), output, log)):
        os.dup2(file, stream)


def execute(argv: list[bytes], env: dict[bytes, bytes]) -> None:
    try:
        os.execve(find(argv[0], env), argv, env)
    except OSError as error:
        raise OSError(error.errno, error.strerror, argv[0]) from error


def find(name: bytes, env: dict[bytes, bytes]) -> bytes:
    """Goes by the command's PATH, where `posix_spawnp` would go by ours."""
    if b"/" in name:
        return name
    folders = env.get(b"PATH", os.defpath.encode()).split(b":")
    found = [path for folder in folders if os.access(path := b"%s/%s" % (folder or b".", name), os.F_OK)]
    if not found:
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
    return next((path for path in found if os.access(path, os.X_OK) and os.path.isfile(path)), found[0])


def create(path: bytes) -> int:
    """An earlier command could have left a FIFO there, or a link to a file that only we may open."""
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
    # Ansible refuses to start with a non-blocking stream.
    os.set_blocking(file, True)
    return file
