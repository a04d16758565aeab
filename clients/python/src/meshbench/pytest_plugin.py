"""Gives each test a mesh of its own: the fixtures `mesh` and, for asyncio, `amesh`.

pytest loads this in every run, so the client is loaded only once a test asks for a mesh.
"""

from __future__ import annotations

import json
import os
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

import meshbench
from meshbench.errors import AppError, MeshbenchError

if TYPE_CHECKING:
    from meshbench import AsyncWorkbench, Workbench
    from meshbench.v1.recorder_pb2 import Packet

#: How many packets a failed test shows.
LAST_PACKETS = 15

_WORKBENCH = pytest.StashKey["Workbench"]()
#: Why the test has failed, or "" if it has passed. A test that was skipped has none.
_FAILURE = pytest.StashKey[str]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("meshbench")
    group.addoption("--mesh-seed", type=int, metavar="N", help="run every mesh with this seed")
    group.addoption("--mesh-firmware", metavar="NAME", help="native, builtin, a version or label, or a directory")
    parser.addini("mesh_fixture", "the fixture of tests that name none: a file, or a shipped name")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "mesh(fixture, seed, firmware, live, speed, epoch): set up the test's mesh")
    _warn_of_lost_config(config)


def _warn_of_lost_config(config: pytest.Config) -> None:
    """pytest looks for its config before it knows a plugin's options, and takes such a directory for one of tests."""
    firmware = config.getoption("--mesh-firmware")
    misled = config.inipath is None and config.rootpath != config.invocation_params.dir
    if misled and firmware in config.invocation_params.args and Path(firmware).is_dir():
        advice = f"write --mesh-firmware={firmware}, or pytest may miss its config file, and `mesh_fixture` in that"
        config.issue_config_time_warning(pytest.PytestConfigWarning(advice), stacklevel=2)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Under `meshctl chaos`, keeps only the tests that it names, if it names any."""
    try:
        named = {test["name"] for test in json.loads(os.environ.get("MESHBENCH_CHAOS") or "{}").get("tests", [])}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise pytest.UsageError(f"MESHBENCH_CHAOS is not as `meshctl chaos` prints it: {error!r}") from None
    if named:
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in named])
        items[:] = [item for item in items if item.nodeid in named]


@pytest.fixture(scope="session")
def meshbench_address() -> Iterator[str]:
    """The daemon that this process's meshes run in: MESHBENCH_ADDR, or else one of its own."""
    if address := os.environ.get("MESHBENCH_ADDR"):
        yield address
        return
    daemon = meshbench.Daemon()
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
    with meshbench.Workbench.headless(address=meshbench_address, test=request.node.nodeid, **options) as workbench:
        workbench.connection.folder = request.path.parent
        request.node.stash[_WORKBENCH] = workbench
        yield workbench
        _finish(workbench, request.node.stash.get(_FAILURE, None))


def _finish(workbench: Workbench, failure: str | None) -> None:
    """Stops the test's apps, and tells `meshctl chaos` how it went. Fails it if an app has died since its verdict."""
    deaths = []
    for app in workbench.connection.apps:
        try:
            app.stop()
        except AppError as death:
            deaths.append(str(death))
    folder = os.environ.get("MESHBENCH_CHAOS_REPORTS")
    if folder and failure is not None:
        with suppress(MeshbenchError, ValueError):  # the test has ended the session, or closed its channel
            outputs = [f"{title}:\n{lines}" for title, lines in _outputs(workbench)]
            why = "\n".join([failure, *outputs] if failure else deaths)
            report = workbench.call("bench.report_test", {"failure": why})
            Path(folder, f"{workbench.id}.json").write_text(json.dumps(report), encoding="utf-8")
    if deaths and not failure:
        pytest.fail("\n".join(deaths), pytrace=False)


def _outputs(workbench: Workbench) -> Iterator[tuple[str, str]]:
    with suppress(FileNotFoundError):  # the test has closed the Workbench
        for app in workbench.connection.apps:
            yield f"the output of the app at {app.node}", app.last_lines()


@pytest.fixture
def amesh(mesh: Workbench) -> AsyncWorkbench:
    """The same session as `mesh`, for asyncio."""
    return meshbench.AsyncWorkbench(mesh.connection)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    yield
    if _WORKBENCH in item.stash:
        _check_timeline(item.stash[_WORKBENCH])


def _check_timeline(workbench: Workbench) -> None:
    """Fails a test whose app has died, or whose fixture has a fault or traffic that did not happen as written."""
    try:
        unmet = workbench.call("bench.check", {"timeline_only": True})["assertions"]
    except (MeshbenchError, ValueError):  # the test has ended the session, or closed its channel
        return
    if unmet:
        lines = (
            f"{'inconclusive: ' * a['inconclusive']}{a['name']}: {a['detail']}\n{a['explanation']}".rstrip()
            for a in unmet
        )
        pytest.fail("\n".join(lines), pytrace=False)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.when == "teardown" or _WORKBENCH not in item.stash:
        return report
    if report.passed and report.when == "call":
        item.stash[_FAILURE] = ""
    if report.failed:
        item.stash[_FAILURE] = call.excinfo.exconly() if call.excinfo else report.longreprtext
        report.sections.extend(_outputs(item.stash[_WORKBENCH]))
        try:
            report.sections.append(("meshbench", _post_mortem(item.stash[_WORKBENCH])))
        except (MeshbenchError, ValueError) as error:
            report.sections.append(("meshbench", str(error)))
    return report


def _post_mortem(workbench: Workbench) -> str:
    from meshbench.v1.recorder_pb2 import Query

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
