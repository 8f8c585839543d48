"""A web server: it shows the database's products."""

import configparser
import socket
import urllib.request
from pathlib import Path

from common import DB_PORT, WEB_PORT, serve

config = configparser.ConfigParser(interpolation=None)
config.read("/etc/shop.conf")
database = config["database"]
release = Path("/opt/shop/RELEASE").read_text().strip()


def answer(_: str) -> str:
    if release == "broken":
        raise OSError("this release is broken on purpose")
    request = urllib.request.Request(f"http://{database['address']}:{DB_PORT}/", headers={"X-Token": database["token"]})
    with urllib.request.urlopen(request, timeout=5) as products:
        return f"{socket.gethostname()} with release {release} sells {products.read().decode()}\n"


serve(WEB_PORT, answer)
