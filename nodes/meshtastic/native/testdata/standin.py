"""Stands in for meshtasticd: it sends what its app writes, and gives its app what it hears."""

import ctypes
import os
import struct
import sys
import time

libc = ctypes.CDLL(None)
libc.gpiod_chip_open.restype = ctypes.c_void_p
lines = ctypes.c_void_p(libc.gpiod_chip_open(b"/dev/gpiochip1262"))
bus = os.open("/dev/spidev1262.0", os.O_RDWR)
DIO1, BUSY, RESET = 1, 2, 3


def level(line: int) -> bool:
    return bool(libc.gpiod_line_request_get_value(lines, line))


def command(*data: int) -> bytes:
    while level(BUSY):
        libc.sched_yield()
    buffer = (ctypes.c_ubyte * len(data))(*data)
    libc.ioctl(bus, 0x40206B00, struct.pack("QQI12x", ctypes.addressof(buffer), ctypes.addressof(buffer), len(data)))
    return bytes(buffer)


def listen() -> None:
    command(0x02, 0xFF, 0xFF)
    command(0x82, 0xFF, 0xFF, 0xFF)


def transmit(data: bytes) -> None:
    command(0x0E, 0, *data)
    command(0x8C, 0, 16, 0, len(data), 1, 0)
    command(0x83, 0, 0, 0)
    while not level(DIO1):
        time.sleep(0.001)
    listen()


def obey(data: bytes) -> None:
    match data:
        case b"reboot":
            os.execv(sys.executable, [sys.executable])
        case b"crash":
            sys.exit("out of cheese")
        case b"shutdown":
            sys.exit(0)
        case b"hang":
            while True:
                pass
        case b"random":
            transmit(os.urandom(8))
        case _:
            transmit(data)


libc.gpiod_line_request_set_value(lines, RESET, 0)
libc.gpiod_line_request_set_value(lines, RESET, 1)
command(0x8A, 1)
command(0x86, *(950_927_360).to_bytes(4, "big"))
command(0x8B, 11, 5, 1, 0)
command(0x8C, 0, 16, 0, 255, 1, 0)
command(0x8E, 17, 4)
command(0x08, 0, 3, 0, 3, 0, 0, 0, 0)
listen()
listener, app = libc.socket(2, 1, 0), -1
while True:
    time.sleep(0.01)
    if app < 0:
        app = libc.accept(listener, None, None)
        continue
    if level(DIO1):
        size = command(0x13, 0, 0, 0)[2]
        os.write(app, command(0x1E, 0, 0, *bytes(size))[3:])
        listen()
    try:
        obey(os.read(app, 255))
    except BlockingIOError:
        continue
