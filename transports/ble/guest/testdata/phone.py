"""Finds a node by name on an adapter, sends Bob a message, and waits for the acknowledgement."""

import asyncio
import sys

from bleak import BleakScanner
from meshcore import EventType, MeshCore


async def main(adapter, name):
    device = await BleakScanner.find_device_by_name(name, timeout=60, bluez={"adapter": adapter})
    radio = await MeshCore.create_ble(device=device, default_timeout=60)
    assert radio.self_info["name"] == "Alice"
    await radio.ensure_contacts()
    acked = asyncio.ensure_future(radio.wait_for_event(EventType.ACK, timeout=60))
    await radio.commands.send_msg(radio.get_contact_by_name("Bob"), "over bleak")
    assert await acked
    await radio.disconnect()


asyncio.run(main(*sys.argv[1:]))
