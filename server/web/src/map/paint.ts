// Draws what stands still on the map: relief and coverage, links, a message's path, nodes, names and the scale.
import type { Bounds, NodeState } from "../api.gen";
import { visible } from "../format";
import { isChancy, type Ends, type MeshLink } from "../mesh";
import { colour } from "../state";
import type { Edge, Point, Projection, Spot } from "./layout";

type Pen = CanvasRenderingContext2D;

/** A stretch of a message's way. `lost` is one that did not arrive, at a node that nothing else reached. */
export interface Leg {
  from: string;
  to: string;
  kind: "carried" | "delivered" | "lost";
}

/** A picture of a part of the earth, to go under the links. */
export interface Underlay {
  image: ImageBitmap;
  bounds: Bounds;
  opacity: number;
}

export interface Picture {
  width: number;
  height: number;
  /** From a spot to the screen. */
  place: (point: Point) => Point;
  /** Set where the map is geographic. */
  pixelsPerKm?: number;
  projection?: Projection;
  /** The lowest comes first. */
  underlays: Underlay[];
  /** Of a node, in pixels. */
  radius: number;
  spots: Map<string, Spot>;
  edges: Edge[];
  picked?: Spot;
  hovered?: Spot;
  /** It has been dragged from the place that its links are for. */
  displaced?: Spot;
  /** All links from the picked node. */
  audience: MeshLink[];
  legs?: Leg[];
  /** The ends of the link whose profile is shown. */
  link?: Ends;
}

const colourNames = [
  "map",
  "text",
  "muted",
  "link",
  "accent",
  "good",
  "warn",
  "bad",
  "companion",
  "repeater",
  "room",
  "sensor",
  "emitter",
  "observer",
] as const;
export type Palette = Record<(typeof colourNames)[number], string>;
export const readPalette = () => Object.fromEntries(colourNames.map((name) => [name, colour(name)])) as Palette;

/** Each role's outline, about the unit circle. The legend draws the same paths. */
export const shapes: Record<NodeState["role"], string> = {
  companion: "M1 0A1 1 0 1 1-1 0A1 1 0 1 1 1 0",
  repeater: "M0-1.2L1.15.85H-1.15Z",
  room: "M-.9-.9H.9V.9H-.9Z",
  sensor: "M0-1.2L1.2 0 0 1.2-1.2 0Z",
  emitter: "M0-1.4L.4-.4 1.4 0 .4.4 0 1.4-.4.4-1.4 0-.4-.4Z",
  observer: "M0 1.2L1.15-.85H-1.15Z",
  unspecified: "",
};
const outlines = Object.fromEntries(Object.entries(shapes).map(([role, path]) => [role, new Path2D(path)]));

const mostLabels = 70;

export function paint(pen: Pen, picture: Picture, palette: Palette): void {
  const { width, height, place, spots, legs } = picture;
  pen.clearRect(0, 0, width, height);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  pen.lineJoin = "round";
  paintUnderlays(pen, picture);
  paintLinks(pen, picture, palette);
  paintProfiled(pen, picture, palette);
  if (legs) paintLegs(pen, picture, legs, palette);
  const onPath = legs && new Set(legs.flatMap((leg) => [leg.from, leg.to]));
  const inView = [...spots.values()].filter((spot) => {
    const { x, y } = place(spot);
    return x > -20 && y > -20 && x < width + 20 && y < height + 20;
  });
  for (const spot of inView) {
    pen.globalAlpha = onPath && !onPath.has(spot.node.name) ? 0.3 : 1;
    paintNode(pen, picture, spot, palette);
  }
  pen.globalAlpha = 1;
  paintLabels(pen, picture, inView, onPath, palette);
  if (picture.pixelsPerKm) paintScale(pen, picture.pixelsPerKm, height - 8.5, palette);
}

export function line(pen: Pen, a: Point, b: Point): void {
  pen.moveTo(a.x, a.y);
  pen.lineTo(b.x, b.y);
}

export function circle(pen: Pen, { x, y }: Point, radius: number): void {
  pen.moveTo(x + radius, y);
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

export function cross(pen: Pen, { x, y }: Point, size: number): void {
  line(pen, { x: x - size, y: y - size }, { x: x + size, y: y + size });
  line(pen, { x: x - size, y: y + size }, { x: x + size, y: y - size });
}

export function stroke(pen: Pen, style: string, width: number, trace: () => void): void {
  pen.strokeStyle = style;
  pen.lineWidth = width;
  pen.beginPath();
  trace();
  pen.stroke();
}

export const along = (a: Point, b: Point, share: number): Point => ({
  x: a.x + (b.x - a.x) * share,
  y: a.y + (b.y - a.y) * share,
});

function paintUnderlays(pen: Pen, { underlays, projection, place }: Picture): void {
  if (!projection) return;
  for (const { image, bounds, opacity } of underlays) {
    const [a, b] = projection.toCorners(bounds).map(place) as [Point, Point];
    pen.globalAlpha = opacity;
    pen.drawImage(image, a.x, a.y, b.x - a.x, b.y - a.y);
  }
  pen.globalAlpha = 1;
}

/** A pale band, and not a line, since there may be no link between the two. */
function paintProfiled(pen: Pen, { link, spots, place }: Picture, palette: Palette): void {
  const [from, to] = [spots.get(link?.from ?? ""), spots.get(link?.to ?? "")];
  pen.globalAlpha = 0.25;
  if (from && to) stroke(pen, palette.text, 9, () => line(pen, place(from), place(to)));
  pen.globalAlpha = 1;
}

function paintLinks(pen: Pen, picture: Picture, palette: Palette): void {
  const { edges, place, legs, picked, displaced, audience, spots, underlays } = picture;
  const paintLink = (ends: [Spot, Spot], chancy: boolean, style: string, width: number) => {
    if (displaced && ends.includes(displaced)) return;
    pen.setLineDash(chancy ? [2, 4] : []);
    stroke(pen, style, width, () => line(pen, place(ends[0]), place(ends[1])));
  };
  const weight = (legs ? 0.4 : picked ? 0.7 : 1) * (edges.length > 1000 ? 0.6 : 1);
  for (const { source, target, snrDb, chancy } of edges) {
    pen.globalAlpha = weight * (snrDb >= 0 || chancy ? 0.9 : 0.5);
    paintLink([source, target], chancy, underlays.length ? palette.muted : palette.link, 1);
  }
  pen.globalAlpha = 1;
  for (const link of legs ? [] : audience) {
    const hearer = spots.get(link.to);
    if (picked && hearer) paintLink([picked, hearer], isChancy(link), palette.accent, 1.3);
  }
  pen.setLineDash([]);
}

function paintLegs(pen: Pen, { spots, place, radius }: Picture, legs: Leg[], palette: Palette): void {
  const colours = { carried: palette.accent, delivered: palette.good, lost: palette.bad };
  for (const { from, to, kind } of legs) {
    const [source, target] = [spots.get(from), spots.get(to)];
    if (!source || !target) continue;
    const [a, b] = [place(source), place(target)];
    pen.setLineDash(kind === "lost" ? [4, 4] : []);
    stroke(pen, colours[kind], kind === "lost" || legs.length > 200 ? 1 : 1.8, () => line(pen, a, b));
    pen.setLineDash([]);
    const length = Math.hypot(b.x - a.x, b.y - a.y);
    if (length < 4 * radius + 10) continue;
    const tip = along(a, b, 1 - (radius + 7) / length);
    stroke(pen, colours[kind], 1.8, () =>
      kind === "lost" ? cross(pen, tip, 3) : arrowhead(pen, tip, Math.atan2(b.y - a.y, b.x - a.x)),
    );
  }
}

function arrowhead(pen: Pen, tip: Point, angle: number): void {
  for (const side of [-0.5, 0.5])
    line(pen, tip, { x: tip.x - 7 * Math.cos(angle + side), y: tip.y - 7 * Math.sin(angle + side) });
}

function paintNode(pen: Pen, { place, radius, picked, hovered }: Picture, spot: Spot, palette: Palette): void {
  const { role, powered, failure, endpoint, mark } = spot.node;
  const [at, outline] = [place(spot), outlines[role]!];
  pen.save();
  pen.translate(at.x, at.y);
  pen.scale(radius, radius);
  pen.fillStyle = mark === "trial" ? palette.bad : powered && role !== "unspecified" ? palette[role] : palette.map;
  pen.strokeStyle = failure ? palette.bad : powered ? palette.map : palette.muted;
  pen.lineWidth = (powered ? 1 : 1.5) / radius;
  pen.fill(outline);
  pen.stroke(outline);
  pen.restore();
  if (endpoint) stroke(pen, endpoint.attached ? palette.good : palette.accent, 2, () => circle(pen, at, radius + 3.5));
  if (mark === "weak") stroke(pen, palette.warn, 2, () => circle(pen, at, radius + 3.5));
  if (spot === picked || spot === hovered)
    stroke(pen, palette.text, spot === picked ? 2 : 1, () => circle(pen, at, radius + (endpoint ? 7 : 5)));
}

/** Names as many nodes as there is room for, those that matter first. */
function paintLabels(
  pen: Pen,
  { place, radius, picked, hovered, width: room }: Picture,
  inView: Spot[],
  onPath: Set<string> | undefined,
  palette: Palette,
): void {
  const rank = (spot: Spot) => {
    const { name, role, endpoint, failure, mark } = spot.node;
    if (spot === hovered || spot === picked) return 0;
    if (endpoint || failure || mark === "trial") return 1;
    return (onPath ? onPath.has(name) : role === "companion") ? 2 : 3;
  };
  const crowded = inView.length > 4 * mostLabels;
  const boxes: (Point & { width: number })[] = crowded
    ? []
    : inView.map((spot) => ({ ...place(spot), width: 2 * radius }));
  const most = boxes.length + mostLabels;
  pen.textAlign = "center";
  pen.strokeStyle = palette.map;
  pen.lineWidth = 3;
  for (const spot of inView.filter((s) => !crowded || rank(s) < 2).sort((a, b) => rank(a) - rank(b))) {
    const [{ x, y }, name] = [place(spot), visible(spot.node.name)];
    const width = pen.measureText(name).width + 4;
    const gap = radius + (rank(spot) < 2 ? 15 : 9);
    const places = [
      { x, y: y + gap },
      { x, y: y - gap },
      { x: x + gap - 5 + width / 2, y },
      { x: x - gap + 5 - width / 2, y },
    ];
    const free = places.find(
      (p) =>
        p.x >= width / 2 &&
        p.x <= room - width / 2 &&
        boxes.every((box) => Math.abs(box.y - p.y) >= 11 || Math.abs(box.x - p.x) >= (box.width + width) / 2),
    );
    const at = free ?? (rank(spot) < 2 ? places[0] : undefined);
    if (!at) continue;
    pen.fillStyle = rank(spot) < 3 ? palette.text : onPath ? palette.link : palette.muted;
    pen.strokeText(name, at.x, at.y);
    pen.fillText(name, at.x, at.y);
    if (boxes.push({ ...at, width }) >= most) return;
  }
}

function paintScale(pen: Pen, pixelsPerKm: number, y: number, palette: Palette): void {
  const decade = 10 ** Math.floor(Math.log10(110 / pixelsPerKm));
  const km = decade * ([5, 2].find((n) => n * decade * pixelsPerKm <= 110) ?? 1);
  const [left, right] = [14.5, 14.5 + Math.round(km * pixelsPerKm)];
  stroke(pen, palette.text, 1, () => {
    pen.moveTo(left, y - 4);
    pen.lineTo(left, y);
    pen.lineTo(right, y);
    pen.lineTo(right, y - 4);
  });
  pen.textAlign = "left";
  pen.fillStyle = palette.text;
  pen.fillText(km < 1 ? `${Math.round(km * 1000)} m` : `${km} km`, right + 6, y - 2);
}
