import type * as api from "./api.gen.js";
import { Client } from "./client.js";
import { CheckError, InconclusiveError, InvalidError } from "./errors.js";
import { NotFoundError, TimedOutError, UnavailableError } from "./errors.js";
import { stringify, type Params, type Seed } from "./json.js";
import { MeshNode } from "./nodes.js";
import { durationText, seconds } from "./values.js";
import type { Assertion, Definition, Duration, Mesh, NodeFields } from "./values.js";

/** How often runUntil asks a function, in simulated seconds. */
const pollSeconds = 0.05;

export interface SessionOptions {
  /** The name of a shipped fixture, or one built in code. */
  fixture?: string | Definition | Mesh;
  seed?: Seed;
  /** `native`, `builtin`, a version or label, or a directory of builds. */
  firmware?: string;
  /** Dates the mesh just before now from the start, and not only once a node is served. */
  live?: boolean;
  /** Fixes the date at time zero, in RFC 3339. */
  epoch?: string;
  /** For a test fixture: the name of its test, and the value of MESHBENCH_CHAOS. */
  test?: string;
  suite_plan?: string;
  /** Sets a pace from the start; 0 keeps the clock paused. By default it runs once a node is served. */
  speed?: number;
}

/** One session of a daemon. `call` and `stream` reach every method. */
export class Workbench extends Client implements AsyncDisposable {
  readonly #releases: (() => Promise<void>)[] = [];

  /** Starts a session that ends at `close`, or with this process or page. */
  static async open<W extends Workbench>(
    this: new (...args: ConstructorParameters<typeof Client>) => W,
    daemon: Client,
    options: SessionOptions = {},
  ): Promise<W> {
    const spec = await specOf(daemon, options);
    // The session lasts as long as this call does, so the call is left open.
    const ownership = daemon.stream("bench.open", { spec });
    for (let step = await ownership.next(); !step.done; step = await ownership.next()) {
      if (!step.value.session) continue;
      const workbench = new this(daemon.transport, step.value.session.id);
      workbench.onClose(async () => void (await ownership.return()));
      workbench.onClose(() => workbench.#end());
      return workbench;
    }
    throw new UnavailableError("the daemon stopped before the session was ready");
  }

  /** Takes up a session that is running, by default the only one. Closing leaves it running. */
  static async join<W extends Workbench>(
    this: new (...args: ConstructorParameters<typeof Client>) => W,
    daemon: Client,
    session = "",
  ): Promise<W> {
    const { id } = await daemon.call("bench.describe", { session });
    return new this(daemon.transport, id);
  }

  /** Has `close` call a function, after the session has ended if `last`, and else before. */
  onClose(release: () => Promise<void>, last = false): void {
    this.#releases.splice(last ? this.#releases.length : 0, 0, release);
  }

  /** Ends the session if this Workbench started it. */
  async close(): Promise<void> {
    const release = this.#releases.shift();
    await release?.().finally(() => this.close());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #end(): Promise<void> {
    try {
      await this.call("bench.end");
    } catch (error) {
      if (!isGone(error)) throw error;
    }
  }

  /** The session's id, which also names its recording. */
  get id(): string {
    return this.session;
  }

  node(name: string): MeshNode {
    return new MeshNode(this, name);
  }

  /** Returns every node as it is now. */
  async nodes(): Promise<api.NodeState[]> {
    return (await this.call("bench.nodes")).nodes;
  }

  /** Returns the session as it is now, with its seed, counts and digest. */
  describe(): Promise<api.Session> {
    return this.call("bench.describe");
  }

  /** Returns the simulated time in seconds. */
  async now(): Promise<number> {
    return seconds((await this.describe()).now ?? 0);
  }

  /** Runs the mesh for a span of simulated time: at once if it is paused, else at its pace. */
  async advance(duration: Duration): Promise<void> {
    await this.call("bench.advance", { duration: durationText(duration) });
  }

  /** Runs the clock at that many simulated seconds in a second. At 0 it is paused. */
  async pace(speed: number): Promise<void> {
    await this.call("bench.pace", pacing(speed));
  }

  /**
   * Runs the mesh until an assertion holds or a function says so, for `timeout` of simulated time at most.
   * The arrival of a message meets one wait only, and so does its acknowledgement.
   */
  async runUntil(condition: Assertion | (() => boolean | Promise<boolean>), timeout: Duration = 60): Promise<void> {
    if (typeof condition !== "function") {
      await this.call("bench.advance", { duration: durationText(timeout), until: asAssertion(condition) });
      return;
    }
    const end = (await this.now()) + seconds(timeout);
    while (!(await holds(condition))) {
      const left = end - (await this.now());
      if (left < 1e-6) {
        throw new TimedOutError(`the condition did not hold within ${seconds(timeout)} s of simulated time`);
      }
      await this.advance(Math.min(left, pollSeconds));
    }
  }

  /**
   * Throws a CheckError unless these assertions, or else the fixture's, hold now. With the fixture's, its faults and
   * traffic must have happened as written too. If nothing failed but something could not be judged, the error is an
   * InconclusiveError.
   */
  async check(...assertions: Assertion[]): Promise<void> {
    const result = await this.call("bench.check", { assertions: assertions.map(asAssertion) });
    if (result.passed) return;
    const unmet = result.assertions.filter((verdict) => !verdict.passed);
    const Kind = unmet.every((verdict) => verdict.inconclusive) ? InconclusiveError : CheckError;
    throw new Kind(unmet.map(verdictText).join("\n") || "there is nothing to check");
  }

  /** Adds a node. In a fixture with links, `links` gives the SNR to each neighbour; else give `lat` and `lon`. */
  async addNode(name: string, fields: NodeFields & { links?: Record<string, number> } = {}): Promise<MeshNode> {
    const { links = {}, ...node } = fields;
    await this.call("bench.add_node", {
      node: { name, role: "companion", ...node },
      links: Object.entries(links).map(([to, snr]) => ({ from: name, to, snr_db: snr })),
    });
    return this.node(name);
  }

  /** Causes a fault, and returns the id to lift it by. */
  async fault<Kind extends keyof api.FaultKinds>(
    kind: Kind,
    fields?: Params<api.FaultCommon & api.FaultKinds[Kind]>,
  ): Promise<string> {
    return (await this.call("bench.fault", { kind, ...(fields as object) })).id;
  }

  /** Ends a fault, or all of them. */
  async lift(id = ""): Promise<void> {
    await this.call("bench.lift", { id });
  }

  /**
   * Yields the records that match a query, from time zero on and as they happen. If the recording is damaged, it
   * throws an InvalidError after the records that are sound.
   */
  async *records(query: Params<api.Query> = {}, signal?: AbortSignal): AsyncGenerator<api.Record, void> {
    const damage: string[] = [];
    for await (const batch of this.stream("recorder.tail", { after: 0, ...query }, signal)) {
      damage.push(...batch.damage);
      yield* batch.records;
    }
    if (damage.length > 0) throw new InvalidError(`the recording is damaged: ${damage.join("; ")}`);
  }
}

/** Says whether an error means that the session has ended. */
export const isGone = (error: unknown): boolean => error instanceof NotFoundError || error instanceof UnavailableError;

export function verdictText({ inconclusive, name, detail, explanation }: api.AssertionResult): string {
  return `${inconclusive ? "inconclusive: " : ""}${name}: ${detail}\n${explanation}`.trimEnd();
}

/** Names a shipped fixture, or writes out one that was built in code. */
export function sourceOf(fixture: string | Definition | Mesh): Params<api.FixtureSource> {
  return typeof fixture === "string" ? { fixture } : { text: stringify(fixture) };
}

async function specOf(daemon: Client, options: SessionOptions): Promise<Params<api.SessionSpec>> {
  const { fixture, speed, ...others } = options; // the daemon refuses a misspelt one
  const spec: Params<api.SessionSpec> = others;
  if (speed !== undefined) spec.pacing = pacing(speed);
  if (fixture !== undefined) {
    spec.definition = (await daemon.call("fixtures.read", { source: sourceOf(fixture) })).definition;
  }
  return spec;
}

const pacing = (speed: number): api.Pacing => ({ clock: speed ? "paced" : "paused", speed });

/** Without this, an assertion that is `undefined` or a promise would ask for nothing, and so pass. */
function asAssertion(assertion: Assertion): Assertion {
  if (typeof assertion === "object" && Object.values(assertion ?? {}).some(Boolean)) return assertion;
  throw new InvalidError(`${assertion} is not an assertion such as arrived("hello")`);
}

/** An empty list is truthy in JavaScript, so only a boolean is an answer. */
async function holds(condition: () => unknown): Promise<boolean> {
  const answer = await condition();
  if (typeof answer !== "boolean") throw new InvalidError("the condition must return true or false");
  return answer;
}
