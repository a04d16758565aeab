// Says where new repeaters should go, and which nodes a mesh cannot lose, without a session. It goes by link budgets;
// `meshctl plan` also tries its plans with traffic. Each call runs in a daemon of its own, unless it is given one or the
// environment names one.
import type * as api from "../api.gen.js";
import type { Client } from "../client.js";
import type { Params } from "../json.js";
import type { Fixture } from "../values.js";
import { withDaemon } from "./daemon.js";
import { pathOf, readHex, readSource } from "./files.js";

export type SearchOptions = Params<Omit<api.PlannerSearchRequest, "source" | "points" | "sites" | "form">> & {
  /** A file of the places to cover. */
  points?: string | URL;
  /** A file of the sites to choose from. */
  sites?: string | URL;
  progress?: (done: number, total: number) => void;
  daemon?: Client;
  /** Cancels the work. */
  signal?: AbortSignal;
};

/** Returns the `plans` that add the most coverage, the best first. `Workbench.headless` takes a `fixture.definition`. */
export async function search(fixture: Fixture, options: SearchOptions = {}): Promise<api.SiteSearch> {
  const { daemon, signal, progress, points, sites, ...fields } = options;
  const files = { points: await filesOf(points), sites: await filesOf(sites) };
  const request = { ...fields, ...files, source: await readSource(fixture) };
  return withDaemon(daemon, async (client) => {
    let last;
    for await (last of client.stream("planner.search", request, signal)) progress?.(last.done, last.total);
    return last!.search!;
  });
}

/** Returns the relays whose loss would split the mesh, the worst first. */
export async function weakPoints(
  fixture: Fixture,
  options: { ground?: Params<api.Ground>; daemon?: Client } = {},
): Promise<api.WeakPoint[]> {
  const request = { source: await readSource(fixture), ground: options.ground, strongest: 1 };
  return (await withDaemon(options.daemon, (client) => client.call("planner.survey", request))).weak_points;
}

async function filesOf(file?: string | URL) {
  return file === undefined ? [] : [{ name: pathOf(file), data: await readHex(pathOf(file)) }];
}
