"""A small terminal app on PyPI meshtastic and pytak: `python meshtastic_app.py ADDRESS [RECIPIENT]`.

It reads `send TEXT`, `rename NAME`, `tak-connect HOST:PORT` and `tak-send CALLSIGN`, and prints a line for each
message, node and TAK unit. Without a recipient, it talks on the first channel.
"""

import asyncio
import queue
import sys
import threading
import time
import xml.etree.ElementTree as ET
from typing import Any

import pytak  # type: ignore[import-untyped]
from meshtastic.mesh_interface import MeshInterface  # type: ignore[import-untyped]
from meshtastic.serial_interface import SerialInterface  # type: ignore[import-untyped]
from meshtastic.tcp_interface import TCPInterface  # type: ignore[import-untyped]
from pubsub import pub

#: How often the app checks its connection, and how long it waits for a handshake.
POLL_S = 0.2
HANDSHAKE_S = 5.0


def show(kind: str, text: str) -> None:
    """Prints one line, in one write, since several threads do."""
    sys.stdout.write(f"{kind} {' '.join(text.splitlines())}\n")


class Impatient(MeshInterface):  # type: ignore[misc]
    """A radio that is still starting misses the handshake, and the library would wait 30 s for it."""

    def _waitConnected(self, timeout: float = HANDSHAKE_S) -> None:
        super()._waitConnected(timeout)


class Serial(SerialInterface, Impatient):  # type: ignore[misc]
    """A radio on a serial port."""


class Tcp(TCPInterface, Impatient):  # type: ignore[misc]
    """A radio on the network. Redialling is left to the app, since the library tries just once."""

    def _reconnect(self) -> None:
        raise ConnectionResetError("the radio has gone")


class Radio:
    """The node, which is dialled again whenever it is lost."""

    def __init__(self, address: str, recipient: str) -> None:
        self.address, self.recipient = address, recipient
        self.link: Any = None
        pub.subscribe(self.on_text, "meshtastic.receive.text")
        pub.subscribe(self.on_user, "meshtastic.receive.user")
        pub.subscribe(self.on_node, "meshtastic.node.updated")
        threading.Thread(target=self.keep_connected, daemon=True).start()

    def dial(self) -> Any:
        if self.address.startswith("/"):
            return Serial(self.address)
        host, _, port = self.address.rpartition(":")
        return Tcp(host, portNumber=int(port))

    def keep_connected(self) -> None:
        while True:
            try:
                self.link = self.dial()
                while self.link.isConnected.is_set():
                    time.sleep(POLL_S)
                self.link.close()
            except (OSError, MeshInterface.MeshInterfaceError) as error:
                print("no radio:", error, file=sys.stderr)
            time.sleep(POLL_S)

    def await_link(self) -> None:
        while not (self.link and self.link.isConnected.is_set()):
            time.sleep(POLL_S)

    def on_text(self, packet: dict[str, Any], interface: Any) -> None:
        show("message", packet["decoded"]["text"])

    def on_user(self, packet: dict[str, Any], interface: Any) -> None:
        self.on_node(packet["decoded"], interface)

    def on_node(self, node: dict[str, Any], interface: Any) -> None:
        show("node", node.get("user", {}).get("longName", ""))

    def send(self, text: str) -> None:
        self.await_link()
        numbers = {node.get("user", {}).get("longName"): node["num"] for node in list(self.link.nodes.values())}
        self.link.sendText(text, numbers[self.recipient] if self.recipient else "^all", wantAck=True)

    def rename(self, name: str) -> None:
        self.await_link()
        self.link.localNode.setOwner(long_name=name)


class Tak:
    """A TAK client."""

    def __init__(self) -> None:
        self.callsigns: queue.Queue[str] = queue.Queue()

    def connect(self, address: str) -> None:
        threading.Thread(target=asyncio.run, args=(self.talk(address),), daemon=True).start()

    async def talk(self, address: str) -> None:
        reader, writer = await pytak.protocol_factory({"COT_URL": f"tcp://{address}"})
        loop = asyncio.get_running_loop()

        def report() -> None:
            while callsign := self.callsigns.get():
                event = pytak.gen_cot(lat=56.34, lon=-2.8, uid=callsign, cot_type="a-f-G-U-C", callsign=callsign)
                loop.call_soon_threadsafe(writer.write, event)

        threading.Thread(target=report, daemon=True).start()
        try:
            while True:
                event = ET.fromstring((await reader.readuntil(b"</event>")).strip())
                for contact in event.iter("contact"):
                    show("unit", contact.get("callsign", ""))
        except asyncio.IncompleteReadError:
            self.callsigns.put("")


def main(address: str, recipient: str = "") -> None:
    radio, tak = Radio(address, recipient), Tak()
    commands = {"send": radio.send, "rename": radio.rename, "tak-connect": tak.connect, "tak-send": tak.callsigns.put}
    for line in sys.stdin:
        verb, _, text = line.rstrip("\n").partition(" ")
        commands[verb](text)


if __name__ == "__main__":
    main(*sys.argv[1:])
