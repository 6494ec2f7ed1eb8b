"""A warm runner: loads what a kind's tool needs, once, and then forks a supervisor for each run.
With no package to load, it only spares runs the start of a Python.

Each line of standard input names a directory, a socket in it and a token. The input's end means "stop".
The new supervisor connects to the agent there, so this process listens to nobody else and sees no run's data.
"""

from __future__ import annotations

import _socket
import gc
import os
import sys

from . import namespaces
from .main import main as supervise
from .messages import Message, decode
from .signals import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .warm import Warm


def main(grace_seconds: float, package: str | None = None, *arguments: str) -> None:
    warm = warm_up(package, arguments) if package else None
    os.chdir("/")
    # The collector would otherwise touch, and so copy, every page in every fork.
    gc.collect()
    gc.freeze()
    signal.signal(signal.SIGCHLD, reap)
    os.write(1, b"\n")
    with open(0, "rb", closefd=False) as requests:
        for line in requests:
            if warm and warm.is_outdated():
                break
            request = decode(line)
            if os.fork() == 0:
                try:
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    connect(request)
                    if "namespaces" in request:
                        namespaces.prepare()
                    supervise(grace_seconds, warm)
                except BaseException:
                    sys.__excepthook__(*sys.exc_info())
                finally:
                    os._exit(1)
    os._exit(0)


def reap(*_: object) -> None:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return


def warm_up(package: str, arguments: tuple[str, ...]) -> Warm:
    from importlib.util import module_from_spec, spec_from_file_location

    from .libraries import Libraries
    from .warm import Warm

    spec = spec_from_file_location("grainyard_warm", os.path.join(package, "__init__.py"))
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    libraries = Libraries()
    with libraries.watch_imports():
        spec.loader.exec_module(module)
        sources = module.warm_up(*arguments)
    return Warm(sources, libraries)


def connect(request: Message) -> None:
    """Gives this process the session and standard streams that the agent gives one it starts."""
    os.setsid()
    os.chdir(request["directory"][0])
    for stream in range(3):
        line = _socket.socket(_socket.AF_UNIX)
        line.connect(request["socket"][0])
        line.sendall(b"%s%d" % (request["token"][0], stream))
        os.dup2(line.fileno(), stream)
        line.close()
