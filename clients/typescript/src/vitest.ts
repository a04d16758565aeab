// Vitest's `test`, with a mesh for each test.
import { test as base, type TestAPI } from "vitest";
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
  mesh: async ({ meshDaemon, meshOptions, task }, use) => {
    const hasFailed = () => task.result?.state === "fail";
    await withMesh(meshDaemon, meshOptions, { file: task.file.filepath, run: use, hasFailed });
  },
});
