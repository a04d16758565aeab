// A session or a recording: the side panel, the map and the dock.
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { pickInAddress } from "./address";
import { call } from "./api";
import type { Counts, RecorderDescribeResponse, Session, Window } from "./api.gen";
import { Clock } from "./clock";
import { Companions } from "./companions";
import { Dock } from "./dock/dock";
import { FaultList } from "./faults/list";
import { count, figure, seconds, span, stopwatch, visible } from "./format";
import { MapView } from "./map/view";
import { useLiveMesh, type Mesh } from "./mesh";
import { once, usePoll } from "./poll";
import { RecordingBadges } from "./recordings";
import { Send } from "./send";
import { Kind, SessionPicker, Shell } from "./shell";
import { openSession, show } from "./start";
import { followed, refreshStatus, runningSession, sessions } from "./state";
import { Badge, Button, ConfirmButton, Empty, Facts, Field, PollProblem, Warnings } from "./ui";

export function Bench({ id }: { id: string }) {
  const session = runningSession(id);
  return session ? <Live session={session} /> : <Past id={id} />;
}

function Live({ session }: { session: Session }) {
  const { last: mesh, error } = useLiveMesh(session.id, session.nodes);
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
            {sessions.value.length > 1 ? (
              <SessionPicker id={session.id} />
            ) : (
              <h1 class="grow">{visible(session.fixture)}</h1>
            )}
            <ConfirmButton label="End" question={`End ${session.fixture}?`} action={end}>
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
            <Companions mesh={mesh} session={session} />
            <FaultList mesh={mesh} now={seconds(session.now)} />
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

/** The time that a recording's map shows, such as `40s`; the end by default. */
const scrubbedTo = pickInAddress("at");

function Past({ id }: { id: string }) {
  // Another process, such as `meshctl test`, may still be writing it.
  const [growing, setGrowing] = useState(false);
  const at = scrubbedTo.value;
  const { value, error } = usePoll(
    growing ? 2000 : once,
    (stop) => call("recorder.describe", { session: id }, stop),
    [],
  );
  const earlier = usePoll(
    once,
    async (stop) => (at ? call("recorder.describe", { session: id, at }, stop) : undefined),
    [at],
  );
  const shown = earlier.last ?? value;
  const recording = value?.recording;
  useEffect(() => setGrowing(!!recording?.live), [recording]);
  const mesh = useMemo((): Mesh | undefined => {
    if (!shown) return undefined;
    const { nodes, links, verdicts } = shown;
    return { id, live: false, growing, nodes, links, faults: [], verdicts, final: recording?.final };
  }, [shown, growing, recording]);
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
            <Scrubber whole={value.window} shown={seconds(shown?.window?.end)} />
            <PollProblem error={earlier.error} />
          </section>
        )}
      </Views>
    </Shell>
  );
}

/** Picks the time that the map shows. */
function Scrubber({ whole, shown }: { whole: Window; shown: number }) {
  const [first, last] = [Math.ceil(seconds(whole.trimmed_until)), Math.ceil(seconds(whole.end))];
  const value = scrubbedTo.value ? seconds(scrubbedTo.value) : last;
  const change = (at: number) => (scrubbedTo.value = at < last ? `${at}s` : "");
  const hint = "It has the links that had carried a packet, and still stood. The totals and tabs cover the whole run.";
  return (
    <Field label={`The map at ${stopwatch(shown)}`} hint={hint}>
      <input type="range" min={first} max={last} value={value} onInput={(e) => change(e.currentTarget.valueAsNumber)} />
    </Field>
  );
}

function AboutRecording({ recording, window }: RecorderDescribeResponse) {
  if (!recording) return null;
  const replay = async () =>
    show(await openSession({ replay: { recording: recording.id }, pacing: { clock: "paced" } }));
  const trimmed = window?.trimmed
    ? `Records up to ${stopwatch(seconds(window.trimmed_until))} were deleted to bound the disk use.`
    : "";
  return (
    <section>
      <h1>{visible(recording.fixture)}</h1>
      {!recording.live && <p class="muted">This session has ended.</p>}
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
        <Button
          icon="play"
          title="Run it again from its journal, as a new session"
          disabled={recording.live}
          onClick={replay}
        >
          Replay
        </Button>
        <a href="#/new">Start a new mesh</a>
      </div>
      {followed.value && <a href="#/">{visible(followed.value.fixture)} is running</a>}
    </section>
  );
}

function Views({
  mesh,
  error,
  counts,
  children,
}: {
  mesh?: Mesh;
  error?: Error;
  counts?: Counts;
  children: ComponentChildren;
}) {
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
