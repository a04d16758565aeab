// Keeps the tests to this checkout's daemon, and out of the user's own library and recordings.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { root } from "./helpers.js";

const home = mkdtempSync(join(tmpdir(), "meshbench-ts-"));
for (const name of ["ADDR", "HTTP", "TOKEN", "SESSION", "SEED", "FIRMWARE"]) delete process.env[`MESHBENCH_${name}`];
process.env.MESHBENCH_HOME = home;
process.env.MESHBENCHD = join(root, "bin", "meshbenchd");

afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
