// A message's path, and why it was lost.
import { call } from "../api";
import type { TraceResponse } from "../api.gen";
import { count, visible } from "../format";
import { pickedNode, traced, whileGrowing, type Mesh, type Traced } from "../mesh";
import { usePoll, type Polled } from "../poll";
import { Badge, Button, Empty, PanelHead, PollProblem, Tree } from "../ui";
import type { Leg } from "./paint";

const mostListed = 30;

/** Follows the subject, to one node if that is given. The value is null while it has not been on the air. */
export function useTrace(mesh: Mesh, subject?: Traced, node = ""): Polled<TraceResponse | null> {
  const session = mesh.id;
  const ask = async (stop: AbortSignal) => {
    if (!subject) return undefined;
    const { start, sender, text } = subject;
    // The same text may have been sent before and since, so the first packet with it from then on stands for it.
    const sent = () => call("recorder.packets", { session, start, sender, contains: text, after: 0, max: 20, brief: true }, stop);
    const packet_id = subject.packetId ?? (await sent()).packets.find((packet) => !packet.relay)?.packet_id;
    return { subject, node, trace: packet_id ? await call("recorder.trace", { session, start, packet_id, node }, stop) : null };
  };
  const { value, error } = usePoll(whileGrowing(mesh, 1000), ask, [subject, node]);
  return { value: value && value.subject === subject && value.node === node ? value.trace : undefined, error };
}

/** Returns how each node first got the packet, or else where it came closest and why that failed. */
export function legsOf({ journeys }: TraceResponse): (Leg & { reason: string })[] {
  const hops = journeys.filter((journey) => !journey.answer).flatMap((journey) => journey.hops);
  const best = new Map<string, Leg & { reason: string; merit: number }>();
  for (const { node: from, steps } of hops) {
    for (const { reception, fate, reason, delivered } of steps) {
      if (!reception || fate === "duplicate" || reception.node === hops[0]?.node) continue;
      const kind = delivered ? "delivered" : fate === "missed" ? "lost" : "carried";
      const merit = { delivered: Infinity, carried: Number.MAX_VALUE, lost: reception.snr_db }[kind];
      if (merit > (best.get(reception.node)?.merit ?? -Infinity)) best.set(reception.node, { from, to: reception.node, kind, reason, merit });
    }
  }
  return [...best.values()];
}

export function TracePanel({ mesh, subject, trace }: { mesh: Mesh; subject: Traced; trace: Polled<TraceResponse | null> }) {
  const focus = pickedNode.value || subject.to || "";
  const known = mesh.nodes.some((n) => n.name === focus);
  const toFocus = useTrace(mesh, known ? subject : undefined, focus);
  const legs = trace.value ? legsOf(trace.value) : [];
  const lost = legs.filter((leg) => leg.kind === "lost");
  const omitted = trace.value?.journeys.some((journey) => journey.omitted > 0);
  return (
    <aside class="panel trace" aria-label="Path">
      <PanelHead title={subject.title} close={() => (traced.value = undefined)} />
      <PollProblem error={trace.error ?? toFocus.error} />
      {trace.value === null && <Empty title="It has not been on the air">The node has taken it, and has not sent it.</Empty>}
      {trace.value && (
        <>
          <div class="row wrap">
            <Badge tone="info">Reached {count(trace.value.journeys[0]?.reached ?? 0, "node")}</Badge>
            {!omitted && legs.some((leg) => leg.kind === "delivered") && <Badge tone="good">Delivered to {legs.filter((leg) => leg.kind === "delivered").length}</Badge>}
            {!omitted && lost.length > 0 && <Badge tone="bad">Missed by {lost.length}</Badge>}
          </div>
          {!omitted && !known && <Missed legs={lost} />}
          <h3 class="row">
            <span class="grow">{known ? `The way to ${visible(focus)}` : "Hop by hop"}</span>
            {pickedNode.value && <Button onClick={() => (pickedNode.value = "")}>Back</Button>}
          </h3>
          <Tree text={(known ? toFocus : trace).value?.text ?? ""} />
          <p class="muted">{omitted && "The map shows only a part of so long a journey. "}Pick any node to see the way to it.</p>
        </>
      )}
    </aside>
  );
}

function Missed({ legs }: { legs: (Leg & { reason: string })[] }) {
  if (legs.length === 0) return null;
  return (
    <>
      <h3>In range, but never got it</h3>
      <ul class="missed">
        {legs.slice(0, mostListed).map(({ from, to, reason }) => (
          <li key={to}>
            <button type="button" class="name" onClick={() => (pickedNode.value = to)}>
              {visible(to)}
            </button>
            <span class="muted">{visible(`from ${from}: ${reason}`)}</span>
          </li>
        ))}
        {legs.length > mostListed && <li class="muted">and {legs.length - mostListed} more</li>}
      </ul>
    </>
  );
}
