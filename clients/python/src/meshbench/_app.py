"""An app's process. `meshctl run` starts it, watches it and ends it, for both forms of the Workbench."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from meshbench._connection import Connection, find_program
from meshbench.errors import AppError

#: How many lines of an app's output a failure shows.
LAST_LINES = 50


class Supervisor:
    """One `meshctl run`. It ends the app once its standard input closes, as it does if this process is killed."""

    def __init__(self, connection: Connection, node: str, arguments: Sequence[str]) -> None:
        self.node = node
        self._stopped = False
        handle, path = tempfile.mkstemp(prefix="meshbench-output-")
        self._output = Path(path)
        connection.resources.callback(self._output.unlink, missing_ok=True)
        with os.fdopen(handle, "wb") as output:
            # In a session of its own, so that Ctrl-C leaves it for the tests' teardown.
            self._process = subprocess.Popen(
                [find_program("meshctl"), "run", "--json", "--tethered", f"--node={node}", *arguments],
                env={**os.environ, "MESHBENCH_ADDR": connection.address, "MESHBENCH_SESSION": connection.session},
                cwd=connection.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                start_new_session=sys.platform != "win32",
            )
        connection.resources.callback(self.stop)

    def await_ready(self) -> dict[str, Any]:
        """Returns the fields of a RunningApp."""
        __tracebackhide__ = True
        assert self._process.stdout is not None
        text = b""
        for line in self._process.stdout:
            text += line
            if line.rstrip() == b"}":
                about: dict[str, Any] = json.loads(text)
                return about
        self._end()
        raise AppError(f"the app at {self.node} did not start:\n{self.last_lines()}")

    def output(self) -> str:
        """Returns all that the app has printed."""
        return self._output.read_text(encoding="utf-8", errors="replace")

    def last_lines(self) -> str:
        return "\n".join(self.output().splitlines()[-LAST_LINES:])

    def stop(self) -> None:
        """Ends the app. The first call raises AppError if it had died."""
        if not self._stopped and self._end() != 0:
            raise AppError(f"the app at {self.node} has died:\n{self.last_lines()}")

    def _end(self) -> int:
        self._stopped = True
        with suppress(OSError):  # it has gone already
            self._process.communicate(b"\n")  # a forked child may hold its standard input open
        return self._process.wait()
