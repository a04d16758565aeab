// Text messages, each with how far it got.
import { useCallback, useState } from "preact/hooks";
import { call } from "../api";
import type { MessageStep } from "../api.gen";
import { count, seconds, span } from "../format";
import { showPath, type Mesh } from "../mesh";
import { Badge, Empty, type Tone } from "../ui";
import type { Ask } from "./feed";
import { List, type Column } from "./list";

interface Message extends MessageStep {
  arrivals: MessageStep[];
  discards: MessageStep[];
  acked?: MessageStep;
  /** What to say of it if more may come of it, or else nothing. */
  open?: string;
}

/** Leaves out a message of the session's that was sent before the first step, since its count would be short. */
function gather(steps: MessageStep[]): Message[] {
  const byId = new Map<number, Message>();
  for (const step of steps) {
    const begins = step.type === "sent" || (step.type === "delivered" && step.from_outside);
    if (begins && !byId.has(step.id)) byId.set(step.id, { ...step, arrivals: [], discards: [] });
    const message = byId.get(step.id);
    if (step.type === "delivered") message?.arrivals.push(step);
    if (step.type === "discarded") message?.discards.push(step);
    if (step.type === "acked" && message) message.acked = step;
  }
  return [...byId.values()];
}

function outcome({ channel, from_outside, arrivals, discards, acked, open }: Message): [string, Tone] {
  const kept = arrivals.filter(({ node }) => !discards.some((discard) => discard.node === node));
  const [first] = kept;
  if (!first && discards.length > 0) return [acked ? "acknowledged, then discarded" : "discarded unread", "bad"];
  if (acked) return [`acknowledged in ${span(seconds(acked.latency))}`, "good"];
  if (!first) return open ? [open, "plain"] : ["not delivered", "bad"];
  if (from_outside) return ["came from outside", "plain"];
  if (channel) return [`delivered to ${count(kept.length, "node")}${open ? " so far" : ""}`, "good"];
  return [`delivered in ${span(seconds(first.latency))}`, "good"];
}

const columns: Column<Message>[] = [
  { name: "From", width: 17, text: (m) => m.from },
  { name: "To", width: 19, text: (m) => m.to || `channel ${m.channel}` },
  { name: "Text", text: (m) => m.text },
  {
    name: "So far",
    width: 29,
    text: (m) => outcome(m)[0],
    show: (text, m) => <Badge tone={outcome(m)[1]}>{text}</Badge>,
  },
];

/** Returns how to ask for the steps, and the ids of the messages that were under way by then, joined by commas. */
function useSteps({ id: session, live, final }: Mesh): [Ask<MessageStep>, string | undefined] {
  const [underWay, setUnderWay] = useState("");
  const ask: Ask<MessageStep> = async (query, stop) => {
    // The session is asked first: a message that was at rest by then has all its steps in the answer.
    const before = live && !query.before ? await call("bench.describe", { session }, stop) : undefined;
    const { messages, window } = await call("recorder.messages", query, stop);
    if (before) {
      const sentSince = messages.filter((step) => step.type === "sent" && seconds(step.at) >= seconds(before.now));
      setUnderWay([...before.messages_under_way, ...sentSince.map((step) => step.id)].join());
    }
    return { rows: messages, window };
  };
  return [ask, live ? underWay : final?.messages_under_way.join()];
}

export function Messages({ mesh }: { mesh: Mesh }) {
  const [ask, underWay] = useSteps(mesh);
  const arrange = useCallback(
    (steps: MessageStep[]) => {
      const ids = new Set(underWay?.split(",").map(Number));
      const open = ({ id }: Message) => {
        if (underWay === undefined) return "no arrival recorded";
        return ids.has(id) ? `on its way${mesh.live ? "" : " at the end"}` : undefined;
      };
      return gather(steps).map((message) => ({ ...message, open: open(message) }));
    },
    [underWay],
  );
  const empty = (
    <Empty title={mesh.growing ? "No message yet" : "No message was sent"}>
      {mesh.live && "Send one, then pick it here to see its path on the map and why any node missed it."}
    </Empty>
  );
  return (
    <List
      mesh={mesh}
      label="messages"
      ask={ask}
      query={{ max: 1000 }}
      arrange={arrange}
      columns={columns}
      empty={empty}
      onPick={({ id, at, from_outside }) => showPath({ messageId: id, start: from_outside ? "" : at })}
    />
  );
}
