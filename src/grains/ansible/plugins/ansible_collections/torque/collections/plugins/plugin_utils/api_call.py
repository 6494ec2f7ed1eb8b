"""What the actions that call a server's API share. They run on the control node, even in a remote play."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote

from ansible.errors import AnsibleActionFail
from ansible.module_utils.urls import open_url

TIMEOUT_SECONDS = 60
REQUIRED_TEXT = {"type": "str", "required": True}
RESOURCE_ARGUMENTS = {
    # Torque's has a default address, to which a Grainyard token must never go.
    **dict.fromkeys(("api_url", "space", "environment", "grain_fullname", "resource"), REQUIRED_TEXT),
    "api_token": {"type": "str", "no_log": True},
}


def post(arguments: Mapping[str, Any], path: list[str], body: object, is_check: bool) -> dict[str, object]:
    """Sends the body to a path below the space's environments, and gives the task's result."""
    token = arguments["api_token"] or os.environ.get("TORQUE_API_TOKEN")
    if not token:
        raise AnsibleActionFail('Give "api_token", or set TORQUE_API_TOKEN in the grain\'s "env-vars".')
    if is_check:
        return {"changed": True, "response": {}}
    parts = ["api", "spaces", arguments["space"], "environments", *path]
    url = "/".join([arguments["api_url"].rstrip("/"), *(quote(part, safe="") for part in parts)])
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    try:
        reply = open_url(
            url,
            json.dumps(body),
            headers,
            "POST",
            timeout=TIMEOUT_SECONDS,
            # A redirect would take the token along.
            follow_redirects="none",
        )
        return {"changed": True, "response": json.load(reply)}
    except HTTPError as error:
        reason = error.read().decode(errors="replace")
        raise AnsibleActionFail(f"The server answered {error.code}: {reason}") from None
    except (OSError, ValueError) as error:
        raise AnsibleActionFail(f"The request to {arguments['api_url']} failed: {error}") from None
