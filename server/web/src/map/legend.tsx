// What the shapes and the colours on a map stand for.
import type { ComponentChildren } from "preact";
import { capital, percent } from "../format";
import { sureDelivery } from "../mesh";
import { Warnings } from "../ui";
import type { MapNode } from "./layout";
import { shapes } from "./paint";
import type { Layer } from "./underlays";

interface Props {
  nodes: MapNode[];
  /** The links are those of a recording. */
  recorded?: boolean;
  relief: boolean;
  children?: ComponentChildren;
}

export function Legend({ nodes, recorded, relief, children }: Props) {
  const roles = (Object.keys(shapes) as MapNode["role"][]).filter((role) => nodes.some((n) => n.role === role));
  return (
    <div class="legend">
      {roles.map((role) => (
        <Shape role={role} colour={role} label={capital(role)} />
      ))}
      <span class={`line ${recorded ? "" : "dotted"}`}>
        {recorded ? "Has carried a packet" : `Under ${percent(sureDelivery)} delivered, or one way`}
      </span>
      {relief && <span>Shading: terrain</span>}
      {children}
    </div>
  );
}

interface CoverageKeyProps {
  /** What a handheld would use. */
  of: string;
  layer: Layer;
  /** Besides the layer's own. */
  warnings?: string[];
}

/** Says what a coverage layer shows and what it holds for, and when it is behind. */
export function CoverageKey({ of, layer: { value, last, error }, warnings = [] }: CoverageKeyProps) {
  if (error) return null;
  return (
    <div class="chances" aria-busy={!value}>
      <span class="row wrap">
        <strong>Chance that a handheld can use {of}:</strong>
        {last?.legend.map(({ color, label }) => (
          <span class="key" style={{ "--key": color }}>
            {label}
          </span>
        ))}
        <span class="working">working it out…</span>
      </span>
      {last && (
        <div class="row wrap">
          {last.basis}
          <Warnings list={[...warnings, ...last.warnings]} />
        </div>
      )}
    </div>
  );
}

export function Shape({ role, colour, label }: { role: MapNode["role"]; colour: string; label: string }) {
  return (
    <span>
      <svg viewBox="-1.5 -1.5 3 3" aria-hidden="true" style={{ fill: `var(--${colour})` }}>
        <path d={shapes[role]} />
      </svg>
      {label}
    </span>
  );
}
