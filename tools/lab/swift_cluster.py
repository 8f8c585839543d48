"""One replicated Swift cluster: a proxy and three servers. swift_router.py starts it, and hands it its connections.

POST /lab/ACCOUNT/start|stop|hang|blank/SERVER   SERVER is 0, 1 or 2; start also ends a hang
POST /lab/ACCOUNT/listings/held|updated          whether the container servers refuse news of objects
POST /lab/ACCOUNT/cache/held|updated             whether the proxy's writes to memcached are lost
POST /lab/ACCOUNT/clock/SECONDS                  how far the proxy's clock is ahead when it dates a write
POST /lab/ACCOUNT/replicate                      run the replicators and the object updater once
"""

import configparser
import os
import shutil
import signal
import socket
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from eventlet.hubs import trampoline
from swift.common.memcached import MemcacheRing
from swift.common.swob import HTTPBadRequest, HTTPNoContent
from swift.common.utils import Timestamp
from swift.common.wsgi import loadapp

from swift_servers import CONNECT_SECONDS, App, Server, prepare_rsync, replicate, serve, write_rings

SERVER_ACTIONS = {"start": Server.start, "stop": Server.stop, "hang": Server.hang, "blank": Server.blank}
CACHE_WRITES = {name: getattr(MemcacheRing, name) for name in ("set", "delete")}


def hold_cache(*, held: bool) -> None:
    """Lose each write to memcached, as a proxy does when that is slow to answer. A process has one cluster."""
    for name, write in CACHE_WRITES.items():
        setattr(MemcacheRing, name, (lambda *_, **__: None) if held else write)


class RouterChannel:
    """Looks like a listening socket, and yields the connections that the router sends to standard input."""

    family = socket.AF_INET

    def __init__(self, cluster_dir: Path) -> None:
        self.cluster_dir = cluster_dir
        self.channel = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET, fileno=0)

    def getsockname(self) -> tuple[str, int]:
        return "127.0.0.1", 0

    def accept(self) -> tuple[socket.socket, tuple[str, int]]:
        trampoline(self.channel, read=True)
        _, descriptors, _, _ = socket.recv_fds(self.channel, 1, 1, socket.MSG_CMSG_CLOEXEC)
        if not descriptors:
            shutil.rmtree(self.cluster_dir, ignore_errors=True)
            os._exit(0)  # a request to a server that hangs would never end
        return socket.socket(fileno=descriptors[0]), self.getsockname()


def load_proxy(lab_dir: Path, cluster_dir: Path) -> App:
    """Load the lab's own proxy with this cluster's rings."""
    settings = configparser.RawConfigParser()
    settings.read(lab_dir / "etc/swift-replicated-proxy.conf")
    settings["DEFAULT"]["swift_dir"] = str(cluster_dir)
    settings["app:proxy-server"]["conn_timeout"] = CONNECT_SECONDS
    # Otherwise the proxy shuns a server for a minute after it is back.
    settings["app:proxy-server"]["error_suppression_interval"] = "0"
    # This lets Cluster date a write.
    settings["filter:gatekeeper"]["shunt_inbound_x_timestamp"] = "false"
    path = cluster_dir / "proxy.conf"
    with path.open("w") as file:
        settings.write(file)
    proxy: App = loadapp(str(path))
    return proxy


class Cluster:
    def __init__(self, lab_dir: Path, cluster_dir: Path) -> None:
        self.servers = [Server(cluster_dir, number) for number in range(3)]
        write_rings(cluster_dir, self.servers)
        prepare_rsync(cluster_dir)
        for server in self.servers:
            server.start()
        self.proxy = load_proxy(lab_dir, cluster_dir)
        self.name = cluster_dir.name
        self.clock_ahead = 0.0

    def __call__(self, environ: dict[str, Any], start_response: object) -> Iterable[bytes]:
        api, *path = environ["PATH_INFO"].split("/")[1:]
        if api == "lab":
            reply: App = HTTPNoContent() if self.control(*path) else HTTPBadRequest()
            return reply(environ, start_response)
        environ.pop("HTTP_X_TIMESTAMP", None)
        if self.clock_ahead and environ["REQUEST_METHOD"] in ("PUT", "POST", "DELETE"):
            environ["HTTP_X_TIMESTAMP"] = Timestamp(time.time() + self.clock_ahead).internal
        return self.proxy(environ, start_response)

    def control(self, account: str, *command: str) -> bool:
        """Carry out a command, and return whether it was one. Nobody can break the cluster that projects share."""
        match command:
            case []:
                pass  # the router has started or ended a cluster
            case _ if account != self.name:
                return False
            case [action, "0" | "1" | "2" as number] if action in SERVER_ACTIONS:
                SERVER_ACTIONS[action](self.servers[int(number)])
            case ["listings", "held" | "updated" as state]:
                for server in self.servers:
                    server.updates_listings = state == "updated"
            case ["cache", "held" | "updated" as state]:
                hold_cache(held=state == "held")
            case ["clock", seconds]:
                self.clock_ahead = float(seconds)
            case ["replicate"]:
                replicate(self.servers)
            case _:
                return False
        return True


def main(lab_dir: Path, name: str) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # the router ignores it, but the replicators wait for rsync
    cluster_dir = lab_dir / "data/replicated" / name
    # The router chooses a cluster by a connection's first request, so there must be no second.
    serve(RouterChannel(cluster_dir), Cluster(lab_dir, cluster_dir), keepalive=False)
