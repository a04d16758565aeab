// What lies under the planner's map.
import { useMemo } from "preact/hooks";
import { visible } from "../format";
import type { Scene } from "../map/scene";
import { askCoverage, layerOf, useCoverage, useRelief, useUnderlays, withNodes } from "../map/underlays";
import type { Land, Layer } from "../map/underlays";
import { useFollow, type Polled } from "../poll";
import { siteOf, trials, type Survey, type Trial } from "./trials";

/**
 * Shows the relief, and the coverage `before` or `after` the trials; or the active trial's over a pale one of the mesh.
 * `top` is the layer that the colours are of.
 */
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
  const top = active
    ? { of: `${visible(active.name)} (pale: the mesh without trials)`, layer: own, warnings: before.last?.warnings }
    : whole;
  useUnderlays(scene, [relief.picture, 0.5], [active && before.last, 0.22], [top.layer.last, 0.6]);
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
  const wanted = node && !surveyed.error ? { ...node, ...trial } : undefined;
  const ask = async (stop: AbortSignal) =>
    wanted && view && askCoverage(withNodes(land, [wanted]), [wanted.name], view, stop);
  const polled = useFollow(ask, [JSON.stringify(wanted), land, view]);
  return layerOf(polled, (last) => last.nodes[0] === wanted?.name && last.land.ground === land.ground);
}
