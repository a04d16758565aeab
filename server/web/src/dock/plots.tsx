// Airtime and delivery over simulated time.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { call } from "../api";
import type { TimelineResponse, TimelineResponse_Bucket as Bucket } from "../api.gen";
import { seconds, span, stopwatch } from "../format";
import { useKept } from "../kept";
import { whileGrowing, type Mesh } from "../mesh";
import { usePoll } from "../poll";
import { colour, theme } from "../state";
import { Empty, PollProblem } from "../ui";

interface Line {
  label: string;
  colour: string;
  value: (bucket: Bucket) => number;
}

const charts: { title: string; lines: Line[] }[] = [
  { title: "Seconds on the air", lines: [{ label: "All nodes", colour: "accent", value: (b) => seconds(b.airtime) }] },
  {
    title: "Receptions",
    lines: [
      { label: "Received", colour: "good", value: (b) => b.receptions },
      { label: "Collided", colour: "bad", value: (b) => b.collided },
      {
        label: "Lost otherwise",
        colour: "link",
        value: (b) => b.too_weak + b.transmitting + b.powered_off + b.faulted,
      },
    ],
  },
  {
    title: "Messages",
    lines: [
      { label: "Sent", colour: "accent", value: (b) => b.messages_sent },
      { label: "Delivered", colour: "good", value: (b) => b.messages_delivered },
      { label: "Acknowledged", colour: "room", value: (b) => b.messages_acked },
    ],
  },
];

const windows = { "The whole run": "", "The last hour": "-1h", "The last 5 minutes": "-5m" };
const timeSteps = [
  0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400, 864000, 8640000, 86400000,
];

export function Plots({ mesh }: { mesh: Mesh }) {
  const [start, setStart] = useKept(`${mesh.id} window`, "");
  const { value, error } = usePoll(
    whileGrowing(mesh, 1500),
    (stop) => call("recorder.timeline", { session: mesh.id, start, buckets: 60 }, stop),
    [start],
  );
  return (
    <>
      <div class="row tools">
        <select aria-label="Window" value={start} onChange={(e) => setStart(e.currentTarget.value)}>
          {Object.entries(windows).map(([label, value]) => (
            <option value={value}>{label}</option>
          ))}
        </select>
        {!!value?.total?.transmissions && (
          <span class="muted">Each step is the sum over {span(seconds(value.width))}.</span>
        )}
      </div>
      <PollProblem error={error} />
      <div class="split plots">
        {value?.total?.transmissions
          ? charts.map((chart) => <Plot key={chart.title} {...chart} timeline={value} />)
          : value && <Empty title="Nothing to plot">No packet has been on the air in this time.</Empty>}
      </div>
    </>
  );
}

function Plot({ title, lines, timeline }: { title: string; lines: Line[]; timeline: TimelineResponse }) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  const [hovered, setHovered] = useState<number>();
  const data = useMemo((): uPlot.AlignedData => {
    // One more point gives the last step its width.
    const steps = [...timeline.buckets, ...timeline.buckets.slice(-1)];
    const first = seconds(steps[0]?.at);
    const stacked = (bucket: Bucket, top: number) =>
      lines.slice(0, top + 1).reduce((sum, line) => sum + line.value(bucket), 0);
    return [
      steps.map((_, i) => first + i * seconds(timeline.width)),
      ...lines.map((_, i) => steps.map((bucket) => stacked(bucket, i))).reverse(),
    ];
  }, [timeline]);

  useEffect(() => {
    const made = (plot.current = new uPlot(options(lines, setHovered), data, box.current!));
    const sizer = new ResizeObserver(([entry]) =>
      made.setSize({ width: entry!.contentRect.width, height: entry!.contentRect.height }),
    );
    sizer.observe(box.current!);
    return () => {
      sizer.disconnect();
      made.destroy();
    };
  }, [theme.value]);
  useEffect(() => plot.current?.setData(data), [data]);

  const bucket = timeline.buckets[hovered ?? -1];
  return (
    <figure>
      <figcaption>
        <h3>
          {title} <span class="muted">{bucket ? `from ${stopwatch(seconds(bucket.at))}` : "in all"}</span>
        </h3>
        {lines.map((line) => (
          <span class="key" style={{ "--key": `var(--${line.colour})` }}>
            {line.label}{" "}
            <strong>{line.value(bucket ?? timeline.total!).toLocaleString("en", { maximumFractionDigits: 1 })}</strong>
          </span>
        ))}
      </figcaption>
      <div ref={box} class="plot" aria-hidden="true" />
    </figure>
  );
}

/** A step reaches from its point to the next, so it is not always that of the nearest point, which uPlot gives. */
function stepUnderCursor(plot: uPlot): number | undefined {
  const { left = -1 } = plot.cursor;
  if (left < 0) return undefined;
  const time = plot.posToVal(left, "x");
  return Array.from(plot.data[0].slice(0, -1)).findLastIndex((start) => start <= time);
}

/** The lines are stacked: the tallest is drawn first, and the others over it. */
function options(lines: Line[], hover: (index?: number) => void): uPlot.Options {
  const axis = {
    stroke: colour("muted"),
    font: "11px system-ui, sans-serif",
    grid: { stroke: colour("line"), width: 1 },
    ticks: { show: false },
  };
  const steps = uPlot.paths.stepped!({ align: 1 });
  return {
    width: 300,
    height: 150,
    padding: [8, 18, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: { x: { time: false }, y: { range: (_, __, max) => [0, Math.max(max * 1.1, 1)] } },
    axes: [
      {
        ...axis,
        size: 24,
        space: 70,
        incrs: timeSteps,
        values: (_, ticks, __, ___, step) => ticks.map((t) => stopwatch(t, step < 1 ? 1 : 0)),
      },
      {
        ...axis,
        size: 40,
        values: (_, ticks) =>
          ticks.map((n) => n.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 4 })),
      },
    ],
    series: [
      {},
      ...lines
        .toReversed()
        .map((line) => ({ fill: colour(line.colour), width: 0, paths: steps, points: { show: false } })),
    ],
    hooks: { setCursor: [(plot) => hover(stepUnderCursor(plot))] },
  };
}
