// Starts a daemon, or finds one.
import { execFile, spawn, type ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { StatusResponse } from "../api.gen.js";
import { Client } from "../client.js";
import { StateError, UnavailableError } from "../errors.js";
import { parse } from "../json.js";
import { connect } from "./http.js";

/** A private meshbenchd. It stops at `close`, or when this process ends in any way. */
export class Daemon extends Client implements AsyncDisposable {
  readonly #stop: () => Promise<void>;

  private constructor(client: Client, stop: () => Promise<void>) {
    super(client.transport);
    this.#stop = stop;
  }

  static async start(): Promise<Daemon> {
    const path = process.env.MESHBENCHD || program("meshbenchd");
    const token = randomBytes(16).toString("hex");
    const child = spawn(path, ["--private", "--http", "127.0.0.1:0"], {
      env: { ...process.env, MESHBENCH_TOKEN: token },
      stdio: ["pipe", "pipe", "inherit"], // it stops when its standard input closes
      detached: process.platform !== "win32", // so that Ctrl-C leaves it for the tests' teardown
    });
    const ended = new Promise<string>((resolve) => {
      child.on("error", (error) => resolve(`${error.message}; set MESHBENCHD to the path of one for this system`));
      child.on("exit", () => resolve("it has said why on standard error"));
    });
    const url = await Promise.race([announcedUrl(child), ended.then(() => undefined)]);
    if (!url) throw new UnavailableError(`${path} did not start: ${await ended}`);
    child.unref();
    (child.stdin as Socket).unref();
    child.stdout.destroy();
    return new Daemon(connect(url, token), async () => {
      child.ref();
      child.stdin.destroy();
      await ended;
    });
  }

  /** Returns the daemon that MESHBENCH_HTTP or MESHBENCH_ADDR names, which `close` leaves running, or starts one. */
  static async namedOrOwn(): Promise<Daemon> {
    const isNamed = process.env.MESHBENCH_HTTP || process.env.MESHBENCH_ADDR;
    return isNamed ? new Daemon(await findDaemon(), async () => {}) : Daemon.start();
  }

  /** Stops the daemon with all its sessions. */
  close(): Promise<void> {
    return this.#stop();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** Returns the daemon that MESHBENCH_HTTP names, or else the one that meshctl would use. */
export async function findDaemon(): Promise<Client> {
  const { MESHBENCH_HTTP: url, MESHBENCH_TOKEN: token = "", MESHBENCH_ADDR: named } = process.env;
  if (url) return connect(url, token);
  const status = await askMeshctl();
  if (!status.http) {
    throw new StateError(`the daemon at ${status.addr} serves no HTTP; start it with --http 127.0.0.1:0`);
  }
  if (named && !/^(unix:|\/|(https?:\/\/)?(localhost|127\.0\.0\.1|\[::1\]):)/.test(named)) {
    throw new StateError(`the daemon at ${named} is on another machine; set MESHBENCH_HTTP to its URL from here`);
  }
  return connect(status.http, status.token);
}

async function askMeshctl(): Promise<StatusResponse> {
  try {
    return parse((await promisify(execFile)(program("meshctl"), ["status", "--json"], { maxBuffer: Infinity })).stdout);
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    throw new UnavailableError(stderr?.trim() || `${message}; set MESHBENCH_HTTP and MESHBENCH_TOKEN`);
  }
}

/** Looks beside MESHBENCHD, then in this package, and else leaves the search to PATH. */
export function program(name: string): string {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  const packed = join(dirname(fileURLToPath(import.meta.url)), "..", "..", "bin");
  const folders = process.env.MESHBENCHD ? [dirname(process.env.MESHBENCHD), packed] : [packed];
  return folders.map((folder) => join(folder, file)).find(existsSync) ?? file;
}

async function announcedUrl(child: ChildProcess): Promise<string | undefined> {
  for await (const line of createInterface(child.stdout!)) {
    if (line.startsWith("http")) return line;
  }
  return undefined;
}

/** Does some work in the daemon that is given, or else in one that the environment names, or in one of its own. */
export async function withDaemon<T>(given: Client | undefined, work: (daemon: Client) => Promise<T>): Promise<T> {
  if (given) return work(given);
  const daemon = await Daemon.namedOrOwn();
  return work(daemon).finally(() => daemon.close());
}
