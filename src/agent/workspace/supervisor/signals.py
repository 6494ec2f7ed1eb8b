"""Turns signals into something to select on."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    # The same functions and numbers, without the enums.
    import _signal as signal

__all__ = ["signal", "watch_signals"]


def watch_signals() -> int:
    """Gives a pipe that carries the number of each signal received."""
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return signals
