// The daemon's REST API, typed from the proto. A browser has six connections to a host for all its tabs, so
// the page holds none open: it polls, and streams only what ends by itself.
import type { Methods, Streams } from "./api.gen";

const tokenKey = "meshbench.token";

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

/** Keeps the token that the sign-in link brings, and takes it out of the address bar. */
export function takeToken(): void {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    localStorage.setItem(tokenKey, token);
    history.replaceState(null, "", "/");
  }
}

/** Reads seeds as strings, since they have more digits than a number holds. */
function parse(text: string) {
  return JSON.parse(text.replace(/"seed":(\d+)/g, '"seed":"$1"'));
}

const offline = () => new ApiError("offline", "The daemon does not answer.");

async function post(method: string, params: object, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(`/v1/${method.replace(".", "/")}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${localStorage.getItem(tokenKey) ?? ""}` },
    body: JSON.stringify(params),
    signal,
  }).catch(() => Promise.reject(offline()));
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
