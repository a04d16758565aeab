// A fixture's map with trial repeaters, whose coverage follows them as they are dragged.
import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { call } from "../api";
import { MapCanvas } from "../map/canvas";
import type { MapNode, Position } from "../map/layout";
import { Legend, Shape } from "../map/legend";
import type { Ends } from "../map/paint";
import { firstLink, LinkPanel } from "../map/profile";
import type { Gestures, Scene, View } from "../map/scene";
import { askCoverage, useCoverage, useRelief, useUnderlays, withNodes, type Land } from "../map/underlays";
import { once, usePoll } from "../poll";
import { Button, PollProblem, Prose } from "../ui";
import { useFollow } from "./follow";
import { AddButtons, Covered, TrialCard, WeakPoints } from "./side";
import { freeName, save, survey, trials, type Survey, type Trial } from "./trials";

/** Fitting shows at least this much, so that a small mesh has room around it. */
const leastKm = 30;

export function Sketch({ land, picker }: { land: Land; picker: ComponentChildren }) {
  const [scene, setScene] = useState<Scene>();
  const [picked, setPicked] = useState("");
  const [link, setLink] = useState<Ends>();
  const dragged = useSignal<Trial | undefined>(undefined);
  const view = scene?.view.value;
  const surveyed = usePoll(once, (stop) => survey(land, stop), [land, trials.value]);
  const mesh = surveyed.value;
  const nodes = useMemo(() => (mesh ? mapNodes(mesh, trials.value) : []), [mesh, trials.value]);
  const names = nodes.map((n) => n.name);
  const active = dragged.value ?? trials.value.find((t) => t.name === picked);
  const layers = useLayers(scene, land, mesh, active);

  const change = (name: string, to: Partial<Trial>) => {
    trials.value = trials.value.map((t) => (t.name === name ? { ...t, ...to } : t));
  };
  const add = (at: Position) => {
    const name = freeName([...land.fixture.nodes, ...trials.value]);
    trials.value = [...trials.value, { name, ...at }];
    setPicked(name);
  };
  const remove = (name: string) => {
    trials.value = trials.value.filter((t) => t.name !== name);
    setLink(undefined);
  };
  const gestures: Gestures = {
    pick: (name, clicked) => {
      setPicked(name);
      setLink((shown) => clicked ?? (name ? shown : undefined));
    },
    movable: (node) => node.mark === "trial",
    drag: (name, to) => {
      dragged.value = to && { ...trials.value.find((t) => t.name === name)!, ...to };
      setPicked(name);
    },
    move: async (name, to) => {
      change(name, to);
      return true;
    },
  };
  const askBudget = async (ends: Ends, stop: AbortSignal) => {
    const { fixture } = mesh!.land;
    const atMedian = { ...fixture, air: { ...fixture.air, shadowing_db: 0 } }; // as the survey's links are
    const request = { source: { definition: atMedian }, ground: land.ground, ...ends };
    return (await call("fixtures.budget", request, stop)).budget!;
  };
  useEffect(() => mesh && scene?.setMesh(nodes, mesh.links), [scene, nodes]);
  useEffect(() => {
    const audience = mesh?.links.filter(({ from }) => from === picked).map(({ to }) => to) ?? [];
    scene?.setHighlight({ picked, audience, link });
  }, [scene, mesh, picked, link]);

  return (
    <div class="bench">
      <aside class="side" aria-label="Plan">
        {picker}
        <section>
          <h2>Trial repeaters</h2>
          <AddButtons land={mesh?.land} bounds={view?.bounds} add={add} />
          <PollProblem error={surveyed.error ?? layers.error} />
          {trials.value.map((trial) => (
            <TrialCard
              key={trial.name}
              trial={trial}
              site={surveyed.error ? undefined : mesh?.trials.find((site) => site.node?.name === trial.name)}
              pick={() => setPicked(trial.name)}
              change={(to) => change(trial.name, to)}
              remove={() => remove(trial.name)}
              showLink={(to) => setLink({ from: trial.name, to })}
            />
          ))}
          <Covered before={layers.before} after={trials.value.length > 0 ? layers.after : undefined} />
          <Button look="primary" disabled={trials.value.length === 0} onClick={() => save(land)}>
            Save the fixture
          </Button>
          <small>
            <Prose text="A new repeater can also lower delivery. `meshctl compare` tries the saved fixture with traffic." />
          </small>
        </section>
        {mesh && <WeakPoints points={mesh.weak_points} pick={setPicked} />}
      </aside>
      <section class="map-row" aria-label="Map">
        <MapCanvas
          {...{ scene, gestures, leastKm }}
          onScene={setScene}
          nodes={nodes.length}
          escape={() => gestures.pick("")}
        >
          <div class="map-tools">
            {names.length > 1 && (
              <Button onClick={() => setLink(firstLink(names, mesh!.links, picked))}>Link profile</Button>
            )}
          </div>
          <Legend nodes={nodes} coverage={layers.before}>
            <Shape role="repeater" colour="bad" label="Trial repeater: drag it" />
          </Legend>
        </MapCanvas>
        {link && <LinkPanel link={link} names={names} pick={setLink} ask={askBudget} revision={mesh} />}
      </section>
    </div>
  );
}

/** A trial stands where the user has put it, also before the next survey has come. */
function mapNodes(mesh: Survey, trials: Trial[]): MapNode[] {
  const weak = new Set(mesh.weak_points.map(({ node }) => node));
  const standing = mesh.nodes.slice(0, mesh.nodes.length - mesh.trials.length);
  return [
    ...standing.map((n): MapNode => ({ ...n, powered: true, mark: weak.has(n.name) ? "weak" : undefined })),
    ...trials.map((t): MapNode => ({ ...t, role: "repeater", powered: true, mark: "trial" })),
  ];
}

/** Shows the relief and the whole mesh's coverage; or the active trial's, over a pale one of the fixture's own nodes. */
function useLayers(scene: Scene | undefined, land: Land, mesh: Survey | undefined, active?: Trial) {
  const view = scene?.view.value;
  const relief = useRelief(land.ground, view);
  const before = useCoverage(land, view);
  const after = useCoverage(mesh?.trials.length ? mesh.land : undefined, view);
  const own = useFollow((stop) => coverageOf(active, mesh, view, stop), [active, mesh, view]);
  const all = active ? before : after.value ? after : before;
  useUnderlays(scene, [relief.value, 0.5], [all.value, active ? 0.22 : 0.6], [active && own.value, 0.7]);
  return { before: before.value, after: after.value, error: own.error ?? after.error ?? before.error ?? relief.error };
}

async function coverageOf(
  trial: Trial | undefined,
  mesh: Survey | undefined,
  view: View | undefined,
  stop: AbortSignal,
) {
  if (!trial || !view || !mesh?.nodes.some((n) => n.name === trial.name)) return undefined;
  const nodes = mesh.nodes.map((n) => (n.name === trial.name ? { ...n, ...trial } : n));
  return askCoverage(withNodes(mesh.land, nodes), [trial.name], view, stop);
}
