"""The bot runs on Alice's radio. Bob is two repeaters away."""

import sys

import pytest

from meshbench import TimedOutError, attached

pytestmark = pytest.mark.mesh("mesh.yaml", speed=10)

#: Under chaos a message or its answer can be lost for good, so Bob asks again, as a person would.
PATIENTLY = {"timeout": "25s", "tries": 8}


@pytest.fixture(autouse=True)
def bot(mesh):
    return mesh.nodes["Alice"].start(sys.executable, "bot.py", "${MESHBENCH_CONFIG}", config="bot.ini")


def test_it_answers_across_the_mesh(mesh):
    reply = mesh.nodes["Bob"].ask("ping 42", to="Alice", **PATIENTLY)
    assert (reply.text, reply.hops) == ("pong 42", 2)


def test_it_comes_back_after_its_radio_is_unplugged(mesh):
    mesh.fault("unplug", duration="2s")
    assert mesh.nodes["Bob"].ask("ping", to="Alice", **PATIENTLY).text == "pong"
    mesh.check(attached("Alice", times=2))


def test_it_keeps_quiet_otherwise(mesh):
    with pytest.raises(TimedOutError):
        mesh.nodes["Bob"].ask("hello", to="Alice", timeout="8s")
