// The firmware library, and the nodes' flash.
import { useState } from "preact/hooks";
import { call, stream } from "./api";
import type { Build, FirmwarePullResponse } from "./api.gen";
import { count, visible, words } from "./format";
import { usePoll } from "./poll";
import { followed, notify, sessions } from "./state";
import { Badge, Button, ConfirmButton, Empty, PollProblem, Progress, Prose } from "./ui";

export function Library() {
  const { value, error } = usePoll(5000, (stop) => call("firmware.list", {}, stop), []);
  const [pulling, setPulling] = useState<FirmwarePullResponse>();
  const session = sessions.value.find((s) => s.id === followed.value);
  const inUse = (build: Build) => !!session?.builds.some((b) => b.sha256 === build.sha256);
  const outside = session?.builds.filter((used) => !value?.builds.some((b) => b.sha256 === used.sha256)) ?? [];
  const builds = [...(value?.builds ?? []), ...outside];

  const pull = async () => {
    try {
      const failures: string[] = [];
      for await (const step of stream("firmware.pull", {})) {
        setPulling(step);
        if (step.failure) failures.push(step.failure);
      }
      const but = failures.length > 0 ? `, but ${failures.join("; ")}` : "";
      notify(`The library has the newest published builds${but}.`);
    } finally {
      setPulling(undefined);
    }
  };
  const wipe = async () => notify(`Wiped ${count((await call("firmware.wipe", { session: session?.id })).wiped, "node")}.`);

  return (
    <div class="sheet">
      <header class="row">
        <h1 class="grow">Firmware</h1>
        <Button title="Download the newest published builds of MeshCore, and check their sha256" onClick={pull}>
          Download published builds
        </Button>
      </header>
      <p class="muted">
        Native builds of MeshCore and meshtasticd, each probed for known faults. <code>meshctl firmware import PATH</code> adds your own.
      </p>
      {pulling && <Progress text={pulling.asset} done={pulling.done_bytes} total={pulling.total_bytes} />}
      <PollProblem error={error} />
      {value && builds.length === 0 && <Empty title="The library is empty">Until it has builds, nodes run the built-in models.</Empty>}
      {value && builds.map((build) => <BuildCard key={build.label + build.sha256} build={build} inUse={inUse(build)} outside={outside.includes(build)} />)}
      <section class="card row">
        <div class="grow">
          <h2>Node flash</h2>
          <p class="muted">
            Wiping clears the contacts, messages and settings {session ? `of every node in ${visible(session.fixture)}` : "that nodes have kept from earlier runs"}.
          </p>
        </div>
        <ConfirmButton label="Wipe" question={session ? `Wipe every node in ${session.fixture}?` : "Wipe all kept state?"} action={wipe}>
          What the nodes have stored is lost, and they start again as their fixture has them.
        </ConfirmButton>
      </section>
    </div>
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
        {inUse && <Badge tone="info">{outside ? "In use, not in the library" : "In use"}</Badge>}
        <Badge tone={failed ? "bad" : "good"}>{failed ? `Fails ${failed} of ${count(build.checks.length, "check")}` : `Passes ${count(build.checks.length, "check")}`}</Badge>
      </summary>
      <table>
        <tbody>
          {build.checks.map((check) => (
            <tr>
              <td>
                <Badge tone={!check.passed ? "bad" : check.note ? "warn" : "good"}>{!check.passed ? "Fail" : check.note ? "Note" : "Pass"}</Badge>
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
