"""Alice's app on PyPI meshcore. Takes an address or a serial port, and Bob's key."""

import asyncio
import sys

from meshcore import EventType, MeshCore


async def main(address, bob):
    if address.startswith("/"):
        node = await MeshCore.create_serial(address)
    else:
        host, port = address.rsplit(":", 1)
        node = await MeshCore.create_tcp(host, int(port))
    acked, waiting = asyncio.Event(), asyncio.Event()
    node.subscribe(EventType.ACK, lambda _: acked.set())
    node.subscribe(EventType.MESSAGES_WAITING, lambda _: waiting.set())
    contacts = (await node.commands.get_contacts()).payload
    print("contacts:", ", ".join(c["adv_name"] for c in contacts.values()))
    await node.commands.send_msg(bob, "from the app")
    await acked.wait()
    print("acked", flush=True)
    await waiting.wait()
    print("channel:", (await node.commands.get_msg()).payload["text"])
    await node.disconnect()


asyncio.run(asyncio.wait_for(main(*sys.argv[1:]), 60))
