"""Keeps PyPI meshcore busy on an endpoint, and dials again when it is lost, until it is killed."""

import asyncio
import contextlib
import itertools
import sys

from meshcore import MeshCore


async def main(host, port):
    for n in itertools.count():
        with contextlib.suppress(OSError):
            radio = await MeshCore.create_tcp(host, int(port), default_timeout=0.3)
            if radio:
                for i in range(5):
                    await radio.commands.send_chan_msg(0, f"chatter {n}.{i}")
                    await radio.commands.get_contacts(timeout=0.3)
                    await radio.commands.get_msg(timeout=0.3)
                await radio.disconnect()


asyncio.run(main(*sys.argv[1].split(":")))
