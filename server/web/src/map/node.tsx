// The panel for the node that is picked.
import { call } from "../api";
import type { NodeState } from "../api.gen";
import { ServeButtons } from "../companions";
import { FaultButton } from "../faults";
import { count, figure, radioSettings, seconds, span } from "../format";
import { dockTab, hasFirmware, pickedNode, type Mesh } from "../mesh";
import { notify } from "../state";
import { Badge, Button, ConfirmButton, Facts, Field, Form, PanelHead } from "../ui";
import { hasPosition } from "./layout";

const kinds: Record<NodeState["kind"], string> = {
  native: "real firmware",
  builtin: "built-in model of MeshCore",
  meshtastic: "built-in model of Meshtastic",
  hardware: "a real radio",
  unspecified: "",
};

export function NodePanel({ mesh, node, audience }: { mesh: Mesh; node: NodeState; audience?: string[] }) {
  const { radio } = node;
  return (
    <aside class="panel" aria-label="Node">
      <PanelHead title={node.name} close={() => (pickedNode.value = "")}>
        <Badge tone={node.failure ? "bad" : node.powered ? "good" : "plain"}>{node.failure ? "Failed" : node.powered ? "On" : "Off"}</Badge>
      </PanelHead>
      {node.failure && <p class="problem">{node.failure}</p>}
      {mesh.live && <Actions mesh={mesh} node={node} />}
      <Facts
        facts={[
          ["Role", node.role],
          ["Runs", node.kind === "native" ? `${kinds.native}, ${node.firmware}` : kinds[node.kind]],
          ["Radio", !!radio?.freq_mhz && radioSettings(radio)],
          ["Power", node.powered && node.role !== "observer" && `${node.tx_power_dbm} dBm`],
          ["Heard by", audience && count(audience.length, "node")],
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
      <Button look={node.powered ? undefined : "primary"} onClick={() => call("bench.power", { ...target, state: node.powered ? "off" : "on" })}>
        Switch {node.powered ? "off" : "on"}
      </Button>
      <FaultButton mesh={mesh} node={node.name} />
      {hasFirmware(node) && (
        <>
          <Button onClick={() => (dockTab.value = "Console")}>Console</Button>
          <ConfirmButton label="Wipe" question={`Wipe ${node.name}?`} action={wipe}>
            What it has stored is lost, and it starts again as the fixture has it.
          </ConfirmButton>
          {!node.endpoint && (
            <span class="row">
              <span class="muted">Serve over</span>
              <ServeButtons mesh={mesh} node={node.name} />
            </span>
          )}
        </>
      )}
    </div>
  );
}

/** Moves a node without a mouse. */
function Move({ mesh, node }: { mesh: Mesh; node: NodeState }) {
  const move = ({ lat, lon }: Record<string, string>) => call("bench.move_node", { session: mesh.id, node: node.name, lat: Number(lat), lon: Number(lon) });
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
