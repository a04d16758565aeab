// What the shapes and the colours on a map stand for.
import type { ComponentChildren } from "preact";
import { capital } from "../format";
import type { MapNode } from "./layout";
import { shapes } from "./paint";
import type { Coverage } from "./underlays";

interface Props {
  nodes: MapNode[];
  coverage?: Coverage;
  children?: ComponentChildren;
}

export function Legend({ nodes, coverage, children }: Props) {
  const roles = (Object.keys(shapes) as MapNode["role"][]).filter((role) => nodes.some((n) => n.role === role));
  return (
    <div class="legend">
      {roles.map((role) => (
        <Shape role={role} colour={role} label={capital(role)} />
      ))}
      {children}
      {coverage && (
        <span class="chances">
          Chance for a handheld, both ways:
          {coverage.legend.map(({ color, label }) => (
            <span class="key" style={{ "--key": color }}>
              {label}
            </span>
          ))}
        </span>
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
