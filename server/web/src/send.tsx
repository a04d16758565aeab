import { call } from "./api";
import { visible } from "./format";
import { useKept } from "./kept";
import { dockTab, isCompanion, namesOf, type Mesh } from "./mesh";
import { Field, Form, Options } from "./ui";

/** Sends a message as any companion. It changes neither end to another node, or to a channel, by itself. */
export function Send({ mesh }: { mesh: Mesh }) {
  const companions = namesOf(mesh, isCompanion);
  // An empty `to` is a channel.
  const [{ from = companions[0], to }, setEnds] = useKept<{ from?: string; to: string }>(`${mesh.id} send`, { to: "" });
  if (!from) return null;
  const recipients = namesOf(mesh, (n) => n.name !== from && (isCompanion(n) || n.role === "room"));
  const obstacle = obstacleTo(mesh, from, to);
  const chooseSender = (name: string) => setEnds({ from: name, to: name === to ? from : to });
  const send = async ({ text, channel }: Record<string, string>, form: HTMLFormElement) => {
    await call("console.send", { session: mesh.id, node: from, text, to, channel });
    (form.elements.namedItem("text") as HTMLInputElement).value = "";
    dockTab.value = "Messages";
  };
  return (
    <section class="send" aria-label="Send a message">
      <h2>
        Send a message <span class="warn note">{visible(obstacle)}</span>
      </h2>
      <Form class="stack" submit={send}>
        <div class="columns">
          <Field label="From">
            <select name="from" value={from} onChange={(e) => chooseSender(e.currentTarget.value)}>
              <Options names={including(from, companions)} />
            </select>
          </Field>
          <Field label="To">
            <select name="to" value={to} onChange={(e) => setEnds({ from, to: e.currentTarget.value })}>
              <option value="">A channel</option>
              <Options names={including(to, recipients)} />
            </select>
          </Field>
        </div>
        <input
          name="channel"
          aria-label="Channel"
          placeholder={to ? "A direct message has no channel" : "Channel: the first, or a name or slot"}
          disabled={!!to}
        />
        <div class="row">
          <input name="text" class="grow" aria-label="Message" placeholder="Message" required />
          <button class="primary" disabled={!!obstacle}>
            Send
          </button>
        </div>
      </Form>
    </section>
  );
}

/** Keeps a node that was chosen in its list, after it has left the mesh. */
const including = (chosen: string, names: string[]) => (!chosen || names.includes(chosen) ? names : [chosen, ...names]);

/** Says why nothing can be sent now, or is empty. */
function obstacleTo({ nodes }: Mesh, from: string, to: string): string {
  const gone = [from, to].find((name) => name && !nodes.some((n) => n.name === name));
  if (gone) return `${gone} has left`;
  return nodes.some((n) => n.name === from && n.powered) ? "" : `${from} is off`;
}
