// One button for a mesh and an endpoint.
import type { Ref } from "preact";
import { useRef, useState } from "preact/hooks";
import { call, stream, type Params } from "./api";
import type { Build, FixturesResponse, SessionSpec } from "./api.gen";
import { count, figure } from "./format";
import { once, usePoll } from "./poll";
import { follow, notify, refreshStatus } from "./state";
import { Field, Form, Options, PollProblem, Progress } from "./ui";

const defaultFixture = "fife-strict";

/** Starts a session that outlives the page, and returns its id. */
export async function openSession(
  spec: Params<SessionSpec>,
  progress?: (started: number, total: number) => void,
  stop?: AbortSignal,
): Promise<string> {
  let id = "";
  for await (const step of stream("bench.open", { spec, stay: true }, stop)) {
    progress?.(step.started, step.total);
    id = step.session?.id ?? id;
  }
  return id;
}

export async function show(id: string): Promise<void> {
  await refreshStatus();
  follow(id);
}

async function serveAndShow(session: string): Promise<void> {
  const served = await call("bench.serve", { session }).catch((error: Error) => error);
  await show(session);
  if (served instanceof Error) notify(`The mesh is up, but nothing is served: ${served.message}`, true);
}

/** A browser lets a page read a file only as it was when it was chosen, so one that has changed is asked for again. */
async function read(file: File, chooser: HTMLInputElement): Promise<string> {
  const text = await file.text().catch(() => {
    chooser.click();
    throw new Error(`${file.name} has changed on disk since you chose it. Choose it again.`);
  });
  if (text === "") throw new Error(`${file.name} is empty.`);
  return text;
}

export function Start() {
  // Nothing is shown until both have come, since each would move the button.
  const { value, error } = usePoll(once, () => Promise.all([call("bench.fixtures"), call("firmware.list")]), []);
  if (value) return <Choices fixtures={value[0].fixtures} builds={value[1].builds} />;
  return <PollProblem error={error} />;
}

function Choices({ fixtures, builds }: Pick<FixturesResponse, "fixtures"> & { builds: Build[] }) {
  const [progress, setProgress] = useState<{ text: string; done?: number; total?: number; cancel: () => void }>();
  const [file, setFile] = useState<File>();
  const chooser = useRef<HTMLInputElement>(null);

  const start = async ({ fixture, firmware, seed }: Record<string, string>) => {
    const stop = new AbortController();
    const cancel = () => stop.abort();
    const report = (done: number, total: number) =>
      setProgress({ text: `${figure(done)} of ${count(total, "node")} started`, done, total, cancel });
    try {
      setProgress({ text: "Starting the nodes…", cancel });
      const source = file ? { fixture: file.name, text: await read(file, chooser.current!) } : { fixture };
      const spec = { ...source, firmware, seed: seed?.trim() || undefined, live: true };
      await serveAndShow(await openSession(spec, report, stop.signal));
    } catch (error) {
      if (!stop.signal.aborted) throw error;
    } finally {
      setProgress(undefined);
    }
  };

  return (
    <div class="sheet narrow start">
      <h1>A mesh to point your app at</h1>
      <p class="muted">
        The bench starts the nodes, serves the first companion over TCP, and shows all that happens on its link and on
        the air.
      </p>
      {builds.length === 0 && (
        <p class="muted">
          The library has no builds, so the nodes will be a model. <a href="#/firmware">Get the real firmware</a>
        </p>
      )}
      <Form class="stack" submit={start}>
        <fieldset class="choices">
          <legend>Fixture</legend>
          {fixtures.map((f) => (
            <label key={f.name} class="choice">
              <input
                type="radio"
                name="fixture"
                value={f.name}
                defaultChecked={f.name === defaultFixture}
                onChange={() => setFile(undefined)}
              />
              <span>
                <strong>{f.name}</strong> <span class="muted">{count(f.nodes, "node")}</span>
                <small>{f.description}</small>
              </span>
            </label>
          ))}
          <OwnFixture file={file} choose={setFile} chooser={chooser} />
        </fieldset>
        <div class="columns">
          <Field label="Firmware">
            <select name="firmware">
              <option value="">
                {builds.length
                  ? "As the fixture says, or the newest build"
                  : "As the fixture says, or the built-in model"}
              </option>
              <option value="builtin">Built-in model</option>
              <Options names={[...new Set(builds.map((b) => b.label))]} />
            </select>
          </Field>
          <Field label="Seed">
            <input name="seed" inputMode="numeric" placeholder="The fixture's" />
          </Field>
        </div>
        <button class="primary large">Give me a mesh and an endpoint</button>
        {progress && <Progress {...progress} />}
      </Form>
    </div>
  );
}

interface OwnFixtureProps {
  file?: File;
  choose: (file?: File) => void;
  chooser: Ref<HTMLInputElement>;
}

function OwnFixture({ file, choose, chooser }: OwnFixtureProps) {
  const chosen = (input: HTMLInputElement) => {
    choose(input.files?.[0]);
    input.value = ""; // so that the same file can be chosen again once it is mended
  };
  return (
    <div class="choice">
      <input type="radio" name="fixture" value="" aria-label="A file of your own" checked={!!file} disabled={!file} />
      <label class="file">
        <strong>{file?.name ?? "A file of your own"}</strong>
        <small>
          A fixture in YAML or JSON. <u>Choose {file ? "another" : "a file"}…</u>
        </small>
        <input
          ref={chooser}
          type="file"
          class="unseen"
          accept=".yaml,.yml,.json"
          onChange={(e) => chosen(e.currentTarget)}
        />
      </label>
    </div>
  );
}
