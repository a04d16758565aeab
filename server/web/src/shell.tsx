// What surrounds every view: the header, the word on the daemon, and notices.
import type { ComponentChildren } from "preact";
import { route } from "./address";
import type { Session } from "./api.gen";
import { visible } from "./format";
import { link } from "./poll";
import { follow, followed, notice, runningSession, sessions, toggleTheme } from "./state";
import { Badge, Button, Prose } from "./ui";

export function Shell({ bar, children }: { bar?: ComponentChildren; children?: ComponentChildren }) {
  const [view, id = ""] = route.value.split("/");
  const section = view !== "session" ? view : runningSession(id) ? "" : "recordings";
  const down = link.value === "down";
  const tab = (to: string, text: string) => (
    <a href={`#/${to}`} aria-current={section === to ? "page" : undefined}>
      {text}
    </a>
  );
  return (
    <div class="shell">
      <header class="top">
        <a class="brand" href="#/">
          <img src="/icon.svg" alt="" />
          meshbench
        </a>
        <nav aria-label="Views">
          {tab("", "Bench")}
          {tab("plan", "Plan")}
          {tab("recordings", "Recordings")}
          {tab("firmware", "Firmware")}
          {sessions.value.length > 0 && tab("new", "New mesh")}
        </nav>
        <div class="row grow end">{down ? <Badge tone="bad">No answer</Badge> : (bar ?? <Running />)}</div>
        <Button look="quiet" icon="theme" title="Switch between light and dark" onClick={toggleTheme} />
      </header>
      {down && (
        <p class="banner bad" role="alert">
          <strong>The daemon does not answer.</strong> What is shown is out of date. This page carries on once the
          daemon is back; <code>meshctl ui</code> or <code>meshctl serve</code> starts one.
        </p>
      )}
      <main class={down ? "stale" : ""} inert={down}>
        {children}
      </main>
      <div class="notices" role="status">
        {notice.value && (
          <div class={`notice ${notice.value.failed ? "bad" : ""}`}>
            <span>
              <Prose text={notice.value.text} />
            </span>
            <Button look="quiet" icon="close" title="Dismiss" onClick={() => (notice.value = undefined)} />
          </div>
        )}
      </div>
    </div>
  );
}

/** Keeps the running mesh in view from the other pages. */
function Running() {
  const session = followed.value;
  return session ? (
    <>
      <a class="muted" href="#/">
        {visible(session.fixture)} is running
      </a>
      <Kind of={session} />
    </>
  ) : null;
}

/** Tells a session from others of the same fixture. */
export const sessionName = (s: Session): string => `${visible(s.fixture)} (${s.id.slice(-8)})`;

export function SessionPicker({ id }: { id: string }) {
  return (
    <select aria-label="Session" value={id} onChange={(e) => follow(e.currentTarget.value)}>
      {sessions.value.map((s) => (
        <option key={s.id} value={s.id}>
          {sessionName(s)}
        </option>
      ))}
    </select>
  );
}

/** Says what the nodes run, so that a model is never taken for the firmware. */
export function Kind({ of }: { of: { firmware: string; protocol: string } }) {
  const protocol = of.protocol === "meshtastic" ? "Meshtastic" : "MeshCore";
  return (
    <span class="row kinds">
      {of.firmware.split(" + ").map((said) => {
        const [kind] = said.split(" "); // the rest is for people
        if (kind === "native" || kind === "board")
          return (
            <Badge tone="good">
              Real {protocol} firmware · {said}
            </Badge>
          );
        if (kind === "hardware") return <Badge tone="good">Real radio</Badge>;
        if (kind !== "builtin") return <Badge>{kind === "none" ? "No firmware" : said}</Badge>;
        return (
          <Badge tone="warn" title={`These nodes are a model of ${protocol}, and not its firmware.`}>
            Built-in model of {protocol}
          </Badge>
        );
      })}
    </span>
  );
}
