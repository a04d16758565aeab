// The panel for the node that is picked.
import type { ComponentChildren } from "preact";
import { call } from "../api";
import type { NodeState } from "../api.gen";
import { ServeButtons } from "../companions";
import { FaultButton } from "../faults/form";
import { count, figure, radioSettings, seconds, span, visible } from "../format";
import { dockTab, hasFirmware, pickedNode, type Mesh } from "../mesh";
import { notify } from "../state";
import { Badge, Button, ConfirmButton, Facts, Field, Form, PanelHead, Segments } from "../ui";
import { hasPosition } from "./layout";

const kinds: Record<NodeState["kind"], string> = {
  native: "real firmware",
  builtin: "built-in model of MeshCore",
  meshtastic: "built-in model of Meshtastic",
  board: "real firmware on an emulated board",
  hardware: "a real radio",
  unspecified: "",
};

/** A node that hears another. Only a live session knows the share of packets that it gets. */
export interface Hearer {
  name: string;
  delivery?: number;
}

function describeAudience(audience: Hearer[]): string {
  const chancy = audience.flatMap(({ name, delivery = 1 }) => (delivery < 0.95 ? [{ name, delivery }] : []));
  const shares = chancy.slice(0, 3).map(({ name, delivery }) => `${visible(name)} gets ${Math.round(100 * delivery)}%`);
  if (chancy.length > shares.length) shares.push(`${chancy.length - shares.length} more get under 95%`);
  return count(audience.length, "node") + (shares.length > 0 ? ` (${shares.join(", ")})` : "");
}

interface Props {
  mesh: Mesh;
  node: NodeState;
  audience?: Hearer[];
  /** Comes before the facts. */
  children?: ComponentChildren;
}

export function NodePanel({ mesh, node, audience, children }: Props) {
  const { radio } = node;
  return (
    <aside class="panel" aria-label="Node">
      <PanelHead title={node.name} close={() => (pickedNode.value = "")}>
        <Badge tone={node.failure ? "bad" : node.powered ? "good" : "plain"}>
          {node.failure ? "Failed" : node.powered ? "On" : "Off"}
        </Badge>
      </PanelHead>
      {mesh.live && <Actions mesh={mesh} node={node} />}
      {node.power_cut_by && <small>It is off until the fault {visible(node.power_cut_by)} is lifted.</small>}
      {node.failure && <p class="problem">{node.failure}</p>}
      {children}
      <Facts
        facts={[
          ["Role", node.role],
          ["Runs", node.kind === "native" ? `${kinds.native}, ${node.firmware}` : kinds[node.kind]],
          ["Radio", !!radio?.freq_mhz && radioSettings(radio)],
          ["Power", node.powered && node.role !== "observer" && `${node.tx_power_dbm} dBm`],
          ["Heard by", audience && describeAudience(audience)],
          ["Sent", `${count(node.transmissions, "packet")}, ${span(seconds(node.airtime))} on air`],
          ["Received", count(node.receptions, "packet")],
          ["Restarts", node.restarts > 0 && figure(node.restarts)],
          ["Position", !mesh.live && hasPosition(node) && `${node.lat}, ${node.lon}`],
          ["ID", node.id],
          ["Key", node.public_key],
        ]}
      />
      {mesh.live && hasPosition(node) && <Move key={`${node.lat} ${node.lon}`} mesh={mesh} node={node} />}
    </aside>
  );
}

function Actions({ mesh, node }: { mesh: Mesh; node: NodeState }) {
  const target = { session: mesh.id, node: node.name };
  const wipe = () => call("firmware.wipe", target).then(() => notify(`Wiped ${node.name}.`));
  return (
    <div class="row wrap">
      <Segments label="Power">
        {(["on", "off"] as const).map((state) => (
          <Button
            pressed={node.powered === (state === "on")}
            disabled={!!node.power_cut_by}
            onClick={() => call("bench.power", { ...target, state })}
          >
            Switch {state}
          </Button>
        ))}
      </Segments>
      <FaultButton mesh={mesh} node={node.name} />
      {hasFirmware(node) && (
        <>
          <Button onClick={() => (dockTab.value = "Console")}>Console</Button>
          <ConfirmButton label="Wipe" question={`Wipe ${node.name}?`} action={wipe}>
            What it has stored is lost, and it is set up again as the fixture has it. If it is off, it stays off.
          </ConfirmButton>
          <span class="row">
            <span class="muted">Serve over</span>
            <ServeButtons mesh={mesh} node={node.name} current={node.endpoint?.kind} />
          </span>
        </>
      )}
    </div>
  );
}

/** Moves a node without a mouse. */
function Move({ mesh, node }: { mesh: Mesh; node: NodeState }) {
  const move = ({ lat, lon }: Record<string, string>) =>
    call("bench.move_node", { session: mesh.id, node: node.name, lat: Number(lat), lon: Number(lon) });
  return (
    <Form class="move" submit={move}>
      <Field label="Latitude">
        <input name="lat" type="number" step="any" required defaultValue={node.lat} />
      </Field>
      <Field label="Longitude">
        <input name="lon" type="number" step="any" required defaultValue={node.lon} />
      </Field>
      <button>Move</button>
    </Form>
  );
}
