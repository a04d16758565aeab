// Asking the daemon again and again, no faster than it and the browser can bear.
import { signal } from "@preact/signals";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";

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
  /** The answer to the present question. */
  value?: T;
  /** The latest answer, which may be to an earlier question. */
  last?: T;
  /** Why the present question has last failed. */
  error?: Error;
}

type Ask<T> = (stop: AbortSignal) => Promise<T>;

/** The interval for what is asked once, and again only if that failed. */
export const once = 0;

/** Holds the answers to a question that changes with `deps`. The function asks it, and says whether that worked. */
function useAnswer<T>(ask: Ask<T>, deps: unknown[]): [Polled<T>, Ask<boolean>] {
  const question = useMemo(() => ({}), deps);
  const [state, setState] = useState<Polled<T> & { question?: object }>({});
  const standing = (held: typeof state): Polled<T> => (held.question === question ? held : { last: held.last });
  const put = async (stop: AbortSignal) => {
    try {
      const value = await ask(stop);
      if (!stop.aborted) setState({ question, value, last: value });
      return true;
    } catch (error) {
      if (!stop.aborted) setState((held) => ({ ...standing(held), question, error: error as Error }));
      return false;
    }
  };
  return [standing(state), put];
}

/** Keeps an answer fresh. A change of `deps` makes it another question, and cancels the one under way. */
export function usePoll<T>(everyMs: number, ask: Ask<T>, deps: unknown[]): Polled<T> {
  const [answer, put] = useAnswer(ask, deps);
  useLayoutEffect(() => {
    const stop = new AbortController();
    void repeat(everyMs || 3000, stop.signal, async () => {
      const answered = link.value === "up" && (await put(stop.signal));
      return !answered || everyMs !== once;
    });
    return () => stop.abort();
  }, [everyMs, ...deps]);
  return answer;
}

/**
 * Keeps up with a hand: asks whenever `deps` change, one question at a time, and skips those that were overtaken.
 * usePoll would cancel the one under way, and so have nothing to show until the hand rests.
 */
export function useFollow<T>(ask: Ask<T>, deps: unknown[]): Polled<T> {
  const [answer, put] = useAnswer(ask, deps);
  const queue = useMemo(() => ({ turn: Promise.resolve(false), newest: put, stop: new AbortController() }), []);
  useLayoutEffect(() => {
    queue.newest = put;
    queue.turn = queue.turn.then(() => queue.newest === put && put(queue.stop.signal));
  }, [link.value, ...deps]);
  useLayoutEffect(() => () => queue.stop.abort(), []);
  return answer;
}
