"""Runs pip for this Python, which may have none of its own."""

from __future__ import annotations

import glob
import os
import runpy
import shutil
import sys
import sysconfig
from importlib.util import find_spec


def main() -> None:
    if not find_spec("pip"):
        sys.path[:0] = find_wheels()[-1:]
    if find_spec("pip"):
        runpy.run_module("pip", run_name="__main__", alter_sys=True)
        return
    other = shutil.which("pip3") or shutil.which("pip")
    if other is None:
        sys.exit(f"There is no pip for {sys.executable}, and no pip3 on PATH.")
    os.execv(other, [other, "--python", sys.executable, *sys.argv[1:]])


def find_wheels() -> list[str]:
    """The pip that Python keeps for new virtualenvs. It runs straight from its wheel."""
    bundled = os.path.join(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    folders = [bundled, sysconfig.get_config_var("WHEEL_PKG_DIR")]
    patterns = [os.path.join(glob.escape(folder), "pip-*.whl") for folder in folders if folder]
    return sorted(wheel for pattern in patterns for wheel in glob.glob(pattern))


if __name__ == "__main__":
    main()
