// What each kind of fault needs of its node, so that the form offers none that the daemon would refuse.
import { faultKinds, type NodeState } from "../api.gen";
import { hasFirmware, isCompanion } from "../mesh";
import { airGroup, linkGroup, nodeGroup } from "./describe";

export type FaultKind = (typeof faultKinds)[number];

interface Need {
  /** The kinds, or the groups, that have it. */
  of: (string | undefined)[];
  what: string;
  met: (node: NodeState) => unknown;
}

const onCompanion = ["clock_offset", "full_contacts", "contact_flood", "backlog"];
const restarts = ["reboot", "wipe_flash"];

const needs: Need[] = [
  { of: [linkGroup, ...restarts], what: "firmware", met: hasFirmware },
  { of: [nodeGroup, airGroup], what: "a simulated node", met: (n) => n.traits?.simulated_time },
  { of: onCompanion, what: "a companion", met: isCompanion },
  { of: [...onCompanion, ...restarts, "raw_packet"], what: "the node on", met: (n) => n.powered },
  { of: ["unplug"], what: "an endpoint", met: (n) => n.endpoint },
  { of: ["reset", "half_open", "stray", "inject"], what: "a client", met: (n) => n.endpoint?.attached },
  { of: ["mtu"], what: "Bluetooth", met: (n) => n.endpoint?.kind === "ble" || n.endpoint?.kind === "ws" },
  { of: ["silent_power_cut"], what: "TCP", met: (n) => n.endpoint?.kind === "tcp" },
  { of: ["move"], what: "a position", met: (n) => n.lat !== undefined },
];

/** Returns what a node lacks for a kind of fault, if anything. */
export function lacks(node: NodeState, kind: FaultKind): string | undefined {
  return needs.find(({ of, met }) => (of.includes(kind.name) || of.includes(kind.group)) && !met(node))?.what;
}

/** Says whether a node can take a field that only some can. */
export function takes(node: NodeState, protocol: string | undefined, field: string): boolean {
  if (field === "lose_clock") return isCompanion(node) && protocol === "meshcore";
  return field !== "mid_write" || node.kind === "board";
}

/** The kind to offer first: one on the app's link only where there is an endpoint. */
export function firstKind(node: NodeState): FaultKind {
  const fits = (kind: FaultKind) => !lacks(node, kind) && (node.endpoint || kind.group !== linkGroup);
  return faultKinds.find(fits) ?? faultKinds.find((kind) => !lacks(node, kind)) ?? faultKinds[0]!;
}
