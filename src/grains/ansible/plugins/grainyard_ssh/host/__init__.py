"""What runs on a host. `server` answers the control node, and `runner` forks a process for each module."""
