"""A warm runner: loads what a kind's tool needs, once, and then forks a supervisor for each run.
With no package to load, it only spares runs the start of a Python.

Each line of standard input names a run's directory, and the input's end means "stop". The new supervisor
connects to a socket that the agent has there, so this process listens to nobody else and sees no run's data.
"""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import socket
import sys
from importlib.util import module_from_spec, spec_from_file_location

from .main import main as supervise
from .messages import decode
from .warm import Warm

# The agent knows this one too.
SOCKET = "supervisor.socket"


def main(grace_seconds: float, package: str | None = None, *arguments: str) -> None:
    # Imports a module, which every command would otherwise wait for.
    os.get_exec_path()
    warm = Warm(load(package).warm_up(*arguments)) if package else None  # type: ignore[attr-defined]
    os.chdir("/")
    # The collector would otherwise touch, and so copy, every page in every fork.
    gc.collect()
    gc.freeze()
    signal.signal(signal.SIGCHLD, reap)
    os.write(1, b"\n")
    with open(0, "rb", buffering=0, closefd=False) as requests:
        for line in requests:
            if warm and warm.is_outdated():
                break
            if os.fork() == 0:
                try:
                    connect(decode(line)["directory"][0])
                    supervise(grace_seconds, warm)
                except BaseException:
                    sys.__excepthook__(*sys.exc_info())
                finally:
                    os._exit(1)
    os._exit(0)


def reap(*_: object) -> None:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def load(package: str) -> object:
    spec = spec_from_file_location("grainyard_warm", os.path.join(package, "__init__.py"))
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def connect(directory: bytes) -> None:
    """Gives this process the session, directory and standard streams that the agent gives one it starts."""
    os.setsid()
    os.chdir(directory)
    for stream in range(3):
        with socket.socket(socket.AF_UNIX) as line:
            line.connect(SOCKET)
            os.dup2(line.fileno(), stream)
