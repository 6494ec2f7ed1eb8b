"""Runs a Python script in a fork of the warm runner, and does by hand what an exec and a new Python would."""

from __future__ import annotations

import os
import signal
import site
import sys
import time
from importlib.machinery import SourceFileLoader
from itertools import takewhile
from types import ModuleType
from typing import NoReturn

from . import kernel, privileges
from .leaving import leave
from .libraries import Libraries

PR_SET_NAME = 15
# Hooks that Python runs as it starts. They are run again.
START_UP_MODULES = ("sitecustomize", "usercustomize")


class Warm:
    def __init__(self, sources: list[str], libraries: Libraries) -> None:
        """A change to one of `sources`, to Python or to what it has installed outdates what is loaded."""
        self._modules = dict(sys.modules)
        self._libraries = libraries
        self._stamps = {path: stamp(path) for path in (sys.executable, *sys.path, *sources)}

    def is_outdated(self) -> bool:
        return any(stamp(path) != known for path, known in self._stamps.items())

    def find_objection(self, env: dict[bytes, bytes]) -> str | None:
        """Takes on the environment, and says why a new Python could behave differently in it."""
        os.environb.clear()
        os.environb.update(env)
        return "the installation has changed" if self.is_outdated() else self._libraries.find_objection()

    def run(self, argv: list[bytes], isolated: bool) -> NoReturn:
        if isolated:
            privileges.give_up()
        kernel.call("prctl", PR_SET_NAME, os.path.basename(argv[0]), 0, 0, 0)
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_IGN)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
        # Only now, as it opens this process's files to the run's others.
        kernel.prctl(privileges.PR_SET_DUMPABLE, 1)
        status = 1
        try:
            sys.argv = list(map(os.fsdecode, argv))
            renew_state()
            restart_site()
            self._libraries.make_way()
            run_as_main(sys.argv[0])
            status = 0
        except SystemExit as stop:
            if stop.code is None or isinstance(stop.code, int):
                status = stop.code or 0
            else:
                print(stop.code, file=sys.stderr)
        except BaseException:
            sys.excepthook(*sys.exc_info())
        leave(status, set(self._modules))


def stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


def renew_state() -> None:
    """`random` reseeds itself in a fork. OpenSSL goes by the process id, which namespaces repeat."""
    time.tzset()
    if ssl := sys.modules.get("_ssl"):
        ssl.RAND_add(os.urandom(32), 32)
    if processes := sys.modules.get("multiprocessing.process"):
        processes.current_process().authkey = os.urandom(32)


def restart_site() -> None:
    for name in list(sys.modules):
        if name.partition(".")[0] in (__package__, *START_UP_MODULES):
            del sys.modules[name]
    first = os.environ["PYTHONPATH"].split(os.pathsep) if os.environ.get("PYTHONPATH") else []
    sys.path[:] = [*first, *takewhile(lambda path: not path.endswith("-packages"), sys.path)]
    site.ENABLE_USER_SITE = None
    site.main()


def run_as_main(script: str) -> None:
    sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = script
    loader = SourceFileLoader("__main__", script)
    exec(loader.source_to_code(loader.get_data(script), script), vars(main))
