// The pictures under a map, which the daemon draws: relief, and coverage.
import { useEffect } from "preact/hooks";
import { call, type Params } from "../api";
import type { CoverageLayerResponse, Fixture, Ground, MapImage, MapView, Node } from "../api.gen";
import { once, usePoll, type Polled } from "../poll";
import type { Underlay } from "./paint";
import type { Scene, View } from "./scene";

type Picture = Omit<Underlay, "opacity">;

/** The coverage of some `nodes` of a `land`, or of all that relay. */
export type Coverage = Omit<CoverageLayerResponse, "image"> & Picture & { land: Land; nodes: string[] };

/** Its `last` is still right, as far as it reaches; its `value` also fills the view. Neither outlasts an error. */
export type Layer = Polled<Coverage | undefined>;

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
  const names = new Set(nodes.map(({ name }) => name));
  const links = fixture.links.filter(({ from, to }) => names.has(from) && names.has(to));
  return { ground, fixture: { ...fixture, nodes: unacquainted, links, traffic: [], faults: [], assertions: [] } };
}

function shrink({ bounds, width, height }: View, side: number): MapView {
  const scale = Math.min(side / Math.max(width, height), 1);
  return { bounds, width: Math.ceil(width * scale), height: Math.ceil(height * scale) };
}

async function decode({ png, bounds }: MapImage): Promise<Picture> {
  const bytes = new Uint8Array(png.length / 2).map((_, i) => parseInt(png.slice(2 * i, 2 * i + 2), 16));
  return { image: await createImageBitmap(new Blob([bytes])), bounds: bounds! };
}

export async function askCoverage(land: Land, nodes: string[], view: View, stop?: AbortSignal): Promise<Coverage> {
  const spec = { source: { definition: land.fixture }, ground: land.ground, nodes };
  const { image, ...about } = await call("coverage.layer", { spec, view: shrink(view, coverageSide) }, stop);
  return { ...about, land, nodes, ...(await decode(image!)) };
}

/** Makes a layer of a poll, whose earlier answers are shown only while they hold. */
export function layerOf({ value, last, error }: Layer, holds: (last: Coverage) => boolean): Layer {
  return error ? { error } : { value, last: last && holds(last) ? last : undefined };
}

/** Keeps the coverage of a mesh up with the view. */
export function useCoverage(land?: Land, view?: View): Layer {
  const polled = usePoll(once, async (stop) => land && view && askCoverage(land, [], view, stop), [land, view]);
  return layerOf(polled, (last) => last.land === land);
}

/** Keeps the relief up with the view. There is no picture where there is no terrain. */
export function useRelief(ground?: Params<Ground>, view?: View): { picture?: Picture; error?: Error } {
  const of = JSON.stringify(ground);
  const ask = async (stop: AbortSignal) => {
    if (!view || !(ground?.pulled || ground?.session)) return undefined;
    const picture = await decode(await call("coverage.relief", { ground, view: shrink(view, reliefSide) }, stop));
    return isClear(picture) ? undefined : { of, picture };
  };
  const { last, error } = usePoll(once, ask, [of, view]);
  return { picture: last?.of === of ? last?.picture : undefined, error };
}

function isClear({ image }: Picture): boolean {
  const side = 64;
  const pen = new OffscreenCanvas(side, side).getContext("2d")!;
  pen.drawImage(image, 0, 0, side, side);
  return pen.getImageData(0, 0, side, side).data.every((byte) => byte === 0);
}

/** Lays the coverage over the relief. */
export function useUnderlays(scene?: Scene, relief?: Picture, coverage?: Picture): void {
  useEffect(() => {
    const underlays = [relief && { ...relief, opacity: 0.5 }, coverage && { ...coverage, opacity: 0.6 }];
    scene?.setUnderlays(underlays.flatMap((underlay) => underlay ?? []));
  }, [scene, relief, coverage]);
}
