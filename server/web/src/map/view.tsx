// The map of a session or a recording, with its tools and the panel for what is picked.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { pickInAddress } from "../address";
import { call } from "../api";
import type { Node, NodeState } from "../api.gen";
import { hasFirmware, linksOf, namesOf, pick, pickedLink, pickedNode, showNode, sought, traced } from "../mesh";
import type { Ends, Mesh, MeshLink } from "../mesh";
import { once, usePoll } from "../poll";
import { act } from "../state";
import { Button, Options, PollProblem } from "../ui";
import { MapCanvas } from "./canvas";
import { Projection, type Position } from "./layout";
import { CoverageKey, Legend } from "./legend";
import { NodePanel } from "./node";
import { firstLink, LinkPanel } from "./profile";
import type { Gestures, Scene } from "./scene";
import { legsOf, TracePanel, useTrace } from "./trace";
import { useCoverage, useRelief, useUnderlays, withNodes } from "./underlays";

const packetsEveryMs = 300;

const coverageShown = pickInAddress("coverage");

export function MapView({ mesh }: { mesh: Mesh }) {
  const [scene, setScene] = useState<Scene>();
  const node = mesh.nodes.find((n) => n.name === pickedNode.value);
  const link = mesh.live ? pickedLink.value : undefined;
  const audience = useAudience(mesh, node?.name);
  const trace = useTrace(mesh, traced.value);
  const legs = useMemo(() => trace.value && legsOf(trace.value), [trace.value]);
  const geographic = useMemo(() => !!Projection.of(mesh.nodes), [mesh.nodes.length]);
  const covering = mesh.live && geographic && !!coverageShown.value;
  const { relief, coverage } = useSessionUnderlays(mesh, scene, covering);

  const move = async (node: string, to: Position) => {
    let moved = false;
    await act(() => call("bench.move_node", { session: mesh.id, node, ...to }).then(() => (moved = true)));
    return moved;
  };
  const gestures: Gestures = mesh.live ? { pick, move } : { pick: (name) => pick(name) };
  const escape = () => (node || link ? pick("") : (traced.value = undefined));
  useEffect(() => scene?.setMesh(mesh.nodes, mesh.links), [scene, mesh]);
  useEffect(() => scene?.reveal(pickedNode.value), [sought.value]);
  useEffect(
    () => scene?.setHighlight({ picked: node?.name ?? "", audience: audience ?? [], legs, link }),
    [scene, node?.name, audience, legs, link],
  );

  return (
    <section class="map-row" aria-label="Map">
      <div class="atlas">
        <MapCanvas scene={scene} onScene={setScene} gestures={gestures} nodes={mesh.nodes.length} escape={escape}>
          {scene && mesh.growing && <LivePackets session={mesh.id} scene={scene} />}
          <div class="map-tools">
            <Finder mesh={mesh} />
            {mesh.live && <Tools mesh={mesh} geographic={geographic} />}
            <PollProblem error={coverage.error ?? relief.error} />
          </div>
        </MapCanvas>
        {covering && <CoverageKey of="the repeaters that are on, faults aside" layer={coverage} />}
        <Legend nodes={mesh.nodes} recorded={!mesh.live} relief={!!relief.picture}>
          {legs ? <LegKeys /> : <span>{hint(mesh, geographic)}</span>}
        </Legend>
      </div>
      {link ? (
        <LiveLink mesh={mesh} link={link} />
      ) : traced.value ? (
        <TracePanel key={traced.value} mesh={mesh} subject={traced.value} trace={trace} audience={audience} />
      ) : (
        node && <NodePanel key={node.name} mesh={mesh} node={node} audience={audience} />
      )}
    </section>
  );
}

function Tools({ mesh, geographic }: { mesh: Mesh; geographic: boolean }) {
  const showLink = () => pick("", firstLink(namesOf(mesh), mesh.links, pickedNode.value));
  return (
    <>
      {mesh.nodes.length > 1 && <Button onClick={showLink}>Link profile</Button>}
      {geographic && (
        <>
          <label>
            <input
              type="checkbox"
              checked={!!coverageShown.value}
              onChange={(e) => (coverageShown.value = e.currentTarget.checked ? "on" : "")}
            />
            Coverage
          </label>
          <a href={`#/plan/${mesh.id}`}>Try a new repeater</a>
        </>
      )}
    </>
  );
}

function LiveLink({ mesh, link }: { mesh: Mesh; link: Ends }) {
  const budget = usePoll(1000, (stop) => call("bench.budget", { session: mesh.id, ...link }, stop), [link]);
  return <LinkPanel link={link} names={namesOf(mesh)} budget={budget} />;
}

/** Puts a running session's relief under its map and, if wanted, the coverage of its nodes that are on. */
function useSessionUnderlays({ id: session, live, nodes, links }: Mesh, scene: Scene | undefined, covering: boolean) {
  const ground = { session };
  const askLand = async (stop: AbortSignal) => {
    if (!covering) return undefined;
    const fixture = await call("planner.snapshot", { session }, stop);
    const on = new Map(nodes.filter((n) => n.powered).map((n) => [n.name, n]));
    const asTheyRun = fixture.nodes.flatMap((n) => (on.has(n.name) ? asItRuns(n, on.get(n.name)!) : []));
    return withNodes({ fixture, ground }, asTheyRun);
  };
  const land = usePoll(once, askLand, [covering, links]);
  const relief = useRelief(live ? ground : undefined, scene?.view.value);
  const coverage = useCoverage(land.value, scene?.view.value);
  useUnderlays(scene, relief.picture, coverage.last);
  return { relief, coverage: land.error ? { error: land.error } : coverage };
}

/** An app or a console may have changed a node's power and radio. In a fixture, Meshtastic's radio has other terms. */
function asItRuns(written: Node, now: NodeState): Node {
  if (!hasFirmware(now)) return written;
  const isMeshtastic = !!now.id;
  return { ...written, tx_power_dbm: now.tx_power_dbm, radio: isMeshtastic ? written.radio : now.radio };
}

/** Returns all links from a node. */
function useAudience({ id: session, live, links }: Mesh, node?: string): MeshLink[] | undefined {
  const ask = async (stop: AbortSignal) =>
    live && node ? linksOf(await call("bench.links", { session, node }, stop)) : links.filter((l) => l.from === node);
  return usePoll(once, ask, [node, links]).value;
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
