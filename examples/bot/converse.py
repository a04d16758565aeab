"""Talks to the bot from Bob's radio, in the mesh of `meshctl test` or `meshctl chaos`. It fails if the bot does."""

import asyncio
import contextlib
import os

import bot

from meshbench import AsyncNode, AsyncWorkbench, attached, marker

#: Faults can lose a message or its answer for good, so Bob asks again, as a person would.
TRIES = 8


async def ping(bob: AsyncNode) -> None:
    token = marker()
    for attempt in range(TRIES):
        await bob.send(f"ping {token} {attempt}", to="Alice")
        with contextlib.suppress(TimeoutError):
            await bob.wait_for(f"pong {token}", timeout="25s")
            return
    raise SystemExit(f"{TRIES} pings got no answer")


async def main() -> None:
    async with await AsyncWorkbench.attach() as mesh, asyncio.TaskGroup() as tasks:
        running = tasks.create_task(bot.run(os.environ["MESHBENCH_ENDPOINT"]))
        await mesh.run_until(attached("Alice"), timeout="5m")
        for _ in range(2):
            await ping(mesh.nodes["Bob"])
        running.cancel()


if __name__ == "__main__":
    asyncio.run(main())
