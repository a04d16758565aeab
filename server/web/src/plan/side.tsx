// What the planner says beside its map.
import { useEffect, useState } from "preact/hooks";
import type { Bounds, WeakPoint } from "../api.gen";
import { count, figure, percent, visible } from "../format";
import type { Position } from "../map/layout";
import type { Land, Layer } from "../map/underlays";
import { isChancy, pickLink, showNode, sureDelivery } from "../mesh";
import { Button, Facts, Field, Progress } from "../ui";
import { bestSite, middleOf, siteOf, type Survey, type Trial } from "./trials";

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
        <Button icon="plus" disabled={!bounds} onClick={() => add(middleOf(bounds!))}>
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
  /** Left out until the trial has been surveyed where it is now. */
  mesh?: Survey;
  /** The mast that the daemon last gave it. */
  usualHeight?: number;
  change: (to: Partial<Trial>) => void;
  remove: () => void;
}

export function TrialCard({ trial, mesh, usualHeight, change, remove }: TrialProps) {
  const ground = siteOf(mesh, trial.name)?.ground_m;
  const shown = { ...trial, height_m: trial.height_m ?? usualHeight };
  const field = (label: string, key: "lat" | "lon" | "height_m") => (
    <Field label={label}>
      <input
        key={shown[key]}
        name={key}
        type="number"
        step="any"
        placeholder="Usual"
        defaultValue={shown[key]}
        required={key !== "height_m"}
        onChange={({ currentTarget: { value, required } }) =>
          value ? change({ [key]: Number(value) }) : required || change({ [key]: undefined })
        }
      />
    </Field>
  );
  return (
    <div class="served trial">
      <header class="row">
        <button type="button" class="name grow" onClick={() => showNode(trial.name)}>
          {visible(trial.name)}
        </button>
        {ground !== undefined && <small>ground at {Math.round(ground)} m</small>}
        <Button look="quiet" icon="close" title={`Remove ${trial.name}`} onClick={remove} />
      </header>
      <div class="place">
        {field("Latitude", "lat")}
        {field("Longitude", "lon")}
        {field("Mast, m", "height_m")}
      </div>
      <TrialLink name={trial.name} mesh={mesh} />
    </div>
  );
}

function TrialLink({ name, mesh }: { name: string; mesh?: Survey }) {
  const site = siteOf(mesh, name);
  if (!mesh || !site) return <small>Its link is not known yet.</small>;
  const { linked_to: to, link_margin_db: margin } = site;
  if (!to) return <small class="verdict bad">It has no link to the mesh, so it adds nothing.</small>;
  const ends = [name, to];
  const chancy = mesh.links.some((link) => ends.includes(link.from) && ends.includes(link.to) && isChancy(link));
  return (
    <button type="button" class="name" title="Show this link's profile" onClick={() => pickLink({ from: name, to })}>
      Links to <u>{visible(to)}</u> with {margin.toFixed(1)} dB to spare
      {chancy && <span class="verdict warn">, but under {percent(sureDelivery)} of packets get across</span>}
    </button>
  );
}

/** Gives figures only for layers of the present view. `after` is left out if there are no trials. */
export function Covered({ before, after }: { before: Layer; after?: Layer }) {
  const [had, has] = [before.value?.covered_km2, after?.value?.covered_km2];
  const gain = had === undefined || has === undefined ? undefined : Math.max(has - had, 0);
  const area = (km2?: number) => (km2 === undefined ? "…" : `${figure(Math.round(km2))} km²`);
  return (
    <Facts
      facts={[
        ["Covered in view", !before.error && area(had)],
        before.error ? ["Covered with the trials", after?.value && area(has)] : ["The trials add", after && area(gain)],
      ]}
    />
  );
}

const mostWeakPoints = 20;

export function WeakPoints({ points, stale }: { points: WeakPoint[]; stale: boolean }) {
  return (
    <section aria-label="Weak points" class={stale ? "stale" : ""}>
      <h2>Nodes whose loss would split the mesh</h2>
      {points.length === 0 && <p class="muted">There are none.</p>}
      <ul>
        {points.slice(0, mostWeakPoints).map(({ node, cuts_off, names }) => (
          <li key={node} class="row" title={names.join(", ")}>
            <button type="button" class="name grow" onClick={() => showNode(node)}>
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
