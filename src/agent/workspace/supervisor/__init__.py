"""Runs the commands of one run, and ends all their processes when the agent asks, dies or falls silent.

Standard input carries requests, and its end means "stop". The agent waits for a request's reply before it
sends the next. `occupy` and `keep` have none, and `keep` may come at any time.

    type         fields                                   reply
    isolate      hidden, readOnly, writable, landlockAbi  (only before any command)
    askLandlock                                           abi
    overlay      path, source
    run          argv, env, cwd, stdout, copy,            exitCode, or
                 graceSeconds, warm                       unwritten, if the copy is incomplete
    finish                                                ended: names of background processes
    occupy       directory
    keep         seconds

A reply may instead be errno, message and path. `messages` has their format, and `channel` that of standard
output.

A supervisor is started anew, or forked by `zygote`. Both cost more with every module that is loaded, so all
but `warm` do without json, subprocess, re, typing, contextlib and enum, which together take twice as long to
load as Python itself.
"""
