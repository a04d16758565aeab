"""A small MeshCore bot: it answers "ping TOKEN" with "pong TOKEN". Run it as `python bot.py HOST:PORT`."""

import asyncio
import sys

from meshcore import EventType, MeshCore

#: How often the bot looks for messages, and how long it waits for the radio to answer.
POLL_S = 0.1
PATIENCE_S = 2.0
#: The radio acknowledges a message by itself. An answer on its heels is lost at a repeater that is still relaying that.
PAUSE_S = 1.0


def answer(text: str) -> str | None:
    """Returns what to say to a message, if anything."""
    command, _, token = text.partition(" ")
    return f"pong {token}".strip() if command.lower() == "ping" else None


async def serve(radio: MeshCore) -> None:
    """Answers messages until the radio stops answering."""
    while True:
        event = await radio.commands.get_msg(timeout=PATIENCE_S)
        if event.type == EventType.ERROR:
            return
        if event.type == EventType.NO_MORE_MSGS:
            await asyncio.sleep(POLL_S)
        elif event.type == EventType.CONTACT_MSG_RECV and (reply := answer(event.payload["text"])):
            await asyncio.sleep(PAUSE_S)
            await radio.commands.send_msg(event.payload["pubkey_prefix"], reply)


async def run(address: str) -> None:
    """Runs the bot for good. It dials again whenever the radio is lost."""
    host, _, port = address.rpartition(":")
    while True:
        try:
            radio = await MeshCore.create_tcp(host, int(port), default_timeout=PATIENCE_S)
        except OSError:
            radio = None
        if radio is None:
            await asyncio.sleep(POLL_S)
            continue
        try:
            await serve(radio)
        finally:
            await radio.disconnect()


if __name__ == "__main__":
    asyncio.run(run(sys.argv[1]))
