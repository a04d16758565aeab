// What the test fixtures do under `meshctl chaos`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../client.js";
import { InvalidError } from "../errors.js";
import { stringify } from "../json.js";
import { isGone } from "../workbench.js";

export const skipReason = "MESHBENCH_CHAOS names other tests";

/** Says whether a test is to be skipped, since the search's plan names only others. */
export function isLeftOut(test: string): boolean {
  try {
    const { tests = [] } = JSON.parse(process.env.MESHBENCH_CHAOS || "{}") as { tests?: { name: string }[] };
    return tests.length > 0 && !tests.some(({ name }) => name === test);
  } catch (error) {
    throw new InvalidError(`MESHBENCH_CHAOS is not as \`meshctl chaos\` prints it: ${error}`);
  }
}

/** Tells the search why a test failed, or with "" that it passed. */
export async function reportTest(mesh: Client, failure: string): Promise<void> {
  const folder = process.env.MESHBENCH_CHAOS_REPORTS;
  if (!folder) return;
  try {
    writeFileSync(join(folder, `${mesh.session}.json`), stringify(await mesh.call("bench.report_test", { failure })));
  } catch (error) {
    if (!isGone(error)) throw error; // else the test has ended the session
  }
}
