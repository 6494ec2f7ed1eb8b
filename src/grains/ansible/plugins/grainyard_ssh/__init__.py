"""One SSH session, and one loaded Python, for each host.

On the control node, `connection` chooses what a session may serve, `target` finds out where `ssh` would
go, and `session` talks to the host. The files in `host/` are sent there, and need only Python 3.8.
"""

from .connection import use_sessions

__all__ = ["use_sessions"]
