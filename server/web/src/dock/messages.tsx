// Text messages, each with how far it got.
import { call } from "../api";
import type { MessageStep } from "../api.gen";
import { count, seconds, span } from "../format";
import { pickedNode, traced, type Mesh } from "../mesh";
import { Badge, Empty } from "../ui";
import type { Ask } from "./feed";
import { List, type Column } from "./list";

interface Message extends MessageStep {
  arrivals: MessageStep[];
  acked?: MessageStep;
}

const ask: Ask<MessageStep> = (query, stop) => call("recorder.messages", query, stop).then((r) => ({ ...r, rows: r.messages }));

/** Leaves out a message that was sent before the first step, since its count would be short. */
function gather(steps: MessageStep[]): Message[] {
  const byId = new Map<number, Message>();
  for (const step of steps) {
    const message = byId.get(step.id);
    if (step.type === "sent") byId.set(step.id, { ...step, arrivals: message?.arrivals ?? [] });
    else if (step.type === "delivered") message?.arrivals.push(step);
    else if (message) message.acked = step;
  }
  return [...byId.values()];
}

function outcome({ channel, arrivals: [first, ...rest], acked }: Message): string {
  if (acked) return `acknowledged in ${span(seconds(acked.latency))}`;
  if (!first) return "not delivered";
  return channel ? `delivered to ${count(1 + rest.length, "node")}` : `delivered in ${span(seconds(first.latency))}`;
}

const columns: Column<Message>[] = [
  { name: "From", width: 17, text: (m) => m.from },
  { name: "To", width: 19, text: (m) => m.to || `channel ${m.channel}` },
  { name: "Text", text: (m) => m.text },
  { name: "So far", width: 25, text: outcome, show: (text, m) => <Badge tone={m.arrivals.length || m.acked ? "good" : "warn"}>{text}</Badge> },
];

function trace({ id, to, text, at }: Message) {
  pickedNode.value = "";
  traced.value = { title: `“${text}”`, start: at ?? "", messageId: id, to };
}

export function Messages({ mesh }: { mesh: Mesh }) {
  const empty = <Empty title={mesh.growing ? "No message yet" : "No message was sent"}>{mesh.live && "Send one, then pick it here to see its path on the map and why any node missed it."}</Empty>;
  return <List mesh={mesh} label="messages" ask={ask} query={{ max: 1000 }} arrange={gather} columns={columns} empty={empty} onPick={trace} />;
}
