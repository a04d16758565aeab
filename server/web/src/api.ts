// The TypeScript client, signed in with the page's pass. A browser has six connections to a host for all its tabs, so
// the page holds none open: it polls, and streams only what ends by itself.
import { Client } from "../../../clients/typescript/src/client";
import { OfflineError, UnauthenticatedError } from "../../../clients/typescript/src/errors";
import { fetchTransport } from "../../../clients/typescript/src/fetch";
import { canRenew, pass, renewPass } from "./signin";

export { OfflineError };
export type { MeshbenchError as ApiError } from "../../../clients/typescript/src/errors";
export type { Params } from "../../../clients/typescript/src/json";

/** A request has failed, so it may be a stranger that has the port now. */
let doubted = false;

/** Fails unless what answers at the port is the daemon that signed this page in, or its successor. */
export async function vouch(): Promise<void> {
  if (!canRenew()) return;
  doubted = true;
  const proved = await renewPass().catch(() => Promise.reject(new OfflineError("The daemon does not answer.")));
  if (!proved) throw new UnauthenticatedError("The daemon has another token.");
  doubted = false;
}

async function sendWithPass(path: string, request: RequestInit): Promise<Response> {
  if (doubted) await vouch();
  try {
    const response = await fetch(path, { ...request, headers: { Authorization: `Bearer ${pass()}` } });
    doubted ||= response.status === 401;
    return response;
  } catch (error) {
    doubted ||= !request.signal?.aborted;
    throw error;
  }
}

async function send(path: string, request: RequestInit): Promise<Response> {
  const response = await sendWithPass(path, request);
  const hasRestarted = response.status === 401 && canRenew();
  return hasRestarted ? sendWithPass(path, request) : response;
}

const daemon = new Client(fetchTransport(location.origin, send));

export const call = daemon.call.bind(daemon);
export const stream = daemon.stream.bind(daemon);
