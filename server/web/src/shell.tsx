// What surrounds every view: the header, the word on the daemon, and notices.
import type { ComponentChildren } from "preact";
import { count, visible } from "./format";
import { link } from "./poll";
import { follow, followed, notice, route, sessions, toggleTheme } from "./state";
import { Badge, Button, Prose } from "./ui";

export function Shell({ bar, children }: { bar?: ComponentChildren; children?: ComponentChildren }) {
  const tab = (to: string, text: string, current = route.value === to) => (
    <a href={`#/${to}`} aria-current={current ? "page" : undefined}>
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
          {tab("recordings", "Recordings", /^(recordings|session)/.test(route.value))}
          {tab("firmware", "Firmware")}
          {sessions.value.length > 0 && tab("new", "New mesh")}
        </nav>
        <div class="row grow end" inert={link.value === "down"}>{bar ?? <Running />}</div>
        <Button look="quiet" icon="theme" title="Switch between light and dark" onClick={toggleTheme} />
      </header>
      {link.value === "down" && (
        <p class="banner bad" role="alert">
          <strong>The daemon does not answer.</strong> This page carries on once it is back; <code>meshctl ui</code> or <code>meshctl serve</code> starts one.
        </p>
      )}
      <main class={link.value === "down" ? "stale" : ""} inert={link.value === "down"}>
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
  const session = sessions.value.find((s) => s.id === followed.value);
  return session ? (
    <>
      <a class="muted" href="#/">
        {visible(session.fixture)} is running
      </a>
      <Kind of={session} />
    </>
  ) : null;
}

export function SessionPicker({ id }: { id: string }) {
  return (
    <select aria-label="Session" value={id} onChange={(e) => follow(e.currentTarget.value)}>
      {sessions.value.map((s) => (
        <option key={s.id} value={s.id}>
          {visible(s.fixture)} · {count(s.nodes, "node")} · {s.id.slice(-8)}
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
        if (kind === "native") return <Badge tone="good">Real {protocol} firmware · {said}</Badge>;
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
