// The map's two canvases, and what the mouse does on them. Links and nodes are drawn only when they change.
import { pointer, select } from "d3-selection";
import { zoom, zoomIdentity, type D3ZoomEvent } from "d3-zoom";
import type { Link, NodeState, Packet } from "../api.gen";
import { arrange, bounds, edgesOf, hasPosition, lineUp, Projection, type Edge, type Point, type Spot } from "./layout";
import { paint, readPalette, type Leg, type Picture } from "./paint";
import { Pulses } from "./pulses";

export interface Gestures {
  /** The name is empty for a click beside every node. */
  pick(name: string): void;
  /** Resolves to whether the node has moved. Left out where nodes cannot be moved. */
  move?(name: string, to: { lat: number; lon: number }): Promise<boolean>;
}

export interface Highlight {
  picked: string;
  audience: string[];
  legs?: Leg[];
}

/** The part of a frame that laying out may take. */
const arrangeMs = 10;

export class Scene {
  private spots = new Map<string, Spot>();
  private links: Link[] = [];
  private edges: Edge[] = [];
  private projection?: Projection;
  private arranging?: () => boolean;
  private highlight: Highlight = { picked: "", audience: [] };
  private hovered?: Spot;
  private dragged?: Spot;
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
  ) {
    this.zoomer
      .filter((event: MouseEvent) => !event.button && (event.type === "wheel" || !this.dragged))
      .on("zoom", ({ transform, sourceEvent }: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
        this.transform = transform;
        this.fitting &&= !sourceEvent;
        this.redraw();
      });
    select(moving).call(this.zoomer).on("dblclick.zoom", null);
    moving.addEventListener("pointerdown", (event) => this.grab(event));
    moving.addEventListener("pointermove", (event) => this.hover(this.dragged ?? this.spotAt(event)));
    moving.addEventListener("pointerleave", () => this.hover(undefined));
    moving.addEventListener("click", (event) => gestures.pick(this.spotAt(event)?.node.name ?? ""));
    this.sizer.observe(moving);
  }

  destroy(): void {
    this.sizer.disconnect();
    cancelAnimationFrame(this.frame);
  }

  setMesh(nodes: NodeState[], links: Link[]): void {
    const before = this.spots;
    const look = (n?: NodeState) => n && [n.lat, n.lon, n.powered, n.failure, n.endpoint?.attached].join();
    const changed = links !== this.links || nodes.length !== before.size || nodes.some((n) => look(n) !== look(before.get(n.name)?.node));
    if (!changed) return;
    const joined = nodes.some((n) => !before.has(n.name));
    if (joined) this.projection ??= Projection.of(nodes);
    this.spots = new Map(nodes.map((node) => [node.name, Object.assign(before.get(node.name) ?? { x: 0, y: 0 }, { node })]));
    this.links = links;
    this.edges = edgesOf(links, this.spots);
    const spots = [...this.spots.values()];
    if (this.projection) {
      for (const spot of spots) if (spot !== this.dragged) this.putBack(spot);
      lineUp(spots.filter((s) => !hasPosition(s.node)), spots.filter((s) => hasPosition(s.node)));
    } else if (joined) {
      this.arranging = arrange(spots, this.edges);
    }
    if (joined) this.refit();
    this.redraw();
  }

  setHighlight(highlight: Highlight): void {
    if (highlight.picked !== this.highlight.picked) this.reveal(highlight.picked);
    this.highlight = highlight;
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

  private readonly place = ({ x, y }: Point): Point => ({ x: this.transform.applyX(x), y: this.transform.applyY(y) });

  private putBack(spot: Spot): void {
    if (this.projection && hasPosition(spot.node)) Object.assign(spot, this.projection.toPoint(spot.node.lat, spot.node.lon));
  }

  private reveal(name: string): void {
    const spot = this.spots.get(name);
    if (!spot || this.fitting) return;
    const { x, y } = this.place(spot);
    const { width, height } = this.size;
    if (x < 0 || y < 0 || x > width || y > height) this.panBy(width / 2 - x, height / 2 - y);
  }

  private refit(): void {
    const { width, height } = this.size;
    if (!this.fitting || this.dragged || this.spots.size === 0 || width === 0) return;
    const { left, top, right, bottom } = bounds([...this.spots.values()]);
    const closest = this.projection ? 2000 : 2.5;
    const k = (this.fitScale = Math.min(Math.max(width - 130, 50) / (right - left), Math.max(height - 92, 50) / (bottom - top), closest));
    const fitted = zoomIdentity.translate(width / 2, height / 2 - 10).scale(k).translate(-(left + right) / 2, -(top + bottom) / 2);
    this.zoomer.scaleExtent([k / 8, k * 2000]).transform(select(this.moving), fitted);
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
    const drag = new AbortController();
    const on = (type: "pointermove" | "pointerup" | "pointercancel", listener: (event: PointerEvent) => void) => this.moving.addEventListener(type, listener, drag);
    let moved = false;
    this.dragged = spot;
    this.moving.setPointerCapture(down.pointerId);
    on("pointermove", (event) => {
      moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 4;
      if (!moved) return;
      [spot.x, spot.y] = this.transform.invert(pointer(event, this.moving));
      this.redraw();
    });
    const release = async ({ type }: PointerEvent) => {
      drag.abort();
      const to = moved && type === "pointerup" && this.projection?.toPosition(spot);
      if (!to || !(await this.gestures.move?.(spot.node.name, to))) this.putBack(spot);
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
      for (const until = performance.now() + arrangeMs; this.arranging && performance.now() < until; ) if (!this.arranging()) this.arranging = undefined;
      this.refit();
      this.redraw();
    }
    const picture = this.picture();
    if (this.stale) paint(this.still.getContext("2d")!, picture, this.palette);
    this.stale = false;
    if (this.pulses.paint(this.moving.getContext("2d")!, picture, this.palette)) this.animate();
  }

  private picture(): Picture {
    const { spots, edges, hovered, place, transform, size, highlight } = this;
    const room = Math.sqrt((size.width * size.height) / Math.max(spots.size, 1)) * (transform.k / this.fitScale);
    const radius = Math.max(2.5, Math.min(room / 14, 7));
    return { ...size, ...highlight, spots, edges, hovered, place, radius, picked: spots.get(highlight.picked), pixelsPerKm: this.projection && transform.k };
  }
}
