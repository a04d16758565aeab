"""Uses a node through PyPI meshtastic: library.py STEP ADDRESS [COUNT]. Prints what it saw."""

import collections
import queue
import sys
import threading
import time

from meshtastic.protobuf import mesh_pb2, portnums_pb2
from meshtastic.serial_interface import SerialInterface
from meshtastic.tcp_interface import TCPInterface
from pubsub import pub

WAIT = 60
packets = queue.Queue()
established = threading.Event()


def on_packet(packet, interface):
    packets.put((time.monotonic(), packet))


def on_established(interface):
    established.set()


def connect(address):
    pub.subscribe(on_established, "meshtastic.connection.established")
    pub.subscribe(on_packet, "meshtastic.receive")
    if address.startswith("/"):
        return SerialInterface(address)
    host, port = address.rsplit(":", 1)
    return TCPInterface(host, portNumber=int(port))


def answer(sent, port, sender):
    while True:
        _, packet = packets.get(timeout=WAIT)
        decoded = packet.get("decoded", {})
        if (decoded.get("requestId"), decoded.get("portnum"), packet["from"]) == (sent.id, port, sender):
            return decoded


def talk(radio):
    nums = {node["user"]["longName"]: num for num, node in radio.nodesByNum.items()}
    names = {num: name for name, num in nums.items()}
    print("firmware", radio.metadata.firmware_version)
    print("nodes", ", ".join(sorted(nums)))
    sent = radio.sendText("for Bob only", nums["Bob"], wantAck=True)
    print("direct", answer(sent, "ROUTING_APP", nums["Bob"])["routing"]["errorReason"])
    sent = radio.sendData(mesh_pb2.RouteDiscovery(), nums["Bob"], portnums_pb2.TRACEROUTE_APP, wantResponse=True)
    route = answer(sent, "TRACEROUTE_APP", nums["Bob"])["traceroute"]
    print("route", ", ".join(names[num] for num in route["route"]))
    sent = radio.sendText("for everyone", wantAck=True)
    print("broadcast", answer(sent, "ROUTING_APP", nums["Alice"])["routing"]["errorReason"])


def configure(radio):
    node = radio.localNode
    node.beginSettingsTransaction()
    node.localConfig.lora.hop_limit = 5
    node.writeConfig("lora")
    node.localConfig.display.screen_on_secs = 77
    node.writeConfig("display")
    node.commitSettingsTransaction()


def inspect(radio):
    config = radio.localNode.localConfig
    print("settings", config.lora.hop_limit, config.display.screen_on_secs)


def count(radio):
    """Takes COUNT packets from other nodes, and reports their rate by the node's clock and by this one."""
    got = []
    while len(got) < int(sys.argv[3]):
        at, packet = packets.get(timeout=WAIT)
        if packet["from"] != radio.myInfo.my_node_num:
            got.append((at, packet))
    seconds = list(collections.Counter(packet["rxTime"] for _, packet in got).values())[1:-1]
    print("nodes", len(radio.nodes))
    print("ids", len({packet["id"] for _, packet in got}))
    print("each second", min(seconds), max(seconds))
    # The first packets wait while the library works through the handshake.
    steady = got[len(got) // 3 :]
    print("wall rate", (len(steady) - 1) / (steady[-1][0] - steady[0][0]))


with connect(sys.argv[2]) as interface:
    # By then the library has sent its first heartbeat, which fails if a quick step has closed the socket.
    assert established.wait(WAIT)
    {"talk": talk, "configure": configure, "inspect": inspect, "count": count}[sys.argv[1]](interface)
