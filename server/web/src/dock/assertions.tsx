// The verdicts on the fixture's assertions. They are judged on demand, since one may type on a console.
import { signal } from "@preact/signals";
import { call } from "../api";
import type { AssertionResult } from "../api.gen";
import { count, seconds, stopwatch, visible } from "../format";
import type { Mesh } from "../mesh";
import { once, usePoll } from "../poll";
import { runningSession } from "../state";
import { Badge, Button, Empty, Tree } from "../ui";

const last = signal<{ session: string; at: number; results: AssertionResult[] } | undefined>(undefined);

export function Assertions({ mesh: { id: session, live, verdicts = [] } }: { mesh: Mesh }) {
  const original = runningSession(session)?.replay_of;
  const askOriginal = async (stop: AbortSignal) =>
    original ? (await call("recorder.describe", { session: original }, stop)).verdicts : undefined;
  const recorded = usePoll(once, askOriginal, [original]).value ?? verdicts;
  const check = async () => {
    const { now } = await call("bench.describe", { session });
    last.value = { session, at: seconds(now), results: (await call("bench.check", { session })).assertions };
  };
  const checked = live && last.value?.session === session ? last.value : undefined;
  const kept = recorded.flatMap(({ result }) => result ?? []);
  const keptAt = Math.max(0, ...recorded.map(({ at }) => seconds(at)));
  const results = checked?.results ?? kept;
  return (
    <>
      <div class="row tools">
        {live && (
          <Button look="primary" onClick={check}>
            Check now
          </Button>
        )}
        <span role="status">
          {!!checked?.results.length && `${score(checked.results)} at ${stopwatch(checked.at)}. `}
          {kept.length > 0 && `In the recording, ${score(kept)} when last checked, by ${stopwatch(keptAt)}.`}
        </span>
      </div>
      <div class="split">
        {results.length === 0 ? (
          <NoVerdicts live={live} checked={!!checked} />
        ) : (
          <ul class="verdicts" tabIndex={0}>
            {results.map((result) => (
              <Verdict {...result} />
            ))}
          </ul>
        )}
      </div>
    </>
  );
}

function score(results: AssertionResult[]): string {
  return `${results.filter((r) => r.passed).length} of ${count(results.length, "assertion")} held`;
}

function NoVerdicts({ live, checked }: { live: boolean; checked: boolean }) {
  if (!live) {
    return <Empty title="This recording keeps no verdicts">Replay it, and check the assertions at any point.</Empty>;
  }
  if (!checked)
    return <Empty title="Not checked yet">The fixture's assertions are judged against the run so far.</Empty>;
  return (
    <Empty title="This fixture has no assertions">
      Add some under <code>assertions:</code> to say what must hold of a run.
    </Empty>
  );
}

function Verdict({ name, passed, inconclusive, detail, explanation }: AssertionResult) {
  return (
    <li>
      {inconclusive ? (
        <Badge tone="warn">Inconclusive</Badge>
      ) : (
        <Badge tone={passed ? "good" : "bad"}>{passed ? "Pass" : "Fail"}</Badge>
      )}
      <div class="grow">
        {visible(name)} <span class="muted">· {visible(detail)}</span>
        {explanation && (
          <details>
            <summary>The message's journey</summary>
            <Tree text={explanation} />
          </details>
        )}
      </div>
    </li>
  );
}
