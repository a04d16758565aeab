// What the whole page shares: the daemon's status, the mesh that it follows, the theme and notices.
import { computed, effect, signal } from "@preact/signals";
import { address, go, replaceAddress, route } from "./address";
import { call, vouch, type ApiError } from "./api";
import type { Session, StatusResponse } from "./api.gen";
import { link, poke, repeat } from "./poll";
import { meet } from "./signin";

export const status = signal<StatusResponse | undefined>(undefined);
export const sessions = computed(() => status.value?.sessions ?? []);
export const runningSession = (id: string): Session | undefined => sessions.value.find((s) => s.id === id);

/** A daemon that is stopped or frozen refuses nothing, so it counts as down once it has been silent for this long. */
const patienceMs = 5000;

let asked = 0;
let answered = 0;

export async function refreshStatus(): Promise<void> {
  const turn = ++asked;
  const silence = setTimeout(() => turn > answered && link.value !== "signed-out" && (link.value = "down"), patienceMs);
  try {
    const next = await call("bench.status");
    if (turn < answered) return; // a later question has overtaken it
    answered = turn;
    meet(next);
    if (status.value && status.value.version !== next.version) {
      await vouch(); // a reload runs whatever is served
      location.reload();
    }
    status.value = next;
    if (link.value === "up") return;
    link.value = "up";
    forgetErrors();
    poke();
  } catch (error) {
    link.value = (error as ApiError).code === "unauthenticated" ? "signed-out" : "down";
  } finally {
    clearTimeout(silence);
  }
}

export function watchDaemon(): void {
  void repeat(500, undefined, () => refreshStatus().then(() => true));
}

/** The address at which a running session was last on show. */
const lastBench = signal({ id: "", address: "" });

/** The session that was last on show while that runs, or else the newest. */
export const followed = computed(() => runningSession(lastBench.value.id) ?? sessions.value.at(-1));

/** Has the bare address name the followed session, so that the page never moves on to another by itself. */
export function watchRoute(): void {
  effect(() => {
    const [view, id = ""] = route.value.split("/");
    if (view === "session" && runningSession(id)) lastBench.value = { id, address: address.value };
  });
  effect(() => {
    const id = route.value === "" && followed.value?.id;
    if (id) replaceAddress(id === lastBench.value.id ? lastBench.value.address : `session/${id}`);
  });
  route.subscribe(forgetErrors);
}

export function follow(id: string): void {
  if (route.value !== `session/${id}`) go(`session/${id}`);
}

const themeKey = "meshbench.theme";
const systemDark = matchMedia("(prefers-color-scheme: dark)");
const preferred = () => localStorage.getItem(themeKey) ?? (systemDark.matches ? "dark" : "light");

export const theme = signal(preferred());
systemDark.addEventListener("change", () => (theme.value = preferred()));
effect(() => void (document.documentElement.dataset.theme = theme.value));

/** Switching back to the system's theme follows the system again. */
export function toggleTheme(): void {
  theme.value = theme.value === "dark" ? "light" : "dark";
  if ((theme.value === "dark") === systemDark.matches) localStorage.removeItem(themeKey);
  else localStorage.setItem(themeKey, theme.value);
}

/** Returns one of the theme's colours, for a canvas. */
export function colour(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

export const notice = signal<{ text: string; failed: boolean } | undefined>(undefined);

/** Counts the things that may have mended an error's cause: an action, another view, or the daemon's return. */
export const era = signal(0);

function forgetErrors(): void {
  era.value = era.peek() + 1;
  if (notice.peek()?.failed) notice.value = undefined;
}

/** An error stays until it is dismissed, or its `era` ends. */
export function notify(text: string, failed = false): void {
  const shown = (notice.value = { text, failed });
  if (!failed) setTimeout(() => notice.value === shown && (notice.value = undefined), 4000);
}

/** Does what the user asked for, shows why if it fails, and refreshes the page. */
export async function act(action: () => Promise<unknown>): Promise<void> {
  notice.value = undefined;
  forgetErrors();
  await action().catch((error: Error) => notify(error.message, true));
  poke();
}
