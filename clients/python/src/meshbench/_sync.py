"""The plain Workbench. Generated from aio.py by `make generate`: do not edit."""

from __future__ import annotations

import inspect
import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from meshbench._app import Supervisor
from meshbench._connection import Connection, SyncChannel
from meshbench._session import allow_modem_lines, join_session, open_session
from meshbench.errors import InconclusiveError, InvalidError, StateError, TimedOutError
from meshbench.v1 import assertion_pb2, bench_pb2, console_pb2, recorder_pb2, suite_pb2
from meshbench.v1.bench_pb2_grpc import BenchStub
from meshbench.v1.console_pb2_grpc import ConsoleStub
from meshbench.v1.coverage_pb2_grpc import CoverageStub
from meshbench.v1.firmware_pb2_grpc import FirmwareStub
from meshbench.v1.fixtures_pb2_grpc import FixturesStub
from meshbench.v1.host_pb2_grpc import HostStub
from meshbench.v1.load_pb2_grpc import LoadStub
from meshbench.v1.planner_pb2_grpc import PlannerStub
from meshbench.v1.recorder_pb2_grpc import RecorderStub
from meshbench.values import (
    Address,
    Assertion,
    Duration,
    Fixture,
    duration_text,
    seconds,
    session_spec,
    to_json,
)

#: How often run_until asks a function, in simulated seconds.
POLL_S = 0.05


class Workbench:
    """One session of a daemon.

    `bench`, `console`, `firmware`, `fixtures`, `coverage`, `planner`, `recorder`, `load` and `host` are the stubs.
    Their requests go to this session unless they name another.
    """

    def __init__(self, connection: Connection) -> None:
        channel = SyncChannel.of(connection)
        self.connection = connection
        self.bench = BenchStub(channel)
        self.console = ConsoleStub(channel)
        self.firmware = FirmwareStub(channel)
        self.fixtures = FixturesStub(channel)
        self.coverage = CoverageStub(channel)
        self.planner = PlannerStub(channel)
        self.recorder = RecorderStub(channel)
        self.load = LoadStub(channel)
        self.host = HostStub(channel)
        self.nodes = Nodes(self)

    @classmethod
    def headless(
        cls,
        fixture: Fixture | None = None,
        *,
        seed: int | None = None,
        firmware: str | os.PathLike[str] | None = None,
        live: bool = False,
        speed: float | None = None,
        epoch: str = "",
        address: str | None = None,
        test: str = "",
    ) -> Workbench:
        """Starts a session that ends at close, or with this process.

        It runs in a daemon of its own, unless `address` or MESHBENCH_ADDR names one. Its clock is paused until a
        node is served and then follows the wall clock, unless `speed` sets a pace from the start; 0 keeps it paused.
        Its date is fixed until then too, and leaps to just before now. With `live` it is that from the start, and
        an `epoch` in RFC 3339 never leaps. A test fixture names its `test`, by which `meshctl chaos` gives it faults.
        """
        spec = session_spec(seed, firmware)
        spec.live, spec.epoch = live, epoch
        if test:
            spec.test, spec.suite_plan = test, os.environ.get("MESHBENCH_CHAOS", "")
        if speed is not None:
            spec.pacing.clock, spec.pacing.speed = _clock(speed), speed
        return cls(SyncChannel.blocking(lambda: open_session(fixture, spec, address)))

    @classmethod
    def attach(cls, address: str | None = None, session: str | None = None) -> Workbench:
        """Takes up the session of `meshctl serve` or of `meshctl test -- COMMAND`. Closing leaves it running."""
        return cls(SyncChannel.blocking(lambda: join_session(address, session)))

    def close(self) -> None:
        """Stops its apps, hangs up, and ends the session if `headless` started it. An app that died is an AppError."""
        SyncChannel.blocking(self.connection.resources.close)

    def __enter__(self) -> Workbench:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def id(self) -> str:
        """The session's id, which also names its recording."""
        return self.connection.session

    def call(self, method: str, params: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Calls a method by name, such as `bench.serve`, with JSON's types in and out."""
        reply = self.bench.Call(bench_pb2.CallRequest(method=method, params=to_json(params or {})))
        result: dict[str, Any] = json.loads(reply.result)
        if method == "bench.serve" and result["kind"] == "serial":
            allow_modem_lines(self.connection, result["addr"])
        return result

    def describe(self) -> bench_pb2.Session:
        """Returns the session as it is now, with its seed, counts and digest."""
        return self.bench.Describe(bench_pb2.DescribeRequest())

    def now(self) -> float:
        """Returns the simulated time in seconds."""
        return (self.describe()).now.ToNanoseconds() / 1e9

    def advance(self, duration: Duration) -> None:
        """Runs the mesh for a span of simulated time: at once if it is paused, else at its pace."""
        self.call("bench.advance", {"duration": duration_text(duration)})

    def pace(self, speed: float) -> None:
        """Runs the clock at that many simulated seconds in a second. At 0 it is paused."""
        self.bench.Pace(bench_pb2.PaceRequest(clock=_clock(speed), speed=speed))

    def run_until(self, condition: Assertion | Callable[[], object], timeout: Duration = 60) -> None:
        """Runs the mesh until an assertion holds or a function says so, for `timeout` of simulated time at most.

        The arrival of a message meets one wait only, and so does its acknowledgement.
        """
        __tracebackhide__ = True
        if not callable(condition):
            self.call("bench.advance", {"duration": duration_text(timeout), "until": condition})
            return
        end = self.now() + seconds(timeout)
        while not _holds(condition):
            left = end - self.now()
            if left < 1e-6:
                raise TimedOutError(f"the condition did not hold within {seconds(timeout):g} s of simulated time")
            self.advance(min(left, POLL_S))

    def check(self, *assertions: Assertion) -> None:
        """Raises AssertionError unless these assertions, or else the fixture's, hold now.

        With the fixture's, its faults and traffic must have happened as written too. If nothing failed but something
        could not be judged, the error is an InconclusiveError.
        """
        __tracebackhide__ = True
        result = self.call("bench.check", {"assertions": assertions})
        if result["passed"]:
            return
        unmet = [a for a in result["assertions"] if not a["passed"]]
        lines = [
            f"{'inconclusive: ' if a['inconclusive'] else ''}{a['name']}: {a['detail']}\n{a['explanation']}".rstrip()
            for a in unmet
        ]
        kind = InconclusiveError if all(a["inconclusive"] for a in unmet) else AssertionError
        raise kind("\n".join(lines) or "there is nothing to check")

    def add_node(
        self, name: str, role: str = "companion", *, links: Mapping[str, float] | None = None, **fields: Any
    ) -> Node:
        """Adds a node. In a fixture with links, `links` gives the SNR to each neighbour; else give `lat` and `lon`."""
        pairs = [{"from": name, "to": other, "snr_db": snr} for other, snr in (links or {}).items()]
        self.call("bench.add_node", {"node": {"name": name, "role": role, **fields}, "links": pairs})
        return self.nodes[name]

    def fault(self, kind: str, **fields: Any) -> str:
        """Causes a fault, and returns the id to lift it by."""
        return str((self.call("bench.fault", {"kind": kind, **fields}))["id"])

    def lift(self, fault: str = "") -> None:
        """Ends a fault, or all of them."""
        self.bench.Lift(bench_pb2.LiftRequest(id=fault))

    def records(self, **query: Any) -> Iterator[recorder_pb2.Record]:
        """Yields the records that match a `Query`'s fields, from time zero on and as they happen.

        If the recording is damaged, it raises `InvalidError` after the records that are sound.
        """
        damage: list[str] = []
        for batch in self.recorder.Tail(recorder_pb2.Query(**{"after": 0, **query})):
            damage.extend(batch.damage)
            yield from batch.records
        if damage:
            raise InvalidError(f"the recording is damaged: {'; '.join(damage)}")


class Nodes:
    """The nodes of a session, by name. Whether there is one with a name shows at the first call to it."""

    __iter__ = None  # use states

    def __init__(self, workbench: Workbench) -> None:
        self._wb = workbench

    def __getitem__(self, name: str) -> Node:
        return Node(self._wb, name)

    def states(self) -> list[bench_pb2.NodeState]:
        """Returns every node as it is now."""
        return list((self._wb.bench.Nodes(bench_pb2.NodesRequest())).nodes)


class Node:
    """One node of a session."""

    def __init__(self, workbench: Workbench, name: str) -> None:
        self._wb = workbench
        self.name = name
        self.console = Console(workbench, name)

    def state(self) -> bench_pb2.NodeState:
        """Returns the node as it is now, with its public key and endpoint."""
        return (self._wb.bench.Nodes(bench_pb2.NodesRequest(node=self.name))).nodes[0]

    def serve(self, kind: str | None = None, **options: Any) -> Address:
        """Offers the node to an app over `tcp`, `serial`, `ble`, `ws` or `http`; by default as last, or over TCP."""
        return Address((self._wb.call("bench.serve", {"node": self.name, "kind": kind, **options}))["addr"])

    def start(
        self,
        *command: str | os.PathLike[str],
        config: str | os.PathLike[str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
        kind: str | None = None,
        timeout: Duration = 60,
    ) -> App:
        """Serves the node, starts a command, and waits until that is ready, for `timeout` by the wall clock at most.

        In the command, `cwd`, `env` and the contents of `config`, ${MESHBENCH_ENDPOINT}, ${MESHBENCH_HOST} and
        ${MESHBENCH_PORT} stand for the node's address, ${MESHBENCH_DIR} for a folder of the app's own, and
        ${MESHBENCH_CONFIG} for the copy of `config` there. It ends with the Workbench, and waits fail if it dies.
        """
        __tracebackhide__ = True
        flags = {"config": config, "dir": cwd, "kind": kind, "timeout": duration_text(timeout)}
        arguments = [f"--{name}={os.fspath(value)}" for name, value in flags.items() if value is not None]
        arguments += [f"--env={name}={value}" for name, value in (env or {}).items()]
        arguments += ["--", *(os.fspath(word) for word in command)]
        supervisor = Supervisor(self._wb.connection, self.name, arguments)
        about = SyncChannel.blocking(supervisor.await_ready)
        self._wb.connection.apps.append(supervisor)
        return App(supervisor, about)

    def drop(self) -> None:
        """Takes the node's endpoint away with its client. Serving it again gives the same address."""
        self._wb.bench.Drop(bench_pb2.DropRequest(node=self.name))

    def send(self, text: str, *, to: str = "", channel: str = "", clock_offset: Duration = 0) -> int:
        """Sends a message to a node, or on a channel, or else on the first channel. Returns its id.

        `clock_offset`, such as "-2h", stamps it as an app with a wrong clock would.
        """
        request = console_pb2.SendRequest(node=self.name, text=text, to=to, channel=channel)
        if clock_offset:
            request.clock_offset.FromNanoseconds(round(seconds(clock_offset) * 1e9))
        return (self._wb.console.Send(request)).id

    def ask(
        self, text: str, *, to: str = "", channel: str = "", sender: str = "", timeout: Duration = 60, tries: int = 1
    ) -> console_pb2.Message:
        """Sends a message as `send` does, and returns the first reply that was sent after it.

        The reply is from `sender`, or else from `to`; on a channel or in a room, from a node with an app if there is
        one. After `timeout` of simulated time the message is sent again, up to `tries` in all.
        """
        __tracebackhide__ = True
        request = suite_pb2.AskRequest(node=self.name, text=text, to=to, channel=channel, tries=tries)
        setattr(request, "from", sender)
        request.timeout.FromNanoseconds(round(seconds(timeout) * 1e9))
        return self._wb.bench.Ask(request)

    def messages(self, contains: str = "") -> list[console_pb2.Message]:
        """Returns the messages that have reached the node."""
        request = console_pb2.MessagesRequest(node=self.name, contains=contains)
        return list((self._wb.console.Messages(request)).messages)

    def wait_for(self, text: str, timeout: Duration = 60) -> console_pb2.Message:
        """Runs the mesh until a message with that text has reached the node. A timeout tells the message's journey.

        The message may have come already, but it meets one wait only.
        """
        __tracebackhide__ = True
        until = assertion_pb2.Assertion(message=assertion_pb2.MessageAssertion(text=text, to=self.name))
        request = bench_pb2.AdvanceRequest(until=until)
        request.duration.FromNanoseconds(round(seconds(timeout) * 1e9))
        reply = self._wb.bench.Advance(request)
        if not reply.HasField("message"):
            raise StateError(f"{self.name} has acknowledged the message, but does not report what it gets")
        return reply.message

    def power(self, state: str) -> None:
        """Switches the node `on` or `off`, or restarts it with `cycle`. Its flash is kept."""
        self._wb.call("bench.power", {"node": self.name, "state": state})

    def move(self, lat: float, lon: float, height_m: float | None = None) -> None:
        """Puts the node elsewhere, in a session whose fixture has positions."""
        self._wb.bench.MoveNode(bench_pb2.MoveNodeRequest(node=self.name, lat=lat, lon=lon, height_m=height_m))

    def remove(self) -> None:
        """Takes the node out of the session."""
        self._wb.bench.RemoveNode(bench_pb2.RemoveNodeRequest(node=self.name))


class App:
    """A command that runs on a node. `folder` is its MESHBENCH_DIR, which lasts until it stops."""

    def __init__(self, supervisor: Supervisor, about: Mapping[str, Any]) -> None:
        self._supervisor = supervisor
        self.address = Address(about["addr"])
        self.pid: int = about["pid"]
        self.folder = Path(about["dir"])

    def output(self) -> str:
        """Returns all that it has printed."""
        return self._supervisor.output()

    def stop(self) -> None:
        """Ends it and all that it has started. Raises AppError if it had died."""
        SyncChannel.blocking(self._supervisor.stop)


class Console:
    """A node's command line."""

    def __init__(self, workbench: Workbench, node: str) -> None:
        self._wb = workbench
        self._node = node

    def ask(self, command: str, timeout: Duration = 60) -> str:
        """Runs one line and returns the reply, within `timeout` of simulated time."""
        request = console_pb2.TypeRequest(node=self._node, command=command)
        request.timeout.FromNanoseconds(round(seconds(timeout) * 1e9))
        return (self._wb.console.Type(request)).reply


def _holds(condition: Callable[[], object]) -> bool:
    answer = condition()
    if inspect.iscoroutine(answer):
        answer.close()
        raise InvalidError("the condition returned a coroutine, which is always true; give a plain function")
    return bool(answer)


def _clock(speed: float) -> bench_pb2.Clock.ValueType:
    return bench_pb2.CLOCK_PACED if speed else bench_pb2.CLOCK_PAUSED
