"""Gives each test a mesh of its own: the fixtures `mesh` and, for asyncio, `amesh`."""

import os
import warnings
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from meshbench import AsyncWorkbench, Daemon, MeshbenchError, Workbench
from meshbench.v1.bench_pb2 import CheckRequest
from meshbench.v1.recorder_pb2 import Packet, Query

#: How many packets a failed test shows.
LAST_PACKETS = 15

_WORKBENCH = pytest.StashKey[Workbench]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("meshbench")
    group.addoption("--mesh-seed", type=int, metavar="N", help="run every mesh with this seed")
    group.addoption("--mesh-firmware", metavar="NAME", help="native, builtin, a version or label, or a directory")
    parser.addini("mesh_fixture", "the fixture of tests that name none: a file, or a shipped name")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "mesh(fixture, seed, firmware, live, speed): set up this test's mesh")


@pytest.fixture(scope="session")
def meshbench_address() -> Iterator[str]:
    """The daemon that this process's meshes run in: MESHBENCH_ADDR, or else one of its own."""
    if address := os.environ.get("MESHBENCH_ADDR"):
        yield address
        return
    daemon = Daemon()
    yield daemon.address
    daemon.close()


@pytest.fixture
def mesh(request: pytest.FixtureRequest, meshbench_address: str) -> Iterator[Workbench]:
    """A session of this test's own, as its `mesh` marks set it up. A file is looked for beside the test first."""
    config = request.config
    options: dict[str, Any] = {"fixture": config.getini("mesh_fixture") or None}
    for mark in reversed(list(request.node.iter_markers("mesh"))):
        options |= dict(zip(["fixture"], mark.args, strict=False)) | dict(mark.kwargs)
    for name in ("seed", "firmware"):
        if (value := config.getoption(f"--mesh-{name}")) is not None:
            options[name] = value
    if isinstance(fixture := options["fixture"], str | os.PathLike):
        files = (folder / fixture for folder in (request.path.parent, config.rootpath))
        options["fixture"] = next((file for file in files if file.is_file()), fixture)
    with Workbench.headless(address=meshbench_address, **options) as workbench:
        request.node.stash[_WORKBENCH] = workbench
        yield workbench


@pytest.fixture
def amesh(mesh: Workbench) -> AsyncWorkbench:
    """The same session as `mesh`, for asyncio."""
    return AsyncWorkbench(mesh.connection)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    yield
    if _WORKBENCH in item.stash:
        _check_timeline(item.stash[_WORKBENCH])


def _check_timeline(workbench: Workbench) -> None:
    """Fails a test whose fixture had a fault that could not be caused, or traffic that a node refused.

    What had yet to come or to act is a warning, since a test need not run its fixture to the end.
    """
    try:
        unmet = workbench.bench.Check(CheckRequest(timeline_only=True)).assertions
    except (MeshbenchError, ValueError):  # the test has ended the session, or closed its channel
        return
    for a in unmet:
        if a.inconclusive:
            warnings.warn(f"meshbench: inconclusive: {a.name}: {a.detail}", stacklevel=1)
    failed = [f"{a.name}: {a.detail}" for a in unmet if not a.inconclusive]
    if failed:
        pytest.fail("\n".join(failed), pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and report.when != "teardown" and _WORKBENCH in item.stash:
        try:
            report.sections.append(("meshbench", _post_mortem(item.stash[_WORKBENCH])))
        except MeshbenchError as error:
            report.sections.append(("meshbench", str(error)))
    return report


def _post_mortem(workbench: Workbench) -> str:
    about = workbench.describe()
    packets = workbench.recorder.Packets(Query(max=LAST_PACKETS, brief=True)).packets
    return "\n".join(
        [
            f"{about.fixture} with seed {about.seed} on {about.firmware} firmware; again with --mesh-seed {about.seed}",
            f"recording {about.id}",
            *about.warnings,
            *map(_line, packets),
        ]
    )


def _line(p: Packet) -> str:
    text = f" {p.text!r}" if p.text else ""
    outcome = f"heard by {p.received}, lost at {p.lost}"
    return f"{p.at.ToNanoseconds() / 1e9:9.3f}s  {p.node}  {p.type} {p.route}{text}  {outcome}"
