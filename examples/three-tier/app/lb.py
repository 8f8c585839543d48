#!/usr/bin/env python3
"""lb drain|enable SERVER: take a web server out of HAProxy or put it back, and wait until that has happened."""

import csv
import socket
import sys
import time
from collections.abc import Callable

SECONDS = 60


def ask(command: str) -> str:
    with socket.socket(socket.AF_UNIX) as haproxy:
        haproxy.settimeout(SECONDS)
        haproxy.connect("/run/haproxy/admin.sock")
        haproxy.sendall(f"{command}\n".encode())
        return haproxy.makefile().read().strip()


def row_of(server: str) -> dict[str, str]:
    for row in csv.DictReader(ask("show stat").splitlines()):
        if row["svname"] == server:
            return row
    sys.exit(f"HAProxy has no server {server}")


def change(server: str, state: str, done: Callable[[dict[str, str]], bool]) -> None:
    refusal = ask(f"set server web/{server} state {state}")
    if refusal:
        sys.exit(refusal)
    deadline = time.monotonic() + SECONDS
    while not done(row_of(server)):
        if time.monotonic() > deadline:
            row = row_of(server)
            sys.exit(f"after {SECONDS} seconds {server} is {row['status']}, with {row['scur']} requests")
        time.sleep(0.1)


if len(sys.argv) != 3 or sys.argv[1] not in ("drain", "enable"):
    sys.exit(__doc__)
elif sys.argv[1] == "drain":
    change(sys.argv[2], "drain", lambda row: row["scur"] == "0")
else:
    change(sys.argv[2], "ready", lambda row: row["status"] == "UP")
