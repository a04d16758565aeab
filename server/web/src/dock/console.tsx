// A node's console: what was asked of it here, and all that it has printed.
import { signal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { call } from "../api";
import type { LogLine } from "../api.gen";
import { seconds, stopwatch, visible } from "../format";
import { useKept } from "../kept";
import { hasFirmware, namesOf, pickedNode, type Mesh } from "../mesh";
import { poke } from "../poll";
import { Button, Empty, Form, Options, PollProblem } from "../ui";
import { useFeed, type Ask } from "./feed";

interface Exchange {
  session: string;
  node: string;
  command: string;
  /** Left out until it has come. */
  reply?: string;
  failed?: boolean;
}

/** Kept outside the view, so that it survives a look at another tab. */
const exchanges = signal<Exchange[]>([]);
const mostExchanges = 500;
/** Each holds one of the browser's six connections to the daemon, and the rest of the page needs some. */
const mostWaiting = 4;

/** Lists a command at once, and its reply when that comes. */
async function exchange(session: string, node: string, command: string): Promise<void> {
  const asked: Exchange = { session, node, command };
  exchanges.value = [...exchanges.value, asked].slice(-mostExchanges);
  const failure = (error: Error) => ({ reply: error.message, failed: true });
  const answer = await call("console.type", { session, node, command }).catch(failure);
  exchanges.value = exchanges.value.map((other) => (other === asked ? { ...asked, ...answer } : other));
  poke();
}

const ask: Ask<LogLine> = (query, stop) => call("recorder.logs", query, stop).then((r) => ({ ...r, rows: r.lines }));

export function Console({ mesh }: { mesh: Mesh }) {
  const names = namesOf(mesh, hasFirmware);
  const [last, setLast] = useKept(`${mesh.id} console`, "");
  const node = [pickedNode.value, last, names[0]].find((name) => names.includes(name ?? ""));
  useEffect(() => setLast(node ?? ""), [node]);
  if (!node) return <Empty title="No node here has a console" />;
  const choose = (name: string) => {
    setLast(name);
    pickedNode.value &&= name;
  };
  return (
    <>
      <div class="row tools">
        <select aria-label="Node" value={node} onChange={(e) => choose(e.currentTarget.value)}>
          <Options names={names} />
        </select>
        {mesh.live && <Prompt session={mesh.id} node={node} />}
      </div>
      <div class="split">
        {mesh.live && (
          <Transcript exchanges={exchanges.value.filter((x) => x.session === mesh.id && x.node === node)} />
        )}
        <Output mesh={mesh} node={node} />
      </div>
    </>
  );
}

function Prompt({ session, node }: { session: string; node: string }) {
  const input = useRef<HTMLInputElement>(null);
  const back = useRef(0);
  const run = async ({ command = "" }: Record<string, string>) => {
    const waiting = exchanges.value.filter(({ reply }) => reply === undefined);
    if (waiting.length >= mostWaiting) throw new Error(`${mostWaiting} commands have had no reply yet; wait for one.`);
    input.current!.value = "";
    back.current = 0;
    void exchange(session, node, command);
  };
  const recall = (event: KeyboardEvent) => {
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    back.current = Math.max(0, Math.min(back.current + step, exchanges.value.length));
    input.current!.value = exchanges.value[exchanges.value.length - back.current]?.command ?? "";
  };
  return (
    <Form class="row grow" submit={run}>
      <input
        ref={input}
        name="command"
        class="grow mono"
        aria-label="Command"
        placeholder="A command, such as ver"
        spellcheck={false}
        required
        onKeyDown={recall}
      />
      <button class="primary">Ask</button>
    </Form>
  );
}

function Transcript({ exchanges }: { exchanges: Exchange[] }) {
  if (exchanges.length === 0) {
    return (
      <Empty title="Ask this node something">
        Try <code>ver</code>, <code>get name</code> or <code>clock</code>. The up arrow brings a command back.
      </Empty>
    );
  }
  return (
    <div class="scroll" tabIndex={0}>
      <div class="terminal" role="log" aria-label="Replies">
        {exchanges.map(({ command, reply, failed }) => (
          <>
            <div class="asked">{command}</div>
            {reply === undefined ? (
              <div class="waiting muted">Waiting for the reply…</div>
            ) : (
              <div class={failed ? "failed" : "reply"}>
                {reply.split(/\r?\n/).map(visible).join("\n") || "(no reply)"}
              </div>
            )}
          </>
        ))}
      </div>
    </div>
  );
}

function Output({ mesh, node }: { mesh: Mesh; node: string }) {
  const { rows, error, loadOlder } = useFeed(mesh, ask, { node });
  if (!rows?.length)
    return mesh.live || !rows ? <PollProblem error={error} /> : <Empty title="This node printed nothing" />;
  return (
    <div class="scroll output" tabIndex={0}>
      <div class="terminal" aria-label="Output">
        <h3>All that it has printed {loadOlder && <Button onClick={loadOlder}>Load older</Button>}</h3>
        {rows?.map((line) => (
          <div key={line.cursor}>
            <span class="muted">{stopwatch(seconds(line.at), 3)}</span> {visible(line.text)}
          </div>
        ))}
        <PollProblem error={error} />
      </div>
    </div>
  );
}
