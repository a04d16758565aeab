// Playwright's `test`, with a mesh for each test and a radio for its pages.
import { stripVTControlCharacters } from "node:util";
import { test as base } from "@playwright/test";
import type { BrowserContext, Page, TestInfo, TestType } from "@playwright/test";
import { StateError } from "./errors.js";
import { Daemon } from "./node/daemon.js";
import { withMesh, type MeshOptions, type RunningTest } from "./node/testing.js";
import type { Workbench } from "./node/workbench.js";
import type { MeshNode } from "./nodes.js";

export { expect } from "@playwright/test";
export * from "./index.js";
export type { MeshOptions };

export interface MeshFixtures {
  /** Sets up `mesh`, through `test.use` or the config. A fixture's file is looked for beside the test first. */
  meshOptions: MeshOptions;
  /** The name of `radio`; the first companion by default. */
  radioName: string | undefined;
  /** A session of this test's own. */
  mesh: Workbench;
  /** A node of `mesh` that the test's pages find through `navigator.serial` and `navigator.bluetooth`. */
  radio: MeshNode;
}

export interface MeshWorkerFixtures {
  /** The daemon that this worker's meshes run in. */
  meshDaemon: Daemon;
}

type MeshTest =
  typeof base extends TestType<infer Test, infer Worker>
    ? TestType<Test & MeshFixtures, Worker & MeshWorkerFixtures>
    : never;

export const test: MeshTest = base.extend<MeshFixtures, MeshWorkerFixtures>({
  meshOptions: [{}, { option: true }],
  radioName: [undefined, { option: true }],
  meshDaemon: [
    async ({}, use) => {
      const daemon = await Daemon.namedOrOwn();
      await use(daemon);
      await daemon.close();
    },
    { scope: "worker" },
  ],
  mesh: async ({ meshDaemon, meshOptions }, use, info) => {
    const running: RunningTest = {
      name: [info.project.name, ...info.titlePath].filter(Boolean).join(" > "),
      file: info.file,
      run: use,
      skip: (why) => info.skip(true, why),
      failure: () => failureOf(info),
    };
    // An app compares the mesh's date with the browser's, so the mesh is live unless told otherwise.
    await withMesh(meshDaemon, { live: true, ...meshOptions }, running);
  },
  radio: async ({ mesh, context, radioName, baseURL }, use) => {
    await use(await plugIn(context, mesh, { node: radioName, origin: baseURL }));
  },
});

/** A test that is expected to fail counts as skipped. */
function failureOf({ status, expectedStatus, error }: TestInfo): string | undefined {
  if (status === "skipped" || expectedStatus !== "passed") return undefined;
  return status === "passed" ? "" : stripVTControlCharacters(error?.message ?? `it ${status}`);
}

export interface PlugOptions {
  /** The first companion by default. */
  node?: string;
  /** A URL of the app, where that is not on loopback. */
  origin?: string;
}

/** Serves a node over `ws`, and makes it a serial port and a Bluetooth device of the pages that load from now on. */
export async function plugIn(
  pages: Page | BrowserContext,
  mesh: Workbench,
  options: PlugOptions = {},
): Promise<MeshNode> {
  const origins = options.origin?.startsWith("http") ? [new URL(options.origin).origin] : [];
  const endpoint = await mesh.call("bench.serve", { node: options.node, kind: "ws", allow_origins: origins });
  const response = await fetch(`${mesh.transport.url}/devices.js`);
  if (!response.ok) throw new StateError(`the daemon has no devices script (${response.status}); use this package's`);
  // One script, since Playwright runs several in no set order. The first to run installs the devices for all.
  await pages.addInitScript(`{
    const settings = (globalThis.meshbenchDevices ??= {});
    const isFirst = !settings.endpoints;
    settings.endpoints = [...new Set([...(settings.endpoints ?? []), ${JSON.stringify(endpoint.addr)}])];
    if (isFirst) {\n${await response.text()}\n}
  }`);
  return mesh.node(endpoint.node);
}
