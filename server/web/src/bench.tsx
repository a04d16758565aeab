// A session or a recording: the side panel, the map and the dock.
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { call } from "./api";
import type { Counts, RecorderDescribeResponse, Session, Window } from "./api.gen";
import { Clock } from "./clock";
import { Companions } from "./companions";
import { Dock } from "./dock/dock";
import { FaultsInForce } from "./faults";
import { count, figure, seconds, span, stopwatch, visible } from "./format";
import { MapView } from "./map/view";
import { pickedNode, traced, useLiveMesh, type Mesh } from "./mesh";
import { once, usePoll } from "./poll";
import { RecordingBadges } from "./recordings";
import { Send } from "./send";
import { Kind, SessionPicker, Shell } from "./shell";
import { openSession, show } from "./start";
import { refreshStatus, sessions } from "./state";
import { Badge, Button, ConfirmButton, Empty, Facts, Field, PollProblem, Prose } from "./ui";

export function Bench({ id }: { id: string }) {
  useEffect(
    () => () => {
      pickedNode.value = "";
      traced.value = undefined;
    },
    [],
  );
  const session = sessions.value.find((s) => s.id === id);
  return session ? <Live session={session} /> : <Past id={id} />;
}

function Live({ session }: { session: Session }) {
  const { mesh, error } = useLiveMesh(session.id, session.nodes);
  const end = () => call("bench.end", { session: session.id }).then(refreshStatus);
  const bar = (
    <>
      <Kind of={session} />
      {session.replay_of && <Badge tone="info">Replay</Badge>}
      <Clock session={session} />
    </>
  );
  return (
    <Shell bar={bar}>
      <Views mesh={mesh} error={error} counts={session.counts}>
        <section>
          <header class="row">
            {sessions.value.length > 1 ? <SessionPicker id={session.id} /> : <h1 class="grow">{visible(session.fixture)}</h1>}
            <ConfirmButton label="End" question="End this session?" action={end}>
              Its nodes stop and its apps lose their connections. The recording is kept.
            </ConfirmButton>
          </header>
          <p class="muted">
            {count(session.nodes, "node")} · seed {session.seed}
          </p>
          {session.replay_of && <AboutReplay session={session} />}
          <Warnings list={[session.recording_error, ...session.warnings]} />
        </section>
        {mesh && (
          <>
            <Companions mesh={mesh} endpoints={session.endpoints} />
            <FaultsInForce mesh={mesh} now={seconds(session.now)} />
            <Send mesh={mesh} />
          </>
        )}
      </Views>
    </Shell>
  );
}

function AboutReplay({ session: { replay_of, now, duration } }: { session: Session }) {
  const [at, end] = [seconds(now), seconds(duration)];
  const progress = at < end ? "It stops at" : at === end ? "It has reached its end," : "It has gone on past its end,";
  return (
    <p role="status">
      A replay of <RecordingLink id={replay_of} />. {progress} {stopwatch(end)}.
    </p>
  );
}

const RecordingLink = ({ id }: { id: string }) => <a href={`#/session/${id}`}>{visible(id)}</a>;

function Past({ id }: { id: string }) {
  // Another process, such as `meshctl test`, may still be writing it.
  const [growing, setGrowing] = useState(false);
  // The time that the map shows, in seconds; the end by default.
  const [at, setAt] = useState<number>();
  const { value, error } = usePoll(growing ? 2000 : once, (stop) => call("recorder.describe", { session: id }, stop), []);
  const earlier = usePoll(once, async (stop) => (at === undefined ? undefined : call("recorder.describe", { session: id, at: `${at}s` }, stop)), [at]);
  const shown = earlier.value ?? value;
  const recording = value?.recording;
  useEffect(() => setGrowing(!!recording?.live), [recording]);
  const mesh = useMemo(
    () => shown && { id, live: false, growing, nodes: shown.nodes, links: shown.links, faults: [], verdicts: shown.verdicts },
    [shown, growing],
  );
  const bar = recording && (
    <>
      <Kind of={recording.final ?? recording} />
      <Badge tone="info">{growing ? "Running in another process" : "Recording"}</Badge>
      <RecordingBadges recording={recording} />
    </>
  );
  return (
    <Shell bar={bar}>
      <Views mesh={mesh} error={error} counts={recording?.final?.counts}>
        {value && <AboutRecording {...value} />}
        {value?.window && (
          <section>
            <Scrubber whole={value.window} shown={seconds(shown?.window?.end)} pick={setAt} />
            <PollProblem error={earlier.error} />
          </section>
        )}
      </Views>
    </Shell>
  );
}

/** Picks the time that the map shows. The far end is picked as undefined. */
function Scrubber({ whole, shown, pick }: { whole: Window; shown: number; pick: (at?: number) => void }) {
  const [first, last] = [Math.ceil(seconds(whole.trimmed_until)), Math.ceil(seconds(whole.end))];
  const change = (at: number) => pick(at < last ? at : undefined);
  return (
    <Field label={`The map at ${stopwatch(shown)}`}>
      <input type="range" min={first} max={last} defaultValue={last} onChange={(e) => change(e.currentTarget.valueAsNumber)} />
    </Field>
  );
}

function AboutRecording({ recording, window }: RecorderDescribeResponse) {
  if (!recording) return null;
  const replay = async () => show(await openSession({ replay: { recording: recording.id }, pacing: { clock: "paced" } }));
  const trimmed = window?.trimmed ? `Records up to ${stopwatch(seconds(window.trimmed_until))} were deleted to bound the disk use.` : "";
  return (
    <section>
      <h1>{visible(recording.fixture)}</h1>
      {recording.replay_of && (
        <p>
          A replay of <RecordingLink id={recording.replay_of} />.
        </p>
      )}
      {recording.damage.length > 0 && (
        <div class="problem" role="alert">
          This recording is damaged, and only what is sound is shown.
          {recording.damage.map((flaw) => (
            <p>{visible(flaw)}</p>
          ))}
        </div>
      )}
      <Facts
        facts={[
          ["Started", new Date(recording.started ?? 0).toLocaleString()],
          ["Ran for", stopwatch(seconds(window?.end))],
          ["Nodes", figure(recording.nodes)],
          ["Seed", recording.seed],
          ["Recording", recording.id],
          ["Digest", recording.final?.digest],
        ]}
      />
      <Warnings list={[recording.failure, trimmed, ...(recording.final?.warnings ?? [])]} />
      <div class="row">
        <Button icon="play" title="Run it again from its journal, as a new session" disabled={recording.live} onClick={replay}>
          Replay
        </Button>
        <a href="#/new">Start a new mesh</a>
      </div>
    </section>
  );
}

function Warnings({ list }: { list: string[] }) {
  const warnings = list.filter(Boolean);
  return warnings.length ? (
    <details class="warnings">
      <summary>{count(warnings.length, "warning")}</summary>
      {warnings.map((text) => (
        <p>
          <Prose text={text} />
        </p>
      ))}
    </details>
  ) : null;
}

function Views({ mesh, error, counts, children }: { mesh?: Mesh; error?: Error; counts?: Counts; children: ComponentChildren }) {
  if (!mesh && error) {
    return (
      <Empty title="This mesh cannot be shown">
        <PollProblem error={error} />
        <a href="#/recordings">See the recordings</a>
      </Empty>
    );
  }
  return (
    <div class="bench">
      <aside class="side" aria-label="Session">
        {children}
      </aside>
      <div class="stage">
        <Totals counts={counts} />
        {mesh ? <MapView mesh={mesh} /> : <Empty title="Loading the mesh…" />}
        {mesh && <Dock mesh={mesh} />}
      </div>
    </div>
  );
}

/** What is still under way is not lost. A recording of an earlier version may not say what was expected. */
function share(done: number, expected: number, pending: number): string {
  if (done > expected) return figure(done);
  return `${figure(done)} of ${figure(expected - pending)}${pending ? `, ${figure(pending)} under way` : ""}`;
}

function Totals({ counts: c }: { counts?: Counts }) {
  if (!c) return null;
  const totals = [
    ["Transmissions", figure(c.transmissions)],
    ["Receptions", figure(c.receptions)],
    ["Collisions", figure(c.collided)],
    ["Messages delivered", share(c.messages_delivered, c.messages_expected, c.messages_pending)],
    ["Acknowledged", share(c.messages_acked, c.acks_expected, c.acks_pending)],
    ["Median latency", c.messages_delivered ? span(seconds(c.median_latency)) : "–"],
    ["Highest duty cycle", `${c.highest_duty_percent.toFixed(1)} %`],
  ];
  return (
    <dl class="totals">
      {totals.map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
