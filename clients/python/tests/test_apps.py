import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from meshbench import AppError, Mesh, TimedOutError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they look for processes in /proc")

#: It attaches to the address in its config, sends app_start, and leaves a child in a session of its own.
APP = """
import socket, subprocess, sys, time
host, port = open(sys.argv[1]).read().split()
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
print("child", child.pid)
radio = socket.create_connection((host, int(port)))
radio.sendall(b"<\\x09\\x00\\x01\\x03      x")
time.sleep(600)
"""
MESH = Mesh(ready={"frame": "app_start"}).companion("Bot").companion("Bob")


def files(folder):
    Path(folder, "app.py").write_text(APP)
    Path(folder, "app.conf").write_text("${MESHBENCH_HOST} ${MESHBENCH_PORT}")


def await_gone(*pids):
    def running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False

    deadline = time.monotonic() + 30
    while any(map(running, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.mesh(MESH)
def test_an_app_gets_its_config_and_stops_with_its_children_and_starts_again(mesh, tmp_path):
    files(tmp_path)
    for times in (1, 2):
        command = (sys.executable, "app.py", "${MESHBENCH_CONFIG}")
        app = mesh.nodes["Bot"].start(*command, config=tmp_path / "app.conf", cwd=tmp_path)
        assert mesh.nodes["Bot"].state().endpoint.times_ready == times
        assert (app.folder / "app.conf").read_text() == f"127.0.0.1 {app.address.port}"
        app.stop()
        await_gone(app.pid, app.output().split()[1])
        assert not app.folder.exists()
    with pytest.raises(TimedOutError, match='no reply to "ping" from Bot'):
        mesh.nodes["Bob"].ask("ping", to="Bot", timeout=0.1)


@pytest.mark.asyncio
@pytest.mark.mesh(MESH)
async def test_an_app_under_asyncio(amesh, tmp_path):
    files(tmp_path)
    command = (sys.executable, tmp_path / "app.py", "${MESHBENCH_CONFIG}")
    app = await amesh.nodes["Bot"].start(*command, config=tmp_path / "app.conf")
    with pytest.raises(TimedOutError, match="no reply"):
        await amesh.nodes["Bob"].ask("ping", to="Bot", timeout=0.1)
    await app.stop()
    await_gone(app.pid)


@pytest.mark.mesh(MESH)
@pytest.mark.parametrize(
    ("command", "options", "why"),
    [
        (["sh", "-c", "echo no radio; exit 0"], {}, r"no radio\n.*died before it was ready at Bot \(exit status 0\)"),
        (["sleep", "600"], {"timeout": 0.2}, "did not attach to Bot within 200ms"),
        (["echo", "${MESHBENCH_PROT}"], {}, 'did you mean "MESHBENCH_PORT"'),
        (["no-such-bot"], {}, "cannot be started"),
        (["true"], {"config": "missing.ini"}, "config cannot be read"),
    ],
)
def test_an_app_that_does_not_start_says_why(mesh, command, options, why):
    with pytest.raises(AppError, match=why):
        mesh.nodes["Bot"].start(*command, **options)


def test_an_app_that_dies_fails_its_test_and_shows_its_output(pytester):
    files(pytester.path)
    pytester.makepyfile(f"""
        import os, sys, pytest

        pytestmark = pytest.mark.mesh({dict(MESH)!r})

        @pytest.fixture
        def bot(mesh):
            return mesh.nodes["Bot"].start(sys.executable, "app.py", "${{MESHBENCH_CONFIG}}", config="app.conf")

        def test_waits(mesh, bot):
            os.kill(bot.pid, 9)
            mesh.nodes["Bob"].ask("ping", to="Bot", timeout="1h")

        def test_ends_at_once(bot):
            os.kill(bot.pid, 9)
    """)
    result = pytester.runpytest_subprocess()
    outcomes = result.parseoutcomes()
    assert outcomes["failed"] + outcomes.get("errors", 0) == 2
    result.stdout.fnmatch_lines(["E *the app at Bot has died*signal: killed*", "*output of the app at Bot*", "child *"])
    result.stdout.no_fnmatch_line("*_connection.py*")


def test_an_app_and_its_children_end_when_the_test_is_killed(tmp_path):
    files(tmp_path)
    script = f"""
import sys, time, meshbench
wb = meshbench.Workbench.headless({dict(MESH)!r})
app = wb.nodes["Bot"].start(sys.executable, "app.py", "${{MESHBENCH_CONFIG}}", config="app.conf")
print(app.pid, app.output().split()[1], flush=True)
time.sleep(600)
"""
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, env=env, stdout=subprocess.PIPE) as test:
        pids = test.stdout.readline().decode().split()
        test.send_signal(signal.SIGKILL)
    assert len(pids) == 2
    await_gone(*pids)
