"""Talks to the bot from Bob's radio, in the mesh of `meshctl test` or `meshctl chaos`. It fails if the bot does."""

import sys
from pathlib import Path

from meshbench import Workbench

HERE = Path(__file__).parent

with Workbench.attach() as mesh:
    mesh.nodes["Alice"].start(sys.executable, HERE / "bot.py", "${MESHBENCH_CONFIG}", config=HERE / "bot.ini")
    for number in range(2):
        # Faults can lose a message or its answer for good, so Bob asks again, as a person would.
        reply = mesh.nodes["Bob"].ask(f"ping {number}", to="Alice", timeout="25s", tries=8)
        assert reply.text.startswith("pong"), reply.text
