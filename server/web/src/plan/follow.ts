// Answers that keep up with a hand.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Polled } from "../poll";

/**
 * Asks whenever `deps` change, one question at a time, and skips those that were overtaken while they waited.
 * usePoll would cancel the one under way, and so show nothing until the hand rests.
 */
export function useFollow<T>(ask: (stop: AbortSignal) => Promise<T>, deps: unknown[]): Polled<T> {
  const [state, setState] = useState<Polled<T>>({});
  const queue = useRef({ next: undefined as typeof ask | undefined, busy: false, stop: new AbortController() }).current;
  const drain = async () => {
    queue.busy = true;
    while (queue.next && !queue.stop.signal.aborted) {
      const answer = queue.next(queue.stop.signal);
      queue.next = undefined;
      await answer.then((value) => setState({ value })).catch((error: Error) => setState({ error }));
    }
    queue.busy = false;
  };
  useLayoutEffect(() => {
    queue.next = ask;
    if (!queue.busy) void drain();
  }, deps);
  useEffect(() => () => queue.stop.abort(), []);
  return state;
}
