"""A pytak client: tak.py HOST:PORT. Waits for three positions and a chat, then reports its own position."""

import asyncio
import configparser
import sys
import xml.etree.ElementTree as ET

import pytak


async def main():
    parser = configparser.ConfigParser()
    parser["tak"] = {"COT_URL": "tcp://" + sys.argv[1]}
    tool = pytak.CLITool(parser["tak"])
    await tool.setup()
    running = asyncio.create_task(tool.run())

    units, chat = set(), None
    while len(units) < 3 or chat is None:
        event = ET.fromstring((await tool.rx_queue.get()).strip())
        if event.get("type") == "b-t-f":
            chat = event.findtext("detail/remarks")
        elif abs(float(event.find("point").get("lat")) - 56.34) < 0.1:
            contact, group = event.find("detail/contact"), event.find("detail/__group")
            units.add((event.get("type"), contact.get("callsign"), group.get("name")))
    for unit in sorted(units):
        print(*unit)
    print("chat", bool(chat), flush=True)

    await tool.tx_queue.put(pytak.gen_cot(lat=56.25, lon=-2.75, uid="pytak-1", cot_type="a-f-G-U-C", callsign="PYTAK"))
    # The test closes standard input once the event has been heard.
    await asyncio.to_thread(sys.stdin.read)
    running.cancel()


asyncio.run(asyncio.wait_for(main(), 60))
