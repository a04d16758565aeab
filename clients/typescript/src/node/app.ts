// An app's process. `meshctl run` starts it, watches it and ends it.
import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { createInterface } from "node:readline";
import type { Endpoint } from "../api.gen.js";
import type { Client } from "../client.js";
import { AppError, InvalidError } from "../errors.js";
import { Address, durationText, type Duration } from "../values.js";
import { program } from "./daemon.js";

/** How many lines of an app's output a failure shows, and how many characters are kept. */
const lastLines = 50;
const keptOutput = 1 << 22;

/**
 * In the command, `cwd`, `env` and the contents of `config`, ${MESHBENCH_ENDPOINT}, ${MESHBENCH_HOST} and
 * ${MESHBENCH_PORT} stand for the node's address, ${MESHBENCH_DIR} for a folder of the app's own, and
 * ${MESHBENCH_CONFIG} for the copy of `config` there.
 */
export interface AppOptions {
  /** A file or a folder. */
  config?: string;
  cwd?: string;
  env?: Record<string, string>;
  kind?: Endpoint["kind"];
  /** How long it may take to be ready, by the wall clock; a minute by default. */
  timeout?: Duration;
}

/** A command that runs on a node. It ends with its Workbench, or when this process ends in any way. */
export class App {
  address!: Address;
  pid!: number;
  /** Its MESHBENCH_DIR, which lasts until it stops. */
  folder!: string;

  readonly #supervisor: ChildProcessWithoutNullStreams;
  readonly #ended: Promise<number | null>;
  #output = "";
  #stopped = false;

  private constructor(
    readonly node: string,
    supervisor: ChildProcessWithoutNullStreams,
  ) {
    this.#supervisor = supervisor;
    this.#ended = new Promise((resolve) => supervisor.on("close", resolve));
    supervisor.on("error", (error) => (this.#output += error.message));
    supervisor.stdin.on("error", () => {}); // it has gone already
    supervisor.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#output += text;
      if (this.#output.length > 2 * keptOutput) this.#output = this.#output.slice(-keptOutput);
    });
  }

  /** Starts it from a folder, and returns before it is `ready`. */
  static async spawn(mesh: Client, node: string, command: string[], options: AppOptions, from?: string): Promise<App> {
    if (!Array.isArray(command)) throw new InvalidError(`give the command as a list of words, and not as ${command}`);
    const { config, cwd, env = {}, kind, timeout = 60, ...unknown } = options;
    if (Object.keys(unknown).length > 0) throw new InvalidError(`an app has no option ${Object.keys(unknown)}`);
    const flags = Object.entries({ node, config, dir: cwd, kind, timeout: durationText(timeout) })
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `--${name}=${value}`);
    const variables = Object.entries(env).map(([name, value]) => `--env=${name}=${value}`);
    const { addr } = await mesh.call("bench.status");
    const args = ["run", "--json", "--tethered", ...flags, ...variables, "--", ...command];
    const supervisor = spawn(program("meshctl"), args, {
      cwd: from,
      env: { ...process.env, MESHBENCH_ADDR: addr, MESHBENCH_SESSION: mesh.session },
      detached: process.platform !== "win32", // so that Ctrl-C leaves it for the tests' teardown
    });
    return new App(node, supervisor);
  }

  /** Waits until it has finished its start-up. Call it once. */
  async ready(): Promise<void> {
    let text = "";
    const lines = createInterface(this.#supervisor.stdout);
    for await (const line of lines) {
      text += line;
      if (line !== "}") continue;
      const about = JSON.parse(text) as { addr: string; pid: number; dir: string };
      Object.assign(this, { address: new Address(about.addr), pid: about.pid, folder: about.dir });
      lines.close();
      this.#supervisor.stdout.resume();
      return;
    }
    await this.#end();
    throw new AppError(`the app at ${this.node} did not start:\n${this.lastLines()}`);
  }

  /** Returns what it has printed. */
  output(): string {
    return this.#output;
  }

  lastLines(): string {
    return this.#output.trimEnd().split("\n").slice(-lastLines).join("\n");
  }

  /** Ends it and all that it has started. The first call throws an AppError if it had died. */
  async stop(): Promise<void> {
    const isFirst = !this.#stopped;
    const status = await this.#end();
    if (isFirst && status !== 0) throw new AppError(`the app at ${this.node} has died:\n${this.lastLines()}`);
  }

  #end(): Promise<number | null> {
    this.#stopped = true;
    this.#supervisor.stdin.end();
    return this.#ended;
  }
}
