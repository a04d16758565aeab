import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../../..", import.meta.url));

/** Returns a new directory with these files, which goes with the tests' home. */
export function folderWith(files: Record<string, string> = {}): string {
  const folder = mkdtempSync(join(process.env.MESHBENCH_HOME!, "work-"));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

const setByRunner = /^(npm_(package|lifecycle|config_(local_prefix|loglevel))|VITEST|FORCE_COLOR)/;

/** Runs a command as from a user's shell, and returns all that it printed. A failure's message has that too. */
export function run(cwd: string, [program, ...args]: string[], more: NodeJS.ProcessEnv = {}): Promise<string> {
  const inherited = Object.entries(process.env).filter(([name]) => !setByRunner.test(name));
  const env = { ...Object.fromEntries(inherited), NO_COLOR: "1", ...more };
  return new Promise((resolve, reject) => {
    execFile(program!, args, { cwd, env }, (error, stdout, stderr) => {
      if (error) reject(new Error(`${error.message}\n${stdout}`));
      else resolve(stdout + stderr);
    });
  });
}
