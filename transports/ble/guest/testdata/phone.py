"""Finds a node by name on an adapter, sends Bob a message, and waits for the acknowledgement."""

import asyncio
import sys

from bleak import BleakScanner
from bleak.backends.bluezdbus.manager import get_global_bluez_manager
from meshcore import EventType, MeshCore
from meshcore.ble_cx import UART_RX_CHAR_UUID, UART_TX_CHAR_UUID


async def bring_up(path):
    """Connects, and waits until bleak has heard of the link and its services.

    A busy BlueZ 5.66 answers Connect before it signals either, and bleak then takes the link for lost.
    Here one bluetoothd serves both ends on an emulated processor, so it is always busy.
    """
    command = ["dbus-send", "--system", "--print-reply", "--dest=org.bluez", path, "org.bluez.Device1.Connect"]
    assert await (await asyncio.create_subprocess_exec(*command)).wait() == 0
    manager = await get_global_bluez_manager()
    while True:
        if manager.is_connected(path):
            services = await manager.get_services(path, False, None)
            if services.get_characteristic(UART_RX_CHAR_UUID) and services.get_characteristic(UART_TX_CHAR_UUID):
                return
        await asyncio.sleep(0.1)


async def main(adapter, name):
    device = await BleakScanner.find_device_by_name(name, timeout=60, bluez={"adapter": adapter})
    await asyncio.wait_for(bring_up(device.details["path"]), 60)
    radio = await MeshCore.create_ble(device.address, device=device, default_timeout=60)
    assert radio.self_info["name"] == "Alice"
    await radio.ensure_contacts()
    acked = asyncio.ensure_future(radio.wait_for_event(EventType.ACK, timeout=60))
    await radio.commands.send_msg(radio.get_contact_by_name("Bob"), "over bleak")
    assert await acked
    await radio.disconnect()


asyncio.run(main(*sys.argv[1:]))
