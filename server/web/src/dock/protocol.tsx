// The frames between apps and their nodes.
import { call } from "../api";
import type { Frame } from "../api.gen";
import { seconds, span } from "../format";
import { useKept } from "../kept";
import type { Mesh } from "../mesh";
import { Badge, Empty, Facts } from "../ui";
import type { Ask } from "./feed";
import { asTheyAre, contents, fieldFacts, List, RawBytes, type Column } from "./list";

const ask: Ask<Frame> = (query, stop) => call("recorder.frames", query, stop).then((r) => ({ ...r, rows: r.frames }));

function way(frame: Frame): string {
  const other = frame.bench ? "bench" : "app";
  return frame.direction === "to_node" ? `${other} → node` : `node → ${other}`;
}

/** Is empty for a frame that arrived at once and as it was. */
function fate(frame: Frame): string {
  const words = {
    unspecified: "not recorded",
    delivered: frame.held_for ? "delivered" : "",
    dropped: `dropped by ${frame.fault}`,
    changed: `changed by ${frame.fault}`,
    held: `held by ${frame.fault}`,
    no_app: "lost: no app attached",
    node_off: "lost: node off",
    disconnected: "lost: connection ended",
  }[frame.fate];
  return frame.held_for ? `${words} after ${span(seconds(frame.held_for))}` : words;
}

function wayTone(frame: Frame) {
  if (frame.bench || frame.fate !== "delivered") return "plain";
  return frame.direction === "to_node" ? "info" : "good";
}

function fateTone({ fate }: Frame) {
  if (fate === "delivered" || fate === "unspecified") return "plain";
  return fate === "held" ? "warn" : "bad";
}

const columns: Column<Frame>[] = [
  { name: "Node", width: 17, text: (f) => f.node },
  { name: "Way", width: 15, text: way, show: (text, f) => <Badge tone={wayTone(f)}>{text}</Badge> },
  { name: "Frame", width: 23, text: (f) => f.type, show: (text) => <code>{text}</code> },
  { name: "Fate", width: 28, text: fate, show: (text, f) => text && <Badge tone={fateTone(f)}>{text}</Badge> },
  contents(),
];

const detail = (frame: Frame) => ({
  title: frame.type,
  body: (
    <>
      <RawBytes hex={frame.hex} />
      <Facts
        facts={[
          ["fate", fate(frame)],
          ["arrived as", frame.arrived_hex],
          ["text", frame.text],
          ...fieldFacts(frame.fields),
        ]}
      />
    </>
  ),
});

export function Protocol({ mesh }: { mesh: Mesh }) {
  const [direction, setDirection] = useKept<Frame["direction"]>(`${mesh.id} direction`, "unspecified");
  const [bench, setBench] = useKept(`${mesh.id} bench`, false);
  const tools = (
    <>
      <select
        aria-label="Direction"
        value={direction}
        onChange={(e) => setDirection(e.currentTarget.value as Frame["direction"])}
      >
        <option value="unspecified">Both ways</option>
        <option value="to_node">To the node</option>
        <option value="to_app">To the app</option>
      </select>
      <label class="row" title="Also list the bench's own commands, which no app sees">
        <input type="checkbox" checked={bench} onChange={() => setBench(!bench)} /> Bench's own
      </label>
    </>
  );
  const empty = mesh.growing ? (
    <Empty title="No app has spoken yet">
      Point a client at a companion's address. What it and the node say to each other is decoded here.
    </Empty>
  ) : (
    <Empty title="No app spoke in this run">What the nodes said on the air is under Messages and Packets.</Empty>
  );
  return (
    <List
      mesh={mesh}
      label="frames"
      ask={ask}
      query={{ direction, bench }}
      arrange={asTheyAre}
      columns={columns}
      byNode
      tools={tools}
      empty={empty}
      detail={detail}
    />
  );
}
