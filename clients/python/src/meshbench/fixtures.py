"""Reads, checks, generates, imports and calibrates fixtures, without a session.

Each call runs in a daemon of its own, unless `address` or MESHBENCH_ADDR names one.
A fixture that is returned is a dict, which `Workbench.headless` takes.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from meshbench._connection import SyncChannel
from meshbench._session import connect
from meshbench.errors import InvalidError
from meshbench.v1 import fixtures_pb2 as pb
from meshbench.v1.fixtures_pb2_grpc import FixturesStub
from meshbench.v1.node_pb2 import Role
from meshbench.values import Duration, Fixture, fixture_source, read_file, seconds


@dataclass
class Imported:
    """An imported fixture, with a remark for each row that was left out or changed."""

    fixture: dict[str, Any]
    remarks: list[pb.FixturesImportResponse.Remark]
    left_out: int


@dataclass
class Calibrated:
    """A calibrated fixture. The report has its errors, and the warnings."""

    fixture: dict[str, Any]
    report: pb.FixturesCalibrateResponse


def read(fixture: Fixture, *, defaults: bool = False, address: str | None = None) -> dict[str, Any]:
    """Returns a file or a shipped fixture in today's format. Its first mistake is an error."""
    request = pb.FixturesReadRequest(source=fixture_source(fixture), defaults=defaults, form=pb.FIXTURE_FORM_JSON)
    with _service(address) as service:
        return _plain(service.Read(request))


def check(fixture: Fixture, *, address: str | None = None) -> pb.FixtureReport:
    """Returns a fixture's `mistakes` or, if there are none, the `warnings` of what will surprise."""
    request = pb.FixturesCheckRequest(source=fixture_source(fixture))
    with _service(address) as service:
        return service.Check(request)


def generate(
    shape: str,
    nodes: int | None = None,
    *,
    companions: int = 0,
    seed: int | None = None,
    spacing_km: float = 0,
    flood_every: Duration | None = None,
    duration: Duration | None = None,
    protocol: str = "",
    address: str | None = None,
) -> dict[str, Any]:
    """Makes a `line`, a `grid`, or a `random` or `clustered` mesh. A `flood_every` of 0 is no traffic."""
    request = pb.FixturesGenerateRequest(
        shape=shape,
        nodes=nodes,
        companions=companions,
        seed=seed,
        spacing_km=spacing_km,
        protocol=protocol,
        form=pb.FIXTURE_FORM_JSON,
    )
    for field, span in ((request.flood_every, flood_every), (request.duration, duration)):
        if span is not None:
            field.FromNanoseconds(round(seconds(span) * 1e9))
    with _service(address) as service:
        return _plain(service.Generate(request))


def import_nodes(
    *paths: str | os.PathLike[str],
    bbox: str = "",
    near: str = "",
    radius: str = "",
    role: str = "repeater",
    name: str = "",
    protocol: str = "",
    regions: Sequence[str] = (),
    verbose: bool = False,
    address: str | None = None,
) -> Imported:
    """Makes a fixture from files that list nodes. The options are those of `meshctl fixture import`."""
    try:
        default_role = Role.Value(f"ROLE_{role.upper()}")
    except ValueError:
        raise InvalidError(f"{role!r} is not a role, such as repeater or companion") from None
    request = pb.FixturesImportRequest(
        files=_files(paths),
        bbox=bbox,
        near=near,
        radius=radius,
        role=default_role,
        name=name,
        protocol=protocol,
        regions=[regions] if isinstance(regions, str) else regions,
        verbose=verbose,
        form=pb.FIXTURE_FORM_JSON,
    )
    with _service(address) as service:
        reply = service.Import(request)
    return Imported(_plain(reply.fixture), list(reply.remarks), reply.left_out)


def calibrate(
    fixture: Fixture,
    *measurements: str | os.PathLike[str],
    node: str = "",
    mobile: str = "",
    pulled_terrain: bool = False,
    address: str | None = None,
) -> Calibrated:
    """Fits a fixture's path loss to its links, and to the packet captures and range tests in files."""
    request = pb.FixturesCalibrateRequest(
        source=fixture_source(fixture),
        files=_files(measurements),
        node=node,
        mobile=mobile,
        ground=pb.Ground(pulled=pulled_terrain),
        form=pb.FIXTURE_FORM_JSON,
    )
    with _service(address) as service:
        reply = service.Calibrate(request)
    return Calibrated(_plain(reply.fixture), reply)


def _files(paths: Sequence[str | os.PathLike[str]]) -> list[pb.FixturesImportRequest.File]:
    return [pb.FixturesImportRequest.File(name=os.fspath(path), data=read_file(path)) for path in paths]


@contextmanager
def _service(address: str | None) -> Iterator[FixturesStub]:
    with ExitStack() as resources:
        yield FixturesStub(SyncChannel.of(connect(address, resources)))


def _plain(reply: pb.FixtureReply) -> dict[str, Any]:
    fixture: dict[str, Any] = json.loads(reply.text)
    return fixture
