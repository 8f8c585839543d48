"""A web server: it shows the database's products."""

import socket
from pathlib import Path

from common import DB_PORT, WEB_PORT, fetch, serve, upstream

(database,) = upstream()
release = Path("/opt/shop/RELEASE").read_text().strip()
token = Path("/etc/shop.token").read_text()

serve(WEB_PORT, lambda _: f"{socket.gethostname()} with release {release} sells {fetch(database, DB_PORT, token)}\n")
