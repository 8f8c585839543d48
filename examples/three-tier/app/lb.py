"""The load balancer: it asks the web servers in turn, and passes over one that is restarting."""

import itertools
from contextlib import suppress

from common import LB_PORT, WEB_PORT, fetch, serve, upstream

servers = upstream()
turns = itertools.count()


def answer(_: str) -> str:
    first = next(turns) % len(servers)
    for server in servers[first:] + servers[:first]:
        with suppress(OSError):
            return fetch(server, WEB_PORT)
    raise OSError("no web server answers")


serve(LB_PORT, answer)
