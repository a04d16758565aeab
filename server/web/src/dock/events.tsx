// What was done to the session and its nodes.
import { call } from "../api";
import type { Event } from "../api.gen";
import { settingsOf } from "../faults/describe";
import { seconds, words } from "../format";
import type { Mesh } from "../mesh";
import { Badge, Empty, type Tone } from "../ui";
import type { Ask } from "./feed";
import { asTheyAre, List, type Column } from "./list";

const ask: Ask<Event> = (query, stop) => call("recorder.events", query, stop).then((r) => ({ ...r, rows: r.events }));

const tones: Record<string, Tone> = {
  attach: "good",
  serve: "info",
  mark: "info",
  failure: "bad",
  fault: "warn",
  warning: "warn",
};

function details({ text, fault }: Event): string {
  if (!fault) return text;
  const lasts = seconds(fault.duration) ? [`for ${fault.duration}`] : [];
  return `${fault.id}: ${[words(fault.kind), ...settingsOf(fault), ...lasts].join(" · ")}`;
}

const columns: Column<Event>[] = [
  { name: "Node", width: 17, text: (e) => e.node },
  {
    name: "Event",
    width: 15,
    text: (e) => words(e.type),
    show: (text, e) => <Badge tone={tones[e.type]}>{text}</Badge>,
  },
  { name: "Details", text: details },
];

const detail = (event: Event) => ({
  title: words(event.type),
  body: <pre class="wrapped">{details(event) || event.node}</pre>,
});

export function Events({ mesh }: { mesh: Mesh }) {
  const empty = <Empty title="No events">Clients that come and go, power, faults and marks are listed here.</Empty>;
  return (
    <List
      mesh={mesh}
      label="events"
      ask={ask}
      arrange={asTheyAre}
      columns={columns}
      byNode
      empty={empty}
      detail={detail}
    />
  );
}
