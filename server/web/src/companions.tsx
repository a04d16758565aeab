// The companions, and how an app reaches each.
import { useState } from "preact/hooks";
import { call } from "./api";
import type { Endpoint } from "./api.gen";
import { FaultButton } from "./faults";
import { count, figure, visible } from "./format";
import { isCompanion, namesOf, pickedNode, type Mesh } from "./mesh";
import { notify } from "./state";
import { Badge, Button, CopyButton, Empty } from "./ui";

const transports = { tcp: "TCP", serial: "Serial", ble: "BLE" } as const;
type Transport = keyof typeof transports;

/** Beyond this many, the list can be searched. */
const few = 5;
const mostListed = 50;

export function Companions({ mesh, endpoints }: { mesh: Mesh; endpoints: Endpoint[] }) {
  const [search, setSearch] = useState("");
  const companions = namesOf(mesh, isCompanion);
  // A dropped endpoint keeps its card, so that serving it again is one click.
  const [cards] = useState(new Map<string, Endpoint>());
  const [, redraw] = useState({});
  for (const endpoint of endpoints) cards.set(endpoint.node, endpoint);
  const dismiss = (node: string) => cards.delete(node) && redraw({});
  const idle = companions.filter((name) => !cards.has(name));
  const found = idle.filter((name) => name.toLowerCase().includes(search.trim().toLowerCase()));
  return (
    <section class="companions" aria-label="Companions">
      <h2>
        Companions <span class="muted">{figure(companions.length)}</span>
      </h2>
      {[...cards].map(([node, endpoint]) => (
        <Served key={node} mesh={mesh} endpoint={endpoint} dropped={!endpoints.includes(endpoint)} dismiss={() => dismiss(node)} />
      ))}
      {companions.length === 0 && <Empty title="This fixture has no companion">Pick any node on the map to serve its console.</Empty>}
      {companions.length > few && <input type="search" aria-label="Find a companion" placeholder="Find a companion to serve" onInput={(e) => setSearch(e.currentTarget.value)} />}
      <ul class="idle">
        {found.slice(0, mostListed).map((node) => (
          <li key={node} class="row">
            <NodeName name={node} />
            <ServeButtons mesh={mesh} node={node} />
          </li>
        ))}
        {found.length > mostListed && <li class="muted">and {figure(found.length - mostListed)} more; search to find them</li>}
        {search && found.length === 0 && <li class="muted">No other companion has that in its name.</li>}
      </ul>
    </section>
  );
}

function NodeName({ name }: { name: string }) {
  return (
    <button type="button" class="name grow" title="Show it on the map" onClick={() => (pickedNode.value = name)}>
      {visible(name)}
    </button>
  );
}

export function ServeButtons({ mesh, node, current }: { mesh: Mesh; node: string; current?: Endpoint["kind"] }) {
  return (
    <span class="segments" role="group" aria-label={`Serve ${node}`}>
      {(Object.keys(transports) as Transport[]).map((kind) => (
        <Button key={kind} title={`Serve ${node} over ${transports[kind]}`} disabled={kind === current} onClick={() => call("bench.serve", { session: mesh.id, node, kind })}>
          {transports[kind]}
        </Button>
      ))}
    </span>
  );
}

function Served({ mesh, endpoint, dropped, dismiss }: { mesh: Mesh; endpoint: Endpoint; dropped: boolean; dismiss: () => void }) {
  const { node, kind, addr, attachments, cut_frames } = endpoint;
  const attached = endpoint.attached && !dropped;
  const target = { session: mesh.id, node };
  const stray = () => call("bench.stray", target).then(() => notify(`Sent a stray frame to the app on ${node}.`));
  return (
    <article class={`served ${dropped ? "dropped" : ""}`} aria-label={node}>
      <header class="row">
        <NodeName name={node} />
        <span role="status">
          <Badge tone={attached ? "good" : dropped ? "warn" : "plain"} title={`${count(attachments, "attachment")} so far`}>
            {attached ? "Client attached" : dropped ? "Dropped" : "No client"}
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
      {cut_frames > 0 && <p class="problem">The app's MTU was too small for {count(cut_frames, "frame")}.</p>}
      <div class="row">
        <span class="muted grow">Transport</span>
        <ServeButtons mesh={mesh} node={node} current={dropped ? undefined : kind === "unspecified" ? "tcp" : kind} />
      </div>
      <div class="row even">
        {dropped ? (
          <Button look="primary" onClick={() => call("bench.serve", target)}>
            Serve again
          </Button>
        ) : (
          <Button title="Take the endpoint away with its client, as an unplugged cable does" onClick={() => call("bench.drop", target)}>
            Drop
          </Button>
        )}
        {!dropped && (
          <Button title="Send the app a frame that it did not ask for and cannot parse" disabled={!attached} onClick={stray}>
            Stray frame
          </Button>
        )}
        <FaultButton mesh={mesh} node={node} />
      </div>
    </article>
  );
}
