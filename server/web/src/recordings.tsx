import { useState } from "preact/hooks";
import { call } from "./api";
import type { Recording } from "./api.gen";
import { bytes, figure, seconds, stopwatch, visible } from "./format";
import { usePoll } from "./poll";
import { Kind } from "./shell";
import { Badge, Button, Empty, PollProblem } from "./ui";

const mostListed = 2000;

const figures: Record<string, (r: Recording) => string | undefined> = {
  Nodes: (r) => figure(r.nodes),
  Seed: (r) => r.seed,
  "Ran for": (r) => r.final && stopwatch(seconds(r.final.now)),
  Packets: (r) => r.final?.counts && figure(r.final.counts.transmissions),
  Size: (r) => bytes(r.size),
};

/** Lists the recordings. Each opens in the views of a running session. */
export function Recordings() {
  const [max, setMax] = useState(100);
  const { last: value, error } = usePoll(3000, (stop) => call("recorder.list", { max }, stop), [max]);
  const listed = value?.recordings ?? [];
  return (
    <div class="sheet">
      <h1>Recordings</h1>
      <p class="muted">Every session is recorded, those of your test suites too.</p>
      <PollProblem error={error} />
      {value && listed.length === 0 && (
        <Empty title="Nothing is recorded yet">
          <a href="#/new">Start a mesh</a>, or run <code>meshctl test</code>.
        </Empty>
      )}
      {listed.length > 0 && (
        <table class="card recordings">
          <thead>
            <tr>
              <th>Fixture</th>
              <th>Started</th>
              <th>Nodes ran</th>
              {Object.keys(figures).map((name) => (
                <th class="number">{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {listed.map((r) => (
              <tr key={r.id}>
                <td>
                  <a href={`#/session/${r.id}`}>{visible(r.fixture) || r.id}</a>{" "}
                  {r.live && <Badge tone="info">Running</Badge>}
                  <RecordingBadges recording={r} />
                </td>
                <td>{new Date(r.started ?? 0).toLocaleString()}</td>
                <td>
                  <Kind of={r.final ?? r} />
                </td>
                {Object.entries(figures).map(([name, of]) => (
                  <td class="number" data-name={name}>
                    {of(r) ?? "–"}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {value && value.total_matched > listed.length && (
        <p class="row muted">
          The newest {figure(listed.length)} of {figure(value.total_matched)}.
          {max < mostListed && <Button onClick={() => setMax(mostListed)}>Show more</Button>}
        </p>
      )}
    </div>
  );
}

/** What to know of a recording before reading it. */
export function RecordingBadges({ recording: r }: { recording: Recording }) {
  return (
    <>
      {r.replay_of && <Badge title={`A replay of ${r.replay_of}`}>Replay</Badge>}
      {r.verdicts > 0 && (
        <Badge tone={r.verdicts_passed === r.verdicts ? "good" : "bad"}>
          {r.verdicts_passed} of {r.verdicts} passed
        </Badge>
      )}
      {r.failure && (
        <Badge tone="bad" title={r.failure}>
          Incomplete
        </Badge>
      )}
      {r.damage.length > 0 && (
        <Badge tone="bad" title={r.damage.join("\n")}>
          Damaged
        </Badge>
      )}
    </>
  );
}
