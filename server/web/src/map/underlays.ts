// The pictures under a map, which the daemon draws: relief, and coverage.
import { useEffect } from "preact/hooks";
import { call, type Params } from "../api";
import type { CoverageLayerResponse, Fixture, Ground, MapImage, MapView, Node } from "../api.gen";
import { once, usePoll, type Polled } from "../poll";
import type { Underlay } from "./paint";
import type { Scene, View } from "./scene";

type Picture = Omit<Underlay, "opacity">;

export type Coverage = Omit<CoverageLayerResponse, "image"> & Picture;

/** A fixture on its ground. */
export interface Land {
  fixture: Fixture;
  ground: Params<Ground>;
}

/** The longer side of a picture, in pixels. Coverage is smooth, and takes far longer to work out. */
const [reliefSide, coverageSide] = [1600, 480];

/** Returns a land with other nodes, and without all that names a node and has no bearing on coverage. */
export function withNodes({ fixture, ground }: Land, nodes: Node[]): Land {
  const unacquainted = nodes.map((node) => ({ ...node, contacts: [] }));
  return { ground, fixture: { ...fixture, nodes: unacquainted, traffic: [], faults: [], assertions: [] } };
}

function shrink({ bounds, width, height }: View, side: number): MapView {
  const scale = Math.min(side / Math.max(width, height), 1);
  return { bounds, width: Math.ceil(width * scale), height: Math.ceil(height * scale) };
}

async function decode({ png, bounds }: MapImage): Promise<Picture> {
  const bytes = new Uint8Array(png.length / 2).map((_, i) => parseInt(png.slice(2 * i, 2 * i + 2), 16));
  return { image: await createImageBitmap(new Blob([bytes])), bounds: bounds! };
}

/** Draws the coverage of some nodes, or of all that relay. */
export async function askCoverage(land: Land, nodes: string[], view: View, stop?: AbortSignal): Promise<Coverage> {
  const spec = { source: { definition: land.fixture }, ground: land.ground, nodes };
  const { image, ...about } = await call("coverage.layer", { spec, view: shrink(view, coverageSide) }, stop);
  return { ...about, ...(await decode(image!)) };
}

/** Keeps the coverage of a mesh up with the view. */
export function useCoverage(land?: Land, view?: View): Polled<Coverage | undefined> {
  const polled = usePoll(once, async (stop) => land && view && askCoverage(land, [], view, stop), [land, view]);
  return land ? { value: polled.error ? undefined : polled.value, error: polled.error } : {};
}

/** Keeps the relief up with the view. That of flat ground is clear. */
export function useRelief(ground?: Params<Ground>, view?: View): Polled<Picture | undefined> {
  const ask = async (stop: AbortSignal) =>
    ground && view && decode(await call("coverage.relief", { ground, view: shrink(view, reliefSide) }, stop));
  return usePoll(once, ask, [ground?.pulled, ground?.session, view]);
}

/** Shows each picture that there is with its opacity, the lowest first. */
export function useUnderlays(scene: Scene | undefined, ...layers: [Picture | undefined, number][]): void {
  useEffect(() => {
    scene?.setUnderlays(layers.flatMap(([picture, opacity]) => (picture ? { ...picture, opacity } : [])));
  }, [scene, ...layers.flat()]);
}
