// A message's path, and why it was lost.
import type { ComponentChildren } from "preact";
import { call } from "../api";
import type { Packet, TraceResponse } from "../api.gen";
import { count, visible } from "../format";
import { pickedNode, showNode, traced, whileGrowing, type Mesh, type MeshLink, type Traced } from "../mesh";
import { once, usePoll, type Polled } from "../poll";
import { runningSession } from "../state";
import { Badge, Button, Empty, PanelHead, PollProblem, Tree } from "../ui";
import { NodePanel } from "./node";
import type { Leg } from "./paint";

const mostListed = 30;

/** Follows the subject, to one node if that is given. A message's trace has all its tries. */
export function useTrace(mesh: Mesh, subject?: Traced, node = ""): Polled<TraceResponse | undefined> {
  const ask = async (stop: AbortSignal) => {
    if (!subject) return undefined;
    const { start, packetId: packet_id, messageId: message_id } = subject;
    return call("recorder.trace", { session: mesh.id, start, packet_id, message_id, node }, stop);
  };
  return usePoll(subject ? whileGrowing(mesh, 1000) : once, ask, [subject, node]);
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
      if (merit > (best.get(reception.node)?.merit ?? -Infinity))
        best.set(reception.node, { from, to: reception.node, kind, reason, merit });
    }
  }
  return [...best.values()];
}

interface Props {
  mesh: Mesh;
  subject: Traced;
  trace: Polled<TraceResponse | undefined>;
  /** Of the node that is picked. */
  audience?: MeshLink[];
}

/** Shows the path. A node that is picked meanwhile has its own panel, with the way to it. */
export function TracePanel({ mesh, subject, trace, audience }: Props) {
  const node = mesh.nodes.find((n) => n.name === pickedNode.value);
  if (!node) return <WholePath mesh={mesh} subject={subject} trace={trace} />;
  return (
    <NodePanel key={node.name} mesh={mesh} node={node} audience={audience}>
      <WayTo mesh={mesh} subject={subject} node={node.name}>
        <UnderWay mesh={mesh} trace={trace.value} />
        <Button onClick={() => (pickedNode.value = "")}>Back to the path</Button>
      </WayTo>
    </NodePanel>
  );
}

function WayTo({
  mesh,
  subject,
  node,
  children,
}: Omit<Props, "trace"> & { node: string; children?: ComponentChildren }) {
  const { value, error } = useTrace(mesh, subject, node);
  return (
    <>
      <h3 class="row wrap">
        <span class="grow">The way to {visible(node)}</span>
        {children}
      </h3>
      <PollProblem error={error} />
      <Tree text={value?.text ?? ""} />
    </>
  );
}

/** Says that the path is not whole, so that a node which it has yet to reach is not taken to have missed it. */
function UnderWay({ mesh, trace }: { mesh: Mesh; trace?: TraceResponse }) {
  const underWay = (runningSession(mesh.id) ?? mesh.final)?.messages_under_way ?? [];
  return trace && underWay.includes(trace.message_id) ? <Badge tone="warn">Still on its way</Badge> : null;
}

function titleOf({ messageId }: Traced, packet?: Packet): string {
  if (messageId) return packet?.text ? `“${packet.text}”` : `Message ${messageId}`;
  return packet ? `${packet.type} from ${packet.from || packet.node}` : "Packet";
}

function WholePath({ mesh, subject, trace }: Props) {
  const packet = trace.value?.journeys[0]?.packet;
  const recipient = mesh.nodes.find((n) => n.name === packet?.to)?.name;
  const legs = trace.value ? legsOf(trace.value) : [];
  const lost = legs.filter((leg) => leg.kind === "lost");
  const tries = trace.value?.journeys.filter((journey) => !journey.answer) ?? [];
  const omitted = trace.value?.journeys.some((journey) => journey.omitted > 0);
  return (
    <aside class="panel trace" aria-label="Path">
      <PanelHead title={titleOf(subject, packet)} close={() => (traced.value = undefined)} />
      <PollProblem error={trace.error} />
      {trace.value && tries.length === 0 && (
        <Empty title="It has not been on the air">{visible(trace.value.text.trim())}</Empty>
      )}
      {trace.value && tries.length > 0 && (
        <>
          <div class="row wrap">
            <UnderWay mesh={mesh} trace={trace.value} />
            {tries.length > 1 && <Badge>{count(tries.length, "packet")}</Badge>}
            <Badge tone="info">Reached {count(Math.max(...tries.map((journey) => journey.reached)), "node")}</Badge>
            {!omitted && legs.some((leg) => leg.kind === "delivered") && (
              <Badge tone="good">Delivered to {legs.filter((leg) => leg.kind === "delivered").length}</Badge>
            )}
            {!omitted && lost.length > 0 && <Badge tone="bad">Missed by {lost.length}</Badge>}
          </div>
          {recipient ? (
            <WayTo mesh={mesh} subject={subject} node={recipient} />
          ) : (
            <>
              {!omitted && <Missed legs={lost} />}
              <h3>Hop by hop</h3>
              <Tree text={trace.value.text} />
            </>
          )}
          <p class="muted">
            {omitted && "The map shows only a part of so long a journey. "}Pick any node to see the way to it.
          </p>
        </>
      )}
    </aside>
  );
}

function Missed({ legs }: { legs: (Leg & { reason: string })[] }) {
  if (legs.length === 0) return null;
  return (
    <>
      <h3>In range, but without it</h3>
      <ul class="missed">
        {legs.slice(0, mostListed).map(({ from, to, reason }) => (
          <li key={to}>
            <button type="button" class="name" onClick={() => showNode(to)}>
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
