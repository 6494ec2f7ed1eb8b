"""Runs as a run's Python starts, and steers pip and ansible-galaxy to the environment's own directory.

No setting of pip's can do that: PIP_USER and PIP_PREFIX also apply inside a virtualenv, which they break.
Any Python 3 on the agent may load this, so it imports next to nothing until an installer starts.
"""

from __future__ import annotations

import os
import site
import sys

# The options, and the settings of the same names, by which an author chooses where pip installs.
DESTINATIONS = ("target", "prefix", "root", "python")
GALAXY_PATHS = (
    ("ANSIBLE_ROLES_PATH", "roles", "~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles"),
    ("ANSIBLE_COLLECTIONS_PATH", "collections", "~/.ansible/collections:/usr/share/ansible/collections"),
)


def main() -> None:
    if __name__ == "sitecustomize":
        load_shadowed_module()
    # Already loaded under its other name.
    elif hasattr(sys.modules.get("sitecustomize"), "GALAXY_PATHS"):
        return

    agents_base = os.environ.get("GRAINYARD_TOOL_USERBASE")
    if agents_base and not is_authors_own_python():
        add_agents_packages(agents_base)

    installs = os.environ.get("GRAINYARD_INSTALLS")
    if not installs:
        return
    if os.path.basename(getattr(sys, "argv", [""])[0]) == "ansible-galaxy":
        steer_galaxy(installs)
    if is_authors_own_python():
        return
    # A virtualenv either ignores the user's packages, or puts them behind its own.
    if sys.prefix != sys.base_prefix or not site.ENABLE_USER_SITE:
        add_libraries(site.getusersitepackages())
    required = os.environ.get("GRAINYARD_PYTHON_LIBRARIES")
    if required:
        add_libraries(os.path.join(required, f"python{sys.version_info[0]}.{sys.version_info[1]}"))
    sys.meta_path.insert(0, PipWatcher(installs))


def load_shadowed_module() -> None:
    """Distributions such as Homebrew set Python up in a sitecustomize of their own."""
    from importlib.machinery import PathFinder

    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        module = type(sys)(spec.name)
        module.__file__ = spec.origin
        spec.loader.exec_module(module)


def is_authors_own_python() -> bool:
    prefix = os.path.realpath(sys.prefix)
    if prefix == os.environ.get("GRAINYARD_TOOL_VIRTUALENV"):
        return False
    return sys.prefix != sys.base_prefix or prefix.startswith(os.path.expanduser("~") + os.sep)


def add_agents_packages(base: str) -> None:
    """What `pip install --user` gave the agent's user, Ansible included. The environment's own stay ahead."""
    own = site.getusersitepackages()
    add_libraries(own.replace(site.getuserbase(), base, 1))
    if own in sys.path:
        add_libraries(own)


def add_libraries(folder: str) -> None:
    """After the standard library, and ahead of whatever else is installed."""
    sys.path[:] = before = [path for path in sys.path if path != folder]
    site.addsitedir(folder)
    first = next((i for i, path in enumerate(before) if path.endswith("-packages")), len(before))
    sys.path[:] = before[:first] + sys.path[len(before) :] + before[first:]


class PipWatcher:
    """An import hook that finds nothing. It notices pip, whether that starts as a script or with -m."""

    def __init__(self, installs: str) -> None:
        self.installs = installs

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pip._internal":
            steer_pip(self.installs)


def steer_pip(installs: str) -> None:
    words = sys.argv[1:]
    command = next((word for word in words if word in ("install", "uninstall")), None)
    if command is None or has_destination(words):
        return
    take_turn(installs)
    if command == "uninstall":
        # pip takes this for a virtualenv, and removes nothing outside it.
        sys.prefix = site.getuserbase()
        return
    # In a virtualenv pip would refuse a user install.
    sys.prefix = sys.base_prefix
    os.environ.update(PIP_USER="1", PIP_BREAK_SYSTEM_PACKAGES="1")


def has_destination(words: list[str]) -> bool:
    options = {word.split("=")[0] if word.startswith("--") else word[:2] for word in words}
    chosen = any(f"--{name}" in options or os.environ.get(f"PIP_{name.upper()}") for name in DESTINATIONS)
    return chosen or "-t" in options


def steer_galaxy(installs: str) -> None:
    """It installs into the first folder of each path."""
    if "install" in sys.argv:
        take_turn(installs)
    for variable, folder, stock in GALAXY_PATHS:
        os.environ[variable] = os.path.join(installs, folder) + os.pathsep + os.environ.get(variable, stock)


def take_turn(installs: str) -> None:
    """Parallel grains share the directory, and neither installer locks it. The lock ends with the process."""
    import fcntl

    # An installer that an installer started would wait for ever.
    if "GRAINYARD_INSTALL_LOCKED" not in os.environ:
        fcntl.flock(os.open(installs, os.O_RDONLY), fcntl.LOCK_EX)
        os.environ["GRAINYARD_INSTALL_LOCKED"] = "1"


main()
