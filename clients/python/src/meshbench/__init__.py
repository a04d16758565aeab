"""Test apps, bots and firmware against a simulated LoRa mesh.

with Workbench.headless(fixture="line") as wb:
    address = wb.nodes["Alice"].serve()
"""

from importlib import import_module
from typing import TYPE_CHECKING

from meshbench.errors import (
    AppError,
    DeniedError,
    InconclusiveError,
    InUseError,
    InvalidError,
    LimitError,
    MeshbenchError,
    NotFoundError,
    StateError,
    TimedOutError,
    UnauthenticatedError,
    UnavailableError,
    UnsupportedError,
)

if TYPE_CHECKING:
    from meshbench import coverage, fixtures, planner
    from meshbench._connection import Daemon
    from meshbench._sync import App, Console, Node, Workbench
    from meshbench.aio import AsyncApp, AsyncConsole, AsyncNode, AsyncWorkbench
    from meshbench.values import Address, Mesh, acked, arrived, attached, marker
else:
    # These load gRPC and protobuf, so they wait for their first use: every run of pytest imports this package.
    _LAZY = {
        "_connection": ("Daemon",),
        "_sync": ("App", "Console", "Node", "Workbench"),
        "aio": ("AsyncApp", "AsyncConsole", "AsyncNode", "AsyncWorkbench"),
        "values": ("Address", "Mesh", "acked", "arrived", "attached", "marker"),
    }

    def __getattr__(name: str) -> object:
        if name in ("aio", "coverage", "fixtures", "planner", "v1", "values"):
            return import_module(f"{__name__}.{name}")
        for module, names in _LAZY.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Address",
    "App",
    "AppError",
    "AsyncApp",
    "AsyncConsole",
    "AsyncNode",
    "AsyncWorkbench",
    "Console",
    "Daemon",
    "DeniedError",
    "InUseError",
    "InconclusiveError",
    "InvalidError",
    "LimitError",
    "Mesh",
    "MeshbenchError",
    "Node",
    "NotFoundError",
    "StateError",
    "TimedOutError",
    "UnauthenticatedError",
    "UnavailableError",
    "UnsupportedError",
    "Workbench",
    "acked",
    "arrived",
    "attached",
    "coverage",
    "fixtures",
    "marker",
    "planner",
]
