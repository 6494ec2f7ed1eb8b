"""Turns Ansible's values into the stored form of `src/json-text.ts`."""

from __future__ import annotations

import datetime
import math
from collections.abc import Mapping

INTEGER_MARK = "\0"


def plain(value: object) -> object:
    """JSON data, with text in place of whatever a JSON reader would refuse."""
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {key_of(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, range)):
        return [plain(item) for item in value]
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value)


def key_of(key: object) -> str:
    is_integer = isinstance(key, int) and not isinstance(key, bool)
    return f"{INTEGER_MARK}{key}" if is_integer else str(key)
