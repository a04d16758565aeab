import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, root, run } from "./helpers.js";

const client = join(root, "clients", "typescript");

/** A bot that exits once its connection is lost, and its mesh. */
const bot = {
  "mesh.yaml": "ready: {frame: app_start}\nnodes: [{name: Bot, role: companion}, {name: Bob, role: companion}]",
  "bot.conf": "${MESHBENCH_PORT}",
  "bot.cjs": `
    const radio = require("net").connect(Number(require("fs").readFileSync(process.argv[2], "utf8")), "127.0.0.1");
    console.log("the bot is up");
    radio.resume().on("close", () => process.exit(3)).on("error", () => {}).write("<\\x09\\x00\\x01\\x03      x");`,
};
const start = `mesh.start("Bot", ["node", "bot.cjs", "\${MESHBENCH_CONFIG}"], { config: "bot.conf" })`;

function suiteWith(files: Record<string, string>): string {
  const folder = folderWith({ ...bot, "package.json": '{"type": "module"}', ...files });
  symlinkSync(join(client, "node_modules"), join(folder, "node_modules"));
  return folder;
}

test("an app that dies ends a wait, fails its test and shows its output", { timeout: 120_000 }, async () => {
  const folder = suiteWith({
    "bot.test.mjs": `
      import { expect, test as base } from ${JSON.stringify(join(client, "src", "vitest.ts"))};
      const test = base.extend({ meshOptions: { fixture: "mesh.yaml" } });
      test("lives", async ({ mesh }) => {
        await ${start};
        await expect(mesh.node("Bob").ask("ping", { to: "Bot", timeout: 0.1 })).rejects.toThrow("no reply");
      });
      test("waits", async ({ mesh }) => {
        process.kill((await ${start}).pid, "SIGKILL");
        await mesh.node("Bob").ask("ping", { to: "Bot", timeout: "1h" });
      });
      test("ends at once", async ({ mesh }) => void process.kill((await ${start}).pid, "SIGKILL"));`,
  });
  const vitest = ["node_modules/.bin/vitest", "run", "--testTimeout=60000", "--no-cache"];
  const output = await run(folder, vitest).catch(String);
  expect(output).toContain("2 failed | 1 passed");
  expect(output).toContain("StateError: the app at Bot has died");
  expect(output).toContain("the bot is up");
});

test("chaos searches a Playwright suite, and a plan runs one test under its faults", { timeout: 300_000 }, async () => {
  const folder = suiteWith({
    "tsconfig.json": "{}", // or Playwright takes the client's own
    "bot.spec.ts": `
      import { test } from ${JSON.stringify(join(client, "src", "playwright.ts"))};
      test.use({ meshOptions: { fixture: "mesh.yaml" } });
      test("stays", async ({ mesh }) => {
        await ${start};
        await mesh.advance(1);
        await mesh.runUntil(async () => (await mesh.node("Bot").state()).endpoint.attached, 1);
      });
      test("has no app", async ({ mesh }) => void (await mesh.advance(1)));`,
  });
  const meshctl = join(root, "bin", "meshctl");
  const chaos = [meshctl, "chaos", "--survive", "stray", "--seeds", "1", "--jobs", "1", "--"];
  const playwright = ["node_modules/.bin/playwright", "test", "--tsconfig=tsconfig.json"];
  expect(await run(folder, [...chaos, ...playwright])).toMatch(/PASS {2}bot\.spec\.ts > stays .* 1 seed passed/);
  const tests = [{ name: "bot.spec.ts > stays", faults: [{ kind: "reset", since: "ready" }] }];
  const again = await run(folder, playwright, { MESHBENCH_CHAOS: JSON.stringify({ tests }) }).catch(String);
  expect(again).toMatch(/the app at Bot [^]*1 failed[^]*1 skipped/);
});
