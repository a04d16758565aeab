import os
import shutil

import pytest

pytest_plugins = ["pytester"]


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """Keeps the tests out of the user's own library and recordings."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MESHBENCH_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("MESHBENCH_ADDR", raising=False)
        yield


@pytest.fixture(params=["builtin", "native"])
def firmware(request):
    if request.param == "builtin":
        return "builtin"
    return os.environ.get("MESHBENCH_TEST_FIRMWARE") or pytest.skip("MESHBENCH_TEST_FIRMWARE is not set")


@pytest.fixture
def tool():
    def find(name):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        return shutil.which(name) or give_up(f"{name} is not installed")

    return find
