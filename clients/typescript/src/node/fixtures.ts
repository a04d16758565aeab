// Reads, checks, generates, imports and calibrates fixtures, without a session. Each call runs in a daemon of its own,
// unless it is given one or the environment names one. A fixture that is returned is what `Workbench.headless` takes.
import type * as api from "../api.gen.js";
import type { Client } from "../client.js";
import { parse, type Params } from "../json.js";
import type { Definition, Fixture } from "../values.js";
import { withDaemon } from "./daemon.js";
import { pathOf, readHex, readSource } from "./files.js";

type Options<Request> = Params<Omit<Request, "source" | "files" | "shape" | "form">> & { daemon?: Client };

/** An imported fixture, with a remark for each row that was left out or changed. */
export type Imported = Omit<api.FixturesImportResponse, "fixture"> & { fixture: Definition };

/** A calibrated fixture, with its errors. */
export type Calibrated = Omit<api.FixturesCalibrateResponse, "fixture"> & { fixture: Definition };

/** Returns a file or a shipped fixture in today's format. Its first mistake is an error. */
export async function read(fixture: Fixture, options: Options<api.FixturesReadRequest> = {}): Promise<Definition> {
  const { daemon, ...fields } = options;
  const source = await readSource(fixture);
  return parse((await call(daemon, "fixtures.read", { ...fields, source, form: "json" })).text);
}

/** Returns a fixture's `mistakes` or, if there are none, the `warnings` of what will surprise. */
export async function check(fixture: Fixture, options: { daemon?: Client } = {}): Promise<api.FixtureReport> {
  return call(options.daemon, "fixtures.check", { source: await readSource(fixture) });
}

/** Makes a `line`, a `grid`, or a `random` or `clustered` mesh. */
export async function generate(shape: string, options: Options<api.FixturesGenerateRequest> = {}): Promise<Definition> {
  const { daemon, ...fields } = options;
  return parse((await call(daemon, "fixtures.generate", { ...fields, shape, form: "json" })).text);
}

/** Makes a fixture from files that list nodes. The options are those of `meshctl fixture import`. */
export async function importNodes(
  paths: (string | URL)[],
  options: Options<api.FixturesImportRequest> = {},
): Promise<Imported> {
  const { daemon, ...fields } = options;
  const files = await readFiles(paths);
  const reply = await call(daemon, "fixtures.import", { ...fields, files, form: "json" });
  return { ...reply, fixture: parse(reply.fixture!.text) };
}

/** Fits a fixture's path loss to its links, and to the packet captures and range tests in files. */
export async function calibrate(
  fixture: Fixture,
  measurements: (string | URL)[] = [],
  options: Options<api.FixturesCalibrateRequest> = {},
): Promise<Calibrated> {
  const { daemon, ...fields } = options;
  const [source, files] = await Promise.all([readSource(fixture), readFiles(measurements)]);
  const reply = await call(daemon, "fixtures.calibrate", { ...fields, source, files, form: "json" });
  return { ...reply, fixture: parse(reply.fixture!.text) };
}

function readFiles(paths: (string | URL)[]): Promise<{ name: string; data: string }[]> {
  return Promise.all(paths.map(pathOf).map(async (name) => ({ name, data: await readHex(name) })));
}

async function call<M extends keyof api.Methods>(
  given: Client | undefined,
  method: M,
  params: Params<api.Methods[M][0]>,
): Promise<api.Methods[M][1]> {
  return withDaemon(given, (daemon) => daemon.call(method, params));
}
