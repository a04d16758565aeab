// What lies under the planner's map.
import { useMemo } from "preact/hooks";
import { visible } from "../format";
import type { Scene } from "../map/scene";
import { askCoverage, layerOf, useCoverage, useRelief, useUnderlays, withNodes } from "../map/underlays";
import type { Land, Layer } from "../map/underlays";
import { useFollow, type Polled } from "../poll";
import { siteOf, trials, type Survey, type Trial } from "./trials";

/** Shows the relief, and on `top` the active trial's coverage, or else the mesh's `before` or `after` the trials. */
export function useLayers(scene: Scene | undefined, land: Land, surveyed: Polled<Survey>, active?: Trial) {
  const view = scene?.view.value;
  const relief = useRelief(land.ground, view);
  const before = useCoverage(land, view);
  const tried = trials.value.length > 0;
  const mesh = tried ? surveyed.value : undefined;
  const linked = useMemo(() => mesh && withLinkedTrials(mesh), [mesh]);
  const after = useCoverage(linked, view);
  const own = useOwnCoverage(scene, land, surveyed, active);

  const whole = tried ? { of: "the mesh with its linked trials", layer: after } : { of: "the mesh", layer: before };
  const alone = active && `${visible(active.name)} alone; click beside it for the whole mesh`;
  const chosen = alone ? { of: alone, layer: own, warnings: before.last?.warnings } : whole;
  const top = surveyed.error ? { ...chosen, layer: { error: surveyed.error } as Layer } : chosen;
  useUnderlays(scene, relief.picture, top.layer.last);
  return { relief, before, after, top };
}

/** A handheld gains nothing from a trial that has no link to the mesh. */
function withLinkedTrials(mesh: Survey): Land {
  const linked = mesh.land.fixture.nodes.filter(({ name }) => siteOf(mesh, name)?.linked_to !== "");
  return withNodes(mesh.land, linked);
}

/** The daemon is sent the trial alone, so that its coverage follows as fast in a mesh of any size. */
function useOwnCoverage(scene: Scene | undefined, land: Land, surveyed: Polled<Survey>, trial?: Trial): Layer {
  const view = scene?.view.value;
  const node = trial && siteOf(surveyed.last, trial.name)?.node;
  const wanted = node && { ...node, ...trial };
  const ask = async (stop: AbortSignal) =>
    wanted && view && askCoverage(withNodes(land, [wanted]), [wanted.name], view, stop);
  const polled = useFollow(ask, [JSON.stringify(wanted), land, view]);
  return layerOf(polled, (last) => last.nodes[0] === wanted?.name && last.land.ground === land.ground);
}
