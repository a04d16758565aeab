import { join } from "node:path";
import { expect } from "vitest";
import { fixtures, planner } from "../src/index.js";
import { test } from "../src/vitest.js";
import { folderWith } from "./helpers.js";

const hill = { nodes: [{ name: "Hill", role: "repeater", lat: 56.2, lon: -3.1 }] } as const;

test("the best site gives a sound fixture", async ({ meshDaemon: daemon }) => {
  const folder = folderWith({ "sites.csv": "name,lat,lon\nNext door,56.21,-3.1\nRidge,56.3,-3.1\nToo far,57.2,-3.1\n" });
  const { plans } = await planner.search(hill, { daemon, sites: join(folder, "sites.csv") });
  expect(plans.map((plan) => plan.sites[0]?.node?.name)).toEqual(["Ridge", "Next door"]);
  expect(await fixtures.check(plans[0]!.fixture!.definition!, { daemon })).toMatchObject({ nodes: 2, mistakes: [] });
});

test("a mesh without positions has weak points but no sites", async ({ meshDaemon: daemon }) => {
  expect(await planner.weakPoints("line", { daemon })).toMatchObject([{ names: ["Alice"] }, { names: ["Bob"] }]);
  await expect(planner.search("line", { daemon })).rejects.toThrow(/has no positions/);
});
