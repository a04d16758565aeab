// The client for a page. The daemon takes requests from its own origin only, so another site proxies `/v1` to it.
import { Client } from "./client.js";
import { fetchTransport } from "./fetch.js";

export * from "./common.js";
export { fetchTransport, type Fetch } from "./fetch.js";
export { Workbench } from "./workbench.js";

/** Returns a client of the daemon at a base URL, for `Workbench.open` and `Workbench.join`. */
export function connect(url: string, token: string): Client {
  const base = url.replace(/\/$/, "");
  const headers = { Authorization: `Bearer ${token}` };
  return new Client(fetchTransport(base, (path, request) => fetch(base + path, { ...request, headers })));
}
