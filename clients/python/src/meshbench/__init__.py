"""Test apps, bots and firmware against a simulated LoRa mesh.

with Workbench.headless(fixture="line") as wb:
    address = wb.nodes["Alice"].serve()
"""

from meshbench import fixtures
from meshbench._connection import Daemon
from meshbench._sync import App, Console, Node, Workbench
from meshbench.aio import AsyncApp, AsyncConsole, AsyncNode, AsyncWorkbench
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
from meshbench.values import Address, Mesh, acked, arrived, attached, marker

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
    "fixtures",
    "marker",
]
