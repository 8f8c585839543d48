"""vm_exec.py SOCKET COMMAND...: runs a command in a virtual machine, through QEMU's guest agent."""

import base64
import json
import random
import socket
import sys
import time
from typing import Any

PATIENCE_SECONDS = 180
ENVIRONMENT = ["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "LANG=C.UTF-8"]
# No JSON holds this byte, so both sides use it to drop what an interrupted caller left in the channel.
RESET = b"\xff"


def encode(command: str, arguments: dict[str, Any]) -> bytes:
    return json.dumps({"execute": command, "arguments": arguments}).encode() + b"\n"


def call(command: str, arguments: dict[str, Any]) -> Any:
    """Make one call on a connection of its own, since QEMU serves one connection at a time."""
    mark = random.getrandbits(31)
    with socket.socket(socket.AF_UNIX) as channel:
        channel.connect(sys.argv[1])
        channel.settimeout(PATIENCE_SECONDS)
        channel.sendall(RESET + encode("guest-sync-delimited", {"id": mark}))
        replies = channel.makefile("rb")
        for line in replies:
            if RESET in line and str(mark).encode() in line:
                break
        channel.sendall(encode(command, arguments))
        line = replies.readline()
    if not line:
        raise ConnectionError("the machine went off")
    reply = json.loads(line)
    if "error" in reply:
        sys.exit(f"vm: {reply['error']['desc']}")
    return reply["return"]


def run(program: str, *args: str) -> int:
    request = {"path": program, "arg": args, "env": ENVIRONMENT, "capture-output": True}
    given = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    if given:
        request["input-data"] = base64.b64encode(given).decode()
    process = call("guest-exec", request)
    status = {"exited": False}
    while not status["exited"]:
        time.sleep(0.2)
        status = call("guest-exec-status", process)
    return report(status)


def report(status: dict[str, Any]) -> int:
    sys.stdout.buffer.write(base64.b64decode(status.get("out-data", "")))
    sys.stderr.buffer.write(base64.b64decode(status.get("err-data", "")))
    if status.get("out-truncated") or status.get("err-truncated"):
        sys.exit("vm: the command printed more than 16 MiB")
    if "signal" in status:
        return 128 + int(status["signal"])
    return int(status["exitcode"])


try:
    sys.exit(run(*sys.argv[2:]))
except OSError as error:
    sys.exit(f"vm: no answer from the machine: {error}")
