#!/usr/bin/env python3
"""`bridge.py launch ARGS` starts Terragrunt, and Terragrunt starts this file in place of Terraform."""

import base64
import hashlib
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn, Optional, TypedDict

SCRATCH = Path(__file__).parent
STARTED = SCRATCH / "bridge-started.pid"
STOPPING = SCRATCH / "bridge-stopping"
LAUNCH = SCRATCH / "bridge-launch.json"
# Tells the command that Grainyard asked for from those that Terragrunt adds.
MARK = "-grainyard-command"


class Expected(TypedDict, total=False):
    folder: str
    workspace: str
    hasOwnBackend: bool
    planDigest: str


class Request(TypedDict, total=False):
    program: str
    # The repository's root, from the unit.
    root: str
    # What `output -json` prints for the units that other grains deployed, by their path from the root.
    outputs: "dict[str, str]"
    # Matches the options that would lose the state.
    refused: str
    # Absent when Grainyard only wants to know where and how Terraform would run.
    expected: Expected


class Launch(TypedDict):
    unit: str
    args: "list[str]"
    env: "dict[str, str]"


def launch(args: "list[str]") -> NoReturn:
    STARTED.unlink(missing_ok=True)
    LAUNCH.write_text(json.dumps(Launch(unit=os.getcwd(), args=args, env=dict(os.environ))))
    if args[0] == "run":
        # Terragrunt takes the last argument for a saved plan.
        args = [*args[:3], MARK, *args[3:]]
    terragrunt = subprocess.Popen(["terragrunt", *args])

    def interrupt(*_: object) -> None:
        # Terragrunt would hold the signal for 15 seconds, and kill Terraform 15 seconds later.
        STOPPING.touch()
        try:
            os.kill(int(STARTED.read_text()), signal.SIGINT)
        except (OSError, ValueError):
            terragrunt.terminate()

    signal.signal(signal.SIGINT, interrupt)
    code = terragrunt.wait()
    sys.exit(code if code >= 0 else 128 - code)


def stand_in(args: "list[str]") -> NoReturn:
    request: Request = json.loads((SCRATCH / "bridge-request.json").read_text(encoding="utf-8"))
    launched: Launch = json.loads(LAUNCH.read_text())
    folder = os.path.relpath(os.getcwd(), launched["unit"])
    expected = request.get("expected")
    if MARK in args:
        report_call(folder, launched)
        if not expected:
            # Any exit code would set off the unit's after hooks or its error hooks.
            os.kill(os.getppid(), signal.SIGKILL)
            sys.exit()
        args = check_command([arg for arg in args if arg != MARK], folder, request, launched)
    elif args[0] == "init" and expected and folder == expected["folder"]:
        # An automatic init, which would undo what Grainyard's own has set up.
        sys.exit()
    elif args[0] in ("init", "output") and (outputs := find_outputs(request, launched["unit"])):
        if args[0] == "output":
            sys.stdout.buffer.write(outputs.encode())
        sys.exit()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(request["program"], [request["program"], *args])


def report_call(folder: str, launched: Launch) -> None:
    before = launched["env"]
    # The unit may be reached through a link, which keeps its path the same on every agent.
    os.environ["PWD"] = os.path.normpath(os.path.join(before.get("PWD", launched["unit"]), folder))
    changed = [name for name in {*before, *os.environ} if before.get(name) != os.environ.get(name)]
    call = {"folder": folder, "env": {name: os.environ.get(name) for name in changed}}
    (SCRATCH / "bridge-call.json").write_text(json.dumps(call))


def check_command(args: "list[str]", folder: str, request: Request, launched: Launch) -> "list[str]":
    """Hooks and extra_arguments come after Grainyard's checks, and must not move the state or the plan."""
    expected = request["expected"]
    data = Path(os.environ.get("TF_DATA_DIR") or ".terraform")
    if folder != expected["folder"]:
        refuse(
            "terraform.source changed between two commands. It must not depend on the command or the time."
        )
    selected = data / "environment"
    workspace = (
        os.environ.get("TF_WORKSPACE") or (selected.exists() and selected.read_text().strip()) or "default"
    )
    if workspace != expected["workspace"]:
        refuse(
            f'A hook or extra_arguments chose the workspace "{workspace}". Set TF_WORKSPACE under env-vars.'
        )
    if args[0] != "init" and not (data / "terraform.tfstate").exists():
        refuse("What init set up is gone. No hook may remove it, or set TF_DATA_DIR for only some commands.")
    for arg in args:
        if arg not in launched["args"] and re.search(request["refused"], arg):
            refuse(
                f'With "{arg}" in extra_arguments, the grain could not be updated or destroyed. Remove it.'
            )
    if "planDigest" in expected and digest("sha256", Path(args[-1]).read_bytes()) != expected["planDigest"]:
        refuse(
            "A hook changed the plan after it was reviewed. Make that hook run after plan, not before apply."
        )

    STARTED.write_text(str(os.getpid()))
    if STOPPING.exists():
        refuse("The run is being stopped.")
    return without_backend_config(args) if expected["hasOwnBackend"] else args


def without_backend_config(args: "list[str]") -> "list[str]":
    return [
        arg
        for before, arg in zip(["", *args], args)
        if before != "-backend-config" and arg.split("=")[0] != "-backend-config"
    ]


def find_outputs(request: Request, unit: str) -> Optional[str]:
    """Terragrunt reads a dependency in that unit's cache, or under a digest of its path in a download_dir."""
    here = os.getcwd()
    for path, outputs in request["outputs"].items():
        for base in {unit, os.environ.get("PWD", unit)}:
            other = os.path.normpath(os.path.join(base, request["root"], path))
            if (
                here.startswith(f"{other}/.terragrunt-cache/")
                or f"/{digest('sha1', os.fsencode(other))}/" in here
            ):
                return outputs
    return None


def digest(algorithm: str, content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.new(algorithm, content).digest()).decode().rstrip("=")


def refuse(reason: str) -> NoReturn:
    sys.exit(f"Error: Grainyard did not start the command\n{reason}")


if __name__ == "__main__":
    if sys.argv[1] == "launch":
        launch(sys.argv[2:])
    stand_in(sys.argv[1:])
