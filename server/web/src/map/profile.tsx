// The panel for a link: the ground along it, and its budget both ways.
import type { ComponentChildren } from "preact";
import type { BudgetResponse, LinkBudget, ProfilePoint } from "../api.gen";
import { capital, percent, visible } from "../format";
import { isChancy, pickLink, type Ends } from "../mesh";
import type { Polled } from "../poll";
import { Facts, Field, Options, PanelHead, PollProblem, type Tone } from "../ui";

interface Props {
  link: Ends;
  /** The nodes that can be its ends. */
  names: string[];
  budget: Polled<BudgetResponse | undefined>;
  /** Says what the budget leaves out. */
  children?: ComponentChildren;
}

export function LinkPanel({ link, names, budget: { value, error }, children }: Props) {
  // Choosing the other end turns the link round.
  const choose = (key: keyof Ends, name: string) => {
    const chosen = { ...link, [key]: name };
    pickLink(chosen.from === chosen.to ? { from: link.to, to: link.from } : chosen);
  };
  const end = (key: keyof Ends) => (
    <Field label={capital(key)}>
      <select value={link[key]} onChange={(e) => choose(key, e.currentTarget.value)}>
        <Options names={names} />
      </select>
    </Field>
  );
  return (
    <aside class="panel" aria-label="Link">
      <PanelHead title="Link" close={() => pickLink(undefined)} />
      <div class="columns">
        {end("from")}
        {end("to")}
      </div>
      <PollProblem error={error} />
      {value && !error && (
        <>
          <Budget budget={value.forward!} />
          <Budget budget={value.reverse!} />
          {value.profile.length > 2 && <Profile points={value.profile} />}
          {children}
        </>
      )}
    </aside>
  );
}

const plot = { width: 326, height: 170, left: 44, right: 324, top: 8, bottom: 152 };

function Profile({ points }: { points: ProfilePoint[] }) {
  const km = points.at(-1)!.distance_km;
  const low = Math.min(...points.map((p) => Math.min(p.ground_m, p.ray_m - p.fresnel_m)));
  const high = Math.max(...points.map((p) => Math.max(p.ground_m, p.ray_m + p.fresnel_m)), low + 1);
  const x = (p: ProfilePoint) => plot.left + (p.distance_km / km) * (plot.right - plot.left);
  const y = (metres: number) => plot.bottom - ((metres - low) / (high - low)) * (plot.bottom - plot.top);
  const trace = (height: (p: ProfilePoint) => number, along = points) =>
    along.map((p) => `${x(p).toFixed(1)},${y(height(p)).toFixed(1)}`).join(" ");
  const zone = [trace((p) => p.ray_m + p.fresnel_m), trace((p) => p.ray_m - p.fresnel_m, points.toReversed())];
  const ground = [`${plot.left},${plot.bottom}`, trace((p) => p.ground_m), `${plot.right},${plot.bottom}`];
  const sight = points.some((p) => p.ground_m > p.ray_m) ? "blocked" : "clear";
  return (
    <figure class="profile">
      <svg viewBox={`0 0 ${plot.width} ${plot.height}`} role="img" aria-label="The ground along the link">
        <polygon class="zone" points={zone.join(" ")} />
        <polygon class="ground" points={ground.join(" ")} />
        <polyline class={`ray ${sight}`} points={trace((p) => p.ray_m)} />
        {[low, high].map((metres) => (
          <text x={plot.left - 4} y={y(metres) + 3} text-anchor="end">
            {Math.round(metres)} m
          </text>
        ))}
        <text x={plot.left} y={plot.height - 4}>
          0
        </text>
        <text x={plot.right} y={plot.height - 4} text-anchor="end">
          {km.toFixed(1)} km
        </text>
      </svg>
      <figcaption class="muted">
        The line of sight is {sight}. Around it is the first Fresnel zone. The ground has the earth's bulge.
      </figcaption>
    </figure>
  );
}

function verdictOn(b: LinkBudget): [string, Tone] {
  const share = `${percent(b.delivery)} of packets get across`;
  if (!b.heard) return [`not heard: ${visible(b.reason)}${b.delivery >= 0.01 ? `; ${share}` : ""}`, "bad"];
  return isChancy(b) ? [`only ${share}`, "warn"] : [`heard, with ${b.margin_db.toFixed(1)} dB to spare`, "good"];
}

function Budget({ budget: b }: { budget: LinkBudget }) {
  const [verdict, tone] = verdictOn(b);
  const terms = b.terms.map(({ name, db }, i): [string, string] => [name, `${db.toFixed(1)} ${i ? "dB" : "dBm"}`]);
  return (
    <details>
      <summary>
        {visible(b.from)} → {visible(b.to)}: <strong class={`verdict ${tone}`}>{verdict}</strong>
      </summary>
      {terms.length > 0 && (
        <Facts
          facts={[
            ...terms,
            ["= RSSI", `${b.rssi_dbm.toFixed(1)} dBm`],
            ["= SNR", `${b.snr_db.toFixed(1)} dB`],
            ["fading", b.fading_db > 0 && `± ${b.fading_db.toFixed(1)} dB`],
          ]}
        />
      )}
    </details>
  );
}

/** Returns a link to start from: one of the picked node, if it has any. */
export function firstLink(names: string[], links: Ends[], picked: string): Ends {
  const from = picked || (links[0]?.from ?? names[0]!);
  return { from, to: links.find((link) => link.from === from)?.to ?? names.find((name) => name !== from)! };
}
