// The trial repeaters of a sketch, and what the daemon makes of them.
import { computed } from "@preact/signals";
import { pickInAddress } from "../address";
import { call, stream, type Params } from "../api";
import type { Bounds, PlannerSurveyRequest, PlannerSurveyResponse } from "../api.gen";
import { toSixPlaces, wrap, type Position } from "../map/layout";
import type { Land } from "../map/underlays";
import { linksOf, linksPerNode, type MeshLink } from "../mesh";

/** What the user has said of a new repeater. The daemon fills in the rest. */
export type Trial = Position & { name: string; height_m?: number };

const inAddress = pickInAddress("trials");
const parsed = computed((): Trial[] => {
  try {
    return (JSON.parse(inAddress.value) as Trial[]).filter((t) => t.name && isFinite(t.lat) && isFinite(t.lon));
  } catch {
    return []; // there are none, or the address was cut short
  }
});

/** They are kept in the address, and read and set as a signal is. */
export const trials = {
  get value() {
    return parsed.value;
  },
  set value(list) {
    inAddress.value = list.length > 0 ? JSON.stringify(list) : "";
  },
};

/** Returns a name that neither a node nor a trial has. */
export function freeName(taken: { name: string }[]): string {
  const names = new Set(taken.map(({ name }) => name));
  let number = 1;
  while (names.has(`New repeater ${number}`)) number++;
  return `New repeater ${number}`;
}

export function middleOf({ south, west, north, east }: Bounds): Position {
  return { lat: toSixPlaces((south + north) / 2), lon: toSixPlaces(wrap((west + east) / 2)) };
}

const requestFor = ({ fixture, ground }: Land): Params<PlannerSurveyRequest> => ({
  source: { definition: fixture },
  ground,
  trials: trials.value,
  strongest: linksPerNode,
});

/** A mesh with the trials in its `land`. */
export type Survey = Pick<PlannerSurveyResponse, "trials" | "weak_points"> & { land: Land; links: MeshLink[] };

export async function survey(land: Land, stop: AbortSignal): Promise<Survey> {
  const reply = await call("planner.survey", requestFor(land), stop);
  return { ...reply, land: { ...land, fixture: reply.fixture!.definition! }, links: linksOf(reply) };
}

export const siteOf = (mesh: Survey | undefined, name: string) => mesh?.trials.find(({ node }) => node?.name === name);

/** Returns the site that adds the most coverage within some bounds. */
export async function bestSite(
  { fixture, ground }: Land,
  { south, west, north, east }: Bounds,
  progress: (done: number, total: number) => void,
  stop: AbortSignal,
): Promise<Position> {
  const request = { source: { definition: fixture }, ground, bbox: [south, west, north, wrap(east)].join(), plans: 1 };
  for await (const { done, total, search } of stream("planner.search", request, stop)) {
    progress(done, total);
    const node = search?.plans[0]?.sites[0]?.node;
    if (node) return { lat: node.lat!, lon: node.lon! };
  }
  throw new Error("The search ended without a plan.");
}

/** Has the browser save the fixture with the trials in it. */
export async function save(land: Land): Promise<void> {
  const { fixture } = await call("planner.survey", { ...requestFor(land), form: "yaml" });
  const href = URL.createObjectURL(new Blob([fixture!.text], { type: "application/yaml" }));
  const download = `${land.fixture.name || "mesh"}-planned.yaml`;
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
