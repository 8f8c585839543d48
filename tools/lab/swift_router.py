"""swift_router.py DIR PORT: the one address of the replicated Swift.

Projects share a cluster. One that wants to break things gets its own with PUT /lab/ACCOUNT, until DELETE /lab/ACCOUNT.
The router only peeks at a request, and hands the connection itself to the account's cluster.
"""

import re
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

DIR, PORT = sys.argv[1], int(sys.argv[2])
REQUEST = re.compile(rb"(?P<method>[A-Z]+) /(?P<api>v1|lab)/(?P<account>AUTH_[0-9a-f]{32})(?P<rest>\S*)")


def start_cluster(name: str) -> socket.socket:
    """Return the channel that takes the cluster's connections. The cluster ends when that is closed."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        launcher = Path(__file__).with_name("launch.py")
        subprocess.Popen([sys.executable, launcher, "swift-cluster", DIR, name], stdin=theirs.fileno())
    return ours


def cluster_for(head: bytes) -> socket.socket:
    request = REQUEST.match(head)
    if not request:
        return SHARED
    account = request["account"].decode()
    is_about_cluster = request["api"] == b"lab" and not request["rest"]
    if is_about_cluster and request["method"] == b"PUT" and account not in PRIVATE:
        PRIVATE[account] = start_cluster(account)
    if is_about_cluster and request["method"] == b"DELETE" and account in PRIVATE:
        PRIVATE.pop(account).close()
    return PRIVATE.get(account, SHARED)


def route(connection: socket.socket) -> None:
    with connection:
        head = connection.recv(4096, socket.MSG_PEEK)
        if head:
            socket.send_fds(cluster_for(head), [b"."], [connection.fileno()])


signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody waits for a cluster that has ended
SHARED = start_cluster("shared")
PRIVATE: dict[str, socket.socket] = {}
with socket.create_server(("127.0.0.1", PORT), backlog=1024) as listener:
    while True:
        threading.Thread(target=route, args=(listener.accept()[0],), daemon=True).start()
