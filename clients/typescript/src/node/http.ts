// Node's own fetch takes several times as long for a call, and gives up on one that is silent for five minutes.
import * as http from "node:http";
import * as https from "node:https";
import { Client, type Transport } from "../client.js";
import { InvalidError } from "../errors.js";

/** An idle connection is closed before the daemon would close it under a request. */
const idleMs = 60_000;

/** Returns a client of the daemon at a base URL. */
export function connect(url: string, token: string): Client {
  return new Client(new HttpTransport(url, token));
}

class HttpTransport implements Transport {
  readonly url: string;
  readonly #headers: http.OutgoingHttpHeaders;
  readonly #scheme: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor(url: string, token: string) {
    if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
      throw new InvalidError(`"${url}" is not a daemon's URL such as http://127.0.0.1:8737`);
    }
    this.url = url.replace(/\/$/, "");
    this.#headers = { Authorization: `Bearer ${token.trim()}` };
    this.#scheme = url.startsWith("https:") ? https : http;
    this.#agent = new this.#scheme.Agent({ keepAlive: true, timeout: idleMs });
  }

  async post(path: string, body: string, signal?: AbortSignal): Promise<{ ok: boolean; text: string }> {
    const response = await this.#send(path, body, this.#agent, signal);
    let text = "";
    for await (const piece of response) text += piece;
    return { ok: response.statusCode === 200, text };
  }

  /** A stream has a connection of its own, which keeps the process alive only while someone waits for a reply. */
  async *stream(path: string, body: string, signal?: AbortSignal): AsyncGenerator<string> {
    const response = await this.#send(path, body, false, signal);
    const { socket } = response;
    for await (const piece of response) {
      socket.unref();
      yield piece;
      socket.ref();
    }
  }

  #send(path: string, body: string, agent: http.Agent | false, signal?: AbortSignal): Promise<http.IncomingMessage> {
    return new Promise((resolve, reject) => {
      const options = { method: "POST", headers: this.#headers, agent, signal };
      const request = this.#scheme.request(this.url + path, options);
      request.on("response", (response) => resolve(response.setEncoding("utf8")));
      request.on("error", reject);
      request.end(body);
    });
  }
}
