// The daemon's REST API, typed from the proto. A browser has six connections to a host for all its tabs, so
// the page holds none open: it polls, and streams only what ends by itself.
import type { Methods, Streams } from "./api.gen";
import { canRenew, pass, renewPass } from "./signin";

/** A request: any field can be left out, at any depth. */
export type Params<T> = T extends unknown[] ? T : T extends object ? { [K in keyof T]?: Params<T[K]> } : T;

export class ApiError extends Error {
  /** The code is the API's, or `offline` if the daemon did not answer. */
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** Reads seeds as strings, since they have more digits than a number holds. */
function parse(text: string) {
  return JSON.parse(text.replace(/"seed":(\d+)/g, '"seed":"$1"'));
}

const offline = () => new ApiError("offline", "The daemon does not answer.");

/** A request has failed, so it may be a stranger that has the port now. */
let doubted = false;

/** Fails unless what answers at the port is the daemon that signed this page in, or its successor. */
export async function vouch(): Promise<void> {
  if (!canRenew()) return;
  doubted = true;
  if (!(await renewPass().catch(() => Promise.reject(offline())))) throw new ApiError("unauthenticated", "The daemon has another token.");
  doubted = false;
}

async function post(method: string, params: object, signal?: AbortSignal): Promise<Response> {
  const send = async () => {
    if (doubted) await vouch();
    const request = { method: "POST", headers: { Authorization: `Bearer ${pass()}` }, body: JSON.stringify(params), signal };
    const response = await fetch(`/v1/${method.replace(".", "/")}`, request).catch(() => undefined);
    doubted ||= response ? response.status === 401 : !signal?.aborted;
    return response ?? Promise.reject(offline());
  };
  let response = await send();
  if (response.status === 401 && canRenew()) response = await send(); // the daemon has restarted between two requests
  if (response.ok) return response;
  const { error } = await response.json().catch(() => Promise.reject(offline()));
  throw new ApiError(error.code, error.message);
}

export async function call<M extends keyof Methods>(method: M, params: Params<Methods[M][0]> = {} as never, signal?: AbortSignal): Promise<Methods[M][1]> {
  const response = await post(method, params, signal);
  return parse(await response.text().catch(() => Promise.reject(offline())));
}

export async function* stream<M extends keyof Streams>(method: M, params: Params<Streams[M][0]>, signal?: AbortSignal): AsyncGenerator<Streams[M][1]> {
  const reader = (await post(method, params, signal)).body!.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read().catch(() => Promise.reject(offline()));
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop()!;
    for (const { result, error } of lines.filter(Boolean).map(parse)) {
      if (error) throw new ApiError(error.code, error.message);
      yield result;
    }
  }
}
