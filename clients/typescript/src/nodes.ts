import type * as api from "./api.gen.js";
import type { Client } from "./client.js";
import { InvalidError, StateError } from "./errors.js";
import type { Params } from "./json.js";
import { Address, arrived, durationText, type Duration } from "./values.js";

export interface AskOptions {
  to?: string;
  channel?: string;
  /** Who must reply. By default that is `to`; on a channel or in a room, a node with an app if there is one. */
  from?: string;
  /** The simulated time after which the message is sent again, up to `tries` in all. */
  timeout?: Duration;
  tries?: number;
}

/** One node of a session. Whether there is one with its name shows at the first call. */
export class MeshNode {
  readonly #client: Client;

  /** The node's command line. */
  readonly console = {
    /** Runs one line and returns the reply, within `timeout` of simulated time. */
    ask: async (command: string, timeout: Duration = 60): Promise<string> => {
      const request = { node: this.name, command, timeout: durationText(timeout) };
      return (await this.#client.call("console.type", request)).reply;
    },
  };

  constructor(
    client: Client,
    readonly name: string,
  ) {
    if (!name) throw new InvalidError("a node's name is missing; `nodes()` lists them");
    this.#client = client;
  }

  /** Returns the node as it is now, with its public key and endpoint. */
  async state(): Promise<api.NodeState> {
    return (await this.#client.call("bench.nodes", { node: this.name })).nodes[0]!;
  }

  /** Offers the node to an app; by default as it last was, or else over TCP. */
  async serve(kind?: api.Endpoint["kind"], options: Params<api.ServeRequest> = {}): Promise<Address> {
    return new Address((await this.#client.call("bench.serve", { node: this.name, kind, ...options })).addr);
  }

  /** Takes the node's endpoint away with its client. Serving it again gives the same address. */
  async drop(): Promise<void> {
    await this.#client.call("bench.drop", { node: this.name });
  }

  /** Sends a message to a node, or on a channel, or else on the first channel. Returns its id. */
  async send(text: string, target: { to?: string; channel?: string } = {}): Promise<number> {
    // In plain JavaScript, a name in its place would put a private message on the channel.
    if (typeof target !== "object") throw new InvalidError(`name the recipient as { to: "${target}" }`);
    return (await this.#client.call("console.send", { node: this.name, text, ...target })).id;
  }

  /** Sends a message as `send` does, and returns the first reply that was sent after it. */
  async ask(text: string, options: AskOptions = {}): Promise<api.Message> {
    if (typeof options !== "object") throw new InvalidError(`name the recipient as { to: "${options}" }`);
    const { timeout = 60, ...others } = options;
    return this.#client.call("bench.ask", { node: this.name, text, timeout: durationText(timeout), ...others });
  }

  /** Returns the messages that have reached the node. */
  async messages(contains = ""): Promise<api.Message[]> {
    return (await this.#client.call("console.messages", { node: this.name, contains })).messages;
  }

  /**
   * Runs the mesh until a message with that text has reached the node. A timeout tells the message's journey.
   * The message may have come already, but it meets one wait only.
   */
  async waitFor(text: string, timeout: Duration = 60): Promise<api.Message> {
    if (typeof text !== "string") throw new InvalidError(`the text to wait for is ${text}; give a string`);
    const request = { duration: durationText(timeout), until: arrived(text, { to: this.name }) };
    const { message } = await this.#client.call("bench.advance", request);
    if (!message) throw new StateError(`${this.name} has acknowledged the message, but does not report what it gets`);
    return message;
  }

  /** Switches the node `on` or `off`, or restarts it with `cycle`. Its flash is kept. */
  async power(state: "on" | "off" | "cycle"): Promise<void> {
    await this.#client.call("bench.power", { node: this.name, state });
  }

  /** Puts the node elsewhere, in a session whose fixture has positions. */
  async move(lat: number, lon: number, heightM?: number): Promise<void> {
    await this.#client.call("bench.move_node", { node: this.name, lat, lon, height_m: heightM });
  }

  /** Takes the node out of the session. */
  async remove(): Promise<void> {
    await this.#client.call("bench.remove_node", { node: this.name });
  }
}
