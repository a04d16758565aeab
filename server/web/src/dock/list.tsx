// A table of records with a filter, a pause button and a pane for the one that is picked.
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { pickInAddress } from "../address";
import type { Params } from "../api";
import type { Field, Query } from "../api.gen";
import { hexDump, seconds, stopwatch, visible } from "../format";
import { useKept } from "../kept";
import { namesOf, type Mesh } from "../mesh";
import { once, usePoll } from "../poll";
import { Button, CopyButton, Empty, Options, PanelHead, PollProblem, Segments } from "../ui";
import { useFeed, type Ask, type Row } from "./feed";

export interface Column<T> {
  name: string;
  /** In `ch`. One column has none, and takes the rest. */
  width?: number;
  text: (row: T) => string;
  /** Dresses the text up. */
  show?: (text: string, row: T) => ComponentChildren;
}

interface Props<R, T> {
  mesh: Mesh;
  label: string;
  ask: Ask<R>;
  query?: Params<Query>;
  /** Turns the records into the table's rows. */
  arrange: (records: R[]) => T[];
  columns: Column<T>[];
  /** Offers to ask for one node's records. */
  byNode?: boolean;
  tools?: ComponentChildren;
  empty: ComponentChildren;
  onPick?: (row: T) => void;
  detail?: (row: T) => { title: string; body: ComponentChildren };
}

export const asTheyAre = <T,>(rows: T[]): T[] => rows;

/** The cursor of the record that is picked, in whichever list. */
const pickedRow = pickInAddress("row");

/** Returns the row with that cursor. If the list does not hold it, `fetch` is asked. */
function useRow<T extends Row>(cursor: number, rows: T[], fetch: (stop: AbortSignal) => Promise<T[]>): T | undefined {
  const isWanted = (row: T) => row.cursor === cursor;
  const listed = rows.find(isWanted);
  const { value } = usePoll(once, async (stop) => (listed ? [listed] : cursor > 0 ? fetch(stop) : []), [cursor]);
  return listed ?? value?.find(isWanted);
}

export function List<R extends Row, T extends Row>({
  mesh,
  label,
  ask,
  query,
  arrange,
  columns,
  byNode,
  tools,
  empty,
  onPick,
  detail,
}: Props<R, T>) {
  const [filter, setFilter] = useKept(`${mesh.id} ${label} filter`, "");
  const [node, setNode] = useKept(`${mesh.id} ${label} node`, "");
  const [paused, setPaused] = useState(false);
  const feed = useFeed(mesh, ask, { ...query, node }, paused);
  const rows = useMemo(() => arrange(feed.rows ?? []).filter(matcher(filter, columns)), [feed.rows, filter, arrange]);
  const cursor = Number(pickedRow.value);
  const picked = useRow(cursor, rows, async (stop) => {
    const page = await ask({ ...query, session: mesh.id, before: cursor + 1, max: 1 }, stop);
    return arrange(page.rows);
  });
  const table = useMemo(() => {
    const pick = (row: T) => {
      pickedRow.value = String(row.cursor);
      onPick?.(row);
    };
    return <Table label={label} rows={rows} columns={columns} picked={cursor} pick={pick} />;
  }, [rows, cursor]);
  const shown = picked && detail?.(picked);
  return (
    <>
      <div class="row tools">
        <input
          type="search"
          class="grow"
          aria-label={`Filter ${label}`}
          placeholder="Filter by any words; -word hides"
          value={filter}
          onInput={(e) => setFilter(e.currentTarget.value)}
        />
        {byNode && (
          <select aria-label="Node" value={node} onChange={(e) => setNode(e.currentTarget.value)}>
            <option value="">Every node</option>
            <Options names={namesOf(mesh)} />
          </select>
        )}
        {tools}
        <Button disabled={!feed.loadOlder} onClick={() => feed.loadOlder?.()}>
          Load older
        </Button>
        {mesh.growing && (
          <Segments label="Follow or hold the list">
            <Button title="Adds records as they come" pressed={!paused} onClick={() => setPaused(false)}>
              Follow
            </Button>
            <Button title="Holds this list still; the mesh runs on" pressed={paused} onClick={() => setPaused(true)}>
              Hold
            </Button>
          </Segments>
        )}
      </div>
      <PollProblem error={feed.error} />
      <div class="split">
        {rows.length > 0 ? table : feed.rows && (filter || node ? <NoMatch older={!!feed.loadOlder} /> : empty)}
        {shown && (
          <aside class="detail" aria-label="Details">
            <PanelHead title={shown.title} close={() => (pickedRow.value = "")} />
            {shown.body}
          </aside>
        )}
      </div>
    </>
  );
}

function NoMatch({ older }: { older: boolean }) {
  return (
    <Empty title="Nothing matches">
      {older
        ? "The filter looks at the records that are loaded; load older ones to look further back."
        : "Try fewer words, or every node."}
    </Empty>
  );
}

function matcher<T>(filter: string, columns: Column<T>[]): (row: T) => boolean {
  const terms = filter.toLowerCase().match(/\S+/g) ?? [];
  return (row) => {
    const text = terms.length ? columns.map((c) => c.text(row).toLowerCase()).join(" ") : "";
    return terms.every((term) => (/^-\D/.test(term) ? !text.includes(term.slice(1)) : text.includes(term)));
  };
}

function Table<T extends Row>({
  label,
  rows,
  columns,
  picked,
  pick,
}: {
  label: string;
  rows: T[];
  columns: Column<T>[];
  picked: number;
  pick: (row: T) => void;
}) {
  const at = rows.findIndex((row) => row.cursor === picked);
  const onKeyDown = (event: KeyboardEvent) => {
    const last = rows.length - 1;
    const row =
      rows[{ ArrowUp: at < 0 ? last : at - 1, ArrowDown: at < 0 ? last : at + 1, Home: 0, End: last }[event.key] ?? -1];
    if (!row) return;
    event.preventDefault();
    pick(row);
    document.getElementById(`row-${row.cursor}`)?.scrollIntoView({ block: "nearest" });
  };
  return (
    <div class="scroll">
      <table
        class="records"
        role="grid"
        aria-label={label}
        tabIndex={0}
        aria-activedescendant={at < 0 ? undefined : `row-${picked}`}
        onKeyDown={onKeyDown}
      >
        <thead>
          <tr>
            <th class="time">Time</th>
            {columns.map(({ name, width }) => (
              <th style={{ width: width && `${width}ch` }}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr
              key={row.cursor}
              id={`row-${row.cursor}`}
              aria-selected={row.cursor === picked}
              onClick={() => pick(row)}
            >
              <td class="time">{stopwatch(seconds(row.at), 3)}</td>
              {columns.map(({ text, show }) => (
                <td>{show ? show(visible(text(row)), row) : visible(text(row))}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The column for what a frame or a packet holds: its text, then its other fields. */
export function contents<T extends { text: string; fields: Field[] }>(): Column<T> {
  const rest = (row: T) => row.fields.map((f) => `${f.name}=${f.value}`).join("  ");
  return {
    name: "Contents",
    text: (row) => `${row.text} ${rest(row)}`,
    show: (_, row) => (
      <>
        {row.text && <q>{visible(row.text)}</q>}
        <span class="muted">{visible(rest(row))}</span>
      </>
    ),
  };
}

export const fieldFacts = (fields: Field[]): [string, string][] => fields.map((f) => [f.name, f.value]);

export function RawBytes({ hex }: { hex: string }) {
  return (
    <div class="raw">
      <pre aria-label="Raw bytes">{hexDump(hex)}</pre>
      <CopyButton text={hex} what="the bytes in hex" />
    </div>
  );
}
