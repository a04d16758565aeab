// What the shapes and the colours on a map stand for.
import type { ComponentChildren } from "preact";
import { capital, count, percent } from "../format";
import { sureDelivery } from "../mesh";
import { Prose } from "../ui";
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
  const all = [...new Set([...warnings, ...(last?.warnings ?? [])])];
  return (
    <div class="chances" aria-busy={!value && !error}>
      <p>
        {!value && <strong class="verdict warn">{error ? "Not known: " : "Working out: "}</strong>}
        <strong>Chance that a handheld can use {of}</strong>
      </p>
      <div class="row">
        {last?.legend.map(({ color, label }) => (
          <span class="key" style={{ "--key": color }}>
            {label}
          </span>
        ))}
        {last && (
          <details>
            <summary>
              {all.length > 0 && <strong class="verdict warn">{count(all.length, "warning")} · </strong>}
              {last.basis}
            </summary>
            <div class="stack">
              {[last.basis, ...all].map((text) => (
                <p>
                  <Prose text={capital(text)} />
                </p>
              ))}
            </div>
          </details>
        )}
      </div>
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
