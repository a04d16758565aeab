// What the fixtures for Playwright and Vitest share.
import { dirname, resolve } from "node:path";
import type { Packet } from "../api.gen.js";
import type { Client } from "../client.js";
import { CheckError } from "../errors.js";
import { seconds } from "../values.js";
import { isGone, verdictText } from "../workbench.js";
import { isLeftOut, reportTest, skipReason } from "./chaos.js";
import { isFile } from "./files.js";
import { Workbench, type HeadlessOptions } from "./workbench.js";

/** How many packets a failed test shows. */
const lastPackets = 15;

export type MeshOptions = Omit<HeadlessOptions, "daemon" | "test" | "suite_plan">;

export interface RunningTest {
  /** Its name in the whole suite, and the file that it stands in. */
  name: string;
  file: string;
  run(mesh: Workbench): Promise<void>;
  /** Throws what skips it. */
  skip(why: string): void;
  /** Returns why it has failed, or "" if it has passed, or nothing if it was skipped. */
  failure(): string | undefined;
}

/** Runs a test with a session of its own. MESHBENCH_SEED and MESHBENCH_FIRMWARE win over the options. */
export async function withMesh(daemon: Client, options: MeshOptions, test: RunningTest): Promise<void> {
  if (isLeftOut(test.name)) test.skip(skipReason);
  const mesh = await Workbench.headless({
    ...options,
    daemon,
    fixture: besideTest(options.fixture, test.file),
    seed: process.env.MESHBENCH_SEED || options.seed,
    firmware: process.env.MESHBENCH_FIRMWARE || options.firmware,
    test: test.name,
    suite_plan: process.env.MESHBENCH_CHAOS,
  });
  mesh.folder = dirname(test.file);
  try {
    await test.run(mesh);
    await finish(mesh, test.failure());
  } finally {
    await mesh.close();
  }
}

/** Stops a test's apps, gives the bench's own verdict on one that has passed, and shows what went wrong. */
async function finish(mesh: Workbench, failure: string | undefined): Promise<void> {
  const stops = await Promise.allSettled(mesh.apps.map((app) => app.stop()));
  if (failure === undefined) return;
  const deaths = stops.flatMap((stop) => (stop.status === "rejected" ? [String(stop.reason)] : []));
  const unmet = failure ? "" : (await unmetOf(mesh)) || deaths.join("\n");
  if (!failure && !unmet) return reportTest(mesh, "");
  const outputs = mesh.apps.map((app) => `the output of the app at ${app.node}:\n${app.lastLines()}`);
  console.error([...outputs, await postMortem(mesh).catch(String)].join("\n"));
  await reportTest(mesh, [failure || unmet, ...outputs].join("\n"));
  if (unmet) throw new CheckError(unmet);
}

function besideTest(fixture: MeshOptions["fixture"], testFile: string): MeshOptions["fixture"] {
  if (typeof fixture !== "string") return fixture;
  const beside = resolve(dirname(testFile), fixture);
  return isFile(beside) ? beside : fixture;
}

/** Tells of each app that has died, and each fault or line of traffic that did not happen as written. */
async function unmetOf(mesh: Workbench): Promise<string> {
  const { assertions: unmet } = await mesh.call("bench.check", { timeline_only: true }).catch((error) => {
    if (!isGone(error)) throw error;
    return { assertions: [] }; // the test has ended the session
  });
  return unmet.map(verdictText).join("\n");
}

async function postMortem(mesh: Workbench): Promise<string> {
  const { fixture, seed, firmware, id, warnings } = await mesh.describe();
  const { packets } = await mesh.call("recorder.packets", { max: lastPackets, brief: true });
  return [
    `meshbench: ${fixture} with seed ${seed} on ${firmware} firmware; again with MESHBENCH_SEED=${seed}`,
    `recording ${id}`,
    ...warnings,
    ...packets.map(packetLine),
  ].join("\n");
}

function packetLine(p: Packet): string {
  const at = seconds(p.at ?? 0).toFixed(3);
  const text = p.text && ` ${JSON.stringify(p.text)}`;
  return `${at.padStart(9)}s  ${p.node}  ${p.type} ${p.route}${text}  heard by ${p.received}, lost at ${p.lost}`;
}
