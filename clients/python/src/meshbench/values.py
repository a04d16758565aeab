"""Plain values that go into a Workbench or come out of it."""

from __future__ import annotations

import itertools
import json
import os
import re
import secrets
import time
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

from meshbench.errors import InvalidError, LimitError
from meshbench.v1.bench_pb2 import SessionSpec
from meshbench.v1.fixtures_pb2 import FixtureSource

#: Seconds, a timedelta, or text such as "90s" or "5m".
Duration = float | timedelta | str

#: The most bytes that the daemon takes in one request.
MAX_REQUEST = 64 << 20

_UNITS = {"ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}
_SPAN = rf"(\d+(?:\.\d+)?)({'|'.join(_UNITS)})"

#: An assertion as a fixture writes it, such as {"delivered": {"at_least": 6}}.
Assertion = Mapping[str, Any]


class Address(str):
    """Where an app finds a node: "127.0.0.1:PORT", the path of a serial port, or an advertised name."""

    __slots__ = ()

    @property
    def host(self) -> str:
        """The host of a TCP address."""
        return self.rpartition(":")[0].strip("[]")

    @property
    def port(self) -> int:
        """The port of a TCP address."""
        return int(self.rpartition(":")[2])


class Mesh(dict[str, Any]):
    """A fixture built in code. Keywords are the fields of the fixture format.

    Mesh("demo").companion("A").repeater("R", regions=["sco"]).companion("B").chain("A", "R", "B")
    """

    def __init__(self, name: str = "mesh", **fields: Any) -> None:
        super().__init__(name=name, **fields)

    def node(self, name: str, role: str, **fields: Any) -> Mesh:
        """Adds a node of any role."""
        self.setdefault("nodes", []).append({"name": name, "role": role, **fields})
        return self

    def companion(self, name: str, **fields: Any) -> Mesh:
        """Adds a node that talks to an app."""
        return self.node(name, "companion", **fields)

    def repeater(self, name: str, **fields: Any) -> Mesh:
        """Adds a node that relays."""
        return self.node(name, "repeater", **fields)

    def room(self, name: str, **fields: Any) -> Mesh:
        """Adds a room server."""
        return self.node(name, "room", **fields)

    def chain(self, *names: str, snr_db: float = 10) -> Mesh:
        """Links each of the nodes with the next, both ways."""
        links = [{"from": a, "to": b, "snr_db": snr_db} for a, b in itertools.pairwise(names)]
        self.setdefault("links", []).extend(links)
        return self


#: A file, the name of a shipped fixture, or a fixture built in code.
Fixture = str | os.PathLike[str] | Mapping[str, Any]


def marker() -> str:
    """Returns a token that no other message has, to put in a message and look for later."""
    return f"E2E-{int(time.time())}-{secrets.token_hex(4)}"


def arrived(text: str, to: str = "", *, sender: str = "", **limits: Any) -> Assertion:
    """Asserts that a message with that text has reached a node, or any. Limits are `within`, `max_hops`, `never`."""
    return {"message": {"text": text, "to": to, "from": sender, **limits}}


def acked(text: str, **limits: Any) -> Assertion:
    """Asserts that the sender of a direct message with that text has its acknowledgement."""
    return arrived(text, acked=True, **limits)


def attached(node: str, times: int = 1) -> Assertion:
    """Asserts that a client has attached to a node that many times."""
    return {"attached": {"node": node, "times": times}}


def seconds(duration: Duration) -> float:
    """Returns a duration in seconds."""
    if isinstance(duration, timedelta):
        return duration.total_seconds()
    if not isinstance(duration, str):
        return duration
    if not re.fullmatch(f"-?(?:{_SPAN})+", duration):
        raise InvalidError(f"{duration!r} is not a duration such as 90s, 5m or 1h30m")
    sign = -1 if duration.startswith("-") else 1
    return sign * sum(float(number) * _UNITS[unit] for number, unit in re.findall(_SPAN, duration))


def duration_text(duration: Duration) -> str:
    """Writes a duration as the API takes it."""
    return f"{seconds(duration):.9f}s"


def to_json(value: Any) -> str:
    """Writes params or a fixture, in which timedeltas and bytes may stand for durations and data."""

    def plain(other: object) -> object:
        if isinstance(other, timedelta):
            return duration_text(other)
        if isinstance(other, bytes):
            return other.hex()
        if isinstance(other, Mapping):
            return dict(other)
        raise InvalidError(f"a {type(other).__name__} cannot be sent to the bench")

    return json.dumps(value, default=plain)


def session_spec(seed: int | None, firmware: str | os.PathLike[str] | None) -> SessionSpec:
    """Returns what a session is to start from, but for its fixture."""
    spec = SessionSpec(seed=seed, firmware=os.fspath(firmware or ""))
    is_path = os.sep in spec.firmware or spec.firmware.endswith(".uf2") or Path(spec.firmware).is_dir()
    if is_path and spec.firmware not in ("", "native", "builtin"):
        spec.firmware = str(Path(spec.firmware).resolve())
    return spec


def fixture_source(fixture: Fixture) -> FixtureSource:
    """Reads a fixture's file if it has one, since the daemon reads none for its callers."""
    if isinstance(fixture, Mapping):
        return FixtureSource(text=to_json(fixture))
    path = Path(fixture)
    is_file = path.exists() and not path.is_dir()
    data = read_file(path) if is_file or path.suffix or len(path.parts) > 1 else None
    return FixtureSource(fixture=os.fspath(fixture), data=data)


def read_file(path: str | os.PathLike[str]) -> bytes:
    """Returns the bytes of a file or a pipe, which the daemon turns into text."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_REQUEST + 1)
    except OSError as error:
        raise InvalidError(f"{path} cannot be read: {error.strerror}") from error
    if len(data) > MAX_REQUEST:
        raise LimitError(f"{path} is past the limit of {MAX_REQUEST >> 20} MiB")
    return data
