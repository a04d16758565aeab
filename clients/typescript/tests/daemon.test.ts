import { spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import * as browser from "../src/browser.js";
import { connect, Daemon, OfflineError, UnauthenticatedError, UnavailableError, Workbench } from "../src/index.js";
import { folderWith, root, run } from "./helpers.js";

afterEach(() => void vi.unstubAllEnvs());

test("a daemon of its own stops at close, and takes only its token", async () => {
  const mesh = await Workbench.headless({ fixture: "pair" });
  await expect(connect(mesh.transport.url, "wrong").call("bench.status")).rejects.toBeInstanceOf(UnauthenticatedError);
  await mesh.close();
  await mesh.close();
  await expect(mesh.describe()).rejects.toBeInstanceOf(OfflineError);
});

test("a daemon that cannot start is an error that names it", async () => {
  for (const program of ["/nonexistent/meshbenchd", "/bin/false"]) {
    vi.stubEnv("MESHBENCHD", program);
    await expect(Daemon.start()).rejects.toThrow(`${program} did not start`);
  }
});

test("attach finds the session of meshctl serve, and leaves it running", async () => {
  await expect(Workbench.attach()).rejects.toBeInstanceOf(UnavailableError);
  const serve = spawn(join(root, "bin", "meshctl"), ["serve", "--fixture", "pair", "--http", "127.0.0.1:0", "--json"]);
  onTestFinished(async () => void (serve.kill() && (await once(serve, "exit"))));
  await once(serve.stdout, "data");
  const mesh = await Workbench.attach();
  await mesh.close();
  expect((await mesh.describe()).fixture).toBe("pair");
});

test("the browser's client opens a session and streams from it", async () => {
  const daemon = await Daemon.start();
  onTestFinished(() => daemon.close());
  const { http, token } = await daemon.call("bench.status");
  const mesh = await browser.Workbench.open(browser.connect(http, token), { fixture: "pair" });
  await mesh.node("Alice").send("hello");
  await mesh.node("Bob").waitFor("hello");
  for await (const record of mesh.records({ contains: "hello" })) {
    expect(JSON.stringify(record)).toContain("hello");
    break;
  }
  await mesh.close();
  expect((await daemon.call("bench.status")).sessions).toEqual([]);
});

test("in Vitest, a fault that could not be caused fails the test, and a failure tells its seed", async () => {
  const folder = folderWith({
    "broken.yaml": "nodes: [{name: R, role: repeater}]\nfaults: [{kind: backlog, node: R}]",
    "late.yaml": "nodes: [{name: R, role: repeater}]\nfaults: [{kind: reboot, at: 1h}]",
    "mesh.test.mjs": `
      import { test } from ${JSON.stringify(join(root, "clients/typescript/src/vitest.ts"))};
      const on = (fixture) => test.extend({ meshOptions: { fixture } });
      on("broken.yaml")("broken", ({ mesh }) => mesh.advance(1));
      on("late.yaml")("late", ({ mesh }) => mesh.advance(1));
      on("pair")("closes", ({ mesh }) => mesh.close());
      on("pair")("waits", ({ mesh }) => mesh.node("Bob").waitFor("nothing"));`,
  });
  symlinkSync(join(root, "clients/typescript/node_modules"), join(folder, "node_modules"));
  const vitest = ["node_modules/.bin/vitest", "run", "--testTimeout=60000", "--no-cache"];
  const output = await run(folder, vitest, { MESHBENCH_SEED: "77" }).catch(String);
  expect(output).toContain("3 failed | 1 passed");
  expect(output).toContain("backlog-1 takes effect: it could not be caused");
  expect(output).toContain("inconclusive: fault reboot-1");
  expect(output).toContain("pair with seed 77");
});
