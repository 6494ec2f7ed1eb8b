"""Tells whether files have changed since something was loaded from them."""

from __future__ import annotations

import os
from collections.abc import Iterable


def versions_of(paths: Iterable[str]) -> dict[str, list[int] | None]:
    return {path: version_of(path) for path in paths}


def have_changed(versions: dict[str, list[int] | None]) -> bool:
    return versions_of(versions) != versions


def version_of(path: str) -> list[int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_ino, status.st_ctime_ns]
