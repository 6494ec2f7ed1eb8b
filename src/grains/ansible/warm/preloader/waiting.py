"""Ansible looks for a task's result a thousand times a second. This has it sleep until one is there."""

from __future__ import annotations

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
