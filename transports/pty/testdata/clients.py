"""Opens the port with pyserial, then with meshcore, and expects what each sends to come back."""

import asyncio
import sys

import serial
from meshcore.serial_cx import SerialConnection

with serial.Serial(sys.argv[1], 115200, timeout=60, exclusive=True) as port:
    port.dtr, port.rts = True, False
    port.write(bytes(range(256)))
    assert port.read(256) == bytes(range(256))


class Reader:
    def __init__(self):
        self.frames = asyncio.Queue()

    async def handle_rx(self, frame):
        await self.frames.put(bytes(frame))


async def main():
    connection, reader = SerialConnection(sys.argv[1], 115200), Reader()
    connection.set_reader(reader)
    await connection.connect()
    await connection.send(b">\x02\x00ok")  # a frame toward the app, once it has come back
    assert await asyncio.wait_for(reader.frames.get(), 60) == b"ok"
    await connection.disconnect()


asyncio.run(main())
