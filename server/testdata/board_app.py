"""An app on PyPI meshcore. It writes to its first contact, and reads the next message. Takes an address."""

import asyncio
import contextlib
import sys

from meshcore import EventType, MeshCore


async def main(address: str) -> None:
    host, port = address.rsplit(":", 1)
    node = await MeshCore.create_tcp(host, int(port))
    acked, waiting = asyncio.Event(), asyncio.Event()
    node.subscribe(EventType.MESSAGES_WAITING, lambda _: waiting.set())
    node.subscribe(EventType.ACK, lambda _: acked.set())
    await node.commands.send_device_query()  # from which on messages come with their SNR
    contacts = list((await node.commands.get_contacts()).payload.values())
    print("contacts:", ", ".join(c["adv_name"] for c in contacts))
    while not acked.is_set():  # as apps do, since the firmware now and then misses a packet
        await node.commands.send_msg(contacts[0], "from the app")
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(acked.wait(), 20)
    print("acked", flush=True)
    await waiting.wait()
    message = (await node.commands.get_msg()).payload
    print(message["text"], "at", message.get("SNR"), "dB")
    await node.disconnect()


asyncio.run(asyncio.wait_for(main(sys.argv[1]), 120))
