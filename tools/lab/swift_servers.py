"""The storage servers of a replicated Swift cluster: Swift's own programs, each on a port of its own, in one process."""

import os
import shlex
import shutil
import socket
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import eventlet
import eventlet.wsgi
from swift.account.replicator import AccountReplicator
from swift.account.server import AccountController
from swift.common.http_protocol import SwiftHttpProtocol
from swift.common.ring import RingBuilder
from swift.common.swob import HTTPServiceUnavailable, Request
from swift.common.utils import NullLogger
from swift.container.replicator import ContainerReplicator
from swift.container.server import ContainerController
from swift.obj.replicator import ObjectReplicator
from swift.obj.server import ObjectController
from swift.obj.updater import ObjectUpdater

App = Callable[..., Iterable[bytes]]

CONTROLLERS = {"account": AccountController, "container": ContainerController, "object": ObjectController}
REPLICATORS = {"account": AccountReplicator, "container": ContainerReplicator, "object": ObjectReplicator}
# Swift's half second would make a busy host look like a server that is down.
CONNECT_SECONDS = "10"


def serve(listener: object, app: App, *, keepalive: bool) -> None:
    eventlet.wsgi.server(listener, app, NullLogger(), protocol=SwiftHttpProtocol, capitalize_response_headers=False, keepalive=keepalive)


def reserve_port() -> socket.socket:
    """Return a socket that keeps a port for a server. While that is stopped, the port refuses connections."""
    reservation = socket.socket()
    reservation.bind(("127.0.0.1", 0))
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    return reservation


class Server:
    """A machine with two disks. It holds one replica of everything, and its other disk is a handoff."""

    def __init__(self, cluster_dir: Path, number: int) -> None:
        self.cluster_dir = cluster_dir
        self.disks = [cluster_dir / "disks" / f"{number}{letter}" for letter in "ab"]
        self.reservations = {kind: reserve_port() for kind in CONTROLLERS}
        self.running: list[tuple[socket.socket, eventlet.greenthread.GreenThread]] = []
        self.responsive = threading.Event()
        self.updates_listings = True
        for disk in self.disks:
            disk.mkdir(parents=True)

    def port(self, kind: str) -> int:
        return int(self.reservations[kind].getsockname()[1])

    def settings(self, kind: str) -> dict[str, str]:
        return {
            "bind_ip": "127.0.0.1",
            "bind_port": str(self.port(kind)),
            "swift_dir": str(self.cluster_dir),
            "recon_cache_path": str(self.cluster_dir),
            "devices": str(self.cluster_dir / "disks"),
            "mount_check": "false",
            "log_requests": "false",
            "log_level": "WARNING",
            "conn_timeout": CONNECT_SECONDS,
            "container_update_timeout": CONNECT_SECONDS,
            "sync_method": "ssync",
            "rsync_module": "127.0.0.1::disks",
            "databases_per_second": "1000",
        }

    def app(self, kind: str) -> App:
        controller: App = CONTROLLERS[kind](self.settings(kind))

        def with_faults(environ: dict[str, Any], start_response: object) -> Iterable[bytes]:
            self.responsive.wait()
            # The path is /disk/partition/account/container/object.
            is_listing_update = kind == "container" and Request(environ).path.count("/") >= 5
            if is_listing_update and not self.updates_listings:
                refusal: App = HTTPServiceUnavailable()
                return refusal(environ, start_response)
            return controller(environ, start_response)

        return with_faults

    def start(self) -> None:
        self.responsive.set()
        if self.running:
            return
        for kind in CONTROLLERS:
            listener = eventlet.listen(("127.0.0.1", self.port(kind)), backlog=1024, reuse_port=True)
            self.running.append((listener, eventlet.spawn(serve, listener, self.app(kind), keepalive=True)))

    def stop(self) -> None:
        for listener, thread in self.running:
            thread.kill()
            listener.close()
        self.running = []

    def hang(self) -> None:
        self.responsive.clear()

    def blank(self) -> None:
        for disk in self.disks:
            shutil.rmtree(disk)
            disk.mkdir()


def write_rings(cluster_dir: Path, servers: list[Server]) -> None:
    for kind in CONTROLLERS:
        builder = RingBuilder(3, len(servers), 1)
        for zone, server in enumerate(servers):
            address = {"ip": "127.0.0.1", "port": server.port(kind), "replication_ip": "127.0.0.1", "replication_port": server.port(kind)}
            for disk in server.disks:
                builder.add_dev({"region": 1, "zone": zone, "weight": 1, "device": disk.name, **address})
        builder.rebalance(seed=1)
        builder.get_ring().save(str(cluster_dir / f"{kind}.ring.gz"))


def prepare_rsync(cluster_dir: Path) -> None:
    """Have rsync, which copies a database to a server that lacks it, start its own daemon each time."""
    settings = cluster_dir / "rsyncd.conf"
    lines = ["log file = /dev/null", "reverse lookup = no", "[disks]", f"path = {cluster_dir}/disks", "read only = no", "use chroot = no"]
    settings.write_text("\n".join([*lines, f"uid = {os.getuid()}", f"gid = {os.getgid()}", ""]))
    os.environ["RSYNC_CONNECT_PROG"] = shlex.join(["rsync", "--daemon", f"--config={settings}"])


def replicate(servers: list[Server]) -> None:
    """Make one pass of the daemons that a real cluster runs all the time, on each server that answers."""
    working = [server for server in servers if server.running and server.responsive.is_set()]
    for kind, replicator in REPLICATORS.items():
        for server in working:
            replicator(server.settings(kind)).run_once()
    # The updater takes every disk in the directory, and all servers' disks are in one.
    for server in working[:1]:
        ObjectUpdater(server.settings("object")).run_once()
