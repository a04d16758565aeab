// Trying new repeaters in a fixture. Nothing here changes a running mesh.
import { signal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { go, pickInAddress } from "../address";
import { call } from "../api";
import type { Fixture } from "../api.gen";
import { once, usePoll } from "../poll";
import { sessionName } from "../shell";
import { sessions } from "../state";
import { Empty, Field, Options, PollProblem, Warnings } from "../ui";
import { Sketch } from "./sketch";

const shippedName = pickInAddress("fixture");
const fileName = pickInAddress("file");
const groundName = pickInAddress("ground");
/** The address cannot hold it, so it lasts until the page is loaded again. */
const file = signal<{ fixture: string; text: string } | undefined>(undefined);

/** Starts from the running session with that id, or else from the fixture that the address names. */
export function Planner({ session }: { session?: string }) {
  const own = fileName.value === file.value?.fixture ? file.value : undefined;
  const chosen = session || fileName.value || shippedName.value || "fife-strict";
  const pulled = groundName.value === "pulled";
  const read = async (stop: AbortSignal): Promise<Fixture> => {
    if (session) return call("planner.snapshot", { session }, stop);
    if (fileName.value && !own) throw new Error(`The page has been loaded anew; choose ${chosen} again.`);
    if (own?.text === "") throw new Error(`${chosen} is empty.`);
    return (await call("fixtures.read", { source: own ?? { fixture: chosen } }, stop)).definition!;
  };
  const { value: fixture, error } = usePoll(once, read, [chosen, own]);
  const land = useMemo(() => fixture && { fixture, ground: pulled ? { pulled } : { session } }, [fixture, pulled]);
  const shipped = usePoll(once, () => call("bench.fixtures"), []).value?.fixtures.map((f) => f.name) ?? [];
  const picker = (
    <section>
      <h1>Where should a repeater go?</h1>
      <FixturePicker chosen={chosen} shipped={shipped} />
      {session && <small>A copy of the mesh as it was when this opened, with every node on and no faults.</small>}
      <Field label="Ground" hint={pulled ? "`meshctl terrain pull --fixture FILE` downloads them." : undefined}>
        <select
          aria-label="Ground"
          value={groundName.value}
          onChange={(e) => (groundName.value = e.currentTarget.value)}
        >
          <option value="">{session ? "As in the session" : "Flat"}</option>
          <option value="pulled">Downloaded terrain tiles</option>
        </select>
      </Field>
      <Warnings list={fixture?.warnings ?? []} />
    </section>
  );
  if (land) return <Sketch land={land} picker={picker} />;
  return (
    <div class="bench">
      <aside class="side">{picker}</aside>
      <Empty title={error ? "This fixture cannot be planned" : "Reading the fixture…"}>
        <PollProblem error={error} />
      </Empty>
    </div>
  );
}

function FixturePicker({ chosen, shipped }: { chosen: string; shipped: string[] }) {
  const isRunning = (id: string) => sessions.value.some((s) => s.id === id);
  const open = (picks: Record<string, string>) =>
    go(`plan?${new URLSearchParams(groundName.value ? { ...picks, ground: groundName.value } : picks)}`);
  const choose = (name: string) => (isRunning(name) ? go(`plan/${name}`) : open({ fixture: name }));
  const upload = async (input: HTMLInputElement) => {
    const given = input.files?.[0];
    if (!given) return;
    file.value = { fixture: given.name, text: await given.text() };
    if (given.name !== fileName.value) open({ file: given.name }); // else it keeps its trials
    input.value = ""; // so that the same file can be chosen again once it is mended
  };
  return (
    <>
      <Field label="Fixture">
        <select aria-label="Fixture" value={chosen} onChange={(e) => choose(e.currentTarget.value)}>
          {sessions.value.map((s) => (
            <option key={s.id} value={s.id}>
              {sessionName(s)}, running
            </option>
          ))}
          <Options names={shipped.includes(chosen) || isRunning(chosen) ? shipped : [chosen, ...shipped]} />
        </select>
      </Field>
      <label class="own-file">
        Choose a file of your own…
        <input type="file" class="unseen" accept=".yaml,.yml,.json" onChange={(e) => upload(e.currentTarget)} />
      </label>
    </>
  );
}
