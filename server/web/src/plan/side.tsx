// What the planner says beside its map.
import { useEffect, useState } from "preact/hooks";
import type { Bounds, PlannedSite, WeakPoint } from "../api.gen";
import { count, figure, visible } from "../format";
import type { Position } from "../map/layout";
import type { Coverage, Land } from "../map/underlays";
import { Button, Facts, Field, Progress, Prose } from "../ui";
import { bestSite, middleOf, type Trial } from "./trials";

/** Adds a trial in the middle of the view, or where it covers the most of it. */
export function AddButtons({ land, bounds, add }: { land?: Land; bounds?: Bounds; add: (at: Position) => void }) {
  const [search, setSearch] = useState<{ stop: AbortController; done?: number; total?: number }>();
  useEffect(() => () => search?.stop.abort(), [search?.stop]);
  const find = async () => {
    const stop = new AbortController();
    setSearch({ stop });
    try {
      add(await bestSite(land!, bounds!, (done, total) => setSearch({ stop, done, total }), stop.signal));
    } catch (error) {
      if (!stop.signal.aborted) throw error;
    } finally {
      setSearch(undefined);
    }
  };
  return (
    <>
      <div class="row even">
        <Button icon="plus" disabled={!land || !bounds} onClick={() => add(middleOf(bounds!))}>
          Add one
        </Button>
        <Button disabled={!land || !bounds} onClick={find}>
          Best site for this view
        </Button>
      </div>
      {search && <Progress {...search} text="Weighing sites…" cancel={() => search.stop.abort()} />}
    </>
  );
}

interface TrialProps {
  trial: Trial;
  /** What the daemon has made of it. */
  site?: PlannedSite;
  pick: () => void;
  change: (to: Partial<Trial>) => void;
  remove: () => void;
  showLink: (to: string) => void;
}

export function TrialCard({ trial, site, pick, change, remove, showLink }: TrialProps) {
  const field = (label: string, key: "lat" | "lon" | "height_m") => (
    <Field label={label}>
      <input
        key={trial[key] ?? site?.node?.[key]}
        name={key}
        type="number"
        step="any"
        defaultValue={trial[key] ?? site?.node?.[key]}
        onChange={({ currentTarget: { value } }) => value && change({ [key]: Number(value) })}
      />
    </Field>
  );
  return (
    <div class="served trial">
      <header class="row">
        <button type="button" class="name grow" onClick={pick}>
          {trial.name}
        </button>
        {site?.ground_m !== undefined && <span class="muted">ground at {Math.round(site.ground_m)} m</span>}
        <Button look="quiet" icon="close" title={`Remove ${trial.name}`} onClick={remove} />
      </header>
      <div class="place">
        {field("Latitude", "lat")}
        {field("Longitude", "lon")}
        {field("Mast, m", "height_m")}
      </div>
      {site?.linked_to ? (
        <button type="button" class="name" title="Show this link's profile" onClick={() => showLink(site.linked_to)}>
          Links to <u>{visible(site.linked_to)}</u> with {site.link_margin_db.toFixed(1)} dB to spare
        </button>
      ) : (
        site && <strong class="verdict bad">It has no link to the mesh.</strong>
      )}
    </div>
  );
}

export function Covered({ before, after }: { before?: Coverage; after?: Coverage }) {
  if (!before) return null;
  const area = (km2: number) => `${figure(Math.round(km2))} km²`;
  const gain = after && Math.max(after.covered_km2 - before.covered_km2, 0);
  return (
    <>
      <Facts
        facts={[
          ["Covered in view", area(before.covered_km2)],
          ["The trials add", gain !== undefined && area(gain)],
        ]}
      />
      {(after ?? before).warnings.map((text) => (
        <small>
          <Prose text={text} />
        </small>
      ))}
    </>
  );
}

const mostWeakPoints = 20;

export function WeakPoints({ points, pick }: { points: WeakPoint[]; pick: (name: string) => void }) {
  return (
    <section aria-label="Weak points">
      <h2>Nodes whose loss would split the mesh</h2>
      {points.length === 0 && <p class="muted">There are none.</p>}
      <ul>
        {points.slice(0, mostWeakPoints).map(({ node, cuts_off, names }) => (
          <li key={node} class="row" title={names.join(", ")}>
            <button type="button" class="name grow" onClick={() => pick(node)}>
              {visible(node)}
            </button>
            <span class="muted">cuts off {count(cuts_off, "node")}</span>
          </li>
        ))}
      </ul>
      {points.length > mostWeakPoints && <p class="muted">The map rings all {figure(points.length)}.</p>}
    </section>
  );
}
