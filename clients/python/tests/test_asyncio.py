import asyncio

import pytest
from meshcore import EventType, MeshCore

import meshbench
from meshbench import AsyncWorkbench, marker

pytestmark = pytest.mark.asyncio


@pytest.mark.parametrize("kind", ["tcp", "serial"])
async def test_an_app_with_wall_clock_timeouts_works_with_the_defaults(kind, firmware):
    async with await AsyncWorkbench.headless("pair", firmware=firmware) as wb:
        address = await wb.nodes["Alice"].serve(kind)
        app = await (
            MeshCore.create_tcp(address.host, address.port) if kind == "tcp" else MeshCore.create_serial(address)
        )
        token = marker()
        assert (await app.commands.send_chan_msg(0, token)).type == EventType.OK
        assert (await wb.nodes["Bob"].wait_for(token)).channel == "Public"
        await app.disconnect()


@pytest.mark.mesh("line", speed=1)
async def test_a_wait_leaves_the_loop_free_and_can_be_cancelled(amesh):
    waiting = asyncio.create_task(amesh.advance("1h"))
    assert await amesh.nodes["East Hill"].console.ask("get name") == "> East Hill"
    assert not waiting.done()
    waiting.cancel()
    with pytest.raises(asyncio.CancelledError):
        await waiting
    with pytest.raises(meshbench.NotFoundError):
        await amesh.nodes["nobody"].state()


@pytest.mark.mesh("line")
async def test_records_stream(amesh):
    await amesh.advance("10s")
    async for record in amesh.records(contains="hello all", type="group_text"):
        assert record.packet.node == "Alice"
        break
