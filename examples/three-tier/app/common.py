"""What the web servers and the database share."""

import os
import socket
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WEB_PORT, DB_PORT = 8081, 8082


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
