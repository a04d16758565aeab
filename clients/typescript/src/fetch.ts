import type { Transport } from "./client.js";

/** Sends a request to a path of the daemon, with whatever signs it in. */
export type Fetch = (path: string, request: RequestInit) => Promise<Response>;

/** Reaches a daemon through a function like `fetch`. */
export function fetchTransport(url: string, send: Fetch): Transport {
  return {
    url,
    async post(path, body, signal) {
      const response = await send(path, { method: "POST", body, signal });
      return { ok: response.ok, text: await response.text() };
    },
    async *stream(path, body, signal) {
      const response = await send(path, { method: "POST", body, signal });
      const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
      try {
        for (let piece = await reader.read(); !piece.done; piece = await reader.read()) yield piece.value;
      } finally {
        await reader.cancel();
      }
    },
  };
}
