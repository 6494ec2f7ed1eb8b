"""Runs the commands of one run, and ends all their processes when the agent asks or dies.

Standard input carries requests, a line of JSON each; its end means "stop". Each request gets one reply, and
the agent waits for it before sending the next:

    {"type": "isolate", "rules"}                    {}  (only as the first request)
    {"type": "overlay", "path", "source"}           {}
    {"type": "run", "argv", "env", "cwd",
     "stdout", "copy"}                              {"exitCode"}
    {"type": "finish"}                              {"ended": names of background processes}

Any of them may get {"errno", "message", "path"}. Standard output carries frames: see `channel`.
"""
