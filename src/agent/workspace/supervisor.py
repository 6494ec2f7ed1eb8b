"""Runs one command, and ends all its processes when the agent asks or dies.

Standard input carries one line of JSON, a `Request`; its end means "stop". Standard output carries the
command's output. Standard error carries one JSON report: `{"exitCode"}` or `{"errno", "message"}`.
"""

from __future__ import annotations

import array
import contextlib
import errno
import fcntl
import json
import os
import queue
import select
import signal
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Callable, Iterable
from typing import NoReturn, TypedDict

GRACE_SECONDS = 5.0
LAST_OUTPUT_SECONDS = 1.0
POLL_SECONDS = 0.02
CHUNK_BYTES = 65536
PR_SET_CHILD_SUBREAPER = 36


class Request(TypedDict):
    argv: list[str]
    env: dict[str, str]
    cwd: str


def main() -> NoReturn:
    request: Request = json.loads(sys.stdin.buffer.readline())
    adopt_orphans()

    # Holds the exit code once the output is through, or None for "stop"; whichever comes first counts.
    endings: queue.SimpleQueue[int | None] = queue.SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: endings.put(None))

    # Node's "pipes" are sockets, on which /dev/stdout cannot be opened, so the command gets a real one.
    output, command_output = os.pipe()
    try:
        command = subprocess.Popen(
            [word.encode(errors="replace") for word in request["argv"]],
            env={name.encode(): value.encode(errors="replace") for name, value in request["env"].items()},
            cwd=request["cwd"],
            stdin=subprocess.DEVNULL,
            stdout=open(request["stdout"], "wb") if "stdout" in request else command_output,
            stderr=command_output,
            start_new_session=True,
        )
    except OSError as error:
        report({"errno": errno.errorcode.get(error.errno or 0, ""), "message": error.strerror})
    except ValueError as error:
        report({"errno": "EINVAL", "message": str(error)})

    exited, announce_exit = os.pipe()
    start(lambda: reap(command.pid, announce_exit))
    start(lambda: stop_when_input_ends(endings))
    relaying = start(lambda: endings.put(relay(output, exited)))

    exit_code = endings.get()
    if exit_code is None:
        terminate(command.pid)
        relaying.join(LAST_OUTPUT_SECONDS)
        exit_code = 128 + signal.SIGTERM
    report({"exitCode": exit_code})


def adopt_orphans() -> None:
    """Keeps daemons among our descendants. Outside Linux, one that forked twice is out of reach."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError):
            import ctypes

            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def start(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def reap(command: int, announce_exit: int) -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            pid, status = os.wait()
            if pid == command:
                code = 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
                os.write(announce_exit, bytes([code]))


def stop_when_input_ends(endings: queue.SimpleQueue[int | None]) -> None:
    with contextlib.suppress(OSError):
        while os.read(0, CHUNK_BYTES):
            pass
    endings.put(None)


def relay(output: int, exited: int) -> int:
    """Ends with the command and not with the pipe, which a background process may hold open for ever."""
    while exited not in select.select([output, exited], [], [])[0]:
        forward(os.read(output, CHUNK_BYTES))
    waiting = array.array("i", [0])
    fcntl.ioctl(output, termios.FIONREAD, waiting)
    if waiting[0]:
        forward(os.read(output, waiting[0]))
    return os.read(exited, 1)[0]


def forward(data: bytes) -> None:
    # With the agent gone the output is dropped, so that a command that is cleaning up never blocks on it.
    with contextlib.suppress(OSError):
        while data:
            data = data[os.write(1, data) :]


def terminate(group: int) -> None:
    known = descendants({os.getpid()})
    send(signal.SIGTERM, [-group, *(pid for pid in known if group_of(pid) != group)])
    deadline = time.monotonic() + GRACE_SECONDS
    while known := descendants({os.getpid(), *known}):
        if time.monotonic() > deadline:
            send(signal.SIGKILL, known)
        # A process in uninterruptible sleep, or one that sudo gave to another user, may never go.
        if time.monotonic() > deadline + GRACE_SECONDS:
            return
        time.sleep(POLL_SECONDS)


def send(number: signal.Signals, pids: Iterable[int]) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def group_of(pid: int) -> int | None:
    try:
        return os.getpgid(pid)
    except OSError:
        return None


def descendants(roots: set[int]) -> set[int]:
    """The roots that still exist and everything under them, less this process."""
    parents = parents_from_proc() if sys.platform == "linux" else parents_from_ps()
    found = roots & parents.keys()
    while children := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= children
    return found - {os.getpid()}


def parents_from_proc() -> dict[int, int]:
    parents = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
            # The name, in brackets, may hold anything; the state and the parent follow it.
            parents[int(name)] = int(stat.read().rpartition(b")")[2].split()[1])
    return parents


def parents_from_ps() -> dict[int, int]:
    with subprocess.Popen(["/bin/ps", "-axo", "pid=,ppid="], stdout=subprocess.PIPE) as ps:
        rows = [row.split() for row in ps.communicate()[0].splitlines()]
    return {int(pid): int(parent) for pid, parent in rows if int(pid) != ps.pid}


def report(message: dict[str, object]) -> NoReturn:
    with contextlib.suppress(OSError):
        os.write(2, b"\n" + json.dumps(message).encode())
    # A normal exit would finalise the interpreter under threads that are blocked in system calls.
    os._exit(0)


if __name__ == "__main__":
    main()
