// What the whole page shares: the daemon's status, the address bar, the theme and notices.
import { computed, effect, signal } from "@preact/signals";
import { call, vouch, type ApiError } from "./api";
import type { StatusResponse } from "./api.gen";
import { link, poke, repeat } from "./poll";
import { meet } from "./signin";

export const status = signal<StatusResponse | undefined>(undefined);
export const sessions = computed(() => status.value?.sessions ?? []);

let asked = 0;
let answered = 0;

export async function refreshStatus(): Promise<void> {
  const [was, turn] = [link.value, ++asked];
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
    link.value = "up";
    if (was !== "up") poke();
  } catch (error) {
    link.value = (error as ApiError).code === "unauthenticated" ? "signed-out" : "down";
  }
}

export function watchDaemon(): void {
  void repeat(500, undefined, () => refreshStatus().then(() => true));
}

/** The address after `#/`: `new`, `firmware`, `recordings`, `session/ID`, or nothing for whichever mesh is running. */
export const route = signal("");

export function watchRoute(): void {
  const read = () => (route.value = location.hash.replace(/^#\/?/, ""));
  addEventListener("hashchange", read);
  read();
}

/** The session that the page stays with while it runs. */
export const followed = signal("");

effect(() => {
  const running = sessions.value;
  if (!running.some((s) => s.id === followed.value)) followed.value = running.at(-1)?.id ?? "";
});

export function follow(id: string): void {
  followed.value = id;
  location.hash = "/";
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

/** An error stays until it is dismissed or the next action begins. */
export function notify(text: string, failed = false): void {
  const shown = (notice.value = { text, failed });
  if (!failed) setTimeout(() => notice.value === shown && (notice.value = undefined), 4000);
}

/** Does what the user asked for, shows why if it fails, and refreshes the page. */
export async function act(action: () => Promise<unknown>): Promise<void> {
  notice.value = undefined;
  await action().catch((error: Error) => notify(error.message, true));
  poke();
}
