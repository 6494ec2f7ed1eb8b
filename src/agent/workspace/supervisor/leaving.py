"""Ends a warm command as Python would, but without taking apart objects that have nothing left to do."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import gc
import io
import os
import sys
import threading
from typing import NoReturn

FILES = (io.FileIO, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.TextIOWrapper)
# Their finalizers only give back what the end of the process gives back.
IDLE = ("multiprocessing.connection", "subprocess")


def leave(status: int, loaded: set[str]) -> NoReturn:
    """`loaded` names the runner's modules. Taking those apart would copy every page of them."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    with contextlib.suppress(Exception):
        if flush_files():
            ctypes.pythonapi.exit(status)
    for name in loaded - {"sys", "builtins", "__main__"}:
        sys.modules.pop(name, None)
    ctypes.pythonapi.Py_Exit(status)
    os._exit(status)


def flush_files() -> bool:
    """False, with nothing flushed, if some other object has a finalizer to run."""
    objects = gc.get_objects()
    kinds = {k for k in set(map(type, objects)) if hasattr(k, "__del__") and k.__module__ not in IDLE}
    if not kinds.issubset(FILES):
        return False
    files = [each for each in objects if type(each) in kinds]
    for file in (*files, sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        if file and not getattr(file, "closed", False):
            file.flush()
    return True
