"""A stand-in for your app: it greets both companions, then asks the bench what it saw."""

import json
import os
import socket
import struct
import urllib.request

APP_START = b"\x01" + bytes(7) + b"example"
SELF_INFO = 5


def greet(address: str) -> None:
    """Start a companion session, and wait for the node to describe itself."""
    host, port = address.rsplit(":", 1)
    with socket.create_connection((host, int(port)), timeout=10) as link:
        link.sendall(b"<" + struct.pack("<H", len(APP_START)) + APP_START)
        with link.makefile("rb") as replies:
            while True:
                _, size = struct.unpack("<cH", replies.read(3))
                if replies.read(size)[0] == SELF_INFO:
                    return


def main() -> None:
    greet(os.environ["MESHBENCH_ENDPOINT_ALICE"])
    greet(os.environ["MESHBENCH_ENDPOINT_BOB"])
    request = urllib.request.Request(
        os.environ["MESHBENCH_HTTP"] + "/v1/call",
        json.dumps({"id": 1, "method": "recorder.events", "params": {"type": "attach"}}).encode(),
        {
            "Authorization": "Bearer " + os.environ["MESHBENCH_TOKEN"],
            "Content-Type": "application/json",
        },
    )
    with urllib.request.urlopen(request, timeout=10) as reply:
        events = json.load(reply)["result"]["events"]
    print("attached to", " and ".join(event["node"] for event in events))


if __name__ == "__main__":
    main()
