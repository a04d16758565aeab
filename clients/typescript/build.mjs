// Makes what a tarball holds: dist/ from src/, and in bin/ meshbenchd and meshctl, for the system that GOOS and GOARCH
// name or else this one.
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL(".", import.meta.url)));
const { version, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/** Standard output is left to `npm pack`, which prints the tarball's name there. */
function run(program, args, options) {
  try {
    execFileSync(program, args, { stdio: ["ignore", 2, 2], ...options });
  } catch (error) {
    console.error(`${error.message}\nBuilding meshbench-client needs Go and the whole checkout; or install a tarball.`);
    process.exit(1);
  }
}

for (const folder of ["dist", "bin"]) rmSync(folder, { recursive: true, force: true });
copyFileSync("../../LICENSE", "LICENSE");

const tsc = ["--yes", `--package=typescript@${devDependencies.typescript}`, "--", "tsc", "-p", "tsconfig.build.json"];
run("npx", tsc, { shell: process.platform === "win32" });

const release = `-X github.com/meshbenchd/meshbench/internal/version.release=v${version}`;
run("go", ["build", "-trimpath", `-ldflags=-s -w ${release}`, "-o", "bin/", "../../cmd/..."], {
  env: { ...process.env, CGO_ENABLED: "0" },
});
