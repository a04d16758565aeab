"""A program for the preload library. It runs the function that its argument names, and sends the daemon the result."""

import ctypes
import errno
import os
import struct
import sys
import time
from collections.abc import Callable

libc = ctypes.CDLL(None, use_errno=True)
for handle in ("gpiod_chip_open", "gpiod_chip_get_line", "gpiod_chip_request_lines", "popen", "fopen"):
    getattr(libc, handle).restype = ctypes.c_void_p
pointer = ctypes.c_void_p

listener = libc.socket(2, 1, 0)


def accept() -> int:
    while (connection := libc.accept(listener, None, None)) < 0:
        time.sleep(0.1)
    return int(connection)


def receive(connection: int, size: int) -> bytes:
    data = b""
    while len(data) < size:
        try:
            data += os.read(connection, size - len(data))
        except BlockingIOError:
            time.sleep(0.25)
    return data


def outcome(result: int | None) -> str:
    """Returns how a call of libc's ended."""
    return errno.errorcode[ctypes.get_errno()] if result in (-1, None) else "done"


def clocks() -> object:
    start = time.monotonic()
    time.sleep(3600)
    libc.sleep(60)
    libc.usleep(500_000)
    deadline = time.time() + 2
    waited = libc.pthread_cond_timedwait(None, None, struct.pack("qq", int(deadline), int(deadline % 1 * 1e9)))
    while time.monotonic() < deadline + 0.01:
        pass
    return f"{time.monotonic() - start:.2f}", errno.errorcode[waited], libc.time(None)


def chance() -> object:
    return os.urandom(5000)[-8:].hex()


def spi() -> object:
    bus, out, back = os.open("/dev/spidev9.9", os.O_RDWR), ctypes.create_string_buffer(b"abc"), (ctypes.c_char * 3)()
    set_speed, message = 0x40046B04, 0x40206B00
    transfer = struct.pack("QQI12x", ctypes.addressof(out), ctypes.addressof(back), 3)
    return libc.ioctl(bus, set_speed, bytes(4)), libc.ioctl(bus, message, transfer), back.raw


def watch(level: Callable[[], int]) -> object:
    """Returns the second at which a line falls."""
    while level() == 1:
        libc.sched_yield()
    return f"{time.time() - 1:.3f}"


def gpiod1() -> object:
    chip = pointer(libc.gpiod_chip_open(b"/dev/gpiochip9"))
    driven, watched = (pointer(libc.gpiod_chip_get_line(chip, line)) for line in (3, 2))
    libc.gpiod_line_request_output(driven, b"test", 1)
    libc.gpiod_line_set_value(driven, 0)
    return watch(lambda: libc.gpiod_line_get_value(watched))


def gpiod2() -> object:
    lines = pointer(libc.gpiod_chip_request_lines(pointer(libc.gpiod_chip_open(b"/dev/gpiochip9")), None, None))
    libc.gpiod_line_request_set_value(lines, 3, 1)
    libc.gpiod_line_request_set_value(lines, 3, 0)
    return watch(lambda: libc.gpiod_line_request_get_value(lines, 2))


def files() -> object:
    os.mkdir("d")
    for name in "qazwsxedc":
        with open("d/" + name, "w") as file:
            file.write(name)
    return "".join(os.listdir("d"))


def devices() -> object:
    os.symlink("/dev/zero", "link")
    paths = (b"/dev/zero", b"link", b"/proc/uptime", b"/dev/null")
    return [outcome(libc.open(path, 0)) for path in paths], outcome(libc.fopen(b"/dev/zero", b"r"))


def sockets() -> object:
    address = struct.pack("=H2s4s8x", 2, b"\0\0", bytes([127, 0, 0, 1]))  # port 0, where nothing can listen
    bound = outcome(libc.bind(listener, address, 16)), outcome(libc.listen(listener, 1))
    is_socket = os.fstat(listener).st_mode >> 12 == 0o14
    return bound, is_socket, outcome(libc.connect(libc.socket(2, 1, 0), address, 16)), outcome(libc.socket(2, 2, 0))


def programs() -> object:
    libc.system(b": > ran")
    libc.pclose(pointer(libc.popen(b": > ran", b"r")))
    arguments, pid = (ctypes.c_char_p * 4)(b"sh", b"-c", b": > ran", None), ctypes.c_int()
    replaced = outcome(libc.execv(b"/bin/sh", arguments))
    spawned = libc.posix_spawn(ctypes.byref(pid), b"/bin/sh", None, None, arguments, None)
    return replaced, errno.errorcode[spawned], outcome(libc.fork()), os.path.exists("ran")


def set_clock() -> object:
    invalid = struct.pack("qq", -1, -1)  # which the kernel would refuse with EINVAL
    return outcome(libc.settimeofday(invalid, None)), outcome(libc.clock_settime(0, invalid))


def echo() -> object:
    """Reads from two connections in turn."""
    global connection
    first = receive(connection, 10_000)
    os.close(connection)
    connection = accept()
    return (first + receive(connection, 10_000)).decode()


def restart() -> None:
    os.execv(sys.executable, [sys.executable])


def thread() -> None:
    libc.pthread_create(None, None, None, None)


def crash() -> None:
    sys.exit("out of cheese")


connection = accept()
receive(connection, 1)
result = globals()[sys.argv[1]]()
os.write(connection, f"{result}\n".encode())
time.sleep(1e6)
