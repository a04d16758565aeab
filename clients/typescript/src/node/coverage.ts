// Maps where a handheld can use a mesh, and downloads terrain, without a session. Each call runs in a daemon of its own,
// unless it is given one or the environment names one.
import { writeFile } from "node:fs/promises";
import { extname } from "node:path";
import type * as api from "../api.gen.js";
import type { Client } from "../client.js";
import { InvalidError } from "../errors.js";
import type { Params } from "../json.js";
import type { Fixture } from "../values.js";
import { withDaemon } from "./daemon.js";
import { pathOf, readSource } from "./files.js";

interface CallOptions {
  daemon?: Client;
  /** Cancels the work. */
  signal?: AbortSignal;
}

export type MapOptions = Params<Omit<api.CoverageSpec, "source"> & Omit<api.CoverageMapRequest, "spec" | "formats">> &
  CallOptions & { progress?: (done: number, total: number) => void };

type MapFormat = api.CoverageMap_File["format"];

const formats: Record<string, MapFormat | undefined> = {
  ".png": "png",
  ".tif": "geotiff",
  ".tiff": "geotiff",
  ".kmz": "kmz",
  ".geojson": "geojson",
  ".json": "geojson",
};

/** Returns the areas that are covered, and writes the map to each path: .png, .tif, .kmz or .geojson. */
export async function makeMap(
  fixture: Fixture,
  paths: (string | URL)[] = [],
  options: MapOptions = {},
): Promise<Omit<api.CoverageMap, "files">> {
  const { daemon, signal, progress, cell_m, show_count, places, ...spec } = options;
  const wanted = new Map(paths.map(pathOf).map((path) => [path, formatOf(path)]));
  const source = await readSource(fixture);
  const request = { spec: { ...spec, source }, cell_m, show_count, places, formats: [...new Set(wanted.values())] };
  const { files, ...made } = await withDaemon(daemon, async (client) => {
    let last;
    for await (last of client.stream("coverage.map", request, signal)) progress?.(last.done, last.total);
    return last!.map!;
  });
  for (const [path, format] of wanted) await writeFile(path, files.find((file) => file.format === format)!.data, "hex");
  return made;
}

/** Downloads the tiles that a fixture needs into the daemon's home, and returns their directory there. */
export async function pullTerrain(fixture: Fixture, options: CallOptions & { radius_km?: number } = {}): Promise<string> {
  const { daemon, signal, ...fields } = options;
  const request = { ...fields, source: await readSource(fixture) };
  return withDaemon(daemon, async (client) => {
    let last;
    for await (last of client.stream("coverage.pull_terrain", request, signal));
    return last!.dir;
  });
}

function formatOf(path: string): MapFormat {
  const format = formats[extname(path).toLowerCase()];
  if (!format) throw new InvalidError(`${path} must end in .png, .tif, .kmz or .geojson, to say what to write`);
  return format;
}
