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
    """A git repository of the checkout as it is now, committed or not. The same files give the same commit."""
    repo, git = tmp_path / "repo", tool("git")
    run(git, "init", "-q", repo, cwd=tmp_path)
    there = [git, f"--git-dir={repo / '.git'}", f"--work-tree={ROOT}", "-c", "user.name=t", "-c", "user.email=t@test"]
    run(*there, "add", "-A", cwd=ROOT)
    date = "2026-01-01T00:00:00Z"
    run(*there, "commit", "-qm", "Copy the checkout", cwd=ROOT, GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)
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


def test_go_gets_the_client_and_the_commands_from_git(repository, tmp_path, tool):
    go, module, app = tool("go"), "github.com/meshbenchd/meshbench", tmp_path / "app"
    local = {
        "GOPRIVATE": module,
        "GOBIN": str(tmp_path),
        # Each commit is a new version to compile, which is much quicker with no optimizer and no debugging data.
        "GOFLAGS": f"{os.environ.get('GOFLAGS', '')} '-gcflags={module}/...=-N -l -dwarf=false' -ldflags=-w",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.file://{repository}.insteadOf",
        "GIT_CONFIG_VALUE_0": f"https://{module}",
    }
    commit = run("git", "rev-parse", "HEAD", cwd=repository).strip()
    app.mkdir()
    (app / "mesh_test.go").write_text((ROOT / "examples" / "go" / "mesh_test.go").read_text())
    run(go, "mod", "init", "app", cwd=app)
    run(go, "mod", "edit", f"-require={module}@{commit}", cwd=app)
    assert "ok" in run(go, "test", "-mod=mod", "-vet=off", "-count=1", ".", cwd=app, **local)
    run(go, "install", "-mod=mod", f"{module}/cmd/meshctl", f"{module}/cmd/meshbenchd", cwd=app, **local)
    assert "4 passed" in run(tmp_path / "meshctl", "test", "--fixture", "line", cwd=tmp_path)
    assert commit[:12] in run(tmp_path / "meshbenchd", "--version", cwd=tmp_path)
