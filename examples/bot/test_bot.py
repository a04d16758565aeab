"""The bot runs on Alice's radio. Bob is two repeaters away."""

import asyncio

import bot
import pytest
import pytest_asyncio

from meshbench import arrived, attached, marker

pytestmark = [pytest.mark.asyncio, pytest.mark.mesh("mesh.yaml", speed=10)]


@pytest_asyncio.fixture(autouse=True)
async def running_bot(amesh):
    task = asyncio.create_task(bot.run(await amesh.nodes["Alice"].serve()))
    await amesh.run_until(attached("Alice"))
    yield
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)


async def test_it_answers_across_the_mesh(amesh):
    token = marker()
    await amesh.nodes["Bob"].send(f"ping {token}", to="Alice")
    reply = await amesh.nodes["Bob"].wait_for(f"pong {token}")
    assert reply.hops == 2


async def test_it_comes_back_after_its_radio_is_unplugged(amesh):
    await amesh.fault("unplug", duration="5s")
    await amesh.nodes["Bob"].send("ping again", to="Alice")
    await amesh.nodes["Bob"].wait_for("pong again", timeout="2m")
    await amesh.check(attached("Alice", times=2))


async def test_it_keeps_quiet_otherwise(amesh):
    await amesh.nodes["Bob"].send("hello", to="Alice")
    await amesh.run_until(arrived("hello", "Alice"))
    await amesh.advance("10s")
    assert await amesh.nodes["Bob"].messages() == []
