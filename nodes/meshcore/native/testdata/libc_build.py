"""A build that talks through libc, as real ones do and Go programs do not, so the preload library reaches it.

It passes the bridge on to the Go program that its first argument names, a message at a time. It acts on a few lines
of UART input itself, since they are about the process that the daemon knows.
"""

import contextlib
import os
import select
import socket
import subprocess
import sys
import time

TICK, ACK, UART_IN, UART_OUT = 2, 3, 6, 7

program, option, address, *rest = sys.argv[1:]
os.environ.pop("LD_PRELOAD", None)
if option != "--bridge":
    os.execv(program, sys.argv[1:])

daemon = socket.socket()
daemon.connect(("127.0.0.1", int(address.split(":")[1])))
daemon.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
listener = socket.create_server(("127.0.0.1", 0))
child = subprocess.Popen([program, option, f"127.0.0.1:{listener.getsockname()[1]}", *rest])
node = listener.accept()[0]
node.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def read(source: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        try:
            part = source.recv(size - len(data))
        except ConnectionResetError:
            part = b""
        if not part:
            node.close()
            sys.exit(child.wait())
        data += part
    return data


def receive(source: socket.socket) -> tuple[int, bytes]:
    header = read(source, 3)
    return header[0], read(source, int.from_bytes(header[1:], "big"))


def send(to: socket.socket, kind: int, payload: bytes) -> None:
    with contextlib.suppress(ConnectionError):  # the next read shows that it has ended
        to.sendall(bytes([kind]) + len(payload).to_bytes(2, "big"))
        to.sendall(payload)


while True:
    select.select([daemon], [], [])
    kind, payload = receive(daemon)
    line = payload if kind == UART_IN else b""
    if line == b"pid":
        send(daemon, UART_OUT, b"%d\n" % os.getpid())
        continue
    while line == b"spin":
        pass
    if line == b"sleep":
        time.sleep(3600)
    while line == b"ignore":
        receive(daemon)
    send(node, kind, payload)
    answered = kind != TICK
    while not answered:
        kind, payload = receive(node)
        send(daemon, kind, payload)
        answered = kind == ACK
