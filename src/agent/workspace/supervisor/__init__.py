"""Runs the commands of one run, and ends all their processes when the agent asks, dies or falls silent.

Standard input carries requests, and its end means "stop". The agent waits for a request's reply before it
sends the next, except for `keep`, which may come at any time and has none.

    type      fields                                 reply
    isolate   hidden, readOnly, writable             (only before any command)
    overlay   path, source
    run       argv, env, cwd, stdout, copy,          exitCode
              graceSeconds
    finish                                           ended: names of background processes
    keep      seconds

A reply may instead be errno, message and path. `messages` has their format, and `channel` that of standard
output.

Every run waits for this program to start, so it does without json, subprocess, re, typing, contextlib and
enum, which together take twice as long to load as Python itself.
"""
