// The map's two canvases, and what the mouse does on them. Links and nodes are drawn only when they change.
import { signal } from "@preact/signals";
import { pointer, select } from "d3-selection";
import { zoom, zoomIdentity, type D3ZoomEvent } from "d3-zoom";
import type { Bounds, Packet } from "../api.gen";
import type { Ends, MeshLink } from "../mesh";
import { arrange, bounds, distanceToLine, edgesOf, hasPosition, lineUp, Projection } from "./layout";
import type { Edge, MapNode, Point, Position, Spot } from "./layout";
import { paint, readPalette, type Leg, type Picture, type Underlay } from "./paint";
import { Pulses } from "./pulses";

export interface Gestures {
  /** The name is empty for a click beside every node, which may be on a link. */
  pick(name: string, link?: Ends): void;
  /** Resolves to whether the node has moved. Left out where nodes cannot be moved. */
  move?(name: string, to: Position): Promise<boolean>;
  /** Limits which nodes can be moved. */
  movable?(node: MapNode): boolean;
  /** Follows a node while it is dragged. The position is left out once the drag is over. */
  drag?(name: string, to?: Position): void;
}

/** The part of the earth on show, and its size in pixels. */
export interface View {
  bounds: Bounds;
  width: number;
  height: number;
}

export interface Highlight {
  picked: string;
  audience: MeshLink[];
  legs?: Leg[];
  link?: Ends;
}

/** The part of a frame that laying out may take. */
const arrangeMs = 10;
/** For how long the view must stand still before it counts as changed. */
const settleMs = 150;
const mostPixelsPerKm = 50_000;

export class Scene {
  /** It is set where the map is geographic. */
  readonly view = signal<View | undefined>(undefined);
  private settling = 0;
  private underlays: Underlay[] = [];
  private spots = new Map<string, Spot>();
  private links: MeshLink[] = [];
  private edges: Edge[] = [];
  private projection?: Projection;
  private arranging?: () => boolean;
  private highlight: Highlight = { picked: "", audience: [] };
  private hovered?: Spot;
  private dragged?: Spot;
  private lastDragged?: Spot;
  private readonly pulses = new Pulses();
  private palette = readPalette();
  private size = { width: 0, height: 0 };
  private transform = zoomIdentity;
  /** The scale at which all nodes fit. Until the user moves the view, it keeps them so. */
  private fitScale = 1;
  private fitting = true;
  private stale = true;
  private frame = 0;
  private readonly sizer = new ResizeObserver(() => this.resize());
  private readonly zoomer = zoom<HTMLCanvasElement, unknown>().clickDistance(4);

  constructor(
    private readonly still: HTMLCanvasElement,
    private readonly moving: HTMLCanvasElement,
    private readonly gestures: Gestures,
    /** The least that fitting shows across a geographic map, in km. */
    private readonly leastKm = 0,
  ) {
    this.zoomer
      .filter((event: MouseEvent) => !event.button && (event.type === "wheel" || !this.dragged))
      .on("zoom", ({ transform, sourceEvent }: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
        this.transform = transform;
        this.fitting &&= !sourceEvent;
        this.settle();
        this.redraw();
      });
    select(moving).call(this.zoomer).on("dblclick.zoom", null);
    moving.addEventListener("pointerdown", (event) => this.grab(event));
    moving.addEventListener("pointermove", (event) => this.hover(this.dragged ?? this.spotAt(event)));
    moving.addEventListener("pointerleave", () => this.hover(undefined));
    moving.addEventListener("click", (event) => this.click(event));
    this.sizer.observe(moving);
  }

  destroy(): void {
    this.sizer.disconnect();
    cancelAnimationFrame(this.frame);
    clearTimeout(this.settling);
  }

  setMesh(nodes: MapNode[], links: MeshLink[]): void {
    const before = this.spots;
    const look = (n?: MapNode) => n && [n.lat, n.lon, n.powered, n.failure, n.endpoint?.attached, n.mark].join();
    const changed =
      links !== this.links ||
      nodes.length !== before.size ||
      nodes.some((n) => look(n) !== look(before.get(n.name)?.node));
    if (!changed) return;
    const joined = nodes.some((n) => !before.has(n.name));
    if (joined) this.projection ??= Projection.of(nodes);
    this.spots = new Map(
      nodes.map((node) => [node.name, Object.assign(before.get(node.name) ?? { x: 0, y: 0 }, { node })]),
    );
    this.links = links;
    this.edges = edgesOf(links, this.spots);
    const spots = [...this.spots.values()];
    if (this.projection) {
      for (const spot of spots) if (spot !== this.dragged) this.putBack(spot);
      lineUp(
        spots.filter((s) => !hasPosition(s.node)),
        spots.filter((s) => hasPosition(s.node)),
      );
    } else if (joined) {
      this.arranging = arrange(spots, this.edges);
    }
    if (nodes.some((n) => !before.has(n.name) && n.mark !== "trial")) this.refit();
    this.redraw();
  }

  setHighlight(highlight: Highlight): void {
    if (highlight.picked !== this.highlight.picked) this.reveal(highlight.picked);
    this.highlight = highlight;
    this.redraw();
  }

  setUnderlays(underlays: Underlay[]): void {
    this.underlays = underlays;
    this.redraw();
  }

  retheme(): void {
    this.palette = readPalette();
    this.redraw();
  }

  play(packets: Packet[], overMs: number): void {
    this.pulses.add(packets, overMs);
    this.animate();
  }

  fit(): void {
    this.fitting = true;
    this.refit();
  }

  zoomBy(factor: number): void {
    this.fitting = false;
    this.zoomer.scaleBy(select(this.moving), factor);
  }

  /** In pixels. */
  panBy(x: number, y: number): void {
    this.fitting = false;
    this.zoomer.translateBy(select(this.moving), x / this.transform.k, y / this.transform.k);
  }

  /** Brings a node into view, if it is outside. */
  reveal(name: string): void {
    const spot = this.spots.get(name);
    const { width, height } = this.size;
    if (!spot || width === 0 || this.arranging) return;
    const { x, y } = this.place(spot);
    if (x >= 0 && y >= 0 && x <= width && y <= height) return;
    if (this.fitting) this.refit();
    else this.panBy(width / 2 - x, height / 2 - y);
  }

  private readonly place = ({ x, y }: Point): Point => ({ x: this.transform.applyX(x), y: this.transform.applyY(y) });

  private settle(): void {
    clearTimeout(this.settling);
    this.settling = setTimeout(() => {
      const { width, height } = this.size;
      const unplace = (x: number, y: number) => ({ x: this.transform.invertX(x), y: this.transform.invertY(y) });
      const bounds = width > 0 && height > 0 && this.projection?.toBounds(unplace(0, 0), unplace(width, height));
      const view = bounds ? { bounds, width, height } : undefined;
      if (JSON.stringify(view) !== JSON.stringify(this.view.value)) this.view.value = view;
    }, settleMs);
  }

  private putBack(spot: Spot): void {
    if (this.projection && hasPosition(spot.node))
      Object.assign(spot, this.projection.toPoint(spot.node.lat, spot.node.lon));
  }

  /** Says whether a node is drawn over a metre from where the mesh has it. */
  private isDisplaced({ x, y, node }: Spot): boolean {
    const home = hasPosition(node) && this.projection?.toPoint(node.lat, node.lon);
    return !!home && Math.hypot(home.x - x, home.y - y) > 0.001;
  }

  private refit(): void {
    const { width, height } = this.size;
    if (!this.fitting || this.dragged || this.spots.size === 0 || width === 0) return;
    const { left, top, right, bottom } = bounds([...this.spots.values()]);
    const closest = this.projection ? Math.min(2000, Math.min(width, height) / this.leastKm) : 2.5;
    const k = Math.min(Math.max(width - 130, 50) / (right - left), Math.max(height - 92, 50) / (bottom - top), closest);
    this.fitScale = k;
    const fitted = zoomIdentity
      .translate(width / 2, height / 2 + 10) // clear of the tools
      .scale(k)
      .translate(-(left + right) / 2, -(top + bottom) / 2);
    this.zoomer.scaleExtent([k / 8, Math.min(k * 2000, mostPixelsPerKm)]).transform(select(this.moving), fitted);
  }

  private resize(): void {
    const { clientWidth: width, clientHeight: height } = this.moving;
    this.size = { width, height };
    for (const canvas of [this.still, this.moving]) {
      canvas.width = Math.round(width * devicePixelRatio);
      canvas.height = Math.round(height * devicePixelRatio);
      canvas.getContext("2d")!.scale(devicePixelRatio, devicePixelRatio);
    }
    this.refit();
    this.reveal(this.highlight.picked);
    this.settle();
    this.stale = true;
    this.draw(); // at once, since resizing has wiped the canvases
  }

  private spotAt(event: MouseEvent): Spot | undefined {
    const [px, py] = pointer(event, this.moving);
    let [nearest, least]: [Spot | undefined, number] = [undefined, 12];
    for (const spot of this.spots.values()) {
      const { x, y } = this.place(spot);
      const distance = Math.hypot(x - px, y - py);
      if (distance < least) [nearest, least] = [spot, distance];
    }
    return nearest;
  }

  private edgeAt(event: MouseEvent): Edge | undefined {
    const [x, y] = pointer(event, this.moving);
    let [nearest, least]: [Edge | undefined, number] = [undefined, 4];
    for (const edge of this.edges) {
      const distance = distanceToLine({ x, y }, this.place(edge.source), this.place(edge.target));
      if (distance < least) [nearest, least] = [edge, distance];
    }
    return nearest;
  }

  private click(event: MouseEvent): void {
    const spot = this.spotAt(event);
    const edge = spot ? undefined : this.edgeAt(event);
    this.gestures.pick(spot?.node.name ?? "", edge && { from: edge.source.node.name, to: edge.target.node.name });
  }

  private hover(spot?: Spot): void {
    if (spot === this.hovered) return;
    this.hovered = spot;
    this.moving.classList.toggle("over-node", !!spot);
    this.redraw();
  }

  /** Drags a node. Without positions, that changes only the drawing. */
  private grab(down: PointerEvent): void {
    const spot = this.spotAt(down);
    if (!spot || down.button || this.dragged || (this.projection && !this.gestures.move)) return;
    if (this.gestures.movable?.(spot.node) === false) return;
    const drag = new AbortController();
    const on = (type: "pointermove" | "pointerup" | "pointercancel", listener: (event: PointerEvent) => void) =>
      this.moving.addEventListener(type, listener, drag);
    let moved = false;
    this.dragged = this.lastDragged = spot;
    this.moving.setPointerCapture(down.pointerId);
    on("pointermove", (event) => {
      moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 4;
      if (!moved) return;
      [spot.x, spot.y] = this.transform.invert(pointer(event, this.moving));
      this.gestures.drag?.(spot.node.name, this.projection?.toPosition(spot));
      this.redraw();
    });
    const release = async ({ type }: PointerEvent) => {
      drag.abort();
      const to = moved && type === "pointerup" && this.projection?.toPosition(spot);
      if (!to || !(await this.gestures.move?.(spot.node.name, to))) this.putBack(spot);
      if (moved) this.gestures.drag?.(spot.node.name);
      this.dragged = undefined;
      this.redraw();
    };
    on("pointerup", release);
    on("pointercancel", release);
  }

  private redraw(): void {
    this.stale = true;
    this.animate();
  }

  private animate(): void {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  private draw(): void {
    if (this.arranging) {
      for (const until = performance.now() + arrangeMs; this.arranging && performance.now() < until;)
        if (!this.arranging()) this.arranging = undefined;
      this.refit();
      this.redraw();
    }
    const picture = this.picture();
    if (this.stale) paint(this.still.getContext("2d")!, picture, this.palette);
    this.stale = false;
    if (this.pulses.paint(this.moving.getContext("2d")!, picture, this.palette)) this.animate();
  }

  private picture(): Picture {
    const { spots, edges, hovered, place, transform, size, highlight, projection, underlays } = this;
    const room = Math.sqrt((size.width * size.height) / Math.max(spots.size, 1)) * (transform.k / this.fitScale);
    const radius = Math.max(2.5, Math.min(room / 14, 7));
    const [picked, pixelsPerKm] = [spots.get(highlight.picked), projection && transform.k];
    const displaced = this.lastDragged && this.isDisplaced(this.lastDragged) ? this.lastDragged : undefined;
    const ground = { ...size, place, pixelsPerKm, projection, underlays };
    return { ...ground, ...highlight, spots, edges, radius, picked, hovered, displaced };
  }
}
