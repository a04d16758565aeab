import { useState } from "preact/hooks";
import { call } from "./api";
import { dockTab, isCompanion, namesOf, type Mesh } from "./mesh";
import { Field, Form, Options } from "./ui";

/** Sends a message as any companion. */
export function Send({ mesh }: { mesh: Mesh }) {
  const companions = namesOf(mesh, isCompanion);
  const [chosen, setChosen] = useState("");
  const [to, setTo] = useState("");
  const node = companions.includes(chosen) ? chosen : companions[0];
  if (!node) return null;
  const recipients = namesOf(mesh, (n) => n.name !== node && (isCompanion(n) || n.role === "room"));
  const direct = recipients.includes(to) ? to : "";
  const send = async ({ text, channel }: Record<string, string>, form: HTMLFormElement) => {
    await call("console.send", { session: mesh.id, node, text, to: direct, channel });
    (form.elements.namedItem("text") as HTMLInputElement).value = "";
    dockTab.value = "Messages";
  };
  return (
    <section class="send" aria-label="Send a message">
      <h2>Send a message</h2>
      <Form class="stack" submit={send}>
        <div class="columns">
          <Field label="From">
            <select value={node} onChange={(e) => setChosen(e.currentTarget.value)}>
              <Options names={companions} />
            </select>
          </Field>
          <Field label="To">
            <select value={direct} onChange={(e) => setTo(e.currentTarget.value)}>
              <option value="">A channel</option>
              <Options names={recipients} />
            </select>
          </Field>
        </div>
        {!direct && <input name="channel" aria-label="Channel" placeholder="Channel: the first, or a name or slot" />}
        <div class="row">
          <input name="text" class="grow" aria-label="Message" placeholder="Message" required />
          <button class="primary">Send</button>
        </div>
      </Form>
    </section>
  );
}
