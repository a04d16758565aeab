// The daemon reads no file for its callers, so a request carries the bytes.
import { createReadStream, statSync } from "node:fs";
import { basename, extname } from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type * as api from "../api.gen.js";
import { InvalidError, LimitError } from "../errors.js";
import type { Params } from "../json.js";
import type { Fixture } from "../values.js";
import { sourceOf } from "../workbench.js";

/** Half of what the daemon takes in one request, since bytes travel in hex. */
const maxFile = 32 << 20;

export const pathOf = (file: string | URL): string => (typeof file === "string" ? file : fileURLToPath(file));

export const isDirectory = (path: string): boolean => !!statSync(path, { throwIfNoEntry: false })?.isDirectory();

export const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() === false;

/** Reads a fixture's file, if it has one. */
export async function readSource(fixture: Fixture): Promise<Params<api.FixtureSource>> {
  if (typeof fixture !== "string" && !(fixture instanceof URL)) return sourceOf(fixture);
  const path = pathOf(fixture);
  const isShipped = !isFile(path) && !extname(path) && basename(path) === path;
  return isShipped ? sourceOf(path) : { fixture: path, data: await readHex(path) };
}

/** Returns the bytes of a file or a pipe. */
export async function readHex(path: string): Promise<string> {
  const data = await buffer(createReadStream(path, { end: maxFile })).catch((error: Error) => {
    throw new InvalidError(`${path} cannot be read: ${error.message}`);
  });
  if (data.length > maxFile) throw new LimitError(`${path} is past the limit of ${maxFile >> 20} MiB`);
  return data.toString("hex");
}
