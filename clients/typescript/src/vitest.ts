// Vitest's `test`, with a mesh for each test.
import { test as base, type RunnerTask, type TestAPI } from "vitest";
import { Daemon } from "./node/daemon.js";
import { withMesh, type MeshOptions } from "./node/testing.js";
import type { Workbench } from "./node/workbench.js";

export { expect } from "vitest";
export * from "./index.js";
export type { MeshOptions };

export interface MeshFixtures {
  /** Sets up `mesh`, through `test.extend`. A fixture's file is looked for beside the test first. */
  meshOptions: MeshOptions;
  /** A session of this test's own. */
  mesh: Workbench;
  /** The daemon that this file's meshes run in. */
  meshDaemon: Daemon;
}

export const test: TestAPI<MeshFixtures> = base.extend<MeshFixtures>({
  meshOptions: {},
  meshDaemon: [
    async ({}, use) => {
      const daemon = await Daemon.namedOrOwn();
      await use(daemon);
      await daemon.close();
    },
    { scope: "file" },
  ],
  mesh: async ({ meshDaemon, meshOptions, task, skip }, use) => {
    const running = { name: nameOf(task), file: task.file.filepath, run: use, skip, failure: () => failureOf(task) };
    await withMesh(meshDaemon, meshOptions, running);
  },
});

function nameOf(task: RunnerTask): string {
  const parent = task.suite ?? task.file;
  return parent === task ? task.name : `${nameOf(parent)} > ${task.name}`;
}

function failureOf({ result }: RunnerTask): string | undefined {
  if (result?.state === "skip") return undefined;
  return result?.state === "fail" ? result.errors?.[0]?.message || "it failed" : "";
}
