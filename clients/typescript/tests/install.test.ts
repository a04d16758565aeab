// Installed outside the checkout, the package does the main job: the manual's tests, and the example's.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { connect, OfflineError } from "../src/index.js";
import { folderWith, root, run } from "./helpers.js";

const minutes = 60_000;
const client = join(root, "clients", "typescript");
const manual = [...readFileSync(join(root, "docs", "typescript.md"), "utf8").matchAll(/^```ts\n(.*?)^```$/gms)];
const [firstTest, vitestTest, program] = manual.map((block) => block[1]!) as [string, string, string];

/** The package must bring its own daemon. */
const installed = { MESHBENCHD: "" };

const repository = folderWith();
let fromGit: string;
let app: string;

beforeAll(async () => {
  await commitCheckout();
  [fromGit, app] = await Promise.all([exampleWith(`git+file://${repository}`), pack().then(exampleWith)]);
  symlinkSync(join(client, "node_modules", "vitest"), join(app, "node_modules", "vitest"));
}, 10 * minutes);

/** Fills the repository with the checkout as it is now, committed or not. */
async function commitCheckout(): Promise<void> {
  await run(repository, ["git", "init", "-q"]);
  const settings = ["user.name=t", "user.email=t@test", "core.compression=0"].flatMap((setting) => ["-c", setting]);
  const git = ["git", `--git-dir=${repository}/.git`, "--work-tree=.", ...settings];
  await run(root, [...git, "add", "-A"]);
  await run(root, [...git, "commit", "-qm", "Copy the checkout"]);
  await run(repository, ["git", "checkout", "-q", "--", "."]);
}

async function pack(): Promise<string> {
  const folder = join(repository, "clients", "typescript");
  symlinkSync(join(client, "node_modules"), join(folder, "node_modules"));
  const output = await run(folder, ["npm", "pack", "--loglevel=error"]);
  return join(folder, /^\S+\.tgz$/m.exec(output)![0]);
}

/** Returns a copy of the example, with the package and the manual's tests. */
async function exampleWith(source: string): Promise<string> {
  const folder = folderWith({ "first.spec.ts": firstTest, "first.test.ts": vitestTest, "program.mts": program });
  cpSync(join(repository, "examples", "web-serial"), folder, { recursive: true });
  await run(folder, ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", source]);
  return folder;
}

async function playwright(app: string, ...args: string[]): Promise<string> {
  const chromium = (await run(app, ["sh", "-c", "command -v chromium"])).trim();
  return run(app, ["npx", "playwright", "test", ...args], { ...installed, CHROMIUM: chromium });
}

test("the first test takes under ten lines", () => {
  expect(firstTest.trimEnd().split("\n").length).toBeLessThan(10);
});

test("the package is the same from git as in a tarball, and has the wheel's version", () => {
  const shared = (folder: string) => {
    const text = readFileSync(join(folder, "package.json"), "utf8").replaceAll("clients/typescript/", "");
    const { name, version, engines, exports, bin, peerDependencies } = JSON.parse(text);
    return { name, version, engines, exports, bin, peerDependencies };
  };
  expect(shared(root)).toEqual(shared(client));
  expect(readFileSync(join(root, "clients/python/pyproject.toml"), "utf8")).toContain(`"${shared(root).version}"`);
});

test("it installs from a git URL", { timeout: 5 * minutes }, async () => {
  expect(await playwright(fromGit, "first.spec.ts")).toContain("1 passed");
  expect(await run(fromGit, ["npx", "meshctl", "test", "--fixture", "line"])).toContain("4 passed");
});

describe("from a tarball", { timeout: 5 * minutes }, () => {
  test("the first test and the example's pass", async () => {
    expect(await playwright(app, "spec.ts")).toContain("4 passed");
  });

  test("the example's test fails once the page is broken", async () => {
    const script = join(app, "public", "app.js");
    const sound = readFileSync(script, "utf8");
    writeFileSync(script, sound.replace("text.encode(message)", 'text.encode("")'));
    const output = await playwright(app, "chat.spec.ts", "--grep", "sends").catch(String);
    writeFileSync(script, sound);
    expect(output).toMatch(/TimedOutError[^]*1 failed/);
    expect(output).toContain("again with MESHBENCH_SEED=");
  });

  test("the manual's other code has sound types, and runs", async () => {
    const types = ["--types", "node", "--typeRoots", join(client, "node_modules", "@types"), "--skipLibCheck"];
    const tsc = [join(client, "node_modules", ".bin", "tsc"), "--strict", "--module", "nodenext", ...types];
    await run(app, [...tsc, "--outDir", "out", "first.spec.ts", "first.test.ts", "program.mts"]);
    expect(await run(app, ["node", "out/program.mjs"], installed)).toContain("127.0.0.1:");
    const vitest = ["node", "node_modules/vitest/vitest.mjs", "run", "first.test.ts", "--testTimeout=60000"];
    expect(await run(app, [...vitest, "--no-cache", "--exclude=out/**"], installed)).toContain("1 passed");
  });

  test("under meshctl test, attach takes up the session", async () => {
    const script = `import { Workbench } from "meshbench-client";
      console.log("first:", (await (await Workbench.attach()).nodes())[0].name);`;
    const command = ["npx", "meshctl", "test", "--fixture", "pair", "--", "node", "--input-type=module", "-e", script];
    expect(await run(app, command, installed)).toContain("first: Alice");
  });

  test.for(["ends", "is killed"])("a daemon stops when its process %s", async (how) => {
    const script = `import { Workbench } from "meshbench-client";
      console.log((await Workbench.headless("pair")).transport.url);
      process.stdin.resume();`;
    const env = { ...process.env, ...installed };
    const owner = spawn("node", ["--input-type=module", "-e", script], { cwd: app, env });
    const url = String((await once(owner.stdout, "data"))[0]).trim();
    if (how === "ends") owner.stdin.end();
    else owner.kill("SIGKILL");
    owner.stderr.resume();
    await once(owner, "close"); // the daemon holds the same standard error
    await expect(connect(url, "").call("bench.status")).rejects.toBeInstanceOf(OfflineError);
  });
});
