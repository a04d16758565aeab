// Everything that went on the air.
import { call } from "../api";
import type { Packet } from "../api.gen";
import { count, radioSettings, seconds, span } from "../format";
import { showPath, type Mesh } from "../mesh";
import { Empty, Facts } from "../ui";
import type { Ask } from "./feed";
import { asTheyAre, contents, fieldFacts, List, RawBytes, type Column } from "./list";

const ask: Ask<Packet> = (query, stop) =>
  call("recorder.packets", query, stop).then((r) => ({ ...r, rows: r.packets }));

const columns: Column<Packet>[] = [
  { name: "Sender", width: 17, text: (p) => p.node },
  { name: "Packet", width: 15, text: (p) => p.type, show: (text) => <code>{text}</code> },
  { name: "Route", width: 15, text: (p) => `${p.route}, ${count(p.hops, "hop")}` },
  { name: "Heard by", width: 10, text: (p) => `${p.received} of ${p.received + p.lost}` },
  contents(),
];

const detail = (p: Packet) => ({
  title: `${p.type} from ${p.from || p.node}`,
  body: (
    <>
      <RawBytes hex={p.hex} />
      <Facts
        facts={[
          ["text", p.text],
          ["to", p.to],
          ["channel", p.channel],
          ["region", p.region],
          ["path", p.path.join(" → ")],
          ["airtime", span(seconds(p.airtime))],
          ["radio", `${radioSettings(p)}, ${p.tx_power_dbm} dBm`],
          ...fieldFacts(p.fields),
        ]}
      />
    </>
  ),
});

const trace = (p: Packet) => showPath({ packetId: p.packet_id });

export function Packets({ mesh }: { mesh: Mesh }) {
  const empty = <Empty title="Nothing has been on the air">{mesh.live && "Run the clock or send a message."}</Empty>;
  return (
    <List
      mesh={mesh}
      label="packets"
      ask={ask}
      query={{ brief: true }}
      arrange={asTheyAre}
      columns={columns}
      byNode
      empty={empty}
      onPick={trace}
      detail={detail}
    />
  );
}
