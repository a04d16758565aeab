// The panel for the node that is picked.
import type { ComponentChildren } from "preact";
import { call } from "../api";
import type { NodeState } from "../api.gen";
import { ServeButtons } from "../companions";
import { FaultButton } from "../faults/form";
import { count, figure, percent, radioSettings, seconds, span, visible } from "../format";
import { dockTab, hasFirmware, isChancy, pickedNode, sureDelivery, type Mesh, type MeshLink } from "../mesh";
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

function describeAudience(audience: MeshLink[]): string {
  const chancy = audience.filter(isChancy);
  const shares = chancy.slice(0, 3).map(({ to, delivery }) => `${visible(to)} gets ${percent(delivery!)}`);
  const more = chancy.length - shares.length;
  if (more > 0) shares.push(`${more} more get under ${percent(sureDelivery)}`);
  return count(audience.length, "node") + (shares.length > 0 ? ` (${shares.join(", ")})` : "");
}

interface Props {
  mesh: Mesh;
  node: NodeState;
  audience?: MeshLink[];
  /** Comes before the facts. */
  children?: ComponentChildren;
}

export function NodePanel({ mesh, node, audience, children }: Props) {
  const { radio } = node;
  return (
    <aside class="panel" aria-label="Node">
      <PanelHead title={node.name} close={() => (pickedNode.value = "")}>
        <Badge tone={node.failure ? "bad" : node.powered ? "good" : "plain"}>
          {node.failure ? "Failed" : node.powered ? "On" : node.booting ? "Starting" : "Off"}
        </Badge>
      </PanelHead>
      {mesh.live && <Actions mesh={mesh} node={node} />}
      {node.power_cut_by && <small>It is off until the fault {visible(node.power_cut_by)} is lifted.</small>}
      {node.failure && <p class="problem">{node.failure}</p>}
      {children}
      <Facts
        facts={[
          ["Role", node.role],
          ["Runs", kinds[node.kind] + (node.kind === "native" || node.kind === "board" ? `, ${node.firmware}` : "")],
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
