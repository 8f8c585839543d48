"""What the three tiers share."""

import configparser
import os
import socket
import urllib.request
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LB_PORT, WEB_PORT, DB_PORT = 8080, 8081, 8082


def upstream() -> list[str]:
    """Return the addresses of the tier behind this one."""
    config = configparser.ConfigParser()
    config.read("/etc/shop.conf")
    return list(config["upstream"].values())


def fetch(address: str, port: int, token: str = "") -> str:
    request = urllib.request.Request(f"http://{address}:{port}/", headers={"X-Token": token})
    with urllib.request.urlopen(request, timeout=5) as response:
        return str(response.read().decode())


def serve(port: int, answer: Callable[[str], str]) -> None:
    """Answer each GET with the text that answer returns for the request's token."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            try:
                status, text = 200, answer(self.headers.get("X-Token", ""))
            except OSError as error:
                status, text = 403 if isinstance(error, PermissionError) else 502, f"{error}\n"
            self.send_response(status)
            self.end_headers()
            self.wfile.write(text.encode())

    server = ThreadingHTTPServer(("", port), Handler)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.sendto(b"READY=1", os.environ["NOTIFY_SOCKET"].replace("@", "\0", 1))
    server.serve_forever()
