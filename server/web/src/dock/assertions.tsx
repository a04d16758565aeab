// The verdicts on the fixture's assertions. They are judged on demand, since one may type on a console.
import { signal } from "@preact/signals";
import { call } from "../api";
import type { AssertionResult, RecordedVerdict } from "../api.gen";
import { count, seconds, stopwatch, visible } from "../format";
import type { Mesh } from "../mesh";
import { Badge, Button, Empty, Tree } from "../ui";

const last = signal<{ session: string; at: number; results: AssertionResult[] } | undefined>(undefined);

export function Assertions({ mesh: { id: session, live, verdicts = [] } }: { mesh: Mesh }) {
  if (!live) return <Recorded verdicts={verdicts} />;
  const check = async () => {
    const { now } = await call("bench.describe", { session });
    last.value = { session, at: seconds(now), results: (await call("bench.check", { session })).assertions };
  };
  const { at = 0, results } = last.value?.session === session ? last.value : {};
  const held = results?.filter((r) => r.passed).length;
  return (
    <>
      <div class="row tools">
        <Button look="primary" onClick={check}>
          Check now
        </Button>
        <span role="status">{!!results?.length && `${held} of ${count(results.length, "assertion")} held at ${stopwatch(at)}.`}</span>
      </div>
      <div class="split">
        {!results && <Empty title="Not checked yet">The fixture's assertions are judged against the run so far.</Empty>}
        {results?.length === 0 && (
          <Empty title="This fixture has no assertions">
            Add some under <code>assertions:</code> to say what must hold of a run.
          </Empty>
        )}
        {!!results?.length && (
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

function Recorded({ verdicts }: { verdicts: RecordedVerdict[] }) {
  if (verdicts.length === 0) {
    return <Empty title="This recording keeps no verdicts">Replay it, and check the assertions at any point of the run.</Empty>;
  }
  const held = verdicts.filter((v) => v.result?.passed).length;
  const lastAt = verdicts.reduce((latest, v) => Math.max(latest, seconds(v.at)), 0);
  return (
    <>
      <div class="row tools">
        <span role="status">{`${held} of ${count(verdicts.length, "assertion")} held when last checked, by ${stopwatch(lastAt)}.`}</span>
      </div>
      <div class="split">
        <ul class="verdicts" tabIndex={0}>
          {verdicts.map(({ result }) => result && <Verdict {...result} />)}
        </ul>
      </div>
    </>
  );
}

function Verdict({ name, passed, inconclusive, detail, explanation }: AssertionResult) {
  return (
    <li>
      {inconclusive ? <Badge tone="warn">Inconclusive</Badge> : <Badge tone={passed ? "good" : "bad"}>{passed ? "Pass" : "Fail"}</Badge>}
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
