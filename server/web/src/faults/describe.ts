import { faultKinds, type Fault } from "../api.gen";
import { figure, seconds, stopwatch, words } from "../format";

export const groups = [...new Set(faultKinds.map((kind) => kind.group))];
export const [linkGroup, nodeGroup, airGroup] = groups;

const kindOf = (fault: Fault) => faultKinds.find((kind) => kind.name === fault.kind);
export const isOnTheAir = (fault: Fault): boolean => kindOf(fault)?.group === airGroup;

const directions = { unspecified: "both ways", to_app: "to the app", to_node: "to the node" };

/** Names a direction of a kind of fault. What is written into the stream once goes toward the app by default. */
export function directionName(kind: { lasts: boolean }, direction: Fault["direction"]): string {
  return directions[direction === "unspecified" && !kind.lasts ? "to_app" : direction];
}

/** Returns what a fault is set to, in words. `remaining` is what it has left of its count. */
export function settingsOf(fault: Fault, remaining?: number): string[] {
  const kind = kindOf(fault);
  const given = (kind?.fields ?? []).map(({ name }) => name).filter((name) => String(fault[name] || ""));
  const settings = given.map((name) => {
    if (name === "count" && remaining !== undefined) return `${figure(remaining)} of ${fault[name]} left`;
    return fault[name] === true ? words(name) : `${words(name)} ${[fault[name]].flat().join(", ")}`;
  });
  return kind?.eitherWay ? [directionName(kind, fault.direction), ...settings] : settings;
}

/** Says when a fault is in force. */
export function timesOf({ at, duration, since }: Fault, now: number): string {
  const [start, lasts] = [seconds(at), seconds(duration)];
  if (since !== "unspecified") {
    const moment = since === "ready" ? "the app is ready" : "the app attaches";
    return `from ${start ? `${at} after` : "when"} ${moment}${lasts ? `, for ${duration}` : ""}`;
  }
  return `${start > now ? "from" : "since"} ${stopwatch(start)}${lasts ? ` until ${stopwatch(start + lasts)}` : ""}`;
}
