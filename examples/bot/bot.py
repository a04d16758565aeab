"""A small MeshCore bot: it answers "ping TOKEN" with "pong TOKEN". Run it as `python bot.py CONFIG`."""

import asyncio
import configparser
import sys

from meshcore import EventType, MeshCore

#: How often the bot looks for messages, and how long it waits for the radio to answer.
POLL_S = 0.1
PATIENCE_S = 2.0


def answer(text: str) -> str | None:
    """Returns what to say to a message, if anything."""
    command, _, token = text.partition(" ")
    return f"pong {token}".strip() if command.lower() == "ping" else None


async def serve(radio: MeshCore, pause_s: float) -> None:
    """Answers messages until the radio stops answering."""
    while True:
        event = await radio.commands.get_msg(timeout=PATIENCE_S)
        if event.type == EventType.ERROR:
            return
        if event.type == EventType.NO_MORE_MSGS:
            await asyncio.sleep(POLL_S)
        elif event.type == EventType.CONTACT_MSG_RECV and (reply := answer(event.payload["text"])):
            print(f"answering {event.payload['text']!r}")
            await asyncio.sleep(pause_s)
            await radio.commands.send_msg(event.payload["pubkey_prefix"], reply)


async def run(config: configparser.ConfigParser) -> None:
    """Runs the bot for good. It dials again whenever the radio is lost."""
    host, port = config.get("radio", "host"), config.getint("radio", "port")
    while True:
        try:
            radio = await MeshCore.create_tcp(host, port, default_timeout=PATIENCE_S)
        except OSError:
            radio = None
        if radio is None:
            await asyncio.sleep(POLL_S)
            continue
        print(f"connected to {host}:{port}")
        try:
            await serve(radio, config.getfloat("bot", "pause_s"))
        finally:
            await radio.disconnect()


if __name__ == "__main__":
    settings = configparser.ConfigParser()
    with open(sys.argv[1], encoding="utf-8") as file:
        settings.read_file(file)
    asyncio.run(run(settings))
