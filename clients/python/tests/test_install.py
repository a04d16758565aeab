"""Installed outside the checkout, both clients and both commands do the main job."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]

PYTHON_TEST = """
import socket

def test_an_app_is_answered(mesh):
    address = mesh.nodes["AngusOutlaw1"].serve()
    with socket.create_connection((address.host, address.port)) as app:
        app.sendall(b"<\\x02\\x00\\x16\\x03")
        assert app.recv(1) == b">"
"""


def run(*command, cwd, **env):
    clean = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PYTEST_PLUGINS", "MESHBENCHD")}
    done = subprocess.run(
        command, cwd=cwd, env=clean | env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture
def repository(tmp_path, tool):
    """A git repository of the checkout as it is now, committed or not."""
    repo, git = tmp_path / "repo", tool("git")
    run(git, "init", "-q", repo, cwd=tmp_path)
    there = [git, f"--git-dir={repo / '.git'}", f"--work-tree={ROOT}", "-c", "user.name=t", "-c", "user.email=t@test"]
    run(*there, "add", "-A", cwd=ROOT)
    run(*there, "commit", "-qm", "Copy the checkout", cwd=ROOT)
    run(git, "checkout", "-q", "--", ".", cwd=repo)
    return repo


def test_pip_installs_everything_from_a_wheel_and_from_git(repository, tmp_path, tool):
    tool("go")
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    scripts = tmp_path / "venv" / "bin"
    run(scripts / "pip", "wheel", "-q", "--no-deps", repository / "clients" / "python", cwd=tmp_path)
    (wheel,) = tmp_path.glob("meshbench_client-*-py3-none-*.whl")
    assert not wheel.name.endswith("-any.whl")
    (tmp_path / "test_main.py").write_text(PYTHON_TEST)
    for source in (wheel, f"git+file://{repository}#subdirectory=clients/python"):
        run(scripts / "pip", "uninstall", "-qy", "meshbench-client", cwd=tmp_path)
        run(scripts / "pip", "install", "-q", "--no-compile", "pytest", source, cwd=tmp_path)
        assert "1 passed" in run(scripts / "pytest", "test_main.py", cwd=tmp_path, PATH="/nonexistent")
        assert "4 passed" in run(scripts / "meshctl", "test", "--fixture", "line", cwd=tmp_path)


def test_another_go_module_uses_the_client_and_installs_the_commands(repository, tmp_path, tool):
    go, module, app = tool("go"), "github.com/meshbenchd/meshbench", tmp_path / "app"
    app.mkdir()
    (app / "mesh_test.go").write_text((ROOT / "examples" / "go" / "mesh_test.go").read_text())
    (app / "go.sum").write_text((ROOT / "go.sum").read_text())
    (app / "go.mod").write_text((ROOT / "go.mod").read_text().replace(f"module {module}", "module app", 1))
    run(go, "mod", "edit", f"-require={module}@v0.0.0", f"-replace={module}={repository}", cwd=app)
    assert "ok" in run(go, "test", ".", cwd=app)
    run(go, "install", f"{module}/cmd/meshctl", f"{module}/cmd/meshbenchd", cwd=app, GOBIN=str(tmp_path))
    assert "4 passed" in run(tmp_path / "meshctl", "test", "--fixture", "line", cwd=tmp_path)
    assert "meshbenchd version" in run(tmp_path / "meshbenchd", "--version", cwd=tmp_path)
