// The map, with its tools and the panel for what is picked.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { call } from "../api";
import type { NodeState } from "../api.gen";
import { capital, count } from "../format";
import { namesOf, pickedNode, traced, type Mesh } from "../mesh";
import { once, usePoll } from "../poll";
import { act, theme } from "../state";
import { Button, Options } from "../ui";
import { Projection } from "./layout";
import { NodePanel, type Hearer } from "./node";
import { shapes } from "./paint";
import { Scene } from "./scene";
import { legsOf, TracePanel, useTrace } from "./trace";

const packetsEveryMs = 300;

export function MapView({ mesh }: { mesh: Mesh }) {
  const still = useRef<HTMLCanvasElement>(null);
  const moving = useRef<HTMLCanvasElement>(null);
  const [scene, setScene] = useState<Scene>();
  const node = mesh.nodes.find((n) => n.name === pickedNode.value);
  const audience = useAudience(mesh, node?.name);
  const trace = useTrace(mesh, traced.value);
  const legs = useMemo(() => (traced.value && trace.value ? legsOf(trace.value) : undefined), [trace.value, traced.value]);

  useEffect(() => {
    const move = async (node: string, to: { lat: number; lon: number }) => {
      let moved = false;
      await act(() => call("bench.move_node", { session: mesh.id, node, ...to }).then(() => (moved = true)));
      return moved;
    };
    const made = new Scene(still.current!, moving.current!, { pick: (name) => (pickedNode.value = name), move: mesh.live ? move : undefined });
    setScene(made);
    return () => made.destroy();
  }, []);
  useEffect(() => scene?.setMesh(mesh.nodes, mesh.links), [scene, mesh]);
  useEffect(() => scene?.setHighlight({ picked: node?.name ?? "", audience: audience?.map(({ name }) => name) ?? [], legs }), [scene, node?.name, audience, legs]);
  useEffect(() => scene?.retheme(), [theme.value]);

  return (
    <section class="map-row" aria-label="Map">
      <div class="map">
        <canvas ref={still} aria-hidden="true" />
        <canvas
          ref={moving}
          tabIndex={0}
          role="application"
          aria-label={`Map of ${count(mesh.nodes.length, "node")}. Arrow keys pan, plus and minus zoom, 0 fits.`}
          onKeyDown={(event) => scene && steer(scene, event)}
        />
        {scene && mesh.growing && <LivePackets session={mesh.id} scene={scene} />}
        <Finder mesh={mesh} />
        <div class="zoom">
          <Button icon="plus" title="Zoom in" onClick={() => scene?.zoomBy(1.6)} />
          <Button icon="minus" title="Zoom out" onClick={() => scene?.zoomBy(1 / 1.6)} />
          <Button icon="fit" title="Fit every node" onClick={() => scene?.fit()} />
        </div>
        <Legend mesh={mesh} tracing={!!legs} />
      </div>
      {traced.value ? <TracePanel key={traced.value} mesh={mesh} subject={traced.value} trace={trace} /> : node && <NodePanel key={node.name} mesh={mesh} node={node} audience={audience} />}
    </section>
  );
}

function steer(scene: Scene, event: KeyboardEvent): void {
  const action = {
    ArrowLeft: () => scene.panBy(60, 0),
    ArrowRight: () => scene.panBy(-60, 0),
    ArrowUp: () => scene.panBy(0, 60),
    ArrowDown: () => scene.panBy(0, -60),
    "+": () => scene.zoomBy(1.3),
    "=": () => scene.zoomBy(1.3),
    "-": () => scene.zoomBy(1 / 1.3),
    "0": () => scene.fit(),
    Escape: () => (pickedNode.value ? (pickedNode.value = "") : (traced.value = undefined)),
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

/** Returns all that hear a node. */
function useAudience({ id: session, live, links }: Mesh, node?: string): Hearer[] | undefined {
  const ask = async (stop: AbortSignal) => {
    const now = live && node ? await call("bench.links", { session, node }, stop) : undefined;
    const own = now?.links ?? links.filter((link) => link.from === node);
    return { node, hearers: own.map((link, i) => ({ name: link.to, delivery: now?.delivery[i] })) };
  };
  const { value } = usePoll(once, ask, [node, links]);
  return value?.node === node ? value?.hearers : undefined;
}

/** Hands the scene the newest packets. It is a component so that its polls render nothing else. */
function LivePackets({ session, scene }: { session: string; scene: Scene }) {
  const seen = useRef<{ start?: string; cursor: number }>({ cursor: 0 });
  const ask = async (stop: AbortSignal) => {
    const { start, cursor } = seen.current;
    const { packets, window } = await call("recorder.packets", { session, start: start ?? "now", max: 25 }, stop);
    const fresh = packets.filter((packet) => packet.cursor > cursor);
    if (fresh.length > 0) scene.play(fresh, packetsEveryMs);
    seen.current = { start: window?.end, cursor: fresh.at(-1)?.cursor ?? cursor };
  };
  usePoll(packetsEveryMs, ask, []);
  return null;
}

function Finder({ mesh }: { mesh: Mesh }) {
  const [text, setText] = useState("");
  const wanted = text.trim().toLowerCase();
  const matches = namesOf(mesh, (n) => n.name.toLowerCase().includes(wanted));
  const exact = matches.find((name) => name.toLowerCase() === wanted);
  const find = (event: Event) => {
    event.preventDefault();
    if (!wanted || !matches[0]) return;
    pickedNode.value = exact ?? matches[0];
    setText("");
  };
  return (
    <form class="finder" role="search" onSubmit={find}>
      <input list="node-names" aria-label="Find a node" placeholder="Find a node" aria-invalid={!!wanted && !matches[0]} value={text} onInput={(e) => setText(e.currentTarget.value)} onChange={(e) => exact && find(e)} />
      <datalist id="node-names">
        <Options names={matches.slice(0, 20)} />
      </datalist>
    </form>
  );
}

function Legend({ mesh, tracing }: { mesh: Mesh; tracing: boolean }) {
  const roles = (Object.keys(shapes) as NodeState["role"][]).filter((role) => mesh.nodes.some((n) => n.role === role));
  const geographic = useMemo(() => !!Projection.of(mesh.nodes), [mesh.nodes.length]);
  const hint = !geographic ? "Laid out by links, not to scale" : mesh.live ? "Drag a node to move it" : "Nodes where they were at the time shown";
  return (
    <div class="legend">
      {roles.map((role) => (
        <span>
          <svg viewBox="-1.5 -1.5 3 3" aria-hidden="true" style={{ fill: `var(--${role})` }}>
            <path d={shapes[role]} />
          </svg>
          {capital(role)}
        </span>
      ))}
      {tracing ? (
        Object.entries({ Carried: "accent", Delivered: "good", Lost: "bad" }).map(([label, colour]) => (
          <span class="key" style={{ "--key": `var(--${colour})` }}>
            {label}
          </span>
        ))
      ) : (
        <span>{hint}</span>
      )}
    </div>
  );
}
