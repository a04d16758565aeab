// The mesh on show: a running session or a recording, in one shape for the views.
import { computed, signal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { pickInAddress, setPicks } from "./address";
import { call } from "./api";
import type { Fault, Link, NodeState, RecordedVerdict, Session } from "./api.gen";
import { once, usePoll } from "./poll";

/** How many of each node's links the map draws. All of them would be a blot. */
export const linksPerNode = 6;

export interface Mesh {
  id: string;
  /** This daemon runs it, so it can be acted on. */
  live: boolean;
  /** Its recording can get longer. */
  growing: boolean;
  nodes: NodeState[];
  links: Link[];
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

/** Shows the whole way of a message or a packet. */
export function showPath(subject: Traced): void {
  pickedNode.value = "";
  traced.value = subject;
}

/** Counts the times that a node was asked for by name, at each of which the map brings it into view. */
export const sought = signal(0);

export function showNode(name: string): void {
  pickedNode.value = name;
  sought.value++;
}

/** Returns the interval for a poll of the recording. */
export const whileGrowing = (mesh: Mesh, everyMs: number): number => (mesh.growing ? everyMs : once);

export const namesOf = (mesh: Mesh, keep: (node: NodeState) => boolean = () => true): string[] =>
  mesh.nodes.filter(keep).map((n) => n.name);
export const isCompanion = (node: NodeState): boolean => node.role === "companion";
export const hasFirmware = (node: NodeState): boolean => node.role !== "emitter" && node.role !== "observer";

export function useLiveMesh(session: string, nodeCount: number): { mesh?: Mesh; error?: Error } {
  const { value, error } = usePoll(
    1000,
    (stop) => Promise.all([call("bench.nodes", { session }, stop), call("bench.faults", { session }, stop)]),
    [nodeCount],
  );
  // Links are many, so they are asked for only when something has changed that decides them.
  const shape = useMemo(
    () =>
      value &&
      JSON.stringify([
        value[0].nodes.map((n) => [n.name, n.lat, n.lon, n.height_m, n.tx_power_dbm, n.radio, n.powered]),
        value[1].faults,
      ]),
    [value],
  );
  const links = usePoll(
    once,
    async (stop) => (shape ? (await call("bench.links", { session, strongest: linksPerNode }, stop)).links : undefined),
    [shape],
  );
  const mesh = useMemo(
    () =>
      value &&
      links.value && { id: session, live: true, growing: true, nodes: value[0].nodes, ...value[1], links: links.value },
    [value, links.value],
  );
  return { mesh, error: error ?? links.error };
}
