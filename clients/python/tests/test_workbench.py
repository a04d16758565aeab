import json
import os
import signal
import socket
import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest

import meshbench
from meshbench import Mesh, Workbench, acked, arrived, attached, marker
from meshbench.v1.bench_pb2 import NodesRequest, StatusRequest
from meshbench.v1.recorder_pb2 import RECORD_KIND_EVENT


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_the_calls_that_users_know_work_on_the_default_fixture(firmware):
    with Workbench.headless(fixture="fife-strict", seed=3, firmware=firmware) as wb:
        assert wb.nodes["Bathgate room"].console.ask("get repeat") == "> off"
        endpoint = wb.call("bench.serve", {"node": "AngusOutlaw1", "kind": "tcp"})
        assert (endpoint["node"], endpoint["kind"], endpoint["attached"]) == ("AngusOutlaw1", "tcp", False)
        assert wb.describe().seed == 3


@pytest.mark.mesh("line")
def test_the_clock_moves_only_when_told(mesh):
    mesh.advance(1.5)
    mesh.advance("1m30s")
    mesh.advance(timedelta(hours=1))
    assert mesh.now() == 3691.5
    mesh.check()


@pytest.mark.mesh("line")
def test_a_message_arrives_and_is_acknowledged(mesh):
    token = marker()
    sent = mesh.nodes["Alice"].send(token, to="Bob")
    got = mesh.nodes["Bob"].wait_for(token)
    assert (got.id, getattr(got, "from"), got.hops) == (sent, "Alice", 2)
    mesh.run_until(acked(token), timeout="20s")
    with pytest.raises(AssertionError, match=r"at most 1 hop: reached Bob .* over 2 hops"):
        mesh.check(arrived(token, "Bob", max_hops=1))


@pytest.mark.mesh("line")
def test_a_timeout_is_in_simulated_time_and_tells_the_journey(mesh):
    mesh.nodes["West Hill"].power("off")
    mesh.nodes["Alice"].send("anyone there", to="Bob")
    with pytest.raises(TimeoutError, match=r"(?s)has not arrived.*West Hill"):
        mesh.nodes["Bob"].wait_for("anyone there", timeout="10m")
    start = mesh.now()
    with pytest.raises(meshbench.TimedOutError):
        mesh.run_until(lambda: False, timeout=0.12)
    assert mesh.now() - start == pytest.approx(0.12)
    mesh.run_until(lambda: mesh.now() > start + 1)


@pytest.mark.mesh(Mesh("pair").companion("A").companion("B").repeater("Far").chain("A", "Far"))
def test_a_node_added_between_two_others_joins_them(mesh):
    bridge = mesh.add_node("Bridge", "repeater", links={"A": 8, "B": 8})
    mesh.nodes["A"].send("with")
    assert mesh.nodes["B"].wait_for("with").hops == 1
    bridge.remove()
    mesh.nodes["A"].send("without")
    mesh.advance("1m")
    mesh.check(arrived("without", "B", never=True))
    assert [node.name for node in mesh.nodes.states()] == ["A", "B", "Far"]


@pytest.mark.mesh(Mesh().companion("A", lat=56.2, lon=-3).companion("B", lat=57.5, lon=-3))
def test_a_node_that_moves_into_range_is_heard(mesh):
    mesh.nodes["A"].send("far")
    mesh.advance(10)
    mesh.nodes["B"].move(56.201, -3)
    mesh.nodes["A"].send("near")
    mesh.advance(10)
    assert [m.text for m in mesh.nodes["B"].messages()] == ["near"]


@pytest.mark.mesh("line")
def test_errors_have_the_exception_of_their_code(mesh):
    with pytest.raises(meshbench.NotFoundError, match='did you mean "Alice"'):
        mesh.nodes["Alise"].console.ask("ver")
    with pytest.raises(meshbench.NotFoundError):
        mesh.bench.Nodes(NodesRequest(node="nobody"))
    with pytest.raises(ValueError, match="sideways"):
        mesh.nodes["Alice"].power("sideways")
    with pytest.raises(meshbench.StateError):
        mesh.fault("stray")
    with pytest.raises(meshbench.InUseError):
        mesh.nodes["Bob"].serve(listen=mesh.nodes["Alice"].serve())


def test_a_fixture_file_is_read_here_and_its_mistakes_have_lines(tmp_path):
    file = tmp_path / "mesh.yaml"
    file.write_bytes(b"\xef\xbb\xbfnodes:\r\n  - {name: A, role: companion}\r\n  - {name: B, role: repeter}\r\n")
    with pytest.raises(meshbench.InvalidError, match=r"mesh.yaml:3: .*repeater"):
        Workbench.headless(file)
    with pytest.raises(meshbench.InvalidError, match=r"missing.yaml cannot be read"):
        Workbench.headless("missing.yaml")


@pytest.mark.mesh("pair")
def test_records_stream_as_they_happen(mesh):
    address = mesh.nodes["Alice"].serve()
    events = mesh.records(kinds=[RECORD_KIND_EVENT])
    assert next(events).event.type == "serve"
    with socket.create_connection((address.host, address.port)):
        assert next(events).event.type == "attach"
    assert next(events).event.type == "detach"
    mesh.check(attached("Alice"))


@pytest.mark.parametrize("home", ["short", "deep/" * 30])
def test_attach_finds_what_meshctl_serves(home, tmp_path_factory, monkeypatch, tool):
    monkeypatch.setenv("MESHBENCH_HOME", str(tmp_path_factory.mktemp("h") / home))
    with pytest.raises(meshbench.UnavailableError, match="no daemon answers"):
        Workbench.attach()
    command = [tool("meshctl"), "serve", "--fixture", "pair", "--grpc-listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as serve:
        try:
            assert any(line.startswith("tcp  ") for line in serve.stdout)
            with Workbench.attach() as wb:
                over_tcp = wb.call("bench.status")["tcp"]
            with Workbench.attach(over_tcp) as wb:
                assert wb.describe().fixture == "pair"
            monkeypatch.setenv("MESHBENCH_TOKEN", "wrong")
            with pytest.raises(meshbench.UnauthenticatedError):
                Workbench.attach(over_tcp)
        finally:
            serve.terminate()


HOLDER = """
import json, sys
from meshbench import Workbench
wb = Workbench.headless("line", firmware=sys.argv[1])
print(json.dumps([wb.id, wb.nodes["Alice"].serve()]), flush=True)
sys.stdin.read()
"""


def processes_in(home):
    def ours(proc):
        try:
            return str(home).encode() in (proc / "environ").read_bytes() or str(home) in os.readlink(proc / "cwd")
        except OSError:
            return False

    return [proc for proc in Path("/proc").glob("[0-9]*") if ours(proc)]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("shared", [False, True], ids=["own daemon", "shared daemon"])
@pytest.mark.mesh("pair")
def test_a_killed_test_leaves_no_session_port_or_process(mesh, shared, firmware, tmp_path):
    env = os.environ | {"MESHBENCH_HOME": str(tmp_path), "MESHBENCH_ADDR": mesh.connection.address if shared else ""}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, firmware], env=env, **pipes) as holder:
        session, address = json.loads(holder.stdout.readline())
        assert processes_in(tmp_path)
        holder.send_signal(signal.SIGKILL)

    def port_is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", meshbench.Address(address).port)) != 0

    eventually(port_is_closed)
    eventually(lambda: not processes_in(tmp_path))
    eventually(lambda: session not in [s.id for s in mesh.bench.Status(StatusRequest()).sessions])


def test_close_does_not_wait_for_a_forked_child():
    daemon = meshbench.Daemon()
    held = os.dup(daemon._process.stdin.fileno())  # as a child would hold it
    daemon.close()
    os.close(held)
    assert not Path(daemon.address.removeprefix("unix:")).exists()
