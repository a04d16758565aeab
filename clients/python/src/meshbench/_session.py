"""Opens and ends sessions, for both forms of the Workbench."""

import os
import runpy
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from meshbench._connection import Connection, Daemon, SyncChannel
from meshbench.errors import NotFoundError, UnavailableError
from meshbench.v1.bench_pb2 import DescribeRequest, EndRequest, OpenRequest, SessionSpec
from meshbench.v1.bench_pb2_grpc import BenchStub
from meshbench.v1.fixtures_pb2 import FixturesReadRequest
from meshbench.v1.fixtures_pb2_grpc import FixturesStub
from meshbench.values import Fixture, fixture_source

_run_once = cache(runpy.run_path)


def connect(address: str | None, resources: ExitStack) -> Connection:
    """Connects to the daemon that is named, or else to one of its own that ends with the resources."""
    address = address or os.environ.get("MESHBENCH_ADDR")
    if not address:
        daemon = Daemon()
        resources.callback(daemon.close)
        address = daemon.address
    return Connection(address, resources=resources)


def open_session(fixture: Fixture | None, spec: SessionSpec, address: str | None) -> Connection:
    """Starts a session that ends with the connection, in a daemon of its own unless one is named."""
    with ExitStack() as resources:
        connection = connect(address, resources)
        if fixture is not None:
            request = FixturesReadRequest(source=fixture_source(fixture))
            spec.definition.CopyFrom(FixturesStub(SyncChannel.of(connection)).Read(request).definition)
        bench = BenchStub(SyncChannel.of(connection))
        # The session lasts as long as this call does, so it also ends if this process is killed.
        ownership = bench.Open(OpenRequest(spec=spec))
        connection.session = next(step.session.id for step in ownership if step.HasField("session"))

        def end(_ownership: object = ownership) -> None:
            with suppress(NotFoundError, UnavailableError):  # it has ended already
                bench.End(EndRequest())

        resources.callback(end)
        connection.resources = resources.pop_all()
    return connection


def join_session(address: str | None, session: str | None) -> Connection:
    """Takes up a session that is running, and leaves it so."""
    with ExitStack() as resources:
        connection = Connection(address or "", session or os.environ.get("MESHBENCH_SESSION", ""), resources)
        connection.session = BenchStub(SyncChannel.of(connection)).Describe(DescribeRequest()).id
        connection.resources = resources.pop_all()
    return connection


def allow_modem_lines(connection: Connection, port: str) -> None:
    """Lets this process set DTR and RTS on a serial endpoint, as PyPI meshcore must. A local daemon has the means."""
    shim = Path(port).parent / ".meshbench-python" / "sitecustomize.py"
    if connection.address.startswith("unix:") and shim.is_file():
        _run_once(str(shim))
