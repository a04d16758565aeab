import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { coverage } from "../src/index.js";
import { test } from "../src/vitest.js";
import { folderWith } from "./helpers.js";

const hill = { nodes: [{ name: "Hill", role: "repeater", lat: 56.2, lon: -3.1 }] } as const;

test("a map is written, and answers for places", async ({ meshDaemon: daemon }) => {
  const file = join(folderWith({}), "map.png");
  const steps: number[] = [];
  const places = [{ lat: 56.21, lon: -3.1 }];
  const made = await coverage.makeMap(hill, [file], { daemon, cell_m: 500, places, progress: (done) => steps.push(done) });
  expect(readFileSync(file).toString("latin1", 1, 4)).toBe("PNG");
  expect(made.places).toMatchObject([{ chance: 1, repeaters: 1 }]);
  expect(steps).toEqual([0, 1, 2, 2]);
});

test("what cannot be mapped is an error", async ({ meshDaemon: daemon }) => {
  await expect(coverage.makeMap(hill, ["map.jpg"], { daemon })).rejects.toThrow(/must end in/);
  await expect(coverage.makeMap(hill, [], { daemon, radius_km: 1e6 })).rejects.toThrow(/radius must be/);
  await expect(coverage.pullTerrain("pair", { daemon })).rejects.toThrow(/has no positions/);
});
