// Asking the daemon again and again, no faster than it and the browser can bear.
import { signal } from "@preact/signals";
import { useLayoutEffect, useState } from "preact/hooks";

/** How the page stands with the daemon. While it is not `up`, only the status is polled. */
export const link = signal<"connecting" | "up" | "down" | "signed-out">("connecting");

const pokes = new EventTarget();
let poked = 0;

/** Has every poll ask now, as after something was changed. */
export function poke(): void {
  poked++;
  pokes.dispatchEvent(new Event("poke"));
}

document.addEventListener("visibilitychange", poke);

function rest(ms: number): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      pokes.removeEventListener("poke", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    pokes.addEventListener("poke", wake);
  });
}

/** Runs step until it returns false or stop is aborted. A slow step is run less often, and none in a hidden tab. */
export async function repeat(
  everyMs: number,
  stop: AbortSignal | undefined,
  step: () => Promise<boolean>,
): Promise<void> {
  for (let first = true; !stop?.aborted; first = false) {
    const began = performance.now();
    const pokesBefore = poked;
    if ((first || !document.hidden) && !(await step())) return;
    if (poked === pokesBefore) await rest(Math.max(everyMs, Math.min(4 * (performance.now() - began), 10_000)));
  }
}

export interface Polled<T> {
  value?: T;
  error?: Error;
}

/** The interval for what is asked once, and again only if that failed. */
export const once = 0;

/** Keeps an answer fresh. The last one stays while the next is on its way, also when `deps` change. */
export function usePoll<T>(everyMs: number, ask: (stop: AbortSignal) => Promise<T>, deps: unknown[]): Polled<T> {
  const [state, setState] = useState<Polled<T>>({});
  useLayoutEffect(() => {
    const stop = new AbortController();
    void repeat(everyMs || 3000, stop.signal, async () => {
      if (link.value !== "up") return true;
      try {
        const value = await ask(stop.signal);
        if (!stop.signal.aborted) setState({ value });
        return everyMs !== once;
      } catch (error) {
        if (!stop.signal.aborted) setState(({ value }) => ({ value, error: error as Error }));
        return true;
      }
    });
    return () => {
      stop.abort();
      setState((last) => (last.error ? { value: last.value } : last)); // it was of another question
    };
  }, [everyMs, ...deps]);
  return state;
}
