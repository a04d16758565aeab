// The address bar. It holds all that decides what is on show, so that a reload or a link comes to the same.
import { computed, signal } from "@preact/signals";

/** All that follows `#/`. */
export const address = signal("");

/** The view: `new`, `firmware`, `recordings`, `plan`, `plan/ID`, `session/ID`, or nothing for the running mesh. */
export const route = computed(() => address.value.split("?")[0]!);

const picks = () => new URLSearchParams(address.value.split("?")[1]);

export function watchAddress(): void {
  const read = () => (address.value = location.hash.replace(/^#\/?/, ""));
  addEventListener("hashchange", read);
  read();
}

/** Goes to an address as a link does. */
export function go(to: string): void {
  location.hash = `/${to}`;
  address.value = to;
}

/** Changes the address, and leaves no step for the Back button. */
export function replaceAddress(to: string): void {
  address.value = to;
  try {
    history.replaceState(null, "", `#/${to}`);
  } catch {
    // Some browsers refuse this when it comes too often, as under a key that is held down.
  }
}

/** Sets some of what is picked in the view. An empty value takes its name out. */
export function setPicks(values: Record<string, string | number | undefined>): void {
  const next = picks();
  for (const [name, value] of Object.entries(values)) {
    if (value) next.set(name, String(value));
    else next.delete(name);
  }
  replaceAddress(next.size > 0 ? `${route.value}?${next}` : route.value);
}

/** One thing that is picked in the view, or else empty. It is read and set as a signal is. */
export function pickInAddress(name: string): { value: string } {
  const current = computed(() => picks().get(name) ?? "");
  return {
    get value() {
      return current.value;
    },
    set value(value) {
      setPicks({ [name]: value });
    },
  };
}
