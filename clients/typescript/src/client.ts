// The daemon's REST API, typed by method.
import { inSession, type Methods, type Streams } from "./api.gen.js";
import { errorFor, InvalidError, MeshbenchError, OfflineError } from "./errors.js";
import { parse, stringify, type Params } from "./json.js";

/** Posts JSON to a path of one daemon. */
export interface Transport {
  /** Where the daemon is, for messages. */
  readonly url: string;
  post(path: string, body: string, signal?: AbortSignal): Promise<{ ok: boolean; text: string }>;
  /** Yields the answer in pieces, whatever its status. */
  stream(path: string, body: string, signal?: AbortSignal): AsyncIterable<string>;
}

interface Failure {
  error: { code: string; message: string };
}

/** Calls a daemon. With a session, requests go to that one unless they name another. */
export class Client {
  constructor(
    readonly transport: Transport,
    readonly session = "",
  ) {}

  /** Calls a method by name, such as `bench.serve`. */
  async call<M extends keyof Methods>(
    method: M,
    params?: Params<Methods[M][0]>,
    signal?: AbortSignal,
  ): Promise<Methods[M][1]> {
    const body = this.#body(method, params);
    try {
      const { ok, text } = await this.transport.post(pathOf(method), body, signal);
      if (!ok) throw errorOf(parse(text));
      return parse(text);
    } catch (error) {
      throw this.#explain(error, signal);
    }
  }

  /** Yields the replies of a method that streams, such as `recorder.tail`. Leaving the loop ends the call. */
  async *stream<M extends keyof Streams>(
    method: M,
    params?: Params<Streams[M][0]>,
    signal?: AbortSignal,
  ): AsyncGenerator<Streams[M][1], void> {
    const body = this.#body(method, params);
    try {
      for await (const line of lines(this.transport.stream(pathOf(method), body, signal))) {
        const reply = parse<{ result: Streams[M][1] } | Failure>(line);
        if (!("result" in reply)) throw errorOf(reply);
        yield reply.result;
      }
    } catch (error) {
      throw this.#explain(error, signal);
    }
  }

  #body(method: string, params: unknown): string {
    if (!/^\w+\.\w+$/.test(method)) throw new InvalidError(`"${method}" is not a method such as bench.serve`);
    const fields: { session?: string } = { ...(params as object) };
    if (inSession.has(method)) fields.session ||= this.session;
    return stringify(fields);
  }

  #explain(error: unknown, signal?: AbortSignal): unknown {
    if (signal?.aborted) return signal.reason;
    if (error instanceof MeshbenchError) return error;
    return new OfflineError(`The daemon does not answer at ${this.transport.url}.`, { cause: error });
  }
}

const pathOf = (method: string) => `/v1/${method.replace(".", "/")}`;

const errorOf = ({ error }: Failure) => errorFor(error.code, error.message);

async function* lines(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = "";
  for await (const piece of pieces) {
    const [first, ...others] = piece.split("\n");
    const whole = [rest + first, ...others];
    rest = whole.pop()!;
    yield* whole.filter(Boolean);
  }
  if (rest) yield rest;
}
