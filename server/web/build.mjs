// Bundles src/ into dist/, with the licences of the packages in it. The same sources and lock file give the same bytes.
import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const target = ["chrome123", "firefox120", "safari17.5"];

await rm("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "page" },
    { in: "src/style/page.css", out: "page" },
    "src/index.html",
    "src/icon.svg",
  ],
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target,
  banner: { js: "/* Generated from server/web/src. The licences of the packages in it are at /licenses.txt. */" },
  metafile: true,
  logLevel: "warning",
});

// The script for other people's pages. It is left readable, since it shows in their stack traces.
await build({
  entryPoints: ["src/devices/main.ts"],
  outfile: "../../internal/devices/devices.js",
  bundle: true,
  format: "iife",
  target,
  banner: { js: "/* Generated from server/web/src/devices in meshbench. */" },
  logLevel: "warning",
});

const bundled = Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
const packages = new Set(bundled.flatMap((path) => path.match(/^node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? []));
let notices = "";
for (const name of [...packages].sort()) {
  const file = (await readdir(`node_modules/${name}`)).find((entry) => /^licen[sc]e/i.test(entry));
  notices += `${name}\n\n${(await readFile(`node_modules/${name}/${file}`, "utf8")).trim()}\n\n\n`;
}
await writeFile("dist/licenses.txt", notices.trimEnd() + "\n");
