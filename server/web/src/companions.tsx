// The companions, and how an app reaches each.
import { useEffect, useState } from "preact/hooks";
import { call } from "./api";
import type { Endpoint, Session } from "./api.gen";
import { FaultButton } from "./faults/form";
import { count, figure, visible } from "./format";
import { useKept } from "./kept";
import { isCompanion, namesOf, showNode, type Mesh } from "./mesh";
import { link } from "./poll";
import { notify, runningSession } from "./state";
import { Badge, Button, CopyButton, Empty, Segments, type Tone } from "./ui";

const transports = { tcp: "TCP", serial: "Serial", ble: "BLE" } as const;
type Transport = keyof typeof transports;

/** Beyond this many, the list can be searched. */
const few = 5;
const mostListed = 50;

export function Companions({ mesh, session }: { mesh: Mesh; session: Session }) {
  const [search, setSearch] = useState("");
  const companions = namesOf(mesh, isCompanion);
  const { cards, dismiss } = useCards(mesh, session);
  const idle = companions.filter((name) => !cards.some(({ node }) => node === name));
  const found = idle.filter((name) => name.toLowerCase().includes(search.trim().toLowerCase()));
  return (
    <section class="companions" aria-label="Companions">
      <h2>
        Companions <span class="muted">{figure(companions.length)}</span>
      </h2>
      {cards.map((endpoint) => (
        <Served
          key={endpoint.node}
          mesh={mesh}
          endpoint={endpoint}
          dropped={!session.endpoints.includes(endpoint)}
          dismiss={() => dismiss(endpoint.node)}
        />
      ))}
      {companions.length === 0 && (
        <Empty title="This fixture has no companion">Pick any node on the map to serve its console.</Empty>
      )}
      {companions.length > few && (
        <input
          type="search"
          aria-label="Find a companion"
          placeholder="Find a companion to serve"
          onInput={(e) => setSearch(e.currentTarget.value)}
        />
      )}
      <ul class="idle">
        {found.slice(0, mostListed).map((node) => (
          <li key={node} class="row">
            <NodeName name={node} />
            <ServeButtons mesh={mesh} node={node} />
          </li>
        ))}
        {found.length > mostListed && (
          <li class="muted">and {figure(found.length - mostListed)} more; search to find them</li>
        )}
        {search && found.length === 0 && <li class="muted">No other companion has that in its name.</li>}
      </ul>
    </section>
  );
}

/** Returns the endpoints in the order of their nodes. One that was dropped stays until it is dismissed. */
function useCards({ id, nodes }: Mesh, { endpoints, dropped_endpoints: dropped }: Session) {
  const [dismissed, setDismissed] = useKept<string[]>(`${id} dismissed`, []);
  const stillDropped = dismissed.filter((name) => dropped.some(({ node }) => node === name));
  useEffect(() => setDismissed(stillDropped), [stillDropped.length]);
  const place = ({ node }: Endpoint) => nodes.findIndex(({ name }) => name === node);
  const cards = [...endpoints, ...dropped.filter(({ node }) => !dismissed.includes(node))];
  cards.sort((a, b) => place(a) - place(b));
  return { cards, dismiss: (node: string) => setDismissed([...dismissed, node]) };
}

function NodeName({ name }: { name: string }) {
  return (
    <button type="button" class="name grow" title="Show it on the map" onClick={() => showNode(name)}>
      {visible(name)}
    </button>
  );
}

/** Returns the id of the fault that keeps a node from being served, or is empty. */
function heldBy({ id, nodes }: Mesh, name: string): string {
  const dropped = runningSession(id)?.dropped_endpoints.find(({ node }) => node === name);
  return dropped?.unplugged_by || nodes.find((node) => node.name === name)?.power_cut_by || "";
}

export function ServeButtons({ mesh, node, current }: { mesh: Mesh; node: string; current?: Endpoint["kind"] }) {
  const fault = heldBy(mesh, node);
  // Serving it again as it is would throw its client off.
  const serve = (kind: Transport) => kind !== current && call("bench.serve", { session: mesh.id, node, kind });
  return (
    <Segments label={`Serve ${node}`}>
      {(Object.keys(transports) as Transport[]).map((kind) => (
        <Button
          key={kind}
          title={fault ? `Lift ${fault} first` : `Serve ${node} over ${transports[kind]}`}
          pressed={kind === current}
          disabled={!!fault}
          onClick={() => serve(kind)}
        >
          {transports[kind]}
        </Button>
      ))}
    </Segments>
  );
}

function stateOf({ attached, unplugged_by }: Endpoint, dropped: boolean): [string, Tone] {
  if (link.value !== "up") return ["Unknown", "plain"];
  if (dropped) return [unplugged_by ? "Unplugged" : "Dropped", "warn"];
  return attached ? ["Client attached", "good"] : ["No client", "plain"];
}

interface ServedProps {
  mesh: Mesh;
  endpoint: Endpoint;
  dropped: boolean;
  dismiss: () => void;
}

function Served({ mesh, endpoint, dropped, dismiss }: ServedProps) {
  const { node, kind, addr, attached, attachments, cut_frames } = endpoint;
  const [state, tone] = stateOf(endpoint, dropped);
  const fault = heldBy(mesh, node);
  const target = { session: mesh.id, node };
  const stray = () => call("bench.stray", target).then(() => notify(`Sent a stray frame to the app on ${node}.`));
  return (
    <article class={`served ${dropped ? "dropped" : ""}`} aria-label={node}>
      <header class="row">
        <NodeName name={node} />
        <span role="status">
          <Badge tone={tone} title={`${count(attachments, "attachment")} so far`}>
            {state}
          </Badge>
        </span>
        {dropped && <Button look="quiet" icon="close" title="Dismiss" onClick={dismiss} />}
      </header>
      {addr ? (
        <div class="row address">
          <code class="grow">{addr}</code>
          <CopyButton text={addr} what="the address" />
        </div>
      ) : (
        <p class="muted">A replay plays the app's part itself, so there is no address.</p>
      )}
      <div class="row apart">
        <ServeButtons mesh={mesh} node={node} current={dropped || !addr ? undefined : kind} />
        <FaultButton mesh={mesh} node={node} />
      </div>
      <div class="row even">
        <Button
          title="Take the endpoint away with its client, as an unplugged cable does"
          disabled={dropped}
          onClick={() => call("bench.drop", target)}
        >
          Drop
        </Button>
        <Button disabled={!dropped || !!fault} onClick={() => call("bench.serve", target)}>
          Serve again
        </Button>
        <Button
          title="Send the app a frame that it did not ask for and cannot parse"
          disabled={!attached}
          onClick={stray}
        >
          Stray frame
        </Button>
      </div>
      {dropped && fault && <small>Lift the fault {visible(fault)} first.</small>}
      {cut_frames > 0 && <p class="problem">The app's MTU was too small for {count(cut_frames, "frame")}.</p>}
    </article>
  );
}
