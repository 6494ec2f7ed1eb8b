#!/usr/bin/python
"""Reports what its process has inherited, and whether an earlier task has used it."""

import os
import platform
import resource
import signal
import sys
import time

from ansible.module_utils import basic
from ansible.module_utils.greeting import GREETING

module = basic.AnsibleModule({"crash": {"type": "bool"}, "signal": {"type": "int"}})
if module.params["crash"]:
    os.write(2, b"about to crash\n")
    os._exit(3)
if module.params["signal"]:
    os.kill(os.getpid(), module.params["signal"])
is_fresh = not hasattr(basic, "is_used")
basic.is_used = True
module.exit_json(
    greeting=GREETING,
    is_fresh=is_fresh,
    variables={name: value for name, value in os.environ.items() if not name.startswith("SSH_")},
    ids=[os.getuid(), os.getgid(), sorted(os.getgroups())],
    umask=os.umask(0),
    files=resource.getrlimit(resource.RLIMIT_NOFILE),
    cwd=os.getcwd(),
    descriptors=len(os.listdir("/proc/self/fd")),
    stdin=sys.stdin.read(),
    can_seek=[stream.seekable() for stream in (sys.stdin, sys.stdout, sys.stderr)],
    signals=[str(signal.getsignal(number)) for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGCHLD)],
    host=platform.node(),
    zone=time.tzname,
    python=[sys.executable, sys.path[1:], getattr(sys, "patch_level", None)],
    has_source="class AnsibleModule" in basic.__loader__.get_source(basic.__name__),
)
