// Causing a fault. The kinds and their fields come from the proto.
import { useState } from "preact/hooks";
import { call } from "../api";
import { faultKinds, type Fault, type NodeState } from "../api.gen";
import { capital, seconds, stopwatch, words } from "../format";
import { namesOf, type Mesh } from "../mesh";
import { notify, runningSession } from "../state";
import { Button, Dialog, Field, Form, Options, Prose } from "../ui";
import { directionName, groups } from "./describe";
import { firstKind, lacks, takes, type FaultKind } from "./needs";

interface FormField {
  name: string;
  type: string;
  about: string;
}

const placeholders: Record<string, string> = {
  duration: "such as 500ms or 2m",
  list: "names, with commas between",
  hex: "bytes in hex",
};

export function FaultButton({ mesh, node: name }: { mesh: Mesh; node: string }) {
  const [open, setOpen] = useState(false);
  const node = mesh.nodes.find((n) => n.name === name);
  return (
    <>
      <Button onClick={() => setOpen(true)}>Fault…</Button>
      {open && node && (
        <Dialog title={`Cause a fault at ${name}`} onClose={() => setOpen(false)}>
          {(close) => <FaultForm mesh={mesh} node={node} close={close} />}
        </Dialog>
      )}
    </>
  );
}

/** Returns the fields that a kind takes at this node. */
function fieldsOf(kind: FaultKind, node: NodeState, mesh: Mesh): FormField[] {
  const session = runningSession(mesh.id);
  const at = `The simulated time, which is ${stopwatch(seconds(session?.now))} now; at once by default.`;
  return [
    ...kind.fields.filter(({ name }) => takes(node, session?.protocol, name)),
    ...(kind.eitherWay ? [{ name: "direction", type: "choice", about: "" }] : []),
    { name: "at", type: "time", about: at },
    ...(kind.lasts ? [{ name: "duration", type: "duration", about: "Until it is lifted, by default." }] : []),
  ];
}

function FaultForm({ mesh, node, close }: { mesh: Mesh; node: NodeState; close: () => void }) {
  const [kind, setKind] = useState(firstKind(node));
  const fields = fieldsOf(kind, node, mesh);
  const cause = async (values: Record<string, string>, form: HTMLFormElement) => {
    // The API reads numbers and booleans from strings too, and says what is wrong with one.
    const value = ({ name, type }: FormField) => {
      if (name === "nodes") return new FormData(form).getAll(name);
      return type === "list" ? list(values[name]!) : type === "time" ? time(values[name]!) : values[name];
    };
    const given = Object.fromEntries(fields.filter((f) => values[f.name]).map((f) => [f.name, value(f)]));
    const { id } = await call("bench.fault", { session: mesh.id, node: node.name, kind: kind.name, ...given });
    close();
    notify(`${given.at ? "Scheduled" : "Caused"} the fault ${id}.`);
  };
  return (
    <Form class="stack" submit={cause}>
      <KindPicker node={node} kind={kind} pick={setKind} />
      <p>
        <Prose text={kind.about} />
      </p>
      <div class="columns" key={kind.name}>
        {fields.map((field) => (
          <Field label={capital(words(field.name))} hint={inThePagesWords(field.about)}>
            <Input field={field} kind={kind} node={node.name} names={namesOf(mesh)} />
          </Field>
        ))}
      </div>
      <div class="row end">
        <Button onClick={close}>Cancel</Button>
        <button class="primary">Cause it</button>
      </div>
    </Form>
  );
}

function KindPicker({ node, kind, pick }: { node: NodeState; kind: FaultKind; pick: (kind: FaultKind) => void }) {
  const option = (k: FaultKind) => {
    const lacking = lacks(node, k);
    return (
      <option value={k.name} disabled={!!lacking}>
        {capital(words(k.name)) + (lacking ? ` (needs ${lacking})` : "")}
      </option>
    );
  };
  const choose = (name: string) => pick(faultKinds.find((k) => k.name === name)!);
  return (
    <Field label="Kind">
      <select name="kind" value={kind.name} onChange={(e) => choose(e.currentTarget.value)}>
        {groups.map((group) => (
          <optgroup label={group}>{faultKinds.filter((k) => k.group === group).map(option)}</optgroup>
        ))}
      </select>
    </Field>
  );
}

const inThePagesWords = (about: string): string =>
  about.replace("`recorder.frames`", "the Protocol tab").replace("`recorder.packets`", "the Packets tab");

const list = (text: string): string[] => text.split(",").flatMap((item) => item.trim() || []);

/** Takes a time as the clock shows it, or as the API does. */
const time = (text: string): string =>
  text.replace(/^(?:(\d+):)?(\d+):([\d.]+)$/, (_, h = 0, m, s) => `${h}h${m}m${s}s`);

function Input({ field, kind, node, names }: { field: FormField; kind: FaultKind; node: string; names: string[] }) {
  const { name, type } = field;
  const others = names.filter((other) => other !== node);
  if (type === "boolean") return <input type="checkbox" name={name} value="true" />;
  if (name === "direction") {
    const directions: Fault["direction"][] = kind.lasts ? ["unspecified", "to_app", "to_node"] : ["to_app", "to_node"];
    return (
      <select name={name}>
        {directions.map((direction) => (
          <option value={direction}>{capital(directionName(kind, direction))}</option>
        ))}
      </select>
    );
  }
  if (name === "to" || name === "nodes") {
    return (
      <select name={name} multiple={type === "list"} required>
        <Options names={name === "to" ? others : [node, ...others]} />
      </select>
    );
  }
  return <input name={name} placeholder={placeholders[type]} spellcheck={false} />;
}
