"""One SSH session, and one loaded Python, for each host.

On the control node, `connection` chooses what a session may serve, `target` finds out where `ssh` would
go, and `session` talks to the host. The package `grainyard_host` is sent there.
"""

from .connection import use_sessions

__all__ = ["use_sessions"]
