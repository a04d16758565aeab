// Where nodes are drawn: at their positions, or else as a graph of their links.
import { forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import type { Bounds, NodeState } from "../api.gen";
import { isChancy, linksPerNode, type MeshLink } from "../mesh";

export interface Point {
  x: number;
  y: number;
}

/** What the map shows of a node, which need not be running. */
export type MapNode = Pick<NodeState, "name" | "role" | "lat" | "lon" | "powered"> &
  Partial<Pick<NodeState, "failure" | "endpoint">> & {
    /** It is being tried out, or its loss would split the mesh. */
    mark?: "trial" | "weak";
  };

export interface Spot extends Point {
  node: MapNode;
}

export interface Position {
  lat: number;
  lon: number;
}

export interface Edge {
  source: Spot;
  target: Spot;
  snrDb: number;
  /** It is known to lose packets, or to work only one way. */
  chancy: boolean;
}

const kmPerDegree = 111.2;
/** The most of the earth that the daemon draws, in degrees. */
const [highestLat, widestLon] = [85, 179];

export const wrap = (degrees: number) => ((degrees + 540) % 360) - 180;

export const toSixPlaces = (degrees: number) => Number(degrees.toFixed(6));

export const hasPosition = <N extends Partial<Position>>(node: N): node is N & Position =>
  node.lat !== undefined && node.lon !== undefined;

/** A flat map around one place, in kilometres east and south of it. */
export class Projection {
  private readonly kmPerLon: number;

  constructor(
    private readonly lat: number,
    private readonly lon: number,
  ) {
    this.kmPerLon = kmPerDegree * Math.max(Math.cos((lat * Math.PI) / 180), 0.01);
  }

  /** Returns the projection for these nodes, if most of them have a position. */
  static of(nodes: Partial<Position>[]): Projection | undefined {
    const placed = nodes.filter(hasPosition).sort((a, b) => a.lat - b.lat);
    const middle = placed[placed.length >> 1];
    return middle && placed.length * 2 > nodes.length ? new Projection(middle.lat, middle.lon) : undefined;
  }

  toPoint(lat: number, lon: number): Point {
    return { x: wrap(lon - this.lon) * this.kmPerLon, y: (this.lat - lat) * kmPerDegree };
  }

  toPosition({ x, y }: Point): Position {
    return { lat: toSixPlaces(this.lat - y / kmPerDegree), lon: toSixPlaces(wrap(this.lon + x / this.kmPerLon)) };
  }

  /** Returns the part of the earth between two corners. */
  toBounds(topLeft: Point, bottomRight: Point): Bounds {
    const [north, south] = [this.toPosition(topLeft).lat, this.toPosition(bottomRight).lat];
    const across = Math.min((bottomRight.x - topLeft.x) / this.kmPerLon, widestLon);
    const west = wrap(this.lon + (topLeft.x + bottomRight.x) / 2 / this.kmPerLon - across / 2);
    return { south: Math.max(south, -highestLat), west, north: Math.min(north, highestLat), east: west + across };
  }

  /** The reverse of toBounds. */
  toCorners({ south, west, north, east }: Bounds): [Point, Point] {
    const { x, y } = this.toPoint(north, (west + east) / 2);
    const half = ((east - west) / 2) * this.kmPerLon;
    return [
      { x: x - half, y },
      { x: x + half, y: y + (north - south) * kmPerDegree },
    ];
  }
}

/** Returns how far a point is from the line between two others. */
export function distanceToLine(p: Point, a: Point, b: Point): number {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const share = Math.max(0, Math.min(((p.x - a.x) * dx + (p.y - a.y) * dy) / (dx * dx + dy * dy || 1), 1));
  return Math.hypot(a.x + share * dx - p.x, a.y + share * dy - p.y);
}

export function bounds(points: Point[]): { left: number; top: number; right: number; bottom: number } {
  const [xs, ys] = [points.map((p) => p.x), points.map((p) => p.y)];
  return { left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) };
}

/** Puts spots in a row under the others. */
export function lineUp(spots: Spot[], others: Spot[]): void {
  const { left, right, bottom } = bounds(others);
  const gap = Math.max((right - left) / 12, 0.1);
  spots.forEach((spot, i) =>
    Object.assign(spot, { x: left + (i % 12) * gap, y: bottom + (1 + Math.floor(i / 12)) * gap }),
  );
}

/** Returns each node's strongest links, with one edge for the two directions of a link. */
export function edgesOf(links: MeshLink[], spots: Map<string, Spot>): Edge[] {
  const audiences = new Map([...spots.keys()].map((name) => [name, [] as MeshLink[]]));
  for (const link of links.toSorted((a, b) => b.snr_db - a.snr_db)) audiences.get(link.from)?.push(link);
  const isChancyBack = ({ from, to, delivery }: MeshLink) => {
    const audience = audiences.get(to)!;
    const back = audience.find((link) => link.to === from);
    const listedInFull = delivery !== undefined && audience.length < linksPerNode;
    return back ? isChancy(back) : listedInFull;
  };
  const edges = new Map<string, Edge>();
  for (const link of [...audiences.values()].flatMap((audience) => audience.slice(0, linksPerNode))) {
    const [source, target] = [spots.get(link.from)!, spots.get(link.to)];
    if (!target) continue;
    const chancy = isChancy(link) || isChancyBack(link);
    edges.set([link.from, link.to].sort().join("\n"), { source, target, snrDb: link.snr_db, chancy });
  }
  return [...edges.values()];
}

const linkLength = 60;

/** Starts to lay spots out by their edges. Each call of the result takes a step, and says whether more are needed. */
export function arrange(spots: Spot[], edges: Edge[]): () => boolean {
  unfold(spots, edges);
  const forces = forceSimulation(spots)
    .force("links", forceLink(edges.map((edge) => ({ ...edge }))).distance(linkLength))
    .force("apart", forceManyBody().strength(-120).theta(1.2))
    .force("x", forceX().strength(0.01))
    .force("y", forceY().strength(0.04))
    .alphaDecay(spots.length > 300 ? 0.06 : 0.03)
    .stop();
  return () => forces.tick().alpha() > forces.alphaMin();
}

/** Places spots by their hops from far-apart nodes, so that the forces do not start from a tangle. */
function unfold(spots: Spot[], edges: Edge[]): void {
  const neighbours = new Map(spots.map((spot) => [spot, [] as Spot[]]));
  for (const { source, target } of edges) {
    neighbours.get(source)?.push(target);
    neighbours.get(target)?.push(source);
  }
  const hopsFrom = (start: Spot) => {
    const hops = new Map([[start, 0]]);
    for (const [spot, n] of hops)
      for (const next of neighbours.get(spot) ?? []) if (!hops.has(next)) hops.set(next, n + 1);
    return hops;
  };
  const farthestFrom = (...all: Map<Spot, number>[]) => {
    const distance = (spot: Spot) => Math.min(...all.map((hops) => hops.get(spot) ?? -1));
    return hopsFrom(spots.reduce((best, spot) => (distance(spot) > distance(best) ? spot : best)));
  };
  const east = farthestFrom(hopsFrom(edges[0]?.source ?? spots[0]!));
  const west = farthestFrom(east);
  const north = farthestFrom(east, west);
  const south = farthestFrom(east, west, north);
  const between = (a: Map<Spot, number>, b: Map<Spot, number>, spot: Spot) =>
    (((a.get(spot) ?? 0) - (b.get(spot) ?? 0)) * linkLength) / 2;
  spots.forEach((spot, i) => {
    // The golden angle parts the spots that have the same hops.
    spot.x = between(west, east, spot) + 10 * Math.cos(i * 2.4);
    spot.y = between(north, south, spot) / 2 + 10 * Math.sin(i * 2.4);
  });
}
