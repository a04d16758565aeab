// The firmware library, and the nodes' flash.
import { signal } from "@preact/signals";
import { call, stream } from "./api";
import type { Build, FirmwarePullResponse, Session } from "./api.gen";
import { bytes, count, visible, words } from "./format";
import { usePoll } from "./poll";
import { sessionName } from "./shell";
import { notify, sessions } from "./state";
import { Badge, Button, ConfirmButton, Empty, PollProblem, Progress, Prose } from "./ui";

/** The download that is going on. It is kept outside the view, since it goes on while another is on show. */
const download = signal<{ cancel: () => void; step?: FirmwarePullResponse } | undefined>(undefined);

async function pull(): Promise<void> {
  const stop = new AbortController();
  const cancel = () => stop.abort();
  const failures: string[] = [];
  download.value = { cancel };
  try {
    for await (const step of stream("firmware.pull", {}, stop.signal)) {
      download.value = { cancel, step };
      if (step.failure) failures.push(step.failure);
    }
    const but = failures.length > 0 ? `, but ${failures.join("; ")}` : "";
    notify(`The library has the newest published builds${but}.`, failures.length > 0);
  } catch (error) {
    if (!stop.signal.aborted) throw error;
    notify("The download was cancelled.");
  } finally {
    download.value = undefined;
  }
}

function Download() {
  if (!download.value) return null;
  const { cancel, step } = download.value;
  if (!step) return <Progress text="Looking for the published builds…" cancel={cancel} />;
  const { asset, done_bytes: done, total_bytes: total } = step;
  const state = done < total ? `${bytes(done)} of ${bytes(total)}` : "checking it…";
  return <Progress text={`${asset}: ${state}`} done={done} total={total} cancel={cancel} />;
}

export function Library() {
  const { value, error } = usePoll(5000, (stop) => call("firmware.list", {}, stop), []);
  const used = new Map(sessions.value.flatMap((s) => s.builds).map((build) => [build.sha256, build]));
  const inUse = (build: Build) => used.has(build.sha256);
  const outside = [...used.values()].filter(({ sha256 }) => !value?.builds.some((b) => b.sha256 === sha256));
  const builds = [...(value?.builds ?? []), ...outside];
  return (
    <div class="sheet">
      <header class="row">
        <h1 class="grow">Firmware</h1>
        <Button
          title="Download the newest published builds of MeshCore, and check their sha256"
          disabled={!!download.value}
          onClick={pull}
        >
          Download published builds
        </Button>
      </header>
      <p class="muted">
        Native builds of MeshCore and meshtasticd, and images for boards, each probed.{" "}
        <code>meshctl firmware import PATH</code> adds your own.
      </p>
      <Download />
      <PollProblem error={error} />
      {value && builds.length === 0 && (
        <Empty title="The library is empty">Until it has builds, nodes run the built-in models.</Empty>
      )}
      {value &&
        builds.map((build) => (
          <BuildCard
            key={build.label + build.sha256}
            build={build}
            inUse={inUse(build)}
            outside={outside.includes(build)}
          />
        ))}
      {sessions.value.map((session) => (
        <Flash key={session.id} session={session} />
      ))}
      {sessions.value.length === 0 && <Flash />}
    </div>
  );
}

/** Wipes the nodes of a session, or without one the state that earlier runs have kept. */
function Flash({ session }: { session?: Session }) {
  const wipe = async () => {
    const { wiped } = await call("firmware.wipe", { session: session?.id });
    notify(`Wiped ${count(wiped, "node")}.`);
  };
  const whose = session ? `of every node in ${sessionName(session)}` : "that nodes have kept from earlier runs";
  const question = session ? `Wipe every node in ${session.fixture}?` : "Wipe all kept state?";
  return (
    <section class="card row">
      <div class="grow">
        <h2>Node flash</h2>
        <p class="muted">Wiping clears the contacts, messages and settings {whose}.</p>
      </div>
      <ConfirmButton label="Wipe" question={question} action={wipe}>
        What the nodes have stored is lost, and they are set up again as their fixture has them.
      </ConfirmButton>
    </section>
  );
}

function BuildCard({ build, inUse, outside }: { build: Build; inUse: boolean; outside: boolean }) {
  const failed = build.checks.filter((check) => !check.passed).length;
  return (
    <details class="card build">
      <summary class="row">
        <strong>{visible(build.label)}</strong>
        <span>{build.role === "unspecified" ? build.protocol : build.role}</span>
        <span class="muted grow">{visible(build.version)}</span>
        {build.board && <Badge>Image for {visible(build.board)}</Badge>}
        {inUse && <Badge tone="info">{outside ? "In use, not in the library" : "In use"}</Badge>}
        <Badge tone={failed ? "bad" : "good"}>
          {failed
            ? `Fails ${failed} of ${count(build.checks.length, "check")}`
            : `Passes ${count(build.checks.length, "check")}`}
        </Badge>
      </summary>
      <table>
        <tbody>
          {build.checks.map((check) => (
            <tr>
              <td>
                <Badge tone={!check.passed ? "bad" : check.note ? "warn" : "good"}>
                  {!check.passed ? "Fail" : check.note ? "Note" : "Pass"}
                </Badge>
              </td>
              <td>{words(check.name)}</td>
              <td class="wide muted">
                <Prose text={check.detail} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <p class="muted">
        sha256 <code>{build.sha256}</code>
      </p>
    </details>
  );
}
