// Causing and lifting faults. The kinds and their fields come from the proto.
import { useState } from "preact/hooks";
import { call } from "./api";
import { faultFields, faultKinds, type Fault } from "./api.gen";
import { capital, seconds, stopwatch, visible, words } from "./format";
import { namesOf, type Mesh } from "./mesh";
import { notify } from "./state";
import { Button, Dialog, Field, Form, Options, Prose } from "./ui";

interface FormField {
  name: string;
  type: string;
  about: string;
  choices?: string[];
}

const groups = [...new Set(faultKinds.map((kind) => kind.group))];
const [linkGroup] = groups;
const placeholders: Record<string, string> = { duration: "such as 500ms or 2m", list: "names, with commas between", hex: "bytes in hex" };

export function FaultButton({ mesh, node }: { mesh: Mesh; node: string }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>Fault…</Button>
      {open && (
        <Dialog title={`Cause a fault at ${node}`} onClose={() => setOpen(false)}>
          {(close) => <FaultForm mesh={mesh} node={node} close={close} />}
        </Dialog>
      )}
    </>
  );
}

function FaultForm({ mesh, node, close }: { mesh: Mesh; node: string; close: () => void }) {
  const served = mesh.nodes.some((n) => n.name === node && n.endpoint);
  const [kind, setKind] = useState(faultKinds.find((k) => served || k.group !== linkGroup)!);
  const common = ["at", "duration", ...(kind.group === linkGroup ? ["direction"] : [])];
  const fields: FormField[] = [...kind.fields, ...faultFields.filter((f) => common.includes(f.name))];
  const cause = async (values: Record<string, string>, form: HTMLFormElement) => {
    const value = ({ name, type }: FormField) => (name === "nodes" ? new FormData(form).getAll(name) : type === "list" ? list(values[name]!) : values[name]);
    // The API reads numbers and booleans from strings too, and says what is wrong with one.
    const given = fields.filter((f) => values[f.name]).map((f) => [f.name, value(f)]);
    const { id } = await call("bench.fault", { session: mesh.id, node, kind: kind.name, ...Object.fromEntries(given) });
    close();
    notify(`Caused the fault ${id}.`);
  };
  return (
    <Form class="stack" submit={cause}>
      <Field label="Kind">
        <select name="kind" value={kind.name} onChange={(e) => setKind(faultKinds.find((k) => k.name === e.currentTarget.value)!)}>
          {groups.map((group) => (
            <optgroup label={group}>
              {faultKinds.map((k) => k.group === group && <option value={k.name}>{capital(words(k.name))}</option>)}
            </optgroup>
          ))}
        </select>
      </Field>
      <p>
        <Prose text={kind.about} />
      </p>
      <div class="columns" key={kind.name}>
        {fields.map((field) => (
          <Field label={capital(words(field.name))} hint={field.about}>
            <Input field={field} mesh={mesh} />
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

function list(text: string): string[] {
  return text.split(",").flatMap((item) => item.trim() || []);
}

function Input({ field: { name, type, choices }, mesh }: { field: FormField; mesh: Mesh }) {
  if (type === "boolean") return <input type="checkbox" name={name} value="true" />;
  if (name === "to" || name === "nodes" || choices) {
    return (
      <select name={name} multiple={type === "list"}>
        {choices?.map((choice, i) => <option value={i ? choice : ""}>{i ? words(choice) : "default"}</option>) ?? <Options names={namesOf(mesh)} />}
      </select>
    );
  }
  return <input name={name} placeholder={placeholders[type]} spellcheck={false} />;
}

export function FaultsInForce({ mesh, now }: { mesh: Mesh; now: number }) {
  if (mesh.faults.length === 0) return null;
  return (
    <section aria-label="Faults">
      <header class="row">
        <h2 class="grow">Faults</h2>
        {mesh.faults.length > 1 && <Button onClick={() => call("bench.lift", { session: mesh.id })}>Lift all</Button>}
      </header>
      <ul class="faults">
        {mesh.faults.slice(0, 100).map((fault) => (
          <li key={fault.id} class="row">
            <span class="grow">
              <strong>{capital(words(fault.kind))}</strong> {visible(fault.node)}
              <small>{visible(describe(fault, now))}</small>
            </span>
            <Button title={`Lift ${fault.id}`} onClick={() => call("bench.lift", { session: mesh.id, id: fault.id })}>
              Lift
            </Button>
          </li>
        ))}
      </ul>
    </section>
  );
}

function describe(fault: Fault, now: number): string {
  const [at, lasts] = [seconds(fault.at), seconds(fault.duration)];
  const own = faultKinds.find((kind) => kind.name === fault.kind)?.fields ?? [];
  const settings = own.filter(({ name }) => String(fault[name] || "")).map(({ name }) => `${words(name)} ${fault[name]}`);
  return [...settings, `${at > now + 1 ? "from" : "since"} ${stopwatch(at)}${lasts ? ` until ${stopwatch(at + lasts)}` : ""}`].join(" · ");
}
