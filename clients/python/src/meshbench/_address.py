"""Finds a daemon as meshctl and the Go client do."""

import hashlib
import ipaddress
import os
import sys
from pathlib import Path
from urllib.parse import quote, urlsplit

import grpc

from meshbench.errors import DeniedError, InvalidError

_OPTIONS = (("grpc.max_receive_message_length", 256 << 20), ("grpc.enable_http_proxy", 0))

Metadata = tuple[tuple[str, str], ...]


def _home() -> Path:
    return Path(os.path.abspath(os.environ.get("MESHBENCH_HOME") or Path.home() / ".cache" / "meshbench"))


def default_address() -> str:
    """Returns MESHBENCH_ADDR, or else the usual socket. A deep home has that in the temporary directory."""
    if address := os.environ.get("MESHBENCH_ADDR"):
        return address
    path = _home() / "run" / "meshbenchd.sock"
    if len(bytes(path)) > 100 and sys.platform != "win32":
        temp = os.environ.get("TMPDIR") or "/tmp"
        private = Path(temp if len(temp) <= 50 else "/tmp") / f"meshbench-{os.getuid()}"
        if private.exists() and os.getuid() not in (0, private.lstat().st_uid):
            raise DeniedError(f"{private} belongs to another user; set MESHBENCH_HOME to a short path of your own")
        path = private / f"{hashlib.sha256(bytes(path)).hexdigest()[:16]}.sock"
    return f"unix:{path}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def dial(address: str) -> tuple[grpc.Channel, Metadata]:
    """Returns a channel to an address as MESHBENCH_ADDR takes it, and the metadata for each call."""
    if address.startswith("unix:") or os.path.isabs(address):
        target = "unix:" + quote(address.removeprefix("unix:"))
        return grpc.insecure_channel(target, (*_OPTIONS, ("grpc.default_authority", "localhost"))), ()
    url = urlsplit(address if "://" in address else "//" + address)
    if not url.hostname or ":" not in url.netloc or url.scheme not in ("", "http", "https"):
        raise InvalidError(f"the daemon's address {address!r} is neither unix:PATH nor HOST:PORT")
    loopback, token = _is_loopback(url.hostname), os.environ.get("MESHBENCH_TOKEN", "")
    if not token and loopback and (file := _home() / "token").exists():
        token = file.read_text(encoding="utf-8").strip()
    metadata = (("authorization", f"Bearer {token}"),)
    if url.scheme == "https" or not (url.scheme or loopback):
        return grpc.secure_channel(url.netloc, grpc.ssl_channel_credentials(), _OPTIONS), metadata
    return grpc.insecure_channel(url.netloc, _OPTIONS), metadata
