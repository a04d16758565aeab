// The newest records of one kind, kept up to date, with older ones on demand.
import { useMemo, useState } from "preact/hooks";
import type { Params } from "../api";
import type { Query, Window } from "../api.gen";
import { whileGrowing, type Mesh } from "../mesh";
import { once, usePoll } from "../poll";

export interface Row {
  cursor: number;
  at?: string;
}

/** Asks for one page, and names its records `rows`. */
export type Ask<T> = (query: Params<Query>, stop?: AbortSignal) => Promise<{ rows: T[]; window?: Window }>;

export interface Feed<T> {
  /** Oldest first, with no gap between them; undefined until the first answer. */
  rows?: T[];
  error?: Error;
  /** Set if there are older records. */
  loadOlder?: () => Promise<void>;
}

class Pages<T extends Row> {
  rows?: T[];
  hasOlder = false;
  private searchedTo?: string;
  private capacity: number;

  constructor(
    private readonly ask: Ask<T>,
    private readonly query: Params<Query> & { max: number },
  ) {
    this.capacity = 2 * query.max;
  }

  /** A mesh that makes more than a page between two polls is not chased: the feed starts again from the newest. */
  async catchUp(stop: AbortSignal): Promise<T[]> {
    const { rows, window } = await this.ask({ ...this.query, start: this.searchedTo }, stop);
    const held = this.rows ?? [];
    const fresh = rows.filter((row) => row.cursor > (held.at(-1)?.cursor ?? 0));
    if (window?.next && fresh.length === rows.length) {
      [this.rows, this.hasOlder] = [rows, true];
    } else if (fresh.length > 0 || !this.rows) {
      this.hasOlder ||= held.length + fresh.length > this.capacity;
      this.rows = [...held, ...fresh].slice(-this.capacity);
    }
    this.searchedTo = window?.end;
    return this.rows;
  }

  async loadOlder(): Promise<void> {
    const before = this.rows?.[0]?.cursor;
    const { rows, window } = await this.ask({ ...this.query, before });
    if (this.rows?.[0]?.cursor !== before) return;
    this.rows = [...rows, ...(this.rows ?? [])];
    this.hasOlder = !!window?.next;
    this.capacity += rows.length;
  }
}

export function useFeed<T extends Row>(mesh: Mesh, ask: Ask<T>, query: Params<Query>, paused = false): Feed<T> {
  const pages = useMemo(() => new Pages(ask, { max: 200, ...query, session: mesh.id }), [JSON.stringify(query)]);
  const [, redraw] = useState({});
  const { error } = usePoll(
    paused ? once : whileGrowing(mesh, 400),
    async (stop) => (paused && pages.rows) || pages.catchUp(stop),
    [pages, paused],
  );
  return {
    rows: pages.rows,
    error,
    loadOlder: pages.hasOlder ? () => pages.loadOlder().then(() => redraw({})) : undefined,
  };
}
