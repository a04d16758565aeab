// The map of a session or a recording, with its tools and the panel for what is picked.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { call } from "../api";
import { namesOf, pickedNode, showNode, sought, traced, type Mesh } from "../mesh";
import { once, usePoll } from "../poll";
import { act } from "../state";
import { Button, Options, PollProblem } from "../ui";
import { MapCanvas } from "./canvas";
import { Projection, type Position } from "./layout";
import { Legend } from "./legend";
import { NodePanel, type Hearer } from "./node";
import type { Ends } from "./paint";
import { firstLink, LinkPanel } from "./profile";
import type { Scene } from "./scene";
import { legsOf, TracePanel, useTrace } from "./trace";
import { useCoverage, useRelief, useUnderlays, withNodes } from "./underlays";

const packetsEveryMs = 300;

export function MapView({ mesh }: { mesh: Mesh }) {
  const [scene, setScene] = useState<Scene>();
  const [link, setLink] = useState<Ends>();
  const [covering, setCovering] = useState(false);
  const node = mesh.nodes.find((n) => n.name === pickedNode.value);
  const audience = useAudience(mesh, node?.name);
  const trace = useTrace(mesh, traced.value);
  const legs = useMemo(
    () => (traced.value && trace.value ? legsOf(trace.value) : undefined),
    [trace.value, traced.value],
  );
  const geographic = useMemo(() => !!Projection.of(mesh.nodes), [mesh.nodes.length]);
  const { coverage, error } = useSessionUnderlays(mesh, scene, covering);

  const pick = (name: string, link?: Ends) => {
    pickedNode.value = name;
    setLink(mesh.live ? link : undefined);
  };
  const move = async (node: string, to: Position) => {
    let moved = false;
    await act(() => call("bench.move_node", { session: mesh.id, node, ...to }).then(() => (moved = true)));
    return moved;
  };
  const gestures = { pick, move: mesh.live ? move : undefined };
  const escape = () => (node || link ? pick("") : (traced.value = undefined));
  const askBudget = (ends: Ends, stop: AbortSignal) => call("bench.budget", { session: mesh.id, ...ends }, stop);
  useEffect(() => scene?.setMesh(mesh.nodes, mesh.links), [scene, mesh]);
  useEffect(() => scene?.reveal(pickedNode.value), [sought.value]);
  useEffect(() => void ((node || traced.value) && setLink(undefined)), [node?.name, traced.value]);
  useEffect(
    () => scene?.setHighlight({ picked: node?.name ?? "", audience: audience?.map(({ name }) => name) ?? [], legs, link }),
    [scene, node?.name, audience, legs, link],
  );

  return (
    <section class="map-row" aria-label="Map">
      <MapCanvas scene={scene} onScene={setScene} gestures={gestures} nodes={mesh.nodes.length} escape={escape}>
        {scene && mesh.growing && <LivePackets session={mesh.id} scene={scene} />}
        <div class="map-tools">
          <Finder mesh={mesh} />
          {mesh.live && mesh.nodes.length > 1 && (
            <Button onClick={() => pick("", firstLink(namesOf(mesh), mesh.links, pickedNode.value))}>
              Link profile
            </Button>
          )}
          {mesh.live && geographic && (
            <>
              <label title="Of the nodes that are on, without faults">
                <input type="checkbox" checked={covering} onChange={() => setCovering(!covering)} /> Coverage
              </label>
              <a href={`#/plan/${mesh.id}`}>Try a new repeater</a>
            </>
          )}
          <PollProblem error={error} />
        </div>
        <Legend nodes={mesh.nodes} coverage={coverage}>
          {legs ? <LegKeys /> : <span>{hint(mesh, geographic)}</span>}
        </Legend>
      </MapCanvas>
      {link ? (
        <LinkPanel link={link} names={namesOf(mesh)} pick={setLink} ask={askBudget} revision={mesh.links} />
      ) : traced.value ? (
        <TracePanel key={traced.value} mesh={mesh} subject={traced.value} trace={trace} audience={audience} />
      ) : (
        node && <NodePanel key={node.name} mesh={mesh} node={node} audience={audience} />
      )}
    </section>
  );
}

/** Puts a running session's relief under its map and, if wanted, the coverage of its nodes that are on. */
function useSessionUnderlays({ id: session, live, nodes, links }: Mesh, scene: Scene | undefined, covering: boolean) {
  const askLand = async (stop: AbortSignal) => {
    if (!covering) return undefined;
    const fixture = await call("planner.snapshot", { session }, stop);
    const on = new Set(nodes.filter((n) => n.powered).map((n) => n.name));
    return withNodes(
      { fixture, ground: { session } },
      fixture.nodes.filter((n) => on.has(n.name)),
    );
  };
  const land = usePoll(once, askLand, [covering, links]);
  const relief = useRelief(live ? { session } : undefined, scene?.view.value);
  const coverage = useCoverage(covering ? land.value : undefined, scene?.view.value);
  useUnderlays(scene, [relief.value, 0.5], [coverage.value, 0.6]);
  return { coverage: coverage.value, error: land.error ?? coverage.error ?? relief.error };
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
    showNode(exact ?? matches[0]);
    setText("");
  };
  return (
    <form class="finder" role="search" onSubmit={find}>
      <input
        list="node-names"
        aria-label="Find a node"
        placeholder="Find a node"
        aria-invalid={!!wanted && !matches[0]}
        value={text}
        onInput={(e) => setText(e.currentTarget.value)}
        onChange={(e) => exact && find(e)}
      />
      <datalist id="node-names">
        <Options names={matches.slice(0, 20)} />
      </datalist>
    </form>
  );
}

function hint({ live }: Mesh, geographic: boolean): string {
  if (!geographic) return "Laid out by links, not to scale";
  return live ? "Drag a node to move it" : "Nodes where they were at the time shown";
}

function LegKeys() {
  return Object.entries({ Carried: "accent", Delivered: "good", Lost: "bad" }).map(([label, colour]) => (
    <span class="key" style={{ "--key": `var(--${colour})` }}>
      {label}
    </span>
  ));
}
