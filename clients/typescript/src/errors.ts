// One error for each of the API's codes.

/** Any error of the bench. `code` is the word that REST gives it. */
export class MeshbenchError extends Error {
  override readonly name: string = this.constructor.name;
  readonly code: string = "internal";
}

/** The input is wrong in any state. */
export class InvalidError extends MeshbenchError {
  override readonly code = "invalid_argument";
}

/** It names something that is not there. */
export class NotFoundError extends MeshbenchError {
  override readonly code = "not_found";
}

/** A name, port or lock is taken. */
export class InUseError extends MeshbenchError {
  override readonly code = "already_exists";
}

/** Not in this state, or not on this machine. */
export class StateError extends MeshbenchError {
  override readonly code = "failed_precondition";
}

/** Past a stated limit. */
export class LimitError extends MeshbenchError {
  override readonly code = "resource_exhausted";
}

/** Not by this node, protocol or system. */
export class UnsupportedError extends MeshbenchError {
  override readonly code = "unimplemented";
}

/** No token, or the wrong one. */
export class UnauthenticatedError extends MeshbenchError {
  override readonly code = "unauthenticated";
}

/** Refused by a safety rule or by the system. */
export class DeniedError extends MeshbenchError {
  override readonly code = "permission_denied";
}

/** A deadline has passed, in simulated or wall time. */
export class TimedOutError extends MeshbenchError {
  override readonly code = "deadline_exceeded";
}

/** The daemon or the session is gone. */
export class UnavailableError extends MeshbenchError {
  override readonly code = "unavailable";
}

/** Nothing answered, or what answered is no daemon. */
export class OfflineError extends UnavailableError {}

/** A check did not pass. */
export class CheckError extends Error {
  override readonly name: string = this.constructor.name;
}

/** No check failed, but the run did not put one to the test. */
export class InconclusiveError extends CheckError {}

/** An app did not start, or died. The text ends with its last output. */
export class AppError extends CheckError {}

const kinds = [
  InvalidError,
  NotFoundError,
  InUseError,
  StateError,
  LimitError,
  UnsupportedError,
  UnauthenticatedError,
  DeniedError,
  TimedOutError,
  UnavailableError,
];

/** Returns the error for a code such as `not_found`. */
export function errorFor(code: string, message: string): MeshbenchError {
  const Kind = kinds.find((kind) => new kind().code === code) ?? MeshbenchError;
  return new Kind(message);
}
