// The mesh on show: a running session or a recording, in one shape for the views.
import { signal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { call } from "./api";
import type { Fault, Link, NodeState, RecordedVerdict } from "./api.gen";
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
  /** Those that its recording keeps, unless it is live. */
  verdicts?: RecordedVerdict[];
}

/** A message or a packet whose way the map shows. */
export interface Traced {
  title: string;
  /** The simulated time from which to look for it. */
  start: string;
  packetId?: string;
  messageId?: number;
  to?: string;
}

export const pickedNode = signal("");
export const traced = signal<Traced | undefined>(undefined);
export const dockTab = signal("Protocol");

/** Returns the interval for a poll of the recording. */
export const whileGrowing = (mesh: Mesh, everyMs: number): number => (mesh.growing ? everyMs : once);

export const namesOf = (mesh: Mesh, keep: (node: NodeState) => boolean = () => true): string[] => mesh.nodes.filter(keep).map((n) => n.name);
export const isCompanion = (node: NodeState): boolean => node.role === "companion";
export const hasFirmware = (node: NodeState): boolean => node.role !== "emitter" && node.role !== "observer";

export function useLiveMesh(session: string, nodeCount: number): { mesh?: Mesh; error?: Error } {
  const { value, error } = usePoll(1000, (stop) => Promise.all([call("bench.nodes", { session }, stop), call("bench.faults", { session }, stop)]), [nodeCount]);
  // Links are many, so they are asked for only when something has changed that decides them.
  const shape = useMemo(
    () => value && JSON.stringify([value[0].nodes.map((n) => [n.name, n.lat, n.lon, n.height_m, n.tx_power_dbm, n.radio, n.powered]), value[1].faults]),
    [value],
  );
  const links = usePoll(once, async (stop) => (shape ? (await call("bench.links", { session, strongest: linksPerNode }, stop)).links : undefined), [shape]);
  const mesh = useMemo(
    () => value && links.value && { id: session, live: true, growing: true, nodes: value[0].nodes, faults: value[1].faults, links: links.value },
    [value, links.value],
  );
  return { mesh, error: error ?? links.error };
}
