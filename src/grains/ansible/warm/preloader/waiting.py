"""Ansible looks for a task's result a thousand times a second. This has it sleep until one is there."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections import deque
from types import ModuleType, SimpleNamespace

STOCK_POLL_SECONDS = 0.001
# It must still notice a worker that has died.
LONGEST_WAIT_SECONDS = 0.05


def wake_on_results(strategy: ModuleType) -> None:
    """That module has one deque, for results. Its only other sleep, for a free worker, is a shorter one."""
    arrived = threading.Event()

    class Results(deque[object]):
        def append(self, result: object) -> None:
            super().append(result)
            arrived.set()

    def sleep(seconds: float) -> None:
        if seconds == STOCK_POLL_SECONDS:
            arrived.wait(LONGEST_WAIT_SECONDS)
            arrived.clear()
        else:
            time.sleep(seconds)

    vars(strategy).update(deque=Results, time=SimpleNamespace(**{**vars(time), "sleep": sleep}))
    os.register_at_fork(after_in_child=forget_earlier_worker)


def forget_earlier_worker() -> None:
    """On 2.19 a worker inherits a handler that signals the worker before it, and raises if that has gone.

    A play's end signals its workers. The sooner it comes, the likelier one is still sending its result.
    That one would then send a second, and the next play would wait for ever.
    """
    if getattr(signal.getsignal(signal.SIGTERM), "__qualname__", "") == "WorkerProcess._term":
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
