"""A daemon, and the channel through which generated stubs reach one session in it."""

from __future__ import annotations

import asyncio
import copy
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import grpc

from meshbench._address import default_address, dial
from meshbench.errors import MeshbenchError, UnavailableError, error_for

if TYPE_CHECKING:
    from meshbench._app import Supervisor

T = TypeVar("T")


def find_program(name: str) -> str:
    """Looks beside MESHBENCHD, then beside this Python, and then on PATH."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    folders = [*(sysconfig.get_path("scripts", scheme) for scheme in schemes), *os.get_exec_path()]
    if daemon := os.environ.get("MESHBENCHD"):
        folders.insert(0, os.path.dirname(daemon))
    program = shutil.which(name, path=os.pathsep.join(folders))
    if program is None:
        raise UnavailableError(
            f"{name} is neither beside this Python nor on PATH; set MESHBENCHD to a meshbenchd with meshctl beside it"
        )
    return os.path.abspath(program)


class Daemon:
    """A private meshbenchd. It stops at close, or when this process ends in any way."""

    def __init__(self) -> None:
        program = os.environ.get("MESHBENCHD") or find_program("meshbenchd")
        # In a session of its own, so that Ctrl-C leaves it for the tests' teardown.
        self._process = subprocess.Popen(
            [program, "--private"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=sys.platform != "win32",
        )
        assert self._process.stdout is not None
        self.address = os.fsdecode(self._process.stdout.readline().strip())
        if not self.address:
            self.close()
            raise UnavailableError(f"{program} did not start; it has said why on standard error")

    def close(self) -> None:
        """Stops the daemon with all its sessions."""
        with self._process:
            self._process.terminate()  # a forked child may hold its standard input open


@dataclass
class Connection:
    """A channel to a daemon, the session that requests go to, and what to let go of at the end."""

    address: str
    session: str = ""
    resources: ExitStack = field(default_factory=ExitStack)
    #: The apps that were started in the session, and the folder that they start from if not the present one.
    apps: list[Supervisor] = field(default_factory=list)
    folder: Path | None = None

    def __post_init__(self) -> None:
        self.address = self.address or default_address()
        self.channel, self.metadata = dial(self.address)
        self.resources.callback(self.channel.close)

    def bound(self, request: Any) -> Any:
        """Returns the request with its session filled in. The caller's own stays as it is."""
        if self.session and getattr(request, "session", None) == "":
            request = copy.copy(request)
            request.session = self.session
        return request

    def translated(self, error: grpc.RpcError) -> MeshbenchError:
        """Returns gRPC's error as the exception of its code."""
        details = error.details() or ""
        if details.startswith("failed to connect"):
            details = f"no daemon answers at {self.address}; start one with `meshctl serve` or `meshbenchd`"
        return error_for(error.code().name.lower(), details)


class SyncChannel:
    """What a generated stub needs of a channel. Its calls go to the connection's session, and raise our errors."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @classmethod
    def of(cls, connection: Connection) -> grpc.Channel:
        return cast("grpc.Channel", cls(connection))

    @staticmethod
    def blocking(work: Callable[[], T]) -> T:
        """Runs what may take a while."""
        __tracebackhide__ = True
        return work()

    def unary_unary(self, *method: Any, **options: Any) -> Callable[..., Any]:
        c, raw = self._connection, self._connection.channel.unary_unary(*method, **options)

        def call(request: Any, timeout: float | None = None) -> Any:
            __tracebackhide__ = True
            try:
                return raw(c.bound(request), timeout, c.metadata)
            except grpc.RpcError as error:
                raise c.translated(error) from None

        return call

    def unary_stream(self, *method: Any, **options: Any) -> Callable[..., Any]:
        c, raw = self._connection, self._connection.channel.unary_stream(*method, **options)

        def call(request: Any, timeout: float | None = None) -> Iterator[Any]:
            replies = raw(c.bound(request), timeout, c.metadata)
            try:
                yield from replies
            except grpc.RpcError as error:
                raise c.translated(error) from None
            finally:
                replies.cancel()

        return call


class AsyncChannel:
    """SyncChannel for asyncio. Unlike grpc.aio it belongs to no event loop, so a plain pytest fixture can make it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @classmethod
    def of(cls, connection: Connection) -> grpc.aio.Channel:
        return cast("grpc.aio.Channel", cls(connection))

    @staticmethod
    async def blocking(work: Callable[[], T]) -> T:
        """Runs what may take a while, beside the event loop."""
        return await asyncio.to_thread(work)

    def unary_unary(self, *method: Any, **options: Any) -> Callable[..., Any]:
        c, raw = self._connection, self._connection.channel.unary_unary(*method, **options)

        async def call(request: Any, timeout: float | None = None) -> Any:
            __tracebackhide__ = True
            loop, done = asyncio.get_running_loop(), asyncio.Event()
            future = raw.future(c.bound(request), timeout, c.metadata)
            future.add_done_callback(lambda _: _signal(loop, done))
            try:
                await done.wait()
                return future.result()
            except grpc.RpcError as error:
                raise c.translated(error) from None
            finally:
                future.cancel()

        return call

    def unary_stream(self, *method: Any, **options: Any) -> Callable[..., Any]:
        c, raw = self._connection, self._connection.channel.unary_stream(*method, **options)

        async def call(request: Any, timeout: float | None = None) -> AsyncIterator[Any]:
            replies = raw(c.bound(request), timeout, c.metadata)
            # A thread of its own, since a stream may wait for good and the default pool is small.
            reader = ThreadPoolExecutor(1)
            try:
                while (reply := await asyncio.wrap_future(reader.submit(next, replies, None))) is not None:
                    yield reply
            except grpc.RpcError as error:
                raise c.translated(error) from None
            finally:
                replies.cancel()
                reader.shutdown(wait=False)

        return call


def _signal(loop: asyncio.AbstractEventLoop, done: asyncio.Event) -> None:
    with suppress(RuntimeError):  # the loop has closed, so no one waits
        loop.call_soon_threadsafe(done.set)
