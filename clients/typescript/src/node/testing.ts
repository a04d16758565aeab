// What the fixtures for Playwright and Vitest share.
import { dirname, resolve } from "node:path";
import type { Packet } from "../api.gen.js";
import type { Client } from "../client.js";
import { CheckError } from "../errors.js";
import { seconds } from "../values.js";
import { isGone, verdictText } from "../workbench.js";
import { isFile } from "./files.js";
import { Workbench, type HeadlessOptions } from "./workbench.js";

/** How many packets a failed test shows. */
const lastPackets = 15;

export type MeshOptions = Omit<HeadlessOptions, "daemon">;

export interface RunningTest {
  /** The file that the test stands in. */
  file: string;
  run(mesh: Workbench): Promise<void>;
  hasFailed(): boolean;
}

/** Runs a test with a session of its own. MESHBENCH_SEED and MESHBENCH_FIRMWARE win over the options. */
export async function withMesh(daemon: Client, options: MeshOptions, test: RunningTest): Promise<void> {
  const mesh = await Workbench.headless({
    ...options,
    daemon,
    fixture: besideTest(options.fixture, test.file),
    seed: process.env.MESHBENCH_SEED || options.seed,
    firmware: process.env.MESHBENCH_FIRMWARE || options.firmware,
  });
  let passed = false;
  try {
    await test.run(mesh);
    if (test.hasFailed()) return;
    await checkTimeline(mesh);
    passed = true;
  } finally {
    if (!passed) console.error(await postMortem(mesh).catch(String));
    await mesh.close();
  }
}

function besideTest(fixture: MeshOptions["fixture"], testFile: string): MeshOptions["fixture"] {
  if (typeof fixture !== "string") return fixture;
  const beside = resolve(dirname(testFile), fixture);
  return isFile(beside) ? beside : fixture;
}

/**
 * Fails a test whose fixture had a fault that could not be caused, or traffic that a node refused.
 * What had yet to come or to act is a warning, since a test need not run its fixture to the end.
 */
async function checkTimeline(mesh: Workbench): Promise<void> {
  const { assertions: unmet } = await mesh.call("bench.check", { timeline_only: true }).catch((error) => {
    if (!isGone(error)) throw error;
    return { assertions: [] }; // the test has ended the session
  });
  for (const verdict of unmet) {
    if (verdict.inconclusive) console.warn(`meshbench: ${verdictText(verdict)}`);
  }
  const failed = unmet.filter((verdict) => !verdict.inconclusive);
  if (failed.length > 0) throw new CheckError(failed.map(verdictText).join("\n"));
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
