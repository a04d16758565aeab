"""One exception for each of the API's error codes."""

from typing import ClassVar


class MeshbenchError(Exception):
    """Any error of the bench. `code` is the word that REST gives it."""

    code: ClassVar[str] = "internal"


class InvalidError(MeshbenchError, ValueError):
    """The input is wrong in any state."""

    code = "invalid_argument"


class NotFoundError(MeshbenchError, LookupError):
    """It names something that is not there."""

    code = "not_found"


class InUseError(MeshbenchError):
    """A name, port or lock is taken."""

    code = "already_exists"


class StateError(MeshbenchError):
    """Not in this state, or not on this machine."""

    code = "failed_precondition"


class LimitError(MeshbenchError):
    """Past a stated limit."""

    code = "resource_exhausted"


class UnsupportedError(MeshbenchError):
    """Not by this node, protocol or system."""

    code = "unimplemented"


class UnauthenticatedError(MeshbenchError):
    """No token, or the wrong one."""

    code = "unauthenticated"


class DeniedError(MeshbenchError):
    """Refused by a safety rule or by the system."""

    code = "permission_denied"


class TimedOutError(MeshbenchError, TimeoutError):
    """A deadline has passed, in simulated or wall time."""

    code = "deadline_exceeded"


class UnavailableError(MeshbenchError, ConnectionError):
    """The daemon or the session is gone."""

    code = "unavailable"


class InconclusiveError(AssertionError):
    """No check failed, but the run did not put one to the test."""


class AppError(AssertionError):
    """An app did not start, or died. The text ends with its last output."""


def error_for(code: str, message: str) -> MeshbenchError:
    """Returns the exception for a code such as `not_found`."""
    kinds = {kind.code: kind for kind in MeshbenchError.__subclasses__()}
    return kinds.get(code, MeshbenchError)(message)
