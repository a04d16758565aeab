"""A small terminal app on PyPI meshcore: `python meshcore_app.py ADDRESS [RECIPIENT]`.

It reads `send TEXT` and `rename NAME`, and prints a line for each message and node. Without a recipient, it talks
on the first channel.
"""

import asyncio
import sys
from typing import Any

from meshcore import EventType, MeshCore

#: How often the app asks the radio for news, and how long it waits for an answer.
POLL_S = 0.2
PATIENCE_S = 5.0


def show(kind: str, text: str) -> None:
    print(kind, " ".join(text.splitlines()))


async def dial(address: str) -> Any:
    """Returns the radio, or None if it does not answer."""
    if address.startswith("/"):
        return await MeshCore.create_serial(address, default_timeout=PATIENCE_S)
    host, _, port = address.rpartition(":")
    return await MeshCore.create_tcp(host, int(port), default_timeout=PATIENCE_S)


async def obey(radio: Any, line: str, recipient: str) -> None:
    verb, _, text = line.partition(" ")
    if verb == "rename":
        await radio.commands.set_name(text)
    elif verb == "send" and recipient:
        await radio.commands.send_msg(radio.get_contact_by_name(recipient), text)
    elif verb == "send":
        await radio.commands.send_chan_msg(0, text)


async def serve(radio: Any, typed: asyncio.Queue[str], recipient: str) -> None:
    """Shows what the radio has, and does what is typed, until the radio stops answering."""
    while radio.is_connected:
        if radio.contacts_dirty:
            await radio.commands.get_contacts(timeout=PATIENCE_S)
            for contact in radio.contacts.values():
                show("node", contact["adv_name"])
        event = await radio.commands.get_msg(timeout=PATIENCE_S)
        if event.type == EventType.ERROR:
            return
        if event.type != EventType.NO_MORE_MSGS:
            show("message", event.payload.get("text", ""))
        elif typed.empty():
            await asyncio.sleep(POLL_S)
        else:
            await obey(radio, typed.get_nowait(), recipient)


async def keep_connected(address: str, typed: asyncio.Queue[str], recipient: str) -> None:
    while True:
        try:
            if radio := await dial(address):
                try:
                    await serve(radio, typed, recipient)
                finally:
                    await radio.disconnect()
        except OSError as error:
            print("no radio:", error, file=sys.stderr)
        await asyncio.sleep(POLL_S)


async def main(address: str, recipient: str = "") -> None:
    typed: asyncio.Queue[str] = asyncio.Queue()
    connection = asyncio.create_task(keep_connected(address, typed, recipient))
    while line := await asyncio.to_thread(sys.stdin.readline):
        typed.put_nowait(line.rstrip("\n"))
    connection.cancel()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
