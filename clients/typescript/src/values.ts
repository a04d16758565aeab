// Plain values that go into a Workbench or come out of it.
import type * as api from "./api.gen.js";
import { InvalidError } from "./errors.js";
import type { Params } from "./json.js";

/** Seconds, or text such as "90s" or "1h30m". */
export type Duration = number | string;

/** An assertion as a fixture writes it, such as `{ delivered: { at_least: 6 } }`. */
export type Assertion = Params<api.Assertion>;

/** The fields of the fixture format. */
export type Definition = Params<api.Fixture>;

/** The name of a shipped fixture, a fixture built in code or, in Node, a file. */
export type Fixture = string | URL | Definition | Mesh;

export type NodeFields = Params<api.Node>;

/** A fixture built in code: `new Mesh().companion("A").repeater("R").companion("B").chain("A", "R", "B")`. */
export class Mesh {
  readonly #fields: Definition;

  constructor(name = "mesh", fields: Definition = {}) {
    this.#fields = { name, ...fields };
  }

  /** Adds a node of any role. */
  node(name: string, role: api.Node["role"], fields: NodeFields = {}): this {
    this.#fields.nodes = [...(this.#fields.nodes ?? []), { name, role, ...fields }];
    return this;
  }

  /** Adds a node that talks to an app. */
  companion(name: string, fields?: NodeFields): this {
    return this.node(name, "companion", fields);
  }

  /** Adds a node that relays. */
  repeater(name: string, fields?: NodeFields): this {
    return this.node(name, "repeater", fields);
  }

  /** Adds a room server. */
  room(name: string, fields?: NodeFields): this {
    return this.node(name, "room", fields);
  }

  /** Links two nodes, both ways. */
  link(from: string, to: string, snrDb = 10): this {
    this.#fields.links = [...(this.#fields.links ?? []), { from, to, snr_db: snrDb }];
    return this;
  }

  /** Links each of the nodes with the next. */
  chain(...names: string[]): this {
    names.slice(1).forEach((to, i) => this.link(names[i]!, to));
    return this;
  }

  toJSON(): Definition {
    return this.#fields;
  }
}

/** Where an app finds a node. */
export class Address {
  /** @param addr "127.0.0.1:PORT", a URL, the path of a serial port, or an advertised name. */
  constructor(readonly addr: string) {}

  get host(): string {
    return this.#split().host.replace(/^\[|\]$/g, "");
  }

  get port(): number {
    return Number(this.#split().port);
  }

  toString(): string {
    return this.addr;
  }

  #split(): { host: string; port: string } {
    const [, host, port] = /^(?:\w+:\/\/)?([^/]+):(\d+)$/.exec(this.addr) ?? [];
    if (!host || !port) throw new InvalidError(`${this.addr} has no host and port; use its addr`);
    return { host, port };
  }
}

export const hex = (bytes: Uint8Array): string => Array.from(bytes, (b) => b.toString(16).padStart(2, "0")).join("");

/** Returns a token that no other message has, to put in a message and look for later. */
export function marker(): string {
  return `E2E-${Math.floor(Date.now() / 1000)}-${hex(crypto.getRandomValues(new Uint8Array(4)))}`;
}

/** Asserts that a message with that text has arrived. Limits are `to`, `from`, `within`, `max_hops` and `never`. */
export function arrived(text: string, limits: Params<api.MessageAssertion> = {}): Assertion {
  return { message: { text, ...limits } };
}

/** Asserts that the sender of a direct message with that text has its acknowledgement. */
export function acked(text: string, limits: Params<api.MessageAssertion> = {}): Assertion {
  return arrived(text, { acked: true, ...limits });
}

/** Asserts that a client has attached to a node that many times. */
export function attached(node: string, times = 1): Assertion {
  return { attached: { node, times } };
}

const units: Record<string, number> = { ns: 1e-9, us: 1e-6, ms: 1e-3, s: 1, m: 60, h: 3600, d: 86400 };
const span = new RegExp(`(\\d+(?:\\.\\d+)?)(${Object.keys(units).join("|")})`, "g");

/** Returns a duration in seconds. It reads those in replies too. */
export function seconds(duration: Duration): number {
  if (typeof duration === "number") return duration;
  const spans = duration.replace(/^-/, "");
  if (!spans || spans.replace(span, "")) {
    throw new InvalidError(`"${duration}" is not a duration such as 90s, 5m or 1h30m`);
  }
  const total = [...spans.matchAll(span)].reduce((sum, [, count, unit]) => sum + Number(count) * units[unit!]!, 0);
  return spans === duration ? total : -total;
}

/** Writes a duration as the API takes it. */
export function durationText(duration: Duration): string {
  return typeof duration === "string" ? duration : `${duration.toFixed(9)}s`;
}
