"""A Python with Ansible's `module_utils` imported, which forks a process for each module.

It first says that it has taken a module, and then gives the result. If it cannot serve, it just ends.
"""

from __future__ import annotations

import contextlib
import gc
import glob
import os
import select
import signal
import site
import sys
import time
from types import ModuleType, TracebackType

from .archives import Archives
from .frames import receive, send
from .versions import have_changed, versions_of

SYSTEM_FILES = ("/etc/ld.so.cache", "/etc/ld.so.preload", "/usr/lib/locale", "/usr/lib/locale/locale-archive")


def main() -> None:
    send(1, b"started")
    way, python, archive = receive(0)
    # Lets the shells and sudo above it end, whose command lines show a task's variables to every user.
    if way == b"stay" or os.fork() == 0:
        serve(python, archive)


def serve(python: bytes, first_archive: bytes) -> None:
    """An empty request ends it."""
    # A wrapper, such as pyenv's, may choose another Python the next time.
    if not os.path.samefile(python, "/proc/self/exe"):
        return
    archives = Archives(first_archive)
    loaded = versions_of([os.fsdecode(python), *list_loaded_files()])
    # `platform` remembers the host's name, and importing `uuid` is enough to make it ask.
    system = os.uname()
    # A fork would lack the threads that a site's own start-up code has started.
    while len(os.listdir("/proc/self/task")) == 1 and (request := receive(0)):
        if have_changed(loaded) or os.uname() != system:
            break
        source, archive, *variables = request
        archives.prepare(archive)
        send(1, b"taken")
        if fork_module():
            archives.enter(archive)
            execute(source, variables)
            return
    os._exit(1)


def list_loaded_files() -> set[str]:
    """The files and folders whose change would make a new Python differ from this one."""
    folders = [*sys.path, *site.getsitepackages(), site.getusersitepackages()]
    with open("/proc/self/maps") as maps:
        libraries = [line[line.index("/") : -1] for line in maps if "/" in line]
    return {
        *SYSTEM_FILES,
        *folders,
        *libraries,
        *(file for folder in folders for file in glob.glob(os.path.join(glob.escape(folder), "*.pth"))),
        *(getattr(module, "__file__", None) or os.devnull for module in list(sys.modules.values())),
    }


def fork_module() -> bool:
    """True in the new process. The runner sends that process's exit status and output before it returns."""
    pipes = [os.pipe() for _ in range(3)]
    ours, theirs = zip(pipes[0][::-1], *pipes[1:])
    gc.freeze()
    if (child := os.fork()) == 0:
        os.setsid()
        for stream, end in enumerate(theirs):
            os.dup2(end, stream)
        close(*ours, *theirs)
        return True
    close(ours[0], *theirs)
    stdout, stderr = read_to_end(*ours[1:])
    close(*ours[1:])
    status = os.waitpid(child, 0)[1]
    code = os.WEXITSTATUS(status)
    if os.WIFSIGNALED(status):
        # As the shell reports it. "Killed" is all that tells of a host out of memory.
        code = 128 + os.WTERMSIG(status)
        if os.WTERMSIG(status) not in (signal.SIGINT, signal.SIGPIPE):
            stderr += f"{signal.strsignal(os.WTERMSIG(status))}\n".encode()
    send(1, b"%d" % code, stdout, stderr)
    return False


def close(*ends: int) -> None:
    for end in ends:
        os.close(end)


def read_to_end(*pipes: int) -> list[bytes]:
    chunks: dict[int, list[bytes]] = {pipe: [] for pipe in pipes}
    unfinished = set(pipes)
    while unfinished:
        for pipe in select.select(unfinished, [], [])[0]:
            chunks[pipe].append(os.read(pipe, 1 << 16))
            if not chunks[pipe][-1]:
                unfinished.remove(pipe)
    return [b"".join(chunks[pipe]) for pipe in pipes]


def execute(source: bytes, variables: list[bytes]) -> None:
    """As a new Python that has read this from its standard input. A bare name unsets a variable."""
    for name, is_set, value in (variable.partition(b"=") for variable in variables):
        if is_set:
            os.environb[name] = value
        else:
            os.environb.pop(name, None)
    # The folder may have been made anew. A user who may not enter it stays there all the same.
    with contextlib.suppress(OSError, KeyError):
        os.chdir(os.environ["PWD"])
    time.tzset()
    sys.argv = [""]
    sys.excepthook = print_without_runner
    script = sys.modules["__main__"] = ModuleType("__main__")
    script.__file__ = "<stdin>"
    exec(compile(source, "<stdin>", "exec", dont_inherit=True), vars(script))


def print_without_runner(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    while trace and trace.tb_frame.f_globals is not vars(sys.modules["__main__"]):
        trace = trace.tb_next
    sys.__excepthook__(kind, error.with_traceback(trace), trace)
