"""Lets a Python app set DTR and RTS on a pseudo-terminal, which has neither.

Python loads this file at start when its directory is on PYTHONPATH. Real serial ports are unaffected.
"""

import errno
import fcntl
import importlib.machinery
import importlib.util
import os
import sys
import termios
from typing import Any

_ioctl = fcntl.ioctl
_SET_LINES = (termios.TIOCMBIS, termios.TIOCMBIC, termios.TIOCMSET)


def _ioctl_without_lines(fd: Any, request: int, *args: Any) -> Any:
    try:
        return _ioctl(fd, request, *args)
    except OSError as error:
        if request in _SET_LINES and error.errno in (errno.ENOTTY, errno.EINVAL):
            return 0
        raise


def _run_hidden_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    others = [entry for entry in sys.path if os.path.abspath(entry) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader and spec.origin != __file__:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


setattr(fcntl, "ioctl", _ioctl_without_lines)  # noqa: B010 (mypy refuses the assignment)
_run_hidden_sitecustomize()
