// The mesh on show: a running session or a recording, in one shape for the views.
import { computed, signal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { pickInAddress, setPicks } from "./address";
import { call } from "./api";
import type { Fault, Link, NodeState, RecordedVerdict, Session } from "./api.gen";
import { isOnTheAir } from "./faults/describe";
import { once, usePoll, type Polled } from "./poll";

/** How many of each node's links the map draws. All of them would be a blot. */
export const linksPerNode = 6;

export interface Ends {
  from: string;
  to: string;
}

/** One direction of a link. A recording does not know its `delivery`, the share of packets that get across. */
export type MeshLink = Link & { delivery?: number };

export const linksOf = ({ links, delivery }: { links: Link[]; delivery: number[] }): MeshLink[] =>
  links.map((link, i) => ({ ...link, delivery: delivery[i] }));

/** A link that delivers less than this is not shown as sure. */
export const sureDelivery = 0.95;
export const isChancy = ({ delivery = 1 }: { delivery?: number }): boolean => delivery < sureDelivery;

export interface Mesh {
  id: string;
  /** This daemon runs it, so it can be acted on. */
  live: boolean;
  /** Its recording can get longer. */
  growing: boolean;
  nodes: NodeState[];
  /** It is another array whenever something has changed that decides them. */
  links: MeshLink[];
  faults: Fault[];
  /** What those of the faults that have a count have left of it, by id. */
  remaining?: Record<string, number>;
  /** The session as it ended, if its recording keeps that. */
  final?: Session;
  /** Those that its recording keeps, unless it is live. */
  verdicts?: RecordedVerdict[];
}

/** A message or a packet whose way the map shows. */
export interface Traced {
  /** The simulated time from which to look for it. */
  start?: string;
  packetId?: string;
  messageId?: number;
}

export const pickedNode = pickInAddress("node");
export const dockTab = pickInAddress("tab");

const tracedStart = pickInAddress("start");
const tracedPacket = pickInAddress("packet");
const tracedMessage = pickInAddress("message");
const tracedNow = computed((): Traced | undefined => {
  const [start, packetId, messageId] = [tracedStart.value, tracedPacket.value, Number(tracedMessage.value) || 0];
  return packetId || messageId ? { start, packetId, messageId } : undefined;
});

export const traced = {
  get value() {
    return tracedNow.value;
  },
  set value(subject) {
    setPicks({ start: subject?.start, packet: subject?.packetId, message: subject?.messageId });
  },
};

const linkFrom = pickInAddress("from");
const linkTo = pickInAddress("to");

/** The link whose profile is shown. */
export const pickedLink = computed((): Ends | undefined =>
  linkFrom.value && linkTo.value ? { from: linkFrom.value, to: linkTo.value } : undefined,
);

export const pickLink = (link?: Ends): void => setPicks({ from: link?.from, to: link?.to });

/** Picks a node, a link, or nothing. */
export const pick = (node: string, link?: Ends): void => setPicks({ node, from: link?.from, to: link?.to });

/** Shows the whole way of a message or a packet. */
export function showPath(subject: Traced): void {
  pick("");
  traced.value = subject;
}

/** Counts the times that a node was asked for by name, at each of which the map brings it into view. */
export const sought = signal(0);

export function showNode(name: string): void {
  pick(name);
  sought.value++;
}

/** Returns the interval for a poll of the recording. */
export const whileGrowing = (mesh: Mesh, everyMs: number): number => (mesh.growing ? everyMs : once);

export const namesOf = (mesh: Mesh, keep: (node: NodeState) => boolean = () => true): string[] =>
  mesh.nodes.filter(keep).map((n) => n.name);
export const isCompanion = (node: NodeState): boolean => node.role === "companion";
export const hasFirmware = (node: NodeState): boolean => node.role !== "emitter" && node.role !== "observer";

export function useLiveMesh(session: string, nodeCount: number): Polled<Mesh> {
  const known = useRef({ shape: "", links: [] as MeshLink[] });
  const ask = async (stop: AbortSignal): Promise<Mesh> => {
    const [{ nodes }, { faults, remaining }] = await Promise.all([
      call("bench.nodes", { session }, stop),
      call("bench.faults", { session }, stop),
    ]);
    const shape = JSON.stringify([nodes.map(whatDecidesLinks), faults]);
    const reshaped = shape !== known.current.shape;
    // Links are many, so they are not asked for every time. But a listed fault may begin at any.
    if (reshaped || faults.some(isOnTheAir)) {
      const links = linksOf(await call("bench.links", { session, strongest: linksPerNode }, stop));
      if (reshaped || JSON.stringify(links) !== JSON.stringify(known.current.links)) known.current = { shape, links };
    }
    return { id: session, live: true, growing: true, nodes, faults, remaining, links: known.current.links };
  };
  return usePoll(1000, ask, [nodeCount]);
}

const whatDecidesLinks = (n: NodeState) => [n.name, n.lat, n.lon, n.height_m, n.tx_power_dbm, n.radio, n.powered];
