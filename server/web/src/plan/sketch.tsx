// A fixture's map with trial repeaters, which can be dragged.
import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { call } from "../api";
import { MapCanvas } from "../map/canvas";
import { Projection, type MapNode, type Position } from "../map/layout";
import { CoverageKey, Legend, Shape } from "../map/legend";
import { firstLink, LinkPanel } from "../map/profile";
import type { Gestures, Scene } from "../map/scene";
import type { Land } from "../map/underlays";
import { pick, pickedLink, pickedNode, pickLink, sought, type Ends, type MeshLink } from "../mesh";
import { once, usePoll, type Polled } from "../poll";
import { Button, PollProblem, Prose, Warnings } from "../ui";
import { useLayers } from "./layers";
import { AddButtons, Covered, TrialCard, WeakPoints } from "./side";
import { freeName, save, siteOf, survey, trials, type Survey, type Trial } from "./trials";

/** Fitting shows at least this much, so that a small mesh has room around it. */
const leastKm = 30;

function change(name: string, to: Partial<Trial>): void {
  trials.value = trials.value.map((t) => (t.name === name ? { ...t, ...to } : t));
}

function remove(name: string): void {
  trials.value = trials.value.filter((t) => t.name !== name);
  pick("");
}

export function Sketch({ land, picker }: { land: Land; picker: ComponentChildren }) {
  const [scene, setScene] = useState<Scene>();
  const dragged = useSignal<Trial | undefined>(undefined);
  const [picked, link] = [pickedNode.value, pickedLink.value];
  const surveyed = useSurvey(land, !!dragged.value);
  const mesh = surveyed.value;
  const geographic = useMemo(() => !!Projection.of(land.fixture.nodes), [land]);
  const nodes = useMemo(() => mapNodes(land, mesh), [land, mesh, trials.value]);
  const links = useMemo(() => mesh?.links ?? standingLinks(land, surveyed.last), [land, mesh, surveyed.last]);
  const names = nodes.map((n) => n.name);
  const active = dragged.value ?? trials.value.find((t) => t.name === picked);
  const { relief, before, after, top } = useLayers(scene, land, surveyed, active);

  const add = (at: Position) => {
    const name = freeName(nodes);
    trials.value = [...trials.value, { name, ...at }];
    pick(name);
  };
  const gestures: Gestures = {
    pick: (name, clicked) => pick(name, name ? pickedLink.value : clicked),
    movable: (node) => node.mark === "trial",
    drag: (name, to) => {
      dragged.value = to && { ...trials.value.find((t) => t.name === name)!, ...to };
      if (pickedNode.value !== name) pickedNode.value = name;
    },
    move: async (name, to) => {
      change(name, to);
      return true;
    },
  };
  // Without positions the links decide the layout, so the map waits for them.
  useEffect(() => void ((geographic || mesh) && scene?.setMesh(nodes, links)), [scene, nodes, links]);
  useEffect(() => scene?.reveal(picked), [sought.value, nodes]);
  useEffect(
    () => scene?.setHighlight({ picked, audience: links.filter(({ from }) => from === picked), link }),
    [scene, links, picked, link],
  );

  return (
    <div class="bench">
      <aside class="side" aria-label="Plan">
        {picker}
        <section>
          <header class="row">
            <h2 class="grow">Trial repeaters</h2>
            <Button look="primary" disabled={!!surveyed.error} onClick={() => save(land)}>
              Save the fixture
            </Button>
          </header>
          <AddButtons land={mesh?.land} bounds={scene?.view.value?.bounds} add={add} />
          {geographic ? (
            <Covered before={before} after={trials.value.length > 0 ? after : undefined} />
          ) : (
            <p>Most of this fixture's nodes have no positions, so there is no map to put a repeater on.</p>
          )}
          {trials.value.map((trial) => (
            <TrialCard
              key={trial.name}
              trial={trial}
              mesh={mesh}
              usualHeight={siteOf(surveyed.last, trial.name)?.node?.height_m}
              change={(to) => change(trial.name, to)}
              remove={() => remove(trial.name)}
            />
          ))}
          <small>
            <Prose text="A new repeater can also lower delivery. `meshctl compare` tries the saved fixture with traffic." />
          </small>
        </section>
        {surveyed.last && <WeakPoints points={surveyed.last.weak_points} stale={!mesh} />}
      </aside>
      <section class="map-row" aria-label="Map">
        <div class="atlas">
          <MapCanvas {...{ scene, gestures, leastKm }} onScene={setScene} nodes={nodes.length} escape={() => pick("")}>
            <div class="map-tools">
              {names.length > 1 && (
                <Button onClick={() => pickLink(firstLink(names, links, picked))}>Link profile</Button>
              )}
              <PollProblem error={top.layer.error ?? after.error ?? relief.error} />
            </div>
          </MapCanvas>
          {geographic && <CoverageKey {...top} />}
          <Legend nodes={nodes} relief={!!relief.picture}>
            <span class="ringed">Its loss would split the mesh</span>
            {geographic && <Shape role="repeater" colour="bad" label="Trial repeater: drag it" />}
          </Legend>
        </div>
        {link && <PlannedLink link={link} names={names} land={mesh?.land} />}
      </section>
    </div>
  );
}

/** Its `last` is of the same land. While a trial is dragged there is no `value`. */
function useSurvey(land: Land, dragging: boolean): Polled<Survey> {
  const { value, last, error } = usePoll(once, (stop) => survey(land, stop), [land, trials.value]);
  return { value: dragging ? undefined : value, last: last?.land.ground === land.ground ? last : undefined, error };
}

/** A trial stands where the user has put it, also before the next survey has come. */
function mapNodes({ fixture }: Land, mesh?: Survey): MapNode[] {
  const weak = new Set(mesh?.weak_points.map(({ node }) => node));
  return [
    ...fixture.nodes.map((n): MapNode => ({ ...n, powered: true, mark: weak.has(n.name) ? "weak" : undefined })),
    ...trials.value.map((t): MapNode => ({ ...t, role: "repeater", powered: true, mark: "trial" })),
  ];
}

/** Returns the links of an earlier survey that no change of a trial bears on. */
function standingLinks({ fixture }: Land, earlier?: Survey): MeshLink[] {
  const names = new Set(fixture.nodes.map(({ name }) => name));
  return earlier?.links.filter(({ from, to }) => names.has(from) && names.has(to)) ?? [];
}

function PlannedLink({ link, names, land }: { link: Ends; names: string[]; land?: Land }) {
  const ask = async (stop: AbortSignal) => {
    if (!land) return undefined;
    const atMedian = { ...land.fixture, air: { ...land.fixture.air, shadowing_db: 0 } }; // as the survey's links are
    return call("fixtures.budget", { source: { definition: atMedian }, ground: land.ground, ...link }, stop);
  };
  const { value, error } = usePoll(once, ask, [link, land]);
  return (
    <LinkPanel link={link} names={names} budget={{ value: value?.budget, error }}>
      <small>A plan's links are at the median loss. A session adds the shadowing that its seed draws.</small>
      <Warnings list={value?.warnings ?? []} />
    </LinkPanel>
  );
}
